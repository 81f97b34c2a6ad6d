"""Confidence intervals: Wilson's for a proportion, and DeLong's on the logit scale for the AUC."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from logreg_core.arrays import Bools, Floats, Ints, count_distinct
from logreg_core.assess.confusion import safe_divide
from logreg_core.assess.predictions import Predictions

Interval = tuple[float, float]

Z_95 = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    """A point estimate whose error follows Student's t distribution."""

    value: float
    standard_error: float  # 0 if it cannot be estimated
    degrees_of_freedom: float

    def margin_of_error(self, level: float = 0.95) -> float:
        """Return the half-width of the two-sided t interval at confidence `level`."""
        return float(_compute_critical_t(self.degrees_of_freedom, level)) * self.standard_error

    def to_auc_interval(self, level: float = 0.95) -> Interval | None:
        """Return the interval of an AUC at confidence `level`, or None if it has zero width.

        It is symmetric on the logit scale, since the sampling distribution of an AUC is skewed.
        """
        auc = self.value
        if not self.standard_error or not 0 < auc < 1:
            return None
        odds_ratio = math.exp(min(self.margin_of_error(level) / (auc * (1 - auc)), 700))
        return auc / (auc + (1 - auc) * odds_ratio), auc / (auc + (1 - auc) / odds_ratio)


def compute_wilson_interval(successes: float, trials: float) -> Interval | None:
    """Return the 95% Wilson interval of `successes` / `trials`, or None if `trials` is 0."""
    if not trials:
        return None
    low, high = compute_wilson_bounds(successes / trials, trials)
    return float(low), float(high)


def compute_wilson_bounds(proportion: Any, sample_size: Any) -> tuple[Floats, Floats]:
    """Return the 95% Wilson lower and upper bounds of `proportion`, elementwise.

    `sample_size` may be fractional.
    """
    center = proportion * sample_size + Z_95**2 / 2
    margin = Z_95 * np.sqrt(sample_size * proportion * (1 - proportion) + Z_95**2 / 4)
    low, high = ((center + sign * margin) / (sample_size + Z_95**2) for sign in (-1, 1))
    # Rounding must not put a proportion of exactly 0 or 1 outside its own interval.
    return np.where(proportion == 0, 0, low), np.where(proportion == 1, 1, high)


def compute_proportion_interval(is_success: Bools, clusters: Ints | None = None) -> Interval | None:
    """Return the 95% Wilson interval of the mean of `is_success`, (n,), or None if n is 0.

    With `clusters`, the (n,) cluster indices, it uses the effective sample size.
    """
    row_count = len(is_success)
    if clusters is None or not row_count:
        return compute_wilson_interval(is_success.sum(), row_count)
    proportion = float(is_success.mean())
    variance = _compute_clustered_error((is_success - proportion) / row_count, clusters) ** 2
    [sample_size] = compute_effective_sample_size(
        *np.array([[proportion], [variance], [row_count], [count_distinct(clusters)]])
    )
    return compute_wilson_interval(proportion * sample_size, sample_size)


def compute_effective_sample_size(
    proportion: Floats, variance: Floats, row_count: Any, cluster_count: Any
) -> Floats:
    """Return how many independent rows estimate `proportion` as precisely as the clusters do.

    All arguments have shape (k,); `variance` is cluster-robust. The result is at most `row_count`,
    and equals `cluster_count` where `variance` is 0.
    """
    # Most thresholds have the same cluster count, and a t quantile is slow to compute.
    distinct_counts, inverse = np.unique(cluster_count, return_inverse=True)
    t = _compute_critical_t(np.maximum(distinct_counts - 1, 1))[inverse]
    sample_size = safe_divide(proportion * (1 - proportion) * (Z_95 / t) ** 2, variance)
    return np.where(variance > 1e-18, np.minimum(row_count, sample_size), cluster_count)


def estimate_auc(predictions: Predictions, baseline: Predictions | None = None) -> Estimate | None:
    """Return the AUC of `predictions` with DeLong's standard error, or None if a class is absent.

    With `baseline`, other predictions of the same rows, return the paired difference of the AUCs.
    """
    if (auc := predictions.sweep.auc) is None:
        return None
    placements = predictions.placement_values
    if baseline is not None:
        auc, placements = auc - (baseline.sweep.auc or 0), placements - baseline.placement_values
    actual, clusters = predictions.actual, predictions.cluster_ids
    by_class = placements[actual], placements[~actual]
    if (minority_size := min(map(len, by_class))) < 2:
        return Estimate(auc, 0, 1)
    error = math.sqrt(sum(values.var(ddof=1) / len(values) for values in by_class))
    if clusters is None:
        return Estimate(auc, error, minority_size - 1)
    influence = (placements - auc) / np.where(actual, *map(len, by_class))
    # The class that spans fewer clusters limits the degrees of freedom.
    degrees_of_freedom = min(count_distinct(clusters[mask]) for mask in (actual, ~actual)) - 1
    # With few clusters the robust error can be too small by chance, so use the larger of the two.
    error = max(error, _compute_clustered_error(influence, clusters))
    return Estimate(auc, error * (degrees_of_freedom > 0), max(degrees_of_freedom, 1))


def compute_auc_interval(predictions: Predictions) -> Interval | None:
    """Return the 95% interval of the AUC of `predictions`, or None if it cannot be estimated."""
    estimate = estimate_auc(predictions)
    return estimate.to_auc_interval() if estimate else None


def _compute_critical_t(degrees_of_freedom: Any, level: float = 0.95) -> Any:
    """Return the two-sided critical value of Student's t at confidence `level`."""
    from scipy.special import stdtrit  # slow to import

    return stdtrit(degrees_of_freedom, (1 + level) / 2)


def _compute_clustered_error(influence: Floats, clusters: Ints) -> float:
    """Return the cluster-robust standard error from per-row `influence` values."""
    sums, count = np.bincount(clusters, influence), count_distinct(clusters)
    return math.sqrt(sums @ sums * count / (count - 1)) if count > 1 else 0.0
