"""The decision rule of a single-feature model, in the units of that feature."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.formatting import format_number

GRID_SIZE = 1500


@dataclass(frozen=True, eq=False)
class FeatureUnits:
    """Converts a score cutoff to intervals of the model's only feature."""

    name: str
    values: Floats  # NaN where missing
    score_function: Callable[[Floats], Floats]  # feature values to scores

    def find_positive_intervals(self, cutoff: float) -> list[tuple[float | None, float | None]]:
        """Return the (low, high) feature intervals whose score is at least `cutoff`.

        A bound is None where the interval extends to the end of the observed range.
        """
        x, z = self._score_curve
        is_above = z >= cutoff
        i = np.flatnonzero(is_above[1:] != is_above[:-1])
        crossings = x[i] + (x[i + 1] - x[i]) * (cutoff - z[i]) / (z[i + 1] - z[i])
        bounds = [*[None] * int(is_above[0]), *crossings.tolist(), *[None] * int(is_above[-1])]
        return list(zip(bounds[::2], bounds[1::2], strict=True))

    def describe_rule(self, cutoff: float) -> str:
        """Format the rule at `cutoff`, such as "hours ≥ 2.71" or "dose ≤ 2 or 5 ≤ dose ≤ 8"."""
        clauses = []
        for low, high in self.find_positive_intervals(cutoff):
            if high is not None:
                prefix = "" if low is None else f"{self._format_bound(low, np.ceil)} ≤ "
                clauses.append(f"{prefix}{self.name} ≤ {self._format_bound(high, np.floor)}")
            elif low is not None:
                clauses.append(f"{self.name} ≥ {self._format_bound(low, np.ceil)}")
            else:
                clauses.append(f"any {self.name}")
        if self._missing_value_score >= cutoff:
            clauses.append(f"{self.name} missing")
        return " or ".join(clauses) or f"no {self.name} in the data"

    def _format_bound(self, bound: float, round_inward: np.ufunc) -> str:
        """Format `bound` with the fewest digits that change no row's predicted class."""
        if self._has_integer_values:
            return format_number(float(round_inward(bound)), 15)
        distinct = self._distinct_values
        index = int(np.clip(np.searchsorted(distinct, bound), 1, len(distinct) - 1))
        lower, upper = distinct[index - 1 : index + 1]
        roundings = (float(f"{bound:.{digits}g}") for digits in range(3, 9))
        return format_number(next((x for x in roundings if lower < x < upper), bound), 8)

    @cached_property
    def _missing_value_score(self) -> float:
        """The model's score for a missing feature value, or NaN if no value is missing."""
        has_missing = np.isnan(self.values).any()
        return float(self.score_function(np.array([np.nan]))[0]) if has_missing else np.nan

    @cached_property
    def _has_integer_values(self) -> bool:
        """Whether every non-missing value of the feature is an integer."""
        return not (self._distinct_values % 1).any()

    @cached_property
    def _distinct_values(self) -> Floats:
        """The feature's unique non-missing values, in ascending order."""
        return np.unique(self.values[~np.isnan(self.values)])

    @cached_property
    def _score_curve(self) -> tuple[Floats, Floats]:
        """The feature values and scores on a uniform grid, refined where the data is dense."""
        distinct = self._distinct_values
        subsample = distinct[:: math.ceil(len(distinct) / GRID_SIZE)]
        x = np.union1d(subsample, np.linspace(distinct[0], distinct[-1], GRID_SIZE))
        return x, self.score_function(x)
