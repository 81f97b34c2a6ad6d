"""The rows of a table of counts as batches, such as days or dishes, whose cases belong together."""

from collections.abc import Mapping

import numpy as np

from logreg_core.arrays import Ints
from logreg_core.datasets.cases import Cases
from logreg_core.datasets.columns import Column
from logreg_core.datasets.design import as_frame, describing, is_design
from logreg_core.datasets.subjects import group_codes

FEWEST_BATCHES = 10
MOST_LEVELS = 12  # of a factor in a design
MOST_REPEATS = 0.25  # with more, the rows of one cell are batches of their own


def assign_batch_ids(others: Mapping[str, Column], cases: Cases) -> Ints:
    """For each row of the table. Under `counts`, a batch has a row for each class."""
    if "counts" in cases.counting and (kinds := _describing(others, cases)):
        return group_codes(kinds)
    return np.arange(len(next(iter(others.values())).values))


def detect_batches(others: Mapping[str, Column], cases: Cases) -> Ints | None:
    """None for the cells of a design, each listed once: new cases will fall into the same cells."""
    if not cases.counting or not (kinds := _describing(others, cases)):
        return None
    rows = as_frame(kinds)
    batches = rows.drop_duplicates() if "counts" in cases.counting else rows
    few_levels = max(each.level_count for each in kinds) <= MOST_LEVELS
    is_planned = few_levels and is_design(batches, MOST_REPEATS)
    return None if is_planned or len(batches) < FEWEST_BATCHES else assign_batch_ids(others, cases)


def _describing(others: Mapping[str, Column], cases: Cases) -> list[Column]:
    return describing(
        column for name, column in others.items() if name not in cases.excluded_columns
    )
