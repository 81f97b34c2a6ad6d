"""Finding the order in time of a table's rows, where rows near in time are alike."""

import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.datasets.columns import Column
from logreg_core.datasets.split import sample_rows
from logreg_core.datasets.stretches import split_for_order
from logreg_core.datasets.subjects import correlation
from logreg_core.datasets.vocabulary import TIMES

BIRTH_WORDS = frozenset(["birth", "birthdate", "birthday", "born", "dob", "yob", "nacimiento"])
FEWEST_TIMES = 10
FEWEST_ROWS = 40
LAGS = 10
BEYOND_CHANCE = 3  # standard errors
MOST_COLUMNS = 30
SAMPLE_PAIRS = 5_000


def time_ranks(column: Column) -> Ints | None:
    """None if the column holds no times. A row without one counts as the earliest."""
    codes, distinct = pd.factorize(column.values)
    if not column.is_numeric and column.values.dtype.kind != "M":
        readings = [_as_dates(distinct, day_first) for day_first in (False, True)]
        # 01/02 reads two ways: the one that fits every cell, and then the file's order, wins.
        distinct = min(
            readings, key=lambda dates: (np.sum(dates.isna()), (dates[1:] < dates[:-1]).sum())
        )
        if np.mean(distinct.isna()) > 0.05:
            return None
    return np.append(pd.factorize(distinct, sort=True)[0], -1)[codes]


def _as_dates(cells: pd.Index, day_first: bool) -> pd.DatetimeIndex:
    with warnings.catch_warnings(action="ignore"):  # pandas says which format it settled on
        return pd.to_datetime(cells.astype(str), errors="coerce", dayfirst=day_first, utc=True)


def guess_order(columns: Collection[Column], y: Ints) -> tuple[str, tuple[str, ...]]:
    """The split that the order of the rows calls for, with the column of times if one gives it.

    A random split flatters a model only if both the target and some feature drift.
    """
    if len(y) < FEWEST_ROWS:
        return "random", ()
    clocks = [column for column in columns if _is_clock(column)]
    numbers = [
        c for c in columns if c.is_numeric and c.exclusion_reason is None and c not in clocks
    ]
    numbers = numbers[:MOST_COLUMNS]
    for clock in clocks if numbers else ():
        if (ranks := time_ranks(clock)) is not None:
            # Rows of one time are shuffled, or the file's own sorting would pass for drift.
            order = np.lexsort([np.random.RandomState(0).random_sample(len(y)), ranks])
            if _drifts(y[order]) and (_likeness(numbers, y, order) > 0.2).any():
                return "time", (clock.name,)
    # Sorting makes neighbours alike too, so the file's own order needs stronger proof.
    measures = [column for column in numbers if column.level_count >= FEWEST_ROWS]
    features = [
        column for column in columns if column.exclusion_reason is None and column not in clocks
    ]
    if not measures or not _drifts(y) or _in_blocks(y) or any(map(_is_sorted, features)):
        return "random", ()
    if any(map(_is_sorted_in_stretches, measures)):
        return "random", ()
    likeness = _likeness(measures, y + (y.max() + 2) * _blocks(features), np.arange(len(y)))
    return (split_for_order(measures, y) if np.mean(likeness > 0.5) >= 0.5 else "random"), ()


def _blocks(features: list[Column]) -> Ints:
    """A number for each run of rows in which the columns that seldom change stay the same."""
    changes = np.zeros(len(features[0].values), dtype=bool)
    for column in features[:MOST_COLUMNS]:
        codes = pd.factorize(column.values, use_na_sentinel=False)[0]
        shares, differs = np.bincount(codes) / len(codes), np.diff(codes, prepend=codes[0]) != 0
        if differs.mean() < min(0.1, (1 - shares @ shares) / 5):
            changes |= differs
    return changes.cumsum()


def _is_clock(column: Column) -> bool:
    if BIRTH_WORDS.intersection(column.words) or column.non_missing_count < 0.95 * len(
        column.values
    ):
        return False
    named = bool(column.words) and TIMES.issuperset(column.words)
    counts_up = named and column.is_numeric and (_counts_up(column) or _is_calendar(column))
    is_date = column.exclusion_reason is not None and column.exclusion_reason.code == "date"
    if is_date and column.values.iloc[:100].astype(str).str.match(r"\d+:\d").any():
        # With no day, 8:05 is a pace or a duration, unless the rows run in its order.
        is_date = (ranks := time_ranks(column)) is not None and bool((np.diff(ranks) >= 0).all())
    return (is_date or bool(counts_up)) and column.level_count >= FEWEST_TIMES


def _counts_up(column: Column) -> bool:
    """Once, or again and again through the same times. Race times, sorted by age, do neither."""
    steps = np.diff(column.values.dropna().to_numpy(dtype=float))
    restarts = min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0))
    few = bool(restarts < 0.002 * len(steps))  # a log may have a late entry here and there
    repeats = column.values.nunique() <= 3 * len(steps) / (restarts + 1)
    return _is_sorted(column) and bool(few or repeats)


def _is_calendar(column: Column) -> bool:
    """Years, or stamps such as 202403, as opposed to how long something took."""
    low, high = column.values.min(), column.values.max()
    return bool((low > 1800 and high < 2200) or (low > 1e4 and high < 2 * low))


def _in_blocks(codes: Ints) -> bool:
    return bool(np.count_nonzero(np.diff(codes)) < len(np.unique(codes)))


def _is_sorted(column: Column) -> bool:
    if not column.is_numeric:
        return _in_blocks(column.labels.codes.astype(np.intp))
    return abs(_one_way(column.values.dropna().to_numpy(dtype=float))) > 0.8


def _is_sorted_in_stretches(column: Column) -> bool:
    """Most steps go one way, as in a series that grows, and yet it gets nowhere."""
    values = column.values.dropna().to_numpy(dtype=float)[:SAMPLE_PAIRS]
    way = _one_way(values)
    return (
        abs(way) > 0.5
        and np.sign(way) * correlation(values, np.arange(len(values), dtype=float)) < 0.5
    )


def _one_way(values: Floats) -> float:
    """1 if every step goes up, −1 if every one goes down."""
    steps = np.sign(np.diff(values))
    return float(steps.sum() / max(1, np.count_nonzero(steps)))


def _drifts(y: Ints) -> bool:
    """Whether neighbours share a class more often than chance allows."""
    y = y[y >= 0]
    shares = np.bincount(y) / len(y)
    if len(y) < FEWEST_ROWS or shares.max() == 1:
        return False
    centred = (y == shares.argmax()) - shares.max()
    # The sum of each row's next few, from a running total: one pass serves all the lags.
    running = np.pad(centred, (0, LAGS)).cumsum()
    lagged = np.einsum("i,i", centred, running[LAGS:] - running[:-LAGS])
    return bool(lagged / centred.var() / np.sqrt(len(y) * LAGS) > BEYOND_CHANCE)


def _likeness(numbers: list[Column], kind: Ints, order: Ints) -> Floats:
    """Each column's correlation between neighbours, beyond what their `kind` explains."""
    starts = sample_rows(len(order) - 1, SAMPLE_PAIRS)
    pairs = order[[starts, starts + 1],].ravel()
    values = pd.DataFrame({each.name: each.values.to_numpy(dtype=float)[pairs] for each in numbers})
    kinds = values.groupby(kind[pairs])
    within = (kinds.rank() - 0.5) / kinds.transform("count")
    likeness = np.array([correlation(*np.split(each.to_numpy(), 2)) for _, each in within.items()])
    return np.where(likeness * np.sqrt(len(starts)) > BEYOND_CHANCE, likeness, 0)


def first_date(columns: Collection[Column]) -> tuple[str, ...]:
    return tuple(column.name for column in columns if _is_clock(column))[:1]
