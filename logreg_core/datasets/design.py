"""What describes the rows of a table of counts, and whether they are the cells of a design."""

from collections.abc import Iterable

import pandas as pd

from logreg_core.datasets.columns import IDENTIFIER, Column


def describing(columns: Iterable[Column]) -> list[Column]:
    """Of the columns beside the counts, those that say which kind of case a row is about."""
    rest = list(columns)
    # With nothing else beside the counts, a label for each row is the table's one factor.
    if len(rest) == 1 and rest[0].could_be_factor:
        return rest
    return [column for column in rest if column.exclusion_reason != IDENTIFIER]


def as_frame(columns: Iterable[Column]) -> pd.DataFrame:
    return pd.DataFrame({column.name: column.values for column in columns})


def is_design(kinds: pd.DataFrame, most_repeats: float = 0.5) -> bool:
    """Whether the rows fill a grid of cells, with under this share repeating an earlier cell."""
    cells = kinds.nunique().to_numpy(dtype=float).prod()
    return bool(cells <= 4 * len(kinds) and kinds.duplicated().mean() < most_repeats)
