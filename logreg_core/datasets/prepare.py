"""Construction of a `Dataset` from a table and its column settings."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from logreg_core.arrays import Ints
from logreg_core.datasets import codes
from logreg_core.datasets.batches import assign_batch_ids, detect_batches
from logreg_core.datasets.cases import Cases, expand_cases
from logreg_core.datasets.columns import CONSTANT, EMPTY, IDENTIFIER, Column, profile_columns
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.encode import check_term_limit
from logreg_core.datasets.holdout import Holdout, choose_holdout, make_batch_holdout
from logreg_core.datasets.labels import drop_unused_categories, find_merged_spellings
from logreg_core.datasets.missing_values import resolve_missing_values
from logreg_core.datasets.naming import resolve_setting_columns
from logreg_core.datasets.selection import choose_features, report_excluded_columns
from logreg_core.datasets.subjects import detect_group_column
from logreg_core.datasets.target import MISSING_VALUE_ADVICE, find_classes
from logreg_core.datasets.terms import resolve_term_settings
from logreg_core.errors import Finding, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.experiment.settings.columns import FREQUENCY_SETTINGS
from logreg_core.formatting import format_count, format_list
from logreg_core.io.grid import make_no_rows_error
from logreg_core.io.table import Table


def prepare_dataset(
    table: Table,
    settings: ColumnSettings,
    external_row_count: int = 0,
    missing_advice: str = MISSING_VALUE_ADVICE,
) -> Dataset:
    """Return a Dataset of the usable rows of `table`, inferring the `settings` that are None.

    The last `external_row_count` rows come from a test file. `missing_advice` ends the InputError
    that is raised if missing values leave too few rows.
    """
    raw_columns = _profile_and_validate(table)
    settings = resolve_setting_columns(settings, raw_columns)
    sentinels = _resolve_sentinels(raw_columns, settings)
    with_zero = {name: (*sentinels.get(name, ()), 0.0) for name in settings.zero_is_missing}
    masked_values = sentinels | with_zero
    columns = raw_columns | {
        name: _mask_values(raw_columns[name], values) for name, values in masked_values.items()
    }

    cases = expand_cases(columns, settings)
    target = cases.target
    candidates = {name: column for name, column in columns.items() if name != target.name}
    holdout = _resolve_holdout(candidates, cases, settings, external_row_count)
    reserved = {**cases.excluded_columns, **holdout.excluded_columns}
    selected, reasons, selection_findings = choose_features(candidates, cases, reserved, settings)
    features = [candidates[name] for name in selected if candidates[name].level_count > 1]
    categorical = {c.name for c in features if not c.is_numeric or c.name in settings.categorical}
    term_counts = {c.name: c.level_count - 1 if c.name in categorical else 1 for c in features}
    check_term_limit(term_counts, 0)

    usable, impute, row_findings = resolve_missing_values(features, cases.rows, target, settings)
    if settings.drop_duplicates:
        key_columns = select_duplicate_key_columns(table, [*selected, *holdout.columns])
        is_duplicate = usable & table.frame.duplicated(key_columns).to_numpy()[cases.rows]
        usable = usable & ~is_duplicate
        if count := int(is_duplicate.sum()):
            summary = f"Left out {format_count(count, 'row')} repeating an earlier row."
            selection_findings.append(Finding("dropped-duplicates", "note", summary))
    positive = cases.resolve_positive_label(settings.positive)
    class_settings = settings.model_copy(update={"positive": positive})
    classes = find_classes(target, usable, class_settings, missing_advice)
    has_class = classes.codes >= 0
    rows = cases.rows[has_class]

    frame = _extract_varying_features(features, categorical, rows)
    if frame.columns.empty:
        raise InputError(
            f"No feature is left: {format_list(selected)} never varies in the usable rows. "
            "Choose other features."
        )
    dropped = (name for name in selected if name not in frame)
    constants = {name: CONSTANT if candidates[name].level_count else EMPTY for name in dropped}
    used_names = [target.name, *frame.columns]
    findings = (
        *holdout.findings,
        *target.findings,
        *codes.report_sentinels(sentinels, {name: raw_columns[name] for name in used_names}),
        *row_findings,
        *selection_findings,
        *report_excluded_columns(constants, selected),
        *classes.findings,
        *_report_merged_labels([columns[name] for name in used_names]),
    )
    reasons |= constants
    is_split_inferred_random = settings.split is None and holdout.kind == "random"
    inferred = {
        "target": target.name,
        "positive": classes.positive,
        "target_cut": target.cutoff,
        "features": selected,
        "missing_codes": codes.format_sentinel_entries(sentinels),
        "fill_missing": impute,
        "split": holdout.kind,
        "split_by": holdout.columns,
        "reference": resolve_term_settings(frame, settings),
        **{setting: cases.counting.get(setting, "") for setting in FREQUENCY_SETTINGS},
    }
    return Dataset(
        table=table,
        table_rows=rows,
        features=frame,
        y=classes.codes[has_class],
        classes=classes.names,
        positive_class=classes.names.index(classes.positive),
        target=target.name,
        column_settings=settings.model_copy(update=inferred),
        class_counts=target.count_classes(),
        exclusion_reasons={
            name: reasons[name].text if name in reasons else "not chosen"
            for name in candidates
            if name not in frame
        },
        findings=findings,
        grouping=holdout.grouping.take(rows),
        sentinel_values=masked_values,
        batch_ids=detect_batches(candidates, cases) if is_split_inferred_random else None,
    )


def select_duplicate_key_columns(table: Table, features: Collection[str]) -> list[str]:
    """Return the column names of `table` to compare for duplicates: `features` and non-identifiers.

    Comparing only `features` would mistake distinct cases for duplicates.
    """
    columns = profile_columns(table).values()
    return [c.name for c in columns if c.name in features or c.exclusion_reason != IDENTIFIER]


def _profile_and_validate(table: Table) -> dict[str, Column]:
    """Return the column profiles of `table` by name; raise InputError if empty or one column."""
    columns = profile_columns(table)
    if table.frame.empty:
        raise make_no_rows_error()
    if len(columns) < 2:
        raise InputError(
            f"The table has only the column {format_list(columns)}, but a target and at least one "
            "feature are needed. "
            + ("Choose another sheet." if table.sheets else "If it has more, check its separator.")
        )
    return columns


def _resolve_sentinels(
    columns: Mapping[str, Column], settings: ColumnSettings
) -> dict[str, tuple[float, ...]]:
    """Return each column's sentinel values: those in `settings`, or else the detected ones."""
    if settings.missing_codes is not None:
        return codes.parse_sentinel_entries(settings.missing_codes, columns)
    exempt = {*settings.categorical, *settings.split_by, *settings.frequency_columns.values()}
    names = (name for name in columns if name not in exempt)
    return {name: values for name in names if (values := codes.detect_sentinels(columns[name]))}


def _mask_values(column: Column, values: tuple[float, ...]) -> Column:
    """Return a numeric `column` with NaN in place of `values`, and any other column unchanged."""
    if not column.is_numeric:
        return column
    return replace(column, values=column.values.mask(column.values.isin(values)))


def _resolve_holdout(
    columns: Mapping[str, Column], cases: Cases, settings: ColumnSettings, external_row_count: int
) -> Holdout:
    """Return how the test set is selected. `columns` excludes the target."""
    if not cases.counting:
        y = cases.target.labels.codes.astype(np.intp)
        return choose_holdout(columns, y, settings, external_row_count)
    # The rows of a frequency table are aggregates, so no group or time split is inferred for it.
    if not (settings.split_by or external_row_count):
        if settings.split is None:
            return Holdout("random")
        if settings.split == "group" and not detect_group_column(columns.values()):
            return make_batch_holdout(assign_batch_ids(columns, cases))
    row_count = len(next(iter(columns.values())).values)
    return choose_holdout(columns, np.zeros(row_count, dtype=np.intp), settings, external_row_count)


def _extract_varying_features(
    features: list[Column], categorical: Collection[str], rows: Ints
) -> pd.DataFrame:
    """Return the `rows` of the `features` that are not constant there, as floats or categories."""
    uses_all_rows = features and np.array_equal(rows, np.arange(len(features[0].values)))
    indexer: Any = slice(None) if uses_all_rows else rows  # a slice avoids a copy
    varying: dict[str, Any] = {}
    for column in features:
        if column.name in categorical:
            labels = drop_unused_categories(column.labels[indexer])
            if len(labels.categories) > 1:
                varying[column.name] = labels
        else:
            values = column.values.to_numpy(dtype=np.float64)[indexer]
            if np.fmin.reduce(values) < np.fmax.reduce(values):
                varying[column.name] = values
    return pd.DataFrame(varying, copy=False)


def _report_merged_labels(columns: list[Column]) -> Iterator[Finding]:
    """Yield a note if any of `columns` has several spellings that were merged into one label."""
    merged = {
        column.name: next(iter(labels.items()))
        for column in columns
        if not column.is_numeric and (labels := find_merged_spellings(column.values, column.labels))
    }
    if merged:
        spelling, label = next(iter(merged.values()))
        summary = (
            f"In {format_list(merged)}, labels that differ only in case, spaces or a full stop "
            f"count as one: “{spelling}” is read as “{label}”."
        )
        yield Finding("merged-labels", "note", summary)
