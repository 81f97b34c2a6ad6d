"""Minimum-precision and minimum-recall constraints, tested against lower confidence bounds.

A threshold that only just meets a constraint on a sample violates it on new data half the time.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np

from logreg_core.arrays import Bools, count_distinct
from logreg_core.assess.confusion import Counts
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.proportions import ProportionEstimator, get_ratio_terms
from logreg_core.assess.tuning import compute_attainable_mask
from logreg_core.formatting import format_count, format_percent

CONFIDENCE = 0.9
SEARCH_CONFIDENCE = 0.95  # stricter, since searching the thresholds is a multiple comparison
MIN_POSITIVES = 25  # independent ones; with fewer, a precision bound often passes by chance
MIN_TRUE_POSITIVES = 10


@dataclass(frozen=True)
class FallbackConstraint:
    """A lower minimum precision or recall, offered in place of an infeasible one."""

    minimum: float | None  # None if there is none to offer
    description: str


def compute_constraint_mask(
    predictions: Predictions,
    metric: str,
    minimum: float,
    row_weight: float = 1,
    confidence: float = CONFIDENCE,
) -> Bools:
    """Return a mask over `predictions.sweep.counts`: where `metric` ≥ `minimum` with `confidence`.

    `metric` is "precision" or "recall". The one-sided Clopper-Pearson bound is used, a quantile of
    Beta(successes, failures + 1), with each row counted `row_weight` times.
    """
    from scipy.special import betainc  # slow to import

    sweep, estimator = predictions.sweep, ProportionEstimator(predictions)
    indices = np.flatnonzero(getattr(sweep.counts, metric) >= minimum)
    value, sample_size = estimator.estimate_metric(metric, indices)
    if predictions.cluster_ids is not None:
        # Near 100%, the few errors look independent although new ones may come in whole clusters.
        # So the effective sample size per row is capped at its median over the sweep.
        denominators = np.maximum(get_ratio_terms(sweep.counts, metric)[1], 1)
        grid = np.linspace(1, len(sweep.cuts), 50).astype(np.intp)
        grid_sizes = estimator.estimate_metric(metric, grid).effective_sample_size
        size_per_row = np.nanmedian(grid_sizes / denominators[grid])
        sample_size = np.minimum(sample_size, size_per_row * denominators[indices])
    sample_size = row_weight * sample_size
    successes, failures = sample_size * value, sample_size * (1 - value)
    # Four standard errors above `minimum` always pass, which skips betainc for most thresholds.
    is_far_above = (value - minimum) ** 2 * sample_size > 16 * minimum * (1 - minimum)
    is_met = is_far_above & (failures > 100)
    is_met[~is_met] = betainc(successes[~is_met], failures[~is_met] + 1, minimum) <= 1 - confidence
    return np.isin(np.arange(len(sweep.cuts) + 1), indices[is_met], kind="table")


def explain_unreliable_bound(predictions: Predictions, metric: str, minimum: float) -> str:
    """Return why the confidence bound for `metric` ≥ `minimum` is unreliable, or "" if it is not.

    Only precision can be: recall is monotonic in the threshold, so searching the thresholds of
    `predictions` does not bias its bound.
    """
    if metric == "recall":
        return ""
    actual, clusters = predictions.actual, predictions.cluster_ids
    positive_count = int(actual.sum()) if clusters is None else count_distinct(clusters[actual])
    if positive_count < MIN_POSITIVES:
        noun = predictions.row_noun if clusters is None else "group"
        available = format_count(positive_count, noun)
        return f"that takes {MIN_POSITIVES} of “{predictions.positive_name}”, not {available}"
    is_met = compute_constraint_mask(predictions, metric, minimum, confidence=SEARCH_CONFIDENCE)
    return "" if is_met.any() else "no threshold clears it by more than luck can"


def has_few_true_positives(counts: Counts) -> Any:
    """Return whether `counts` has under 10 true positives, or under 25 at a recall below 50%."""
    is_small_minority = (counts.tp < MIN_POSITIVES) & (counts.tp < counts.fn)
    return (counts.tp < MIN_TRUE_POSITIVES) | is_small_minority


def find_fallback_constraint(
    predictions: Predictions, metric: str, requested: float, test_predictions: Predictions | None
) -> FallbackConstraint:
    """Return a constraint at the highest whole percentage below `requested` that is attainable.

    A minimum of `metric` that holds with confidence on `predictions` is preferred to a point
    estimate. Only thresholds that predict a positive in `test_predictions`, if given, count.
    """
    sweep, counts = predictions.sweep, predictions.sweep.counts
    is_usable = compute_attainable_mask(sweep, predictions.scale) & (counts.flagged > 0)
    if test_predictions:
        is_usable[1:] &= sweep.cuts <= test_predictions.scores.max()

    def is_infeasible(minimum: float) -> bool:
        is_met = (is_usable & compute_constraint_mask(predictions, metric, minimum)).any()
        return not is_met or bool(explain_unreliable_bound(predictions, metric, minimum))

    minimums = [percentage / 100 for percentage in range(1, math.ceil(round(100 * requested, 6)))]
    if feasible_count := bisect_left(minimums, True, key=is_infeasible):
        minimum = minimums[feasible_count - 1]
        other_metric = "recall" if metric == "precision" else "precision"
        is_met = is_usable & compute_constraint_mask(predictions, metric, minimum)
        other_value = format_percent(getattr(counts, other_metric)[is_met].max())
        return FallbackConstraint(
            minimum,
            f"The most that can be promised is a {metric} of {minimum:.0%}, "
            f"at a {other_metric} of about {other_value}.",
        )
    description = f"No lower {metric} can be promised either."
    best = getattr(counts, metric)[is_usable & ~has_few_true_positives(counts)].max(initial=0)
    attained = max((minimum for minimum in minimums if minimum <= best), default=None)
    if best >= requested or attained is None:
        return FallbackConstraint(None, description)
    description += f" As a best estimate, {attained:.0%} is within reach."
    return FallbackConstraint(attained, description)
