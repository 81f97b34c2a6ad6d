"""The strip along the threshold slider: ticks, precision and recall, and each class's outputs.

Positions are fractions of the slider's length, from 0 to 1.
"""

import math

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.scale import MAX_SLIDER_STEPS, choose_step_size
from logreg_core.charts.figures import Spec
from logreg_core.charts.theme import NEUTRAL_COLOR, PRECISION_COLOR, RECALL_COLOR, get_class_markers
from logreg_core.formatting import format_number

MAX_DOTS = 500
MAX_BARS = 100
MAX_TICKS = 10
CURVE_POINT_COUNT = 250
CURVE_STYLES = (("precision", PRECISION_COLOR, None), ("recall", RECALL_COLOR, "dash"))


def build_ticks(thresholds: Floats) -> list[Spec]:
    """Return the slider's axis ticks, at round values within its ascending `thresholds`.

    Each tick is a dict of its "fraction" of the slider's length (0 to 1) and its "label".
    """
    low, high = thresholds[0], thresholds[-1]
    min_spacing = max((high - low) / MAX_TICKS, thresholds[1] - low)
    step = choose_step_size(min_spacing * MAX_SLIDER_STEPS)
    values = step * np.arange(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
    return [
        {"fraction": (value - low) / (high - low), "label": format_number(value, 12)}
        for value in values
    ]


def build_tradeoff_curves(predictions: Predictions, thresholds: Floats) -> list[Spec]:
    """Return the precision and recall curves of `predictions` over the slider's `thresholds`."""
    sweep, last_index = predictions.sweep, len(thresholds) - 1
    indices = np.unique(np.linspace(0, last_index, CURVE_POINT_COUNT + 1).round().astype(int))
    counts = sweep.take(sweep.find_indices(predictions.scale.to_cutoffs(thresholds[indices])))
    # "snapshot_key" names the column with the height of the curve's dot at the slider handle.
    return [
        {"label": metric.title(), "color": color, "dash": dash, "snapshot_key": f"{metric}_value"}
        | {"x": (indices / last_index).round(4), "y": getattr(counts, metric).round(3)}
        for metric, color, dash in CURVE_STYLES
    ]


def build_class_lanes(predictions: Predictions, thresholds: Floats) -> list[Spec]:
    """Return two specs that plot `predictions`' outputs along `thresholds`: positive rows first.

    A lane has one dot per row, by descending score, or a histogram if the dots would overlap.
    """
    markers, scores = get_class_markers(predictions.class_names), predictions.scores
    negative = markers[0] if len(markers) == 2 else {"color": NEUTRAL_COLOR, "symbol": "circle"}
    classes = [
        (predictions.actual, predictions.positive_name, markers[predictions.positive_class]),
        (~predictions.actual, predictions.negative_name, negative),
    ]
    low, high = thresholds[0], thresholds[-1]
    outputs, lanes = np.clip(predictions.outputs, low, high), []
    for mask, label, marker in classes:
        if len(scores) <= min(MAX_DOTS, 3 * len(predictions.sweep.cuts)):
            order = np.argsort(-scores[mask], kind="stable")
            fractions = (outputs[mask][order] - low) / (high - low)
            lane = {"fractions": fractions.round(4), "rows": order}
        else:
            lane = _build_histogram(outputs[mask], thresholds, predictions.scale.is_reversed)
        lanes.append({"label": label, **marker, **lane})
    return lanes


def _build_histogram(outputs: Floats, thresholds: Floats, is_reversed: bool) -> Spec:
    """Return a histogram of the model `outputs`, with bin edges from the slider's `thresholds`.

    "heights" is relative to the tallest bar, and "width" is a bar's fraction of the slider.
    `is_reversed` means that low outputs are predicted positive.
    """
    step_count = len(thresholds) - 1
    steps_per_bar = math.ceil(step_count / MAX_BARS)
    # An output on a bin edge goes to the side that is predicted positive.
    bins = np.searchsorted(
        thresholds[:-1:steps_per_bar], outputs, "left" if is_reversed else "right"
    )
    counts = np.bincount(np.maximum(bins - 1, 0), minlength=math.ceil(step_count / steps_per_bar))
    heights = np.where(counts, np.maximum(counts / max(counts.max(), 1), 0.08), 0)
    return {"heights": heights.round(2), "width": steps_per_bar / step_count}
