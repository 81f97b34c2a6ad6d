"""Whether a column of whole numbers, whose name says little, numbers groups of rows."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.datasets import vocabulary
from logreg_core.datasets.columns import AMOUNT_NAME_REGEX, Column

FIRST_ROWS = 20_000
FEWEST_GROUPS = 10
MANY_GROUPS = 20  # fewer may be an ordinary category, so they must show in half of the columns
MOST_GROUPS = 500  # that are looked at
MOST_COLUMNS = 30
ENDS = 8  # columns at each end of a table: where such numbers stand, and all that are tried
PAIRS = 4  # of rows, from each group
BEYOND_CHANCE = 4  # standard errors, in one column
BEYOND_CHANCE_IN_HALF = 2.5  # of the columns
_MEASURES = vocabulary.TIMES | vocabulary.TRAITS | {"trend"}


def numbers_groups(column: Column, columns: Collection[Column], named: bool) -> bool:
    """`named` says that its name could be a group's, as “school” could, or a number of years."""
    if _MEASURES.intersection(column.words) or (
        AMOUNT_NAME_REGEX.search(column.name) and not named
    ):
        return False
    table = list(columns)
    if not named and column not in table[:ENDS] + table[-ENDS:]:
        return False
    values = column.values.iloc[:FIRST_ROWS].to_numpy(dtype=float)
    rows = np.flatnonzero(~np.isnan(values))
    distinct, sizes = np.unique(values := values[rows], return_counts=True)
    if np.count_nonzero(sizes > 1) < FEWEST_GROUPS or sizes.std() > 1.2 * sizes.mean():
        return False
    steps = np.diff(values)
    in_runs = np.count_nonzero(steps) < 1.1 * len(distinct) and np.median(sizes) > 1
    many = len(distinct) >= MANY_GROUPS
    if named and in_runs and many:
        return True
    listed_in_order = many and in_runs and np.count_nonzero(steps < 0) < 0.1 * len(distinct)
    if not (listed_in_order or _skips_few(column, distinct)):
        return False
    order = rows[np.argsort(values, kind="stable")]
    firsts, seconds = order[_pairs(sizes)]
    others = [each for each in columns if each is not column and each.exclusion_reason is None][
        :MOST_COLUMNS
    ]
    gaps = [_distances(each, firsts, seconds) for each in others]
    copies = np.mean([within for within, _, _ in gaps] or 0) == 0
    leads = np.array([_lead(*each) for each in gaps])
    in_half = (leads > BEYOND_CHANCE_IN_HALF).sum() >= max(2, len(others) / 2)
    return not copies and bool(in_half or (many and (leads > BEYOND_CHANCE).any()))


def _skips_few(column: Column, first_distinct: Floats) -> bool:
    """Whether the numbers follow one another, as those given out in turn do."""
    unseen = max(1, len(column.values) / FIRST_ROWS)
    if np.median(np.diff(first_distinct)) > unseen:  # which spares a pass over all rows
        return False
    distinct = column.values.dropna().unique()
    return bool(len(distinct) >= 0.9 * (distinct.max() - distinct.min() + 1))


def _pairs(sizes: Ints) -> Ints:
    """(2, pairs, groups): places in the sorted rows, of two different rows of one group."""
    starts, sizes = (each[sizes > 1][:MOST_GROUPS] for each in (sizes.cumsum() - sizes, sizes))
    random, shape = np.random.RandomState(0), (PAIRS, len(sizes))
    first = random.randint(0, sizes, shape)
    return starts + np.array([first, (first + random.randint(1, sizes, shape)) % sizes])


def _distances(column: Column, firsts: Ints, seconds: Ints) -> tuple[Floats, Floats, float]:
    """For each group, between its own rows and to those of the next; and between strangers."""
    cells = column.values.take(np.ravel([firsts, seconds]))
    places = cells.rank(na_option="top").to_numpy() if column.is_numeric else pd.factorize(cells)[0]
    first, second = places.reshape(2, *firsts.shape)

    def apart(shift: int) -> Floats:
        gap = np.abs(first - np.roll(second, shift, axis=1))
        return np.asarray((gap if column.is_numeric else gap > 0).mean(axis=0))

    return apart(0), apart(1), float(apart(first.shape[1] // 2).mean())


def _lead(within: Floats, to_next: Floats, strangers: float) -> float:
    """In standard errors, how much more alike a group's rows are than neighbours; 0 if little.

    Rows of age 40 are as like those of age 41 as each other. Rows of group 40 are not.
    """
    excess = to_next - within
    if excess.mean() <= 0.35 * strangers:
        return 0.0
    return float(excess.mean() * np.sqrt(len(excess)) / (excess.std() + 1e-9))
