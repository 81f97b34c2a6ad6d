import json

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

from logreg_core.assess.predictions import Predictions
from logreg_core.assess.scale import build_column_scale
from logreg_core.charts.board import build_threshold_board

COLUMN_GENERATORS = {
    "probability": lambda rng, row_count: rng.uniform(size=row_count),
    "lab value": lambda rng, row_count: rng.uniform(0, 4000, row_count),
    "margin": lambda rng, row_count: rng.normal(0, 3e-5, row_count),
    "grade": lambda rng, row_count: rng.integers(1, 11, row_count).astype(float),
}


@pytest.mark.parametrize("row_count", [120, 3000])
@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize("column_name", COLUMN_GENERATORS)
def test_ticks_curves_and_lanes_use_the_units_of_the_column(column_name, is_reversed, row_count):
    rng = np.random.default_rng(0)
    values = COLUMN_GENERATORS[column_name](rng, row_count)
    actual = rng.uniform(size=row_count) < 0.3
    scale = build_column_scale(column_name, values, is_reversed)
    board = build_threshold_board(Predictions(actual, scale.to_cutoffs(values), scale), [])
    control, thresholds = json.loads(board.scene)["control"], scale.get_slider_thresholds()
    low, width = thresholds[0], thresholds[-1] - thresholds[0]
    assert control["is_positive_below"] == is_reversed
    assert 4 <= len(control["ticks"]) <= 11
    for tick in control["ticks"]:
        label_value = float(tick["label"].replace("−", "-").replace(",", ""))
        assert label_value == pytest.approx(low + tick["fraction"] * width, abs=1e-9 * width)

    for curve, metric in zip(control["curves"], (precision_score, recall_score), strict=True):
        index = len(curve["x"]) // 2
        threshold = thresholds[round(curve["x"][index] * (len(thresholds) - 1))]
        predicted = values <= threshold if is_reversed else values >= threshold
        assert curve["y"][index] == pytest.approx(metric(actual, predicted), abs=6e-4)

    lane = control["lanes"][0]
    assert ("fractions" in lane) == (row_count == 120 and column_name != "grade")
    if "fractions" in lane:  # dots are ordered by descending score
        expected = np.sort(values[actual])[:: 1 if is_reversed else -1]
        assert low + width * np.array(lane["fractions"]) == pytest.approx(expected, abs=width / 1e4)
