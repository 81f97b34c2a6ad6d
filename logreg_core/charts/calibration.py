"""The reliability diagram and the chart of cross-validated AUC."""

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.calibration import Calibration
from logreg_core.assess.predictions import Predictions
from logreg_core.charts import figures
from logreg_core.charts.figures import build_axis, build_figure, build_reference_line, build_scatter
from logreg_core.charts.scene import Panel
from logreg_core.charts.theme import get_positive_color


def build_calibration_panel(predictions: Predictions, bins: Calibration) -> Panel:
    """Return the reliability diagram of `predictions`, with the size and CI of each of `bins`."""
    color, x, y = get_positive_color(predictions), bins.mean_probabilities, bins.positive_rates
    bars = {"type": "data", **figures.build_error_bars(y, bins.low, bins.high, color)}
    points = build_scatter(x, y, color=color, size=10) | {"error_y": bars, "hoverinfo": "x+y"}
    labels = build_scatter(x, bins.high) | {
        "mode": "text",
        "text": [f"{count:,}" for count in bins.bin_sizes],
        "textposition": "top center",
        **figures.TEXT_FONT,
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    x_max, y_max = (min(1, 1.15 * values.max()) or 1 for values in (x, bins.high))
    figure = build_figure(
        [build_reference_line([0, 1], [0, 1], "perfectly calibrated"), points, labels],
        build_axis("Mean predicted probability", [-0.03 * x_max, 1.03 * x_max]),
        build_axis(f"Share that is {predictions.positive_name}", [-0.03 * y_max, 1.09 * y_max]),
        hover=True,
    )
    note = f"{predictions.rows_label}, in bins; each with its count and 95% interval"
    return Panel("calibration", "Reliability diagram", note, figure)


def build_fold_auc_panel(predictions: Predictions, aucs: Floats) -> Panel:
    """Return a chart of `aucs`, one per fold, and their mean. `predictions` sets the color."""
    folds, color = np.arange(1, len(aucs) + 1), get_positive_color(predictions)
    traces = [
        build_reference_line([0.5, len(aucs) + 0.5], [aucs.mean()] * 2, "mean"),
        build_scatter(folds, aucs, color=color, size=11) | {"hoverinfo": "y"},
    ]
    y_axis = build_axis("AUC", [min(0.5, aucs.min()) - 0.02, 1.02])
    figure = build_figure(traces, build_axis("Fold", dtick=1, showgrid=False), y_axis, hover=True)
    return Panel("folds", "Cross-validated AUC", "each fold of the training rows, held out", figure)
