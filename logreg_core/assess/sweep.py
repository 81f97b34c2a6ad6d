"""The threshold sweep: confusion counts at every distinct score, for all metrics and curves."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.assess.confusion import Counts, safe_divide
from logreg_core.errors import InputError
from logreg_core.formatting import format_list


@dataclass(frozen=True, eq=False)
class Sweep:
    """Index 0 of `counts` predicts no positives; index i + 1 predicts scores ≥ `cuts[i]`."""

    cuts: Floats  # the distinct scores, descending
    counts: Counts[Ints]

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve, or None if a class is absent. A tie counts as one half."""
        tp, fp = self.counts.tp, self.counts.fp
        doubled_area = int(np.diff(fp) @ (tp[1:] + tp[:-1]))
        return safe_divide(doubled_area, 2 * int(tp[-1]) * int(fp[-1]))

    @property
    def average_precision(self) -> float | None:
        """The area under the precision-recall step curve, or None if there are no positives."""
        tp = self.counts.tp
        return safe_divide(float((np.diff(tp) * self.counts.precision[1:]).sum()), int(tp[-1]))

    def find_indices(self, cutoffs: ArrayLike) -> Ints:
        """Return the `counts` index for each of `cutoffs`, the lowest score predicted positive."""
        values = np.asarray(cutoffs, dtype=float)
        if np.isnan(values).any():
            raise InputError("A threshold must be a number, not NaN.")
        return len(self.cuts) - np.searchsorted(self.cuts[::-1], values)

    def get_counts_by_index(self, index: int | Ints) -> Counts[int]:
        """Return the scalar counts at one `index` of the sweep."""
        return Counts(*(int(column[index]) for column in vars(self.counts).values()))

    def take(self, indices: Ints) -> Counts[Ints]:
        """Return the counts at `indices` of the sweep, as arrays of the same shape."""
        return Counts(*(column[indices] for column in vars(self.counts).values()))

    def at(self, cut: float) -> Counts[int]:
        """Return the counts when scores at or above `cut` are predicted positive."""
        return self.get_counts_by_index(self.find_indices(cut))


def threshold_sweep(y: ArrayLike, scores: ArrayLike, positive: Any = None) -> Sweep:
    """Return the confusion counts at every distinct value of `scores`, (n,); higher is positive.

    `y`, (n,), holds two labels, of which the larger is positive unless `positive` names the other.
    """
    try:
        values = np.asarray(scores, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("The scores must be numbers.") from error
    labels = np.asarray(y)
    if labels.shape != values.shape or values.ndim != 1:
        raise InputError(
            f"Give one label and one score a row, not shapes {labels.shape} and {values.shape}."
        )
    is_positive = _binarize_labels(labels, positive)

    # Sorting the values is several times faster than an argsort.
    distinct, sizes = np.unique(values, return_counts=True)
    if np.isnan(distinct[-1:]).any():
        raise InputError("The scores include NaN. Leave those rows out.")
    positive_ranks = np.searchsorted(distinct, np.sort(values.compress(is_positive)))
    tp = np.bincount(positive_ranks, minlength=len(distinct) + 1)[::-1].cumsum()
    fp = np.append(0, sizes[::-1].cumsum()) - tp
    return Sweep(distinct[::-1], Counts(tp, fp, tp[-1] - tp, fp[-1] - fp))


def _binarize_labels(labels: np.ndarray, positive: Any) -> Bools:
    """Return a mask of the `labels` equal to `positive`, by default the larger label."""
    if labels.dtype == bool and positive is None:
        return labels
    if not len(labels):
        return np.zeros(0, dtype=bool)
    classes = _find_classes(labels)
    if positive is None:
        if len(classes) == 1 and classes[0] not in (-1, 0, 1):
            message = f"Every label is “{classes[0]}”. Name the positive one with positive=."
            raise InputError(message)
        positive = classes[1] if len(classes) == 2 else 1
    elif len(classes) == 2 and positive not in classes:
        raise InputError(f"The labels are {format_list(map(str, classes))}, and not “{positive}”.")
    return labels == positive


def _find_classes(labels: np.ndarray) -> list[Any]:
    """Return the one or two distinct `labels` in ascending order, in linear time."""
    try:
        differs = labels != labels[0]
        other = labels[differs.argmax()]
        if not (differs & (labels != other)).any():
            return sorted({labels[0], other})
    except TypeError:  # None, pandas' NA, or labels of mixed types
        pass
    raise InputError("The labels must be two values of one kind, with none missing.")
