"""Proportion metrics, such as recall and precision, with 95% intervals at many thresholds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.confusion import Counts, safe_divide
from logreg_core.assess.intervals import Z_95, compute_effective_sample_size, compute_wilson_bounds
from logreg_core.assess.predictions import Predictions

# Each metric's numerator and denominator, as attributes of Counts.
RATIO_TERMS = {
    "precision": ("tp", "flagged"),
    "recall": ("tp", "positives"),
    "false_positive_rate": ("fp", "negatives"),
    "specificity": ("tn", "negatives"),
    "negative_predictive_value": ("tn", "predicted_negatives"),
    "share_flagged": ("flagged", "total"),
    "accuracy": ("correct", "total"),
}


def get_ratio_terms(counts: Counts[Ints], metric: str) -> tuple[Ints, Ints]:
    """Return the numerator and denominator of `metric`, a key of `RATIO_TERMS`, from `counts`."""
    numerator, denominator = RATIO_TERMS[metric]
    return getattr(counts, numerator), getattr(counts, denominator)


class ConfidenceBand(NamedTuple):
    """A metric and its 95% interval at each threshold; NaN where undefined."""

    value: Floats
    low: Floats
    high: Floats


class Proportion(NamedTuple):
    """A proportion and its effective sample size, each with one entry per threshold."""

    value: Floats
    effective_sample_size: Floats

    @property
    def confidence_band(self) -> ConfidenceBand:
        """The proportion with its 95% Wilson interval."""
        return ConfidenceBand(self.value, *compute_wilson_bounds(*self))


@dataclass(frozen=True, eq=False)
class ProportionEstimator:
    """Estimates proportion metrics of `predictions`, allowing for clustered rows."""

    predictions: Predictions
    _moment_cache: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)

    def estimate_metric(self, metric: str, indices: Ints) -> Proportion:
        """Return `metric`, a key of `RATIO_TERMS`, at the (k,) `indices` of the sweep."""
        counts = self.predictions.sweep.take(indices)
        numerator, denominator = get_ratio_terms(counts, metric)
        value, row_count = safe_divide(numerator, denominator), denominator.astype(float)
        if self.predictions.cluster_ids is None:
            return Proportion(value, row_count)
        if metric not in self._moment_cache:
            self._moment_cache[metric] = self._accumulate_moments(metric)
        sum_aa, sum_ab, sum_bb, cluster_count = self._moment_cache[metric][:, counts.flagged]
        # Σ (a − value × b)² over the clusters
        squared_residuals = np.maximum(sum_aa - 2 * value * sum_ab + value**2 * sum_bb, 0)
        divisor = (cluster_count - 1) * row_count**2
        variance = safe_divide(squared_residuals * cluster_count, divisor)
        sample_size = compute_effective_sample_size(value, variance, row_count, cluster_count)
        return Proportion(value, sample_size)

    def estimate_likelihood_ratio(self, indices: Ints, *, is_positive: bool) -> ConfidenceBand:
        """Return LR+ if `is_positive`, else LR−, at sweep `indices`, with a log-scale interval."""
        rates = [self.estimate_metric(name, indices) for name in ("recall", "false_positive_rate")]
        likelihoods = [rate.value if is_positive else 1 - rate.value for rate in rates]
        value = safe_divide(*likelihoods)
        log_variance = sum(
            safe_divide(1 - p, p * rate.effective_sample_size)
            for p, rate in zip(likelihoods, rates, strict=True)
        )
        factor = np.exp(Z_95 * np.sqrt(log_variance))
        factor = np.where(factor > 1, factor, np.nan)  # a zero-width interval is undefined
        return ConfidenceBand(value, value / factor, value * factor)

    def _accumulate_moments(self, metric: str) -> Floats:
        """Return Σa², Σab, Σb² and Σ[b > 0] by the number of predicted positives, as (4, n + 1).

        a and b are one cluster's numerator and denominator. A new predicted positive changes only
        its own cluster's terms, so one cumulative sum gives every threshold.
        """
        terms = (get_ratio_terms(counts, metric) for counts in self._cluster_counts)
        initial, before, after = ((a * a, a * b, b * b, np.sign(b)) for a, b in terms)
        moments = zip(initial, before, after, strict=True)
        sums = [np.append(start.sum(), new - old).cumsum() for start, old, new in moments]
        return np.array(sums, float)

    @cached_property
    def _cluster_counts(self) -> tuple[Counts[Ints], Counts[Ints], Counts[Ints]]:
        """Each cluster's counts with no predicted positives; then, for each row by descending
        score, its cluster's counts before and after the row is predicted positive.
        """
        order = np.argsort(-self.predictions.scores)
        actual = self.predictions.actual[order]
        clusters = np.asarray(self.predictions.cluster_ids)[order]
        one_hot = np.column_stack([actual, ~actual]).astype(np.intp)
        positives, negatives = (np.bincount(clusters, mask).astype(np.intp) for mask in one_hot.T)
        after = pd.DataFrame(one_hot).groupby(clusters).cumsum().to_numpy()

        def build_counts(tp: Ints, fp: Ints) -> Counts[Ints]:
            return Counts(tp, fp, positives[clusters] - tp, negatives[clusters] - fp)

        initial = Counts(0 * positives, 0 * negatives, positives, negatives)
        return initial, build_counts(*(after - one_hot).T), build_counts(*after.T)
