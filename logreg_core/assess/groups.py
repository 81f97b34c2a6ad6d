"""Recall, false-positive rate and precision by group, with tests for differences between groups."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.comparison import format_p_value
from logreg_core.assess.confusion import safe_divide
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.proportions import Proportion, ProportionEstimator
from logreg_core.formatting import format_list, format_percent

GROUP_METRIC_LABELS = {
    "recall": "Recall",
    "false_positive_rate": "False-positive rate",
    "precision": "Precision",
}
MIN_SAMPLE_SIZE = 10  # the effective sample size that a proportion needs to be tested


@dataclass(frozen=True, eq=False)
class GroupedPredictions:
    """Predictions partitioned by the levels of `column`."""

    column: str
    by_level: dict[str, Predictions]

    def estimate_metrics(self, cutoffs: Floats) -> dict[str, Proportion]:
        """Return each metric by name at `cutoffs` on the scores, with shape (groups, cutoffs)."""
        groups = [(each, each.predictions.sweep.find_indices(cutoffs)) for each in self._estimators]

        def stack_groups(metric: str) -> Proportion:
            estimates = [each.estimate_metric(metric, indices) for each, indices in groups]
            return Proportion(*np.stack(estimates, axis=1))

        return {metric: stack_groups(metric) for metric in GROUP_METRIC_LABELS}

    def describe_differences(self, metrics: dict[str, Proportion]) -> list[str]:
        """Return, per cutoff, text on the significant differences and the too-small groups.

        `metrics` is the result of `estimate_metrics`.
        """
        levels, cutoff_count = list(self.by_level), metrics["recall"].value.shape[1]
        if len(levels) < 2:
            return [f"These rows all have the same “{self.column}”."] * cutoff_count
        pairs = np.array(list(combinations(range(len(levels)), 2)))
        p_values = {metric: _test_pairs(values, pairs) for metric, values in metrics.items()}
        test_counts = np.isfinite(list(p_values.values())).sum(axis=(0, 1))
        # Based on the class sizes, not on precision's denominator, which varies with the cutoff.
        sizes = (metrics[name].effective_sample_size for name in ("recall", "false_positive_rate"))
        is_small = np.minimum(*sizes) < MIN_SAMPLE_SIZE

        def describe_cutoff(index: int) -> str:
            differences = []
            for metric, pair_p_values in p_values.items():
                pair = np.nan_to_num(pair_p_values[:, index], nan=1).argmin()
                p_value = pair_p_values[pair, index] * test_counts[index]  # Bonferroni correction
                if p_value < 0.05:
                    values = metrics[metric].value[:, index]
                    label = GROUP_METRIC_LABELS[metric].lower()
                    low, high = (
                        f"{format_percent(values[group])} for “{levels[group]}”"
                        for group in sorted(pairs[pair], key=values.__getitem__)
                    )
                    differences.append(f"{label} is {low} but {high} ({format_p_value(p_value)})")
            text = "No gap between the groups is larger than chance." if test_counts[index] else ""
            if differences:
                text = f"Larger than chance: {'; '.join(differences)}."
            small_levels = (levels[group] for group in np.flatnonzero(is_small[:, index]))
            if names := format_list(small_levels, 3):
                text += f" Too small to tell, with under {MIN_SAMPLE_SIZE} of a class: {names}."
            return text.strip()

        return [describe_cutoff(index) for index in range(cutoff_count)]

    @cached_property
    def _estimators(self) -> list[ProportionEstimator]:
        """One `ProportionEstimator` per group, in the order of `by_level`."""
        return [ProportionEstimator(predictions) for predictions in self.by_level.values()]


def partition_predictions(
    predictions: Predictions, column: str, levels: pd.Categorical
) -> GroupedPredictions:
    """Partition `predictions` by `levels`, the (n,) non-missing values of `column`."""
    subsets = {
        str(levels.categories[code]): predictions.take(np.flatnonzero(levels.codes == code))
        for code in np.unique(levels.codes)
    }
    return GroupedPredictions(column, subsets)


def _test_pairs(proportion: Proportion, pairs: Ints) -> Floats:
    """Return Yates-corrected chi-square p-values, (pairs, cutoffs); NaN if a group is too small."""
    from scipy.special import ndtr  # slow to import

    values, sizes = proportion
    sizes = np.where(sizes >= MIN_SAMPLE_SIZE, sizes, np.nan)
    (p1, p2), (n1, n2) = values[pairs.T], sizes[pairs.T]
    pooled, inverse_size = (p1 * n1 + p2 * n2) / (n1 + n2), 1 / n1 + 1 / n2
    difference = np.maximum(np.abs(p1 - p2) - inverse_size / 2, 0)
    standard_error = np.sqrt(np.maximum(pooled * (1 - pooled), 0) * inverse_size)
    return 2 * ndtr(-safe_divide(difference, standard_error))
