"""Columns that are already scores: all rows are judged as they are, and nothing is fitted."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from logreg_core.datasets import score_names
from logreg_core.datasets.cases import expand_cases
from logreg_core.datasets.columns import Column, profile_columns
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.levels import get_column
from logreg_core.datasets.outcome import detect_positive_label
from logreg_core.datasets.prepare import prepare_dataset
from logreg_core.datasets.subjects import detect_group_column
from logreg_core.errors import Finding, Fix, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.formatting import format_count, format_list
from logreg_core.io.spelling import tokenize_name
from logreg_core.io.table import Table

FIT_MODEL_FIX = Fix("Fit a model instead", {"score": ()})
MAX_SCORE_COLUMNS = 8
MOST_COLUMNS = 20  # a wider table is one of features, whatever some are called
# The choices that only a model has a use for.
_OF_A_MODEL = (
    *("features", "categorical", "fill_missing", "reference", "log", "bend", "interaction"),
    *("one_vs_rest", "test_values", "test_file_name", "test_file_hash"),
)


def prepare_features_or_scores(table: Table, choices: ColumnSettings) -> Dataset:
    """As scores or as features, whichever was chosen or is guessed."""
    if scores := choices.score or (choices.score is None and _guess(table, choices)):
        return _as_scores(table, choices, scores)
    dataset = prepare_dataset(table, choices.model_copy(update={"score": ()}))
    offers = tuple(_offer(dataset)) if choices.features is None else ()
    return replace(dataset, findings=(*dataset.findings, *offers))


def find_score_column(table: Table, wanted: str, undo: Fix) -> Column:
    column = get_column(table, wanted, undo)
    if not column.is_numeric and column.non_missing_count:
        cells = column.values.dropna().astype(str)
        words = cells[pd.to_numeric(cells, errors="coerce").isna()]
        example = next(iter(words), cells.iloc[0])[:40]
        raise InputError(
            f"“{column.name}” can't be a score: it holds text, such as “{example}”. "
            "Correct those cells, or choose a column of numbers.",
            undo,
        )
    if column.level_count < 2:
        state = "the same in every row" if column.level_count else "empty"
        raise InputError(f"“{column.name}” is {state}, so it can't be a score.", undo)
    if column.values.abs().max() > 1e100:
        raise InputError(f"“{column.name}” has values too large to be a score. Rescale it.", undo)
    return column


def list_score_candidates(dataset: Dataset) -> list[str]:
    columns = profile_columns(dataset.table).values()
    return [
        c.name for c in columns if c.is_numeric and c.name != dataset.target and c.level_count > 1
    ]


def _guess(table: Table, choices: ColumnSettings) -> tuple[str, ...]:
    columns = profile_columns(table)
    if choices.features is not None or not 2 <= len(columns) <= MOST_COLUMNS or table.frame.empty:
        return ()
    if choices.target not in (None, *columns) or choices.frequency_columns:
        return ()
    if not any(map(score_names.hint_at_scores, columns.values())):
        return ()
    cases = expand_cases(columns, choices)
    target = cases.target
    if len(target.labels.categories) != 2 or target.cutoff is not None:
        return ()
    used = {target.name, *cases.excluded_columns}
    others = [c for c in columns.values() if c.name not in used and not c.exclusion_reason]
    names = score_names.sure_scores(others, target)
    if not names and len(others) > 1 and (subject := detect_group_column(others)):
        names = score_names.sure_scores([c for c in others if c.name not in subject], target)
    if len(names) == 2 and score_names.complementary(*(columns[name] for name in names)):
        positive = choices.positive or detect_positive_label(target.count_classes(), target.name)
        own = (name for name in names if _names_class(name, positive))
        return (next(own, names[-1]),)
    return names[:MAX_SCORE_COLUMNS]


def _names_class(name: str, label: str) -> bool:
    words = tokenize_name(label)
    return tokenize_name(name)[-len(words) :] == words if words else name.endswith(label)


def _as_scores(table: Table, choices: ColumnSettings, wanted: tuple[str, ...]) -> Dataset:
    names = tuple(
        dict.fromkeys(find_score_column(table, name, FIT_MODEL_FIX).name for name in wanted)
    )
    if len(names) > MAX_SCORE_COLUMNS:
        raise InputError(f"At most {MAX_SCORE_COLUMNS} scores can be compared. Choose fewer.")
    if choices.target and get_column(table, choices.target, FIT_MODEL_FIX).name in names:
        raise InputError(f"“{choices.target}” can't be both the target and a score.", FIT_MODEL_FIX)
    usual = ColumnSettings()
    given = {name: getattr(usual, name) for name in _OF_A_MODEL}
    given |= {"features": names, "fill_missing": False, "one_vs_rest": True}
    given |= _belonging(table, choices, names)
    try:
        dataset = prepare_dataset(
            table, choices.model_copy(update=given), missing_advice="Add scores."
        )
    except InputError as error:  # what it offers is about features
        kept = error.fix if error.fix and "fill_missing" not in error.fix.changes else FIT_MODEL_FIX
        raise InputError(str(error), kept) from None
    if idle := [name for name in names if name not in dataset.features]:
        raise InputError(
            f"{format_list(idle)} is the same in every row that has a class.", FIT_MODEL_FIX
        )
    own = {name: getattr(choices, name) for name in _OF_A_MODEL}
    grouping = dataset.grouping
    if grouping.times is not None:
        grouping = replace(grouping, description="in stretches of time")
    return replace(
        dataset,
        features=dataset.features[[]],
        prediction_columns={name: dataset.features[name].to_numpy() for name in names},
        column_settings=dataset.column_settings.model_copy(update=own | {"score": names}),
        exclusion_reasons={},
        findings=tuple(_findings(dataset)),
        grouping=grouping,
    )


def _belonging(table: Table, choices: ColumnSettings, names: tuple[str, ...]) -> dict[str, object]:
    """Nothing is held out, but intervals and folds still ask which rows belong together.

    Time is never guessed, since a file of scores is often sorted by them.
    """
    if choices.split in ("group", "time", "random") or (not choices.split and choices.split_by):
        return {}
    others = [c for c in profile_columns(table).values() if c.name not in (*names, choices.target)]
    subject = detect_group_column(others)
    return {"split": "group" if subject else "random", "split_by": subject}


def _findings(dataset: Dataset) -> Iterator[Finding]:
    """Those of `prepare_dataset`, without what they say of a split and of filling gaps."""
    for finding in dataset.findings:
        if finding.code == "split":
            clusters = np.asarray(dataset.grouping.get_cluster_ids(np.arange(len(dataset.y))))
            kind = "group" if dataset.grouping.times is None else "stretch"
            count = format_count(
                int(clusters.max()) + 1, kind, "stretches of time" * (kind != "group")
            )
            by = f" by {format_list(dataset.column_settings.split_by)}" * bool(
                dataset.column_settings.split_by
            )
            seen = f"The rows belong to {count}{by}, and the intervals allow for that."
            fix = finding.fix and replace(finding.fix, label="Treat the rows as independent")
            yield Finding("split", "note", seen, fix=fix)
        elif finding.fix and "fill_missing" in finding.fix.changes:
            yield replace(finding, fix=None)
        else:
            yield finding


def _offer(dataset: Dataset) -> Iterator[Finding]:
    columns, used = profile_columns(dataset.table), list(dataset.features.columns)
    names = score_names.possible_scores([columns[name] for name in used])[:MAX_SCORE_COLUMNS]
    if not names or len(dataset.classes) > 2:
        return
    one, rest = len(names) == 1, tuple(name for name in used if name not in names)
    beside = {"features": rest, "compare": names, "threshold_view": "compare"}
    yield Finding(
        "scores",
        "note",
        f"{format_list(names)} {'is fitted as a feature' if one else 'are fitted as features'}, "
        f"but could already be {'a score' if one else 'scores'}.",
        fix=Fix("Judge it as it is" if one else "Judge them as they are", {"score": names}),
        other_fixes=(Fix("Compare with a fit on the rest", beside),) * bool(rest),
    )
