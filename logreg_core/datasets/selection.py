"""Which columns are features, and why the others are not."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from logreg_core.arrays import Bools
from logreg_core.datasets import columns as guesses
from logreg_core.datasets.cases import Cases
from logreg_core.datasets.columns import Column, ExclusionReason
from logreg_core.datasets.encode import select_features_within_limit
from logreg_core.datasets.missing_values import (
    IMPUTE_FIX,
    find_class_without_values,
    is_worth_imputing,
)
from logreg_core.errors import Finding, Fix, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.formatting import format_class_name, format_list

_WHY_LEFT_OUT = {
    "identifier": "Such a column names rows, and says nothing about new ones.",
    "leak": "Its gaps give the class away: it is probably recorded after the outcome.",
    "follow-up": "It is known only afterwards, so it can't help to predict. The model then ignores "
    "that some cases were followed for longer than others.",
    "group-numbers": "A slope along them would mean nothing.",
    "too-many-terms": "Those with the most categories went first, then the last in the file, "
    "whatever they say about the target. Choose the features to use others.",
}
_AFTER_THE_OUTCOME = ("leak", guesses.FOLLOW_UP.code)
_SAID_ELSEWHERE = ("counts", "split")  # by the finding on what was done with them


def choose_features(
    columns: Mapping[str, Column],
    cases: Cases,
    barred: Mapping[str, ExclusionReason],
    choices: ColumnSettings,
) -> tuple[tuple[str, ...], dict[str, ExclusionReason], list[Finding]]:
    """The features, why other columns are none by default, and the findings that say so."""
    reasons = _usually_left_out(columns, cases, barred, choices.fill_missing is not False)
    usual = tuple(name for name in columns if name not in reasons)
    chosen = usual
    if choices.features is not None:
        chosen = tuple(name for name in choices.features if name in columns)
    if not chosen and usual:
        raise InputError(
            "No feature is chosen. Choose at least one column other than the target.",
            Fix("Use the suggested features", {"features": None}),
        )
    if not chosen:
        causes = "; ".join(f"“{name}” is {reasons[name].text}" for name in list(reasons)[:4])
        raise InputError(f"No column can be a feature: {causes}. Add columns that describe a case.")
    # Whoever picks their own features needs no account of the columns they passed over.
    said = report_excluded_columns(reasons, usual, choices.categorical) if chosen == usual else []
    return chosen, reasons, said


def _usually_left_out(
    columns: Mapping[str, Column], cases: Cases, barred: Mapping[str, ExclusionReason], fills: bool
) -> dict[str, ExclusionReason]:
    reasons = {name: reason for name, reason in barred.items() if name in columns}
    for name, column in columns.items():
        if name not in reasons and (
            lacking := find_class_without_values(column, cases.rows, cases.target)
        ):
            named = format_class_name(lacking, cases.target.name)
            reasons[name] = ExclusionReason("leak", f"never filled in for “{named}”")
    rest = [column for name, column in columns.items() if name not in reasons]
    if cases.counting and len(rest) == 1 and rest[0].could_be_factor:
        return reasons  # each label stands for many cases, so it is no identifier
    labelled = np.zeros(len(next(iter(columns.values())).values), dtype=bool)
    labelled[cases.rows[cases.target.labels.codes >= 0]] = True
    for name, reason in _unfit_columns(rest, labelled, fills).items():
        if not (fills and reason == guesses.MOSTLY_EMPTY and is_worth_imputing(columns[name])):
            reasons[name] = reason
    return reasons


def _unfit_columns(
    columns: Collection[Column], labelled: Bools, filled: bool
) -> dict[str, ExclusionReason]:
    """The columns that are no features by default. Unless gaps get `filled`, they cost rows."""
    reasons = {
        column.name: column.exclusion_reason for column in columns if column.exclusion_reason
    }
    if len(reasons) == len(columns):
        # With nothing else to learn from, 1, 2, 3, … is the measurement and not a row number.
        for column in columns:
            doubtful = (
                column.exclusion_reason in (guesses.IDENTIFIER, guesses.DAY_NUMBERS)
                and column.is_numeric
            )
            if doubtful or column.exclusion_reason == guesses.MOSTLY_EMPTY:
                del reasons[column.name]
    if not filled:
        reasons |= _costly_gaps([c for c in columns if c.name not in reasons], labelled)
    terms = {
        column.name: 1 if column.is_numeric else column.level_count - 1
        for column in columns
        if column.name not in reasons
    }
    fitting = set(select_features_within_limit(terms, int(labelled.sum())))
    return reasons | {name: guesses.TOO_MANY_TERMS for name in terms if name not in fitting}


def _costly_gaps(columns: Collection[Column], labelled: Bools) -> dict[str, ExclusionReason]:
    """The columns with the most gaps, until half of the rows are complete."""
    reasons = {}
    gaps = {column.name: column.missing_mask[labelled] for column in columns}
    gaps_in_row = sum(gaps.values(), np.zeros(int(labelled.sum()), dtype=np.int32))
    for name in sorted(gaps, key=lambda name: gaps[name].sum(), reverse=True)[:-1]:
        if 2 * np.count_nonzero(gaps_in_row) <= len(gaps_in_row):
            break
        reasons[name] = guesses.COSTLY_GAPS
        gaps_in_row -= gaps[name]
    return reasons


def report_excluded_columns(
    reasons: Mapping[str, ExclusionReason], kept: tuple[str, ...], categorical: tuple[str, ...] = ()
) -> list[Finding]:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name, reason in reasons.items():
        groups[reason.code][name] = reason.text

    def fix(code: str, texts: dict[str, str]) -> Fix | None:
        if code == guesses.GROUP_NUMBERS.code:
            changes = {"features": (*kept, *texts), "categorical": (*categorical, *texts)}
            return Fix("Use as categories", changes)
        if code in _AFTER_THE_OUTCOME:
            return Fix(f"Use {format_list(texts, 2)} anyway", {"features": (*kept, *texts)})
        return IMPUTE_FIX if guesses.COSTLY_GAPS.text in texts.values() else None

    return [
        Finding(
            code,
            "warning" if code in (*_AFTER_THE_OUTCOME, guesses.TOO_MANY_TERMS.code) else "note",
            f"Left out {format_list(texts)}: {', or '.join(dict.fromkeys(texts.values()))}.",
            _WHY_LEFT_OUT.get(code, ""),
            fix=fix(code, texts),
        )
        for code, texts in groups.items()
        if code not in _SAID_ELSEWHERE
    ]
