"""Model terms, the columns of the design matrix: splines, and validation of term settings."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats
from logreg_core.errors import Fix, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.formatting import format_count, format_list
from logreg_core.io.spelling import match_name

KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)
MIN_REFERENCE_ROWS = 5  # a rarer reference level inflates every other level's confidence interval


@dataclass(frozen=True)
class Term:
    """A design-matrix column. Kind "bend" is a spline term, and "gap" a missing-value indicator."""

    kind: Literal["number", "log", "level", "bend", "gap", "product"]
    name: str
    source: str  # the feature that it derives from; for a product, the first one
    parents: tuple[int, ...] = ()  # for a spline or a product: the indices of its input terms
    knots: tuple[float, ...] = ()  # for a spline: its own knot, then the last two


def make_spline_terms(parent: Term, parent_index: int, values: Floats) -> list[Term]:
    """Return the non-linear terms of a natural cubic spline of `parent`, term `parent_index`.

    The knots are quantiles of `values`, and the spline is linear beyond the outer ones.
    """
    knots = np.unique(np.quantile(values, KNOT_QUANTILES))
    if len(knots) < 3:  # most values are tied
        knots = np.unique(np.quantile(np.unique(values), KNOT_QUANTILES))
    last_two = knots[-2:].tolist()
    return [
        Term("bend", f"{parent.name}, bend {i}", parent.source, (parent_index,), (knot, *last_two))
        for i, knot in enumerate(knots[:-2].tolist(), 1)
    ]


def evaluate_spline_basis(values: Floats, knots: tuple[float, ...]) -> Floats:
    """Return the natural cubic spline basis function with three `knots`, evaluated at `values`."""
    start, middle, end = knots
    first, second, third = (np.maximum(values - knot, 0) ** 3 for knot in knots)
    basis = first - (second * (end - start) - third * (middle - start)) / (end - middle)
    return basis / (end - start) ** 2


def resolve_term_settings(features: pd.DataFrame, settings: ColumnSettings) -> tuple[str, ...]:
    """Return the non-default reference levels of `features`, each as "column=level".

    Raises InputError if `settings` request an invalid log, spline, interaction or reference level.
    """
    for transform in ("log", "bend"):
        for name in filter(features.__contains__, names := getattr(settings, transform)):
            if reason := _find_transform_error(features[name], transform):
                fix = Fix("Use it as it is", {transform: tuple(n for n in names if n != name)})
                raise InputError(f"“{name}” {reason}.", fix)
    pairs = zip(settings.interaction[::2], settings.interaction[1::2], strict=False)
    if len(settings.interaction) % 2 or any(first == second for first, second in pairs):
        raise InputError(
            "An interaction takes two different features.",
            Fix("Remove the interaction", {"interaction": ()}),
        )
    if settings.reference is None:
        level_counts = {
            name: column.value_counts(sort=False)
            for name, column in features.select_dtypes("category").items()
        }
        return tuple(
            f"{name}={counts.idxmax()}"
            for name, counts in level_counts.items()
            if counts.iloc[0] < min(MIN_REFERENCE_ROWS, counts.max() / MIN_REFERENCE_ROWS)
        )
    return tuple(filter(None, (_parse_reference(entry, features) for entry in settings.reference)))


def _find_transform_error(column: pd.Series, transform: str) -> str | None:
    """Return why `transform`, "log" or "bend" (spline), is invalid for `column`, or None."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "holds categories, so it has no log and can't bend"
    if transform == "log" and (count := int((column <= 0).sum())):
        rows = format_count(count, "row")
        return f"is zero or less in {rows}, and only numbers above zero have a log"
    if transform == "bend" and column.nunique() < 5:
        return "has too few different values to bend"
    return None


def _parse_reference(entry: str, features: pd.DataFrame) -> str | None:
    """Return `entry` as "column=level", spelled as in `features`; None for an unknown column."""
    reset = Fix("Use the usual references", {"reference": None})
    # Both the name and the level may contain "=".
    candidates = [(entry[:i], entry[i + 1 :]) for i, char in enumerate(entry) if char == "="]
    if not candidates:
        raise InputError(f"Give a reference as column=level, and not as “{entry}”.", reset)
    for requested_name, level in candidates:
        if name := match_name(requested_name, list(features.select_dtypes("category").columns)):
            levels = list(features[name].cat.categories)
            if (match := match_name(level, levels)) is None:
                message = f"“{name}” has no level “{level}”. Choose from {format_list(levels, 12)}."
                raise InputError(message, reset)
            return f"{name}={match}"
    return None
