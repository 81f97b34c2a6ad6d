import numpy as np

from logreg_core.charts.figures import build_ratio_ticks


def test_ratio_ticks_include_1_and_do_not_overlap_on_a_narrow_plot():
    rng = np.random.default_rng(0)
    for _ in range(300):
        log_range = rng.uniform(0.05, 1, 2) * [-1, 1] * 10 ** rng.uniform(-3, 0.8)
        ticks = build_ratio_ticks(log_range)
        labels = ticks["ticktext"]
        assert "1" in labels and len(labels) > 1
        label_values = [float(label.replace(",", "").replace("−", "-")) for label in labels]
        assert np.allclose(label_values, ticks["tickvals"], atol=0)
        pixel_positions = 170 * np.log10(ticks["tickvals"]) / np.ptp(log_range)
        half_widths = 3.5 * np.array([len(label) for label in labels])
        assert (np.diff(pixel_positions) > half_widths[1:] + half_widths[:-1]).all()
