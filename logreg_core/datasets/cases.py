"""Tables in which a row stands for several cases: a column of counts, or counted events."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.datasets import count_columns
from logreg_core.datasets.columns import FOLLOW_UP, GROUP_NUMBERS, Column, ExclusionReason
from logreg_core.datasets.follow_up import follow_up_times
from logreg_core.datasets.subjects import numbers_subjects
from logreg_core.datasets.target import Target, choose_target
from logreg_core.errors import Finding, Fix, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.formatting import format_list
from logreg_core.io.spelling import match_name
from logreg_core.limits import MAX_ROWS

MOST_GUESSED_ROWS = 50_000  # a longer table is a list of cases, whatever its names say
_HOW_MANY = ExclusionReason("counts", "how many cases a row stands for")


@dataclass(frozen=True, eq=False)
class Cases:
    rows: Ints  # the table's row of each case
    target: Target  # with a label for each case
    counting: Mapping[str, str] = field(default_factory=dict)  # the setting in use, and its column
    excluded_columns: Mapping[str, ExclusionReason] = field(default_factory=dict)

    def resolve_positive_label(self, chosen: str | None) -> str | None:
        """Counted events are positive unless the other cases are chosen, also as “not …”."""
        if not self.counting.keys() - {"counts"}:
            return chosen
        rest, events = self.target.labels.categories
        return str(rest if chosen and match_name(chosen, [f"not {events}"]) else chosen or events)


def expand_cases(columns: Mapping[str, Column], choices: ColumnSettings) -> Cases:
    if len(chosen := choices.frequency_columns) > 1:
        first, *others = chosen
        raise InputError(
            f"Only one of {format_list(chosen.values())} can say how many cases a row stands for.",
            Fix(f"Use “{chosen[first]}”", dict.fromkeys(others, "")),
        )
    rows = len(next(iter(columns.values())).values)
    guessing = not chosen and rows <= MOST_GUESSED_ROWS
    if guessing:
        choices = choices.model_copy(update=_guessed(columns, choices))
    if not choices.frequency_columns:
        open_to_pairs = guessing and choices.trials is None and choices.non_events is None
        pairs = count_columns.opposites(columns.values()) if open_to_pairs else []
        target = choose_target(columns, choices, [events for events, _ in pairs])
        times = follow_up_times(columns[target.name], columns.values())
        return Cases(np.arange(rows), target, {}, _spared(columns, target, times, FOLLOW_UP))
    [(setting, name)] = choices.frequency_columns.items()
    undo = Fix("Read each row as one case", {setting: ""})
    if name == choices.target:
        raise InputError(f"“{name}” can't be both the target and the count of cases.", undo)
    if setting == "counts":
        return _by_counts(columns, choices, name, undo)
    undo = replace(undo, changes={"trials": "", setting: "", "positive": None})
    events = None if choices.target is None else columns[choices.target]
    if events is None and setting == "trials":
        events = count_columns.events_within(columns[name], columns.values())
    if events is None:
        raise InputError(
            f"Choose as the target the column of events that goes with “{name}”.", undo
        )
    cases = _by_events(events, setting, columns[name], columns, undo)
    rest = {key: c for key, c in columns.items() if key not in cases.excluded_columns}
    numbered = [
        c
        for c in rest.values()
        if c.name not in choices.categorical and numbers_subjects(c, rest.values())
    ]
    groups = _spared(rest, cases.target, numbered, GROUP_NUMBERS)
    return replace(cases, excluded_columns={**groups, **cases.excluded_columns})


def _spared(
    columns: Mapping[str, Column], target: Target, unwanted: list[Column], reason: ExclusionReason
) -> dict[str, ExclusionReason]:
    """The columns to do without, provided that some feature remains."""
    rest = (c for c in columns.values() if c.name != target.name and c not in unwanted)
    if unwanted and any(column.exclusion_reason is None for column in rest):
        return {column.name: reason for column in unwanted}
    return {}


def _guessed(columns: Mapping[str, Column], choices: ColumnSettings) -> dict[str, str]:
    taken = (choices.target, *(choices.features or ()))
    free = [column for name, column in columns.items() if name not in taken]
    target = None if choices.target is None else columns[choices.target]
    if choices.trials is None and choices.target_cut is None:
        out_of = count_columns.guess_trials(free, columns, target)
        events = out_of[0] if out_of else target
        pair = None
        if choices.non_events is None:
            pair = count_columns.guess_non_events(free, columns.values(), events)
        # A count's opposite says more than a larger number beside it, unless that is their sum.
        if pair and not (out_of and (pair[0].values + pair[1].values).eq(out_of[1].values).all()):
            return {"target": pair[0].name, "non_events": pair[1].name}
        if out_of:
            return {"target": out_of[0].name, "trials": out_of[1].name}
    if choices.counts is None and (counts := count_columns.guess_counts(free, columns.values())):
        return {"counts": counts.name}
    return {}


def _by_counts(
    columns: Mapping[str, Column], choices: ColumnSettings, name: str, undo: Fix
) -> Cases:
    counts = _whole_numbers(columns[name], undo)
    cases = _repeated(counts, undo)
    target = choose_target({key: c for key, c in columns.items() if key != name}, choices)
    seen = f"Each row stands for as many cases as “{name}” says: {counts.sum():,.0f} in all."
    findings = (*target.findings, Finding("counts", "note", seen, fix=undo))
    target = replace(target, labels=target.labels.take(cases), findings=findings)
    return Cases(cases, target, {"counts": name}, {name: _HOW_MANY})


def _by_events(
    events: Column, setting: str, beside: Column, columns: Mapping[str, Column], undo: Fix
) -> Cases:
    """`beside` holds the trials or the non-events, as `setting` says."""
    hits, totals = _whole_numbers(events, undo), _whole_numbers(beside, undo)
    totals[events.missing_mask], hits[beside.missing_mask] = 0, 0
    how, rest = f"out of “{beside.name}”", "others" if events.name != "others" else "the rest"
    if setting == "non_events":
        totals, how = totals + hits, f"and “{beside.name}” as the other cases"
        rest = beside.name
    elif (over := np.flatnonzero(hits > totals)).size:
        raise InputError(
            f"“{events.name}” is larger than “{beside.name}” in row {over[0] + 1:,}, "
            "so it can't count events out of those trials.",
            undo,
        )
    cases = _repeated(np.column_stack([totals - hits, hits]).ravel(), undo)
    names = pd.Index([rest, events.name])
    labels: Any = pd.Categorical.from_codes(cases % 2, names)
    seen = (
        f"“{events.name}” is read as events {how}: {hits.sum():,.0f} of {totals.sum():,.0f} cases."
    )
    said = Finding("counts", "note", seen, fix=undo)
    restated = [n for n, c in columns.items() if count_columns.restates(c, hits, totals)]
    reasons = dict.fromkeys(restated, ExclusionReason("counts", "the target in another form"))
    target = Target(events.name, labels, findings=(said,))
    return Cases(cases // 2, target, {setting: beside.name}, reasons | {beside.name: _HOW_MANY})


def _whole_numbers(column: Column, undo: Fix) -> Floats:
    """A gap counts as none."""
    values = column.values.fillna(0).to_numpy(float, copy=True) if column.is_numeric else None
    if values is None or (values < 0).any() or (values % 1).any():
        raise InputError(f"“{column.name}” must hold whole numbers from 0 up to count cases.", undo)
    return values


def _repeated(counts: Floats, undo: Fix) -> Ints:
    """Each count's place, once for each case. Thinning them unasked could lose a rare event."""
    if counts.sum() > MAX_ROWS:
        raise InputError(
            f"The rows stand for more than {MAX_ROWS:,} cases, the limit. Divide the counts by ten "
            "or more: the odds ratios stay, and the intervals widen.",
            undo,
        )
    return np.repeat(np.arange(len(counts)), counts.astype(np.intp))
