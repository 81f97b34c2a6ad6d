"""How a table's test rows are chosen: by group, by time, by value, by file or at random."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from logreg_core.arrays import Ints, count_distinct
from logreg_core.datasets.columns import DATE, IDENTIFIER, Column, ExclusionReason
from logreg_core.datasets.split import Grouping
from logreg_core.datasets.stretches import STRETCHES, stretch_codes
from logreg_core.datasets.subjects import detect_group_column, group_codes
from logreg_core.datasets.times import first_date, guess_order, time_ranks
from logreg_core.errors import Finding, Fix, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.formatting import format_count, format_list
from logreg_core.io.spelling import match_name

RANDOM_SPLIT_FIX = Fix(
    "Split at random",
    {
        "split": "random",
        "split_by": (),
        "test_values": (),
        "test_file_name": "",
        "test_file_hash": "",
    },
)
DECIDES = ExclusionReason("split", "what decides the split")
FEWEST_GROUPS = 4


@dataclass(frozen=True)
class Holdout:
    kind: str
    columns: tuple[str, ...] = ()
    grouping: Grouping = field(default_factory=Grouping)  # of the table's rows
    excluded_columns: Mapping[str, ExclusionReason] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()


def choose_holdout(
    columns: Mapping[str, Column], y: Ints, choices: ColumnSettings, second_file: int = 0
) -> Holdout:
    """`columns` lacks the target. The last `second_file` rows of the table come from that file."""
    kind: str | None = choices.split
    by = choices.split_by
    if second_file:
        kind = "file"
    elif kind == "file":
        raise InputError("Give the file to test on.", RANDOM_SPLIT_FIX)
    if unknown := [name for name in by if name not in columns]:
        raise InputError(
            f"{format_list(unknown)} is the target, so it can't decide the split.", RANDOM_SPLIT_FIX
        )
    if kind is None and by:
        dated = columns[by[0]].exclusion_reason == DATE
        kind = "value" if choices.test_values else "time" if dated else "group"

    subject = by if kind == "group" and by else detect_group_column(columns.values())
    if kind in (None, "group") and not subject:
        guessed, by = guess_order(columns.values(), y)
        if guessed == "group":
            return _by_stretch(len(y))
        kind = kind or guessed
    elif kind == "time" and not by:
        by = guess_order(columns.values(), y)[1] or first_date(columns.values())
    kind = kind or "group"

    grouping, names_rows = Grouping(), {}
    if subject:
        names_rows = {max(subject, key=lambda name: columns[name].distinct_count): IDENTIFIER}
    if subject and kind not in ("random", "time"):
        grouping = Grouping(group_codes([columns[name] for name in subject]))
    match kind:
        case "group":
            return replace(_by_group(subject, grouping), excluded_columns=names_rows)
        case "time":
            holdout = _by_time(columns[by[0]] if by else None, len(y))
        case "value":
            holdout = _by_value(columns[by[0]] if by else None, choices.test_values, grouping)
        case "file":
            second = np.arange(len(y)) >= len(y) - second_file
            words = f"from “{choices.test_file_name}”"
            holdout = Holdout("file", (), replace(grouping, test_mask=second, description=words))
        case _:
            holdout = Holdout("random")
    return replace(
        holdout,
        excluded_columns={**holdout.excluded_columns, **names_rows},
        findings=(*holdout.findings, *_seen_before(subject, grouping, holdout)),
    )


def _seen_before(by: tuple[str, ...], subjects: Grouping, holdout: Holdout) -> Iterator[Finding]:
    """Where the user has named the test rows, nothing has kept a subject on one side."""
    groups, test = subjects.groups, holdout.grouping.test_mask
    if groups is None or test is None:
        return
    if crossing := int(np.isin(groups[test], groups[~test]).sum()):
        # Testing on a later year's rows of the same customers can be the very question.
        most = 2 * crossing > test.sum() and holdout.kind == "file"
        yield Finding(
            "shared-subjects",
            "serious" if most else "warning",
            f"By {format_list(by)}, {crossing:,} of the "
            f"{format_count(int(test.sum()), 'test row')} belong "
            "to subjects that have training rows too.",
            "A model can pass that test by recognising them, so it says little about new subjects.",
            fix=Fix(
                "Hold out whole groups",
                {**RANDOM_SPLIT_FIX.changes, "split": "group", "split_by": by},
            ),
        )


def _by_group(by: tuple[str, ...], grouping: Grouping) -> Holdout:
    if grouping.groups is None:
        raise InputError(
            "No column names a subject. Choose the column to split by.", RANDOM_SPLIT_FIX
        )
    count = count_distinct(grouping.groups)
    if count < FEWEST_GROUPS:
        raise InputError(
            f"{format_list(by)} makes only {format_count(count, 'group')}, too few to draw from. "
            "Choose the values to test on.",
            Fix("Choose the values", {"split": "value", "split_by": by[:1]}),
        )
    said = Finding(
        "split",
        "note",
        f"The rows belong to {count:,} groups by {format_list(by)}, so whole groups are held out.",
        "With a group on both sides, a model could pass the test by recognising it.",
        fix=RANDOM_SPLIT_FIX,
    )
    return Holdout(
        "group",
        by,
        replace(grouping, description=f"grouped by {format_list(by)}"),
        findings=(said,),
    )


def make_batch_holdout(batches: Ints) -> Holdout:
    """For a table of counts."""
    if (count := count_distinct(batches)) < FEWEST_GROUPS:
        raise InputError(
            f"The counts make only {format_count(count, 'group')}: too few.", RANDOM_SPLIT_FIX
        )
    said = Finding(
        "split",
        "note",
        f"The cases come in {count:,} batches, so whole batches are held out.",
        "Where batches differ beyond chance, a model could pass the test by recognising them.",
        fix=RANDOM_SPLIT_FIX,
    )
    return Holdout("group", (), Grouping(batches, description="in whole batches"), findings=(said,))


def _by_stretch(rows: int) -> Holdout:
    said = Finding(
        "split",
        "note",
        f"Neighbouring rows are alike, so the file is cut into {STRETCHES} stretches, and whole "
        "ones are held out.",
        "With its neighbours in training, a model could pass the test by recognising a row.",
        fix=RANDOM_SPLIT_FIX,
        other_fixes=(Fix("Test on the last rows", {"split": "time", "split_by": ()}),),
    )
    grouping = Grouping(stretch_codes(rows), description="in whole stretches of the file")
    return Holdout("group", (), grouping, findings=(said,))


def _by_time(clock: Column | None, rows: int) -> Holdout:
    times = np.arange(rows) if clock is None else time_ranks(clock)
    by = (clock.name,) if clock else ()
    if times is None:
        raise InputError(
            f"{format_list(by)} holds neither dates nor numbers to order rows by.", RANDOM_SPLIT_FIX
        )
    words = f"the latest by {format_list(by)}" if by else "the last in the file"
    said = Finding(
        "split",
        "note",
        f"The test rows are {words}.",
        "Where rows near in time are alike, a random split lets the model see the future.",
        fix=RANDOM_SPLIT_FIX,
    )
    return Holdout(
        "time", by, Grouping(times=times, description=words), dict.fromkeys(by, DECIDES), (said,)
    )


def _by_value(column: Column | None, wanted: tuple[str, ...], subjects: Grouping) -> Holdout:
    if column is None:
        raise InputError(
            "Choose the column whose values say which rows to test on.", RANDOM_SPLIT_FIX
        )
    labels = list(column.labels.categories)
    found = [label for value in wanted if (label := match_name(value, labels))]
    if not wanted or len(found) < len(wanted):
        raise InputError(
            f"Choose the values of “{column.name}” to test on, from {format_list(labels, 12)}.",
            RANDOM_SPLIT_FIX,
        )
    held_out, groups = np.asarray(column.labels.isin(found)), subjects.groups
    if groups is None and len(labels) - len(found) >= FEWEST_GROUPS:
        # Each fold then holds out whole values, as the test does.
        own = len(labels) + np.arange(len(held_out))
        groups = np.where(held_out, own, column.labels.codes)
    words = f"where “{column.name}” is {format_list(found, 3, 'or')}"
    return Holdout(
        "value", (column.name,), Grouping(groups, None, held_out, words), {column.name: DECIDES}
    )
