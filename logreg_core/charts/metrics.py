"""The board of all threshold metrics, each with its confidence interval."""

import math
from functools import partial

from logreg_core.arrays import Floats
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.proportions import ConfidenceBand, ProportionEstimator
from logreg_core.charts.board import ThresholdBoard, build_threshold_board
from logreg_core.charts.curves import build_precision_recall_panel, build_roc_panel
from logreg_core.charts.figures import Spec
from logreg_core.charts.matrix import build_matrix_panel
from logreg_core.charts.readouts import (
    POSITIVE_RATE_HELP,
    PRECISION_HELP,
    RECALL_HELP,
    format_column,
)
from logreg_core.charts.text import format_fixed_percent
from logreg_core.formatting import format_significant

PROPORTION_TILES = {
    "recall": ("Recall (sensitivity)", RECALL_HELP),
    "specificity": ("Specificity", "Of the negative rows, the share that is not flagged."),
    "precision": ("Precision (PPV)", PRECISION_HELP),
    "negative_predictive_value": (
        "NPV",
        "Negative predictive value: of the rows that are not flagged, the share that is negative.",
    ),
    "accuracy": ("Accuracy", "The share of all rows that is classed rightly."),
    "share_flagged": ("Flagged", POSITIVE_RATE_HELP),
}
LIKELIHOOD_RATIO_TILES = {
    "positive_likelihood_ratio": ("Likelihood ratio +", "A flag multiplies the odds by this."),
    "negative_likelihood_ratio": ("Likelihood ratio −", "No flag multiplies the odds by this."),
}


def build_metrics_board(predictions: Predictions) -> ThresholdBoard:
    """Return a board with a tile for every metric of `predictions`, above its curves and matrix."""
    tiles = [
        {"name": name, "label": label, "help": help_text, "detail": f"{name}_interval"}
        for name, (label, help_text) in (PROPORTION_TILES | LIKELIHOOD_RATIO_TILES).items()
    ]
    panels = [
        build_roc_panel(predictions).with_size(4),
        build_precision_recall_panel(predictions).with_size(4),
        build_matrix_panel(predictions, clickable=True).with_size(4),
    ]
    columns = partial(_compute_metric_columns, ProportionEstimator(predictions))
    return build_threshold_board(
        predictions, panels, tiles=tiles, extra_columns=columns, row_height=200, fill_viewport=True
    )


def format_confidence_band(
    band: ConfidenceBand, *, as_percent: bool = True
) -> tuple[list[str], list[str]]:
    """Return `band`'s estimates and intervals as strings, optionally `as_percent`; "" if no CI."""
    format_value = format_fixed_percent if as_percent else partial(format_significant, digits=3)
    estimates, lows, highs = band
    intervals = [
        "" if math.isnan(low) else f"{format_value(low)} to {format_value(high)}"
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
    ]
    return format_column(format_value, estimates), intervals


def _compute_metric_columns(estimator: ProportionEstimator, cutoffs: Floats) -> Spec:
    """Return snapshot columns of each tile's formatted metric and CI at each of `cutoffs`."""
    rows, columns = estimator.predictions.sweep.find_indices(cutoffs), {}
    bands = {
        name: estimator.estimate_metric(name, rows).confidence_band for name in PROPORTION_TILES
    }
    for name, is_positive in zip(LIKELIHOOD_RATIO_TILES, (True, False), strict=True):
        bands[name] = estimator.estimate_likelihood_ratio(rows, is_positive=is_positive)
    for name, band in bands.items():
        columns[name], intervals = format_confidence_band(band, as_percent=name in PROPORTION_TILES)
        columns[f"{name}_interval"] = [f"95%: {ci}" if ci else "no interval" for ci in intervals]
    return columns
