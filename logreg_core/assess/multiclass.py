"""Per-class and macro-averaged metrics of a multiclass model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.confusion import Counts, confusion_matrix, count_one_vs_rest
from logreg_core.assess.sweep import Sweep, threshold_sweep


@dataclass(frozen=True, eq=False)
class MulticlassMetrics:
    """The multiclass confusion matrix, with one-vs-rest counts and a sweep for each class."""

    matrix: Ints  # (actual class, predicted class)
    counts: tuple[Counts[int], ...]  # derived from `matrix`, so independent of any threshold
    sweeps: tuple[Sweep, ...]
    tie_count: int  # rows whose one-vs-one votes are tied

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.matrix) / self.matrix.sum())

    @property
    def baseline_accuracy(self) -> float:
        """The accuracy of always predicting the majority class."""
        return float(self.matrix.sum(axis=1).max() / self.matrix.sum())

    def compute_macro_average(self, metric: str) -> float | None:
        """Return the unweighted mean of `metric` over the classes, or None if one is undefined.

        `metric` is "auc" or a property of `Counts`.
        """
        sources = self.sweeps if metric == "auc" else self.counts
        values = [getattr(source, metric) for source in sources]
        return None if None in values else float(np.mean(values))


def compute_multiclass_metrics(
    y: Ints, predicted: Ints, scores: Sequence[Floats], tie_count: int
) -> MulticlassMetrics:
    """Return the metrics for actual class codes `y` and `predicted` codes, both (n,).

    `scores` holds one (n,) one-vs-rest score array per class. `tie_count` is stored as given.
    """
    matrix = confusion_matrix(y, predicted, len(scores))
    counts = tuple(count_one_vs_rest(matrix, code) for code in range(len(scores)))
    sweeps = tuple(threshold_sweep(y == code, column) for code, column in enumerate(scores))
    return MulticlassMetrics(matrix, counts, sweeps, tie_count)
