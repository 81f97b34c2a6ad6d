"""Calibration of predicted probabilities: reliability bins and the Brier score."""

from dataclasses import dataclass

import numpy as np

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.intervals import compute_proportion_interval
from logreg_core.assess.predictions import Predictions
from logreg_core.errors import InputError
from logreg_core.formatting import format_number

MAX_BINS = 10
ROWS_PER_BIN = 15


@dataclass(frozen=True, eq=False)
class Calibration:
    """A reliability diagram. Each array has one entry per non-empty bin, in ascending order."""

    mean_probabilities: Floats  # mean predicted probability
    positive_rates: Floats  # fraction of positives
    bin_sizes: Ints
    low: Floats  # 95% Wilson interval of the fraction of positives
    high: Floats
    brier_score: float  # mean (p − y)²
    baseline_brier_score: float  # Brier score of always predicting the prevalence


def require_probabilities(predictions: Predictions, analysis_name: str) -> None:
    """Raise an InputError that names `analysis_name` unless `predictions` are probabilities."""
    scale = predictions.scale
    if scale.is_probability:
        return
    cause = f"The {scale.name} is not a probability"
    if scale.is_prediction_column:
        low, high = predictions.outputs.min(), predictions.outputs.max()
        extent = f"from {format_number(low)} to {format_number(high)}"
        cause = f"“{scale.name}” runs {extent} and not within 0 to 1"
        if low >= 0 and high <= 1:
            positive = predictions.positive_name
            cause = f"“{scale.name}” is read downwards and is no probability of “{positive}”"
    raise InputError(f"{cause}, so it has no {analysis_name}.")


def compute_calibration(predictions: Predictions) -> Calibration:
    """Return the reliability bins and Brier score of `predictions`, which are probabilities."""
    actual, probabilities = predictions.actual, predictions.outputs
    bins = np.searchsorted(_compute_bin_edges(probabilities), probabilities, side="right")
    _, bins, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    subsets = (predictions.take(np.flatnonzero(bins == index)) for index in range(len(sizes)))
    intervals = [compute_proportion_interval(each.actual, each.cluster_ids) for each in subsets]
    low, high = np.array(intervals).T
    prevalence = float(actual.mean())
    return Calibration(
        mean_probabilities=np.bincount(bins, weights=probabilities) / sizes,
        positive_rates=np.bincount(bins, weights=actual) / sizes,
        bin_sizes=sizes,
        low=low,
        high=high,
        brier_score=float(np.mean((probabilities - actual) ** 2)),
        baseline_brier_score=prevalence * (1 - prevalence),
    )


def _compute_bin_edges(probabilities: Floats) -> Floats:
    """Return the lower edge of every bin but the first. Equal probabilities stay in one bin.

    At 1% prevalence, equal-width bins are mostly empty, and nine in ten equal-count bins lie at
    zero. So bins get equal weight, where a row's weight is its variance p(1 − p), which measures
    its information about calibration, plus a small constant.
    """
    ordered = np.sort(probabilities)
    bin_count = int(np.clip(len(ordered) // ROWS_PER_BIN, 2, MAX_BINS))
    variance = ordered * (1 - ordered)
    cumulative_weight = np.cumsum(variance + variance.mean() / 3 + 1e-12)
    targets = cumulative_weight[-1] * np.arange(1, bin_count) / bin_count
    starts = np.searchsorted(cumulative_weight, targets, side="right")
    return ordered[np.minimum(starts, len(ordered) - 1)]
