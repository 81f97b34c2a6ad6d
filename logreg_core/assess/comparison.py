"""DeLong's paired test for the difference between two AUCs on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from logreg_core.assess.intervals import Estimate, Interval, estimate_auc
from logreg_core.assess.predictions import Predictions
from logreg_core.formatting import format_number

MIN_CLASS_SIZE = 10  # with fewer rows in a class, the test's type I error rate is inflated


@dataclass(frozen=True, eq=False)
class AucComparison:
    """A paired test. `interval`, `z` and `p_value` are None if there is no standard error."""

    a: Predictions
    b: Predictions
    difference: float  # AUC of `a` minus AUC of `b`
    interval: Interval | None = None
    z: float | None = None
    p_value: float | None = None

    def describe_result(self, test_count: int = 1) -> str:
        """Return the result as a sentence, with Bonferroni's correction for `test_count` tests."""
        sign = 1 if self.difference >= 0 else -1
        better, worse = (self.a, self.b)[::sign]
        aucs = f"AUC {better.sweep.auc:.3f} against {worse.sweep.auc:.3f}"
        rows = f"on the same {len(better.actual):,} {better.rows_label}"
        if self.interval is None or self.p_value is None:
            outcome = "can't be told apart" if self.difference else "rank equally well"
            return _capitalize_first(f"{better.name} and {worse.name} {outcome} {rows}: {aucs}.")
        if min(better.actual.sum(), (~better.actual).sum()) < MIN_CLASS_SIZE:
            outcome = f"There are too few rows of one class to tell {better.name} from {worse.name}"
        elif self.p_value * test_count < 0.05:
            outcome = f"{better.name} ranks better than {worse.name}"
        else:
            outcome = f"{better.name} is not clearly better than {worse.name}"
        digits = 3 if self.interval[1] - self.interval[0] > 0.004 else 5
        magnitude, low, high = (
            f"{value:z.{digits}f}".replace("-", "−")
            for value in (abs(self.difference), *sorted(sign * bound for bound in self.interval))
        )
        correction = f", {test_count} pairs compared" if test_count > 1 else ""
        is_in_sample = better.is_in_sample or worse.is_in_sample
        caveat = " A fit has seen these rows, which flatters it." if is_in_sample else ""
        return _capitalize_first(
            f"{outcome}: {aucs} {rows}, a difference of {magnitude} (95% interval {low} to {high}; "
            f"DeLong's paired test, {format_p_value(self.p_value)}{correction}).{caveat}"
        )


def compare_aucs(a: Predictions, b: Predictions) -> AucComparison:
    """Return DeLong's paired test of `a` against `b`: the same rows, with both classes present."""
    from scipy.special import stdtr  # slow to import

    estimate = estimate_auc(a, baseline=b)
    assert estimate
    difference, standard_error, degrees_of_freedom = estimate
    if standard_error < 1e-12:
        return AucComparison(a, b, difference)
    if a.cluster_ids is None:  # the normal distribution, as in DeLong's paper and in pROC
        degrees_of_freedom = np.inf
    z = difference / standard_error
    margin = Estimate(difference, standard_error, degrees_of_freedom).margin_of_error()
    interval = max(difference - margin, -1), min(difference + margin, 1)
    p_value = float(2 * stdtr(degrees_of_freedom, -abs(z)))
    return AucComparison(a, b, difference, interval, z, p_value)


def compare_all_pairs(predictions: Sequence[Predictions]) -> list[AucComparison]:
    """Return the paired test of every pair of `predictions`; empty if the AUC is undefined."""
    if not predictions or predictions[0].sweep.auc is None:
        return []
    return [compare_aucs(a, b) for a, b in combinations(predictions, 2)]


def describe_top_pair(pairs: Sequence[AucComparison]) -> str:
    """Return the sentence for the comparison in `pairs` that has the two highest AUCs."""
    top_pair = max(pairs, key=lambda pair: (pair.a.sweep.auc or 0) + (pair.b.sweep.auc or 0))
    return top_pair.describe_result(len(pairs))


def format_p_value(p_value: float) -> str:
    """Format `p_value` as "p = 0.042" or "p < 0.001"."""
    return "p < 0.001" if p_value < 0.001 else f"p = {format_number(p_value, 2)}"


def _capitalize_first(sentence: str) -> str:
    """Return `sentence` with its first character in upper case and the rest unchanged."""
    return sentence[0].upper() + sentence[1:]
