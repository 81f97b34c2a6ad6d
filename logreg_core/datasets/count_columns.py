"""Whether columns count cases, by their names and by how the rows are laid out."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats
from logreg_core.datasets.columns import IDENTIFIER, Column
from logreg_core.datasets.count_names import (
    COUNT_WORDS,
    TRIAL_WORDS,
    Pair,
    is_event,
    opposite_pairs,
    side,
)
from logreg_core.datasets.design import as_frame, describing, is_design
from logreg_core.datasets.outcome import detect_target, is_named_outcome, is_trait
from logreg_core.datasets.subjects import correlation

MOST_SETTINGS = 25  # of a factor; one with more values may be a measurement


def guess_counts(free: list[Column], columns: Collection[Column]) -> Column | None:
    return next((each for each in reversed(free) if _is_frequency(each, columns)), None)


def opposites(columns: Collection[Column]) -> list[Pair]:
    return list(opposite_pairs([c for c in columns if _is_count(c) and not _is_flag(c)]))


def guess_non_events(
    free: list[Column], columns: Collection[Column], target: Column | None
) -> Pair | None:
    """Two counts whose names are opposites, such as “ncases” and “ncontrols”."""
    for events, others in opposites(
        [*(c for c in free if c is not target), *filter(None, [target])]
    ):
        if target in (events, others):
            return (events, others) if target is events else (others, events)
        if target is None and _are_the_outcome(columns, events, others):
            return events, others
    return None


def guess_trials(
    free: list[Column], columns: Mapping[str, Column], target: Column | None
) -> Pair | None:
    for trials in free:
        if not (TRIAL_WORDS.intersection(trials.words[-1:]) and _is_count(trials)):
            continue
        events = target or events_within(trials, columns.values())
        if events is None or not _fits_within(events, trials) or _is_flag(events):
            continue
        hits, totals = _numbers(events), _numbers(trials)
        rest = [
            c for c in columns.values() if c in (events, trials) or not restates(c, hits, totals)
        ]
        has_rate = any(_is_rate(c, hits, totals) for c in columns.values() if c not in rest)
        shares = events.values / trials.values.where(trials.values > 0)
        if not has_rate and shares.max() < 0.2 and _ignores_totals(hits, totals):
            continue  # a rating beside a total is smaller, and no part of it
        kinds = _kinds_beside(rest, events, trials)
        if not kinds.shape[1] or (not target and _is_factor_of(events, trials, columns.values())):
            continue
        # Marks add up to a total too, so without a design the name must speak for the events.
        told = target or is_event(events) or not side(events)
        named = told or trials.words[-1] != "total"
        usual = target or detect_target(rest)
        if usual in (events, trials) and (named or has_rate):
            return events, trials
        if len(rest) == len(columns) and is_design(kinds):
            return events, trials
        # Whoever worked out the rate took these for events and trials, but it may be a feature.
        *_, last = columns.values()
        outdone = usual and usual.level_count == 2 and (is_named_outcome(usual) or usual is last)
        if (_is_crossed(kinds) and len(rest) < len(columns)) or (has_rate and not outdone):
            return events, trials
    return None


def _ignores_totals(hits: Floats, totals: Floats) -> bool:
    """Events grow with their trials, which only enough rows of unlike totals can show."""
    could_show = len(totals) >= 10 and np.nanstd(totals) > 0.25 * np.nanmean(totals)
    return bool(could_show and correlation(hits, totals) < 0.3)


def restates(column: Column, hits: Floats, totals: Floats) -> bool:
    """The same outcome is often given again: as the other side, a share or a percentage."""
    if not column.is_numeric:
        return False
    wholes = (_matches(column, form, 0) for form in (totals - hits, totals))
    return any(wholes) or _is_rate(column, hits, totals)


def _is_rate(column: Column, hits: Floats, totals: Floats) -> bool:
    share = hits / np.where(totals > 0, totals, np.nan)
    # Any two small numbers are equal but for rounding, so they must also move together.
    return any(_matches(column, unit * share, 0.006 * unit) for unit in (1, 100)) and (
        correlation(_numbers(column), share) > 0.5
    )


def _matches(column: Column, form: Floats, rounding: float) -> bool:
    apart = np.abs(_numbers(column) - form)
    known = apart[~np.isnan(apart)]
    return bool(2 * len(known) > len(apart) and (known <= rounding).all())


def _numbers(column: Column) -> Floats:
    return column.values.to_numpy(dtype=float)


def events_within(trials: Column, columns: Collection[Column]) -> Column | None:
    """Of the counts that never exceed the trials, one named as an event, or else the nearest."""
    order = list(columns)
    fitting = [
        c
        for c in order
        if trials.is_numeric and c.exclusion_reason != IDENTIFIER and _fits_within(c, trials)
    ]
    return min(
        reversed(fitting),
        key=lambda c: (
            _is_flag(c),
            not is_event(c),
            abs(order.index(c) - order.index(trials)),
        ),
        default=None,
    )


def _is_count(column: Column) -> bool:
    return column.is_integer_valued and column.non_missing_count > 0 and column.values.min() >= 0


def _is_flag(column: Column) -> bool:
    """Two values are classes, unless the table is too short for its counts to take more."""
    return column.level_count <= 2 and (column.non_missing_count > 3 or column.values.max() <= 2)


def _fits_within(events: Column, trials: Column) -> bool:
    return events is not trials and _is_count(events) and not (events.values > trials.values).any()


def _are_the_outcome(columns: Collection[Column], events: Column, others: Column) -> bool:
    """Beside another outcome, a boxer's wins and losses are features."""
    hits = _numbers(events)
    rest = [c for c in columns if not restates(c, hits, hits + _numbers(others))]
    kinds = _kinds_beside(rest, events, others)
    rivals = [column for column in columns if column.name in kinds and not column.exclusion_reason]
    if not rivals:
        return any(column.could_be_factor for column in columns if column.name in kinds)
    if any(is_named_outcome(c) and c.level_count == 2 for c in rivals):
        return False
    *_, last = columns
    ends_in_classes = last is rivals[-1] and not last.is_numeric and last.level_count <= 10
    has_outcome = any(
        (c.level_count == 2 and not is_trait(c)) or is_named_outcome(c) for c in rivals
    )
    return _is_crossed(kinds) or not (has_outcome or ends_in_classes)


def _kinds_beside(columns: Collection[Column], *counting: Column) -> pd.DataFrame:
    return as_frame(describing(column for column in columns if column not in counting))


def _is_crossed(kinds: pd.DataFrame) -> bool:
    """A measurement beside a class gives each row its own cell too, but by chance."""
    if kinds.shape[1] == 1:
        return is_design(kinds)
    widest = kinds.nunique().max()
    planned = widest <= MOST_SETTINGS or kinds.duplicated().mean() < 0.05
    return bool(is_design(kinds) and planned and 1.5 * widest <= len(kinds))


def _is_frequency(column: Column, columns: Collection[Column]) -> bool:
    """A cross-table lists each kind of case once, and beside it the same kind in another class."""
    if not (COUNT_WORDS.intersection(column.words) and _is_count(column)):
        return False
    kinds = _kinds_beside(columns, column)
    if not 2 <= kinds.shape[1] <= 20 or kinds.duplicated().mean() > 0.02:
        return False
    classes = (name for name in kinds if kinds[name].nunique() <= 10)
    return any(kinds.drop(columns=name).duplicated(keep=False).mean() >= 0.6 for name in classes)


def _is_factor_of(column: Column, counts: Column, columns: Collection[Column]) -> bool:
    """The codes 1, 2, 3 of a cross-table are below its counts, and are equally frequent."""
    return column.values.value_counts().nunique() == 1 and (
        column.level_count < column.non_missing_count and _is_frequency(counts, columns)
    )
