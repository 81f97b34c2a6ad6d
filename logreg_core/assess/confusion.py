"""Confusion matrices, and the metrics that are ratios of their counts."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from logreg_core.arrays import Ints

Count = TypeVar("Count", int, Ints)


def safe_divide(numerator: Any, denominator: Any) -> Any:
    """Return `numerator` / `denominator`. Division by 0 gives None, or NaN in an array."""
    if not isinstance(denominator, np.ndarray):
        return numerator / denominator if denominator else None
    result = np.full(denominator.shape, np.nan)
    return np.divide(numerator, denominator, out=result, where=denominator != 0)


@dataclass(frozen=True)
class Counts(Generic[Count]):
    """One 2×2 confusion matrix, or arrays with one matrix per threshold.

    A metric whose denominator is 0 is None, or NaN in an array.
    """

    tp: Count
    fp: Count
    fn: Count
    tn: Count

    def to_list(self: "Counts[Ints]") -> "list[Counts[int]]":
        """Convert the arrays to a list with one scalar `Counts` per threshold."""
        return [Counts(*row) for row in np.column_stack(list(vars(self).values())).tolist()]

    @property
    def flagged(self) -> Count:
        """The number of predicted positives."""
        return self.tp + self.fp

    @property
    def predicted_negatives(self) -> Count:
        """The number of rows predicted negative: false negatives plus true negatives."""
        return self.fn + self.tn

    @property
    def correct(self) -> Count:
        """The number of correct predictions."""
        return self.tp + self.tn

    @property
    def positives(self) -> Count:
        """The number of actual positives."""
        return self.tp + self.fn

    @property
    def negatives(self) -> Count:
        """The number of actual negatives."""
        return self.fp + self.tn

    @property
    def total(self) -> Count:
        """The number of rows: actual positives plus actual negatives."""
        return self.positives + self.negatives

    @property
    def precision(self) -> Any:
        return safe_divide(self.tp, self.flagged)

    @property
    def recall(self) -> Any:
        return safe_divide(self.tp, self.positives)

    @property
    def false_positive_rate(self) -> Any:
        return safe_divide(self.fp, self.negatives)

    @property
    def specificity(self) -> Any:
        return safe_divide(self.tn, self.negatives)

    @property
    def accuracy(self) -> Any:
        return safe_divide(self.correct, self.total)

    @property
    def baseline(self) -> Any:
        """The accuracy of always predicting the majority class."""
        majority_count = (self.total + abs(self.positives - self.negatives)) // 2
        return safe_divide(majority_count, self.total)

    @property
    def share_flagged(self) -> Any:
        """The fraction of rows that are predicted positive, named as in the JSON output."""
        return safe_divide(self.flagged, self.total)

    @property
    def f1(self) -> Any:
        return self.f_beta(1)

    def f_beta(self, beta: float) -> Any:
        """Return the harmonic mean of precision and recall, with recall weighted by `beta`²."""
        return safe_divide((1 + beta**2) * self.tp, beta**2 * self.positives + self.flagged)

    def net_benefit(self, threshold: Any) -> Any:
        """Return the decision curve's value at probability `threshold`: (TP − FP × odds) / n."""
        return safe_divide(self.tp - self.fp * threshold / (1 - threshold), self.total)


def confusion_matrix(y: Ints, predicted: Ints, class_count: int) -> Ints:
    """Return the (`class_count`, `class_count`) counts: `y` by row, `predicted` by column."""
    cells = np.asarray(y, dtype=np.intp) * class_count + np.asarray(predicted, dtype=np.intp)
    return np.bincount(cells, minlength=class_count**2).reshape(class_count, class_count)


def count_one_vs_rest(matrix: Ints, positive: int) -> Counts[int]:
    """Collapse the confusion `matrix` to the counts of class `positive` against all others."""
    tp = int(matrix[positive, positive])
    fp = int(matrix[:, positive].sum()) - tp
    fn = int(matrix[positive].sum()) - tp
    return Counts(tp, fp, fn, int(matrix.sum()) - tp - fp - fn)
