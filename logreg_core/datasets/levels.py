"""Column lookup by name, and binning of any column into a few groups."""

from itertools import pairwise

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.datasets.columns import Column, profile_columns
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.naming import resolve_column_names
from logreg_core.errors import Fix
from logreg_core.formatting import format_number
from logreg_core.io.table import Table

MISSING_LEVEL, OTHER_LEVEL = "(missing)", "(others)"


def get_column(table: Table, requested_name: str, reset_fix: Fix) -> Column:
    """Return column `requested_name` of `table`, or raise an InputError that has `reset_fix`."""
    columns = profile_columns(table)
    [name] = resolve_column_names([requested_name], columns, reset_fix)
    return columns[name]


def list_group_candidates(dataset: Dataset) -> list[str]:
    """Return the non-target column names of `dataset`, those most suitable for grouping first."""

    def get_sort_key(column: Column) -> tuple[bool, ...]:
        is_score = column.name in dataset.prediction_columns
        return bool(column.exclusion_reason), is_score, column.level_count > 10, column.is_numeric

    columns = sorted(profile_columns(dataset.table).values(), key=get_sort_key)
    return [column.name for column in columns if column.name != dataset.target]


def bin_into_groups(column: Column, rows: Ints, max_levels: int) -> pd.Categorical:
    """Return the group of each of the `rows` of `column`, with at most `max_levels` groups.

    Many-valued numbers are binned by quartile, missing values form a group, and the rarest
    levels are merged.
    """
    if column.is_numeric and column.level_count > (5 if column.is_continuous else max_levels):
        codes, labels = _bin_by_quartile(column.values.to_numpy(dtype=float))
    else:
        codes, labels = column.labels.codes, list(column.labels.categories)
    codes = np.where(codes < 0, len(labels), codes.astype(np.intp))[rows]
    labels.append(MISSING_LEVEL)
    sizes = np.bincount(codes, minlength=len(labels))
    retained = np.flatnonzero(sizes)
    if len(retained) > max_levels:
        retained = np.sort(np.argsort(-sizes, kind="stable")[: max_levels - 1])
    group_names = np.full(len(labels), OTHER_LEVEL, dtype=object)
    group_names[retained] = [labels[code] for code in retained]
    # A label that equals MISSING_LEVEL or OTHER_LEVEL joins that group.
    levels = pd.Index([*group_names[retained], OTHER_LEVEL]).unique()
    return pd.Categorical.from_codes(levels.get_indexer(pd.Index(group_names))[codes], levels)


def _bin_by_quartile(values: Floats) -> tuple[Ints, list[str]]:
    """Return the bin index of each of `values`, −1 for NaN, and the label of each bin."""
    observed = values[~np.isnan(values)]
    quartiles = np.quantile(observed, [0.25, 0.5, 0.75], method="higher")
    roundings = ([float(f"{edge:.{digits}g}") for edge in quartiles] for digits in range(3, 18))
    tolerance = observed.std() / 50
    edges = np.unique(next(x for x in roundings if np.allclose(x, quartiles, 0, tolerance)))
    bounds = [format_number(edge, 15) for edge in edges]
    inner_labels = [f"{low} to under {high}" for low, high in pairwise(bounds)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    return codes, [f"under {bounds[0]}", *inner_labels, f"{bounds[-1]} or more"]
