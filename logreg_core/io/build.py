"""Conversion of a `Grid` to a `Table`, with findings that report each change to the cells."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from logreg_core.arrays import Bools
from logreg_core.errors import Finding, Fix, InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.formatting import format_count, format_list
from logreg_core.io.cells import ColumnStyle, RawColumn
from logreg_core.io.column_types import Conversion, TypedColumn, convert_column
from logreg_core.io.grid import Grid, make_no_rows_error, quote_excerpt, report_skipped_rows
from logreg_core.io.header import make_unique_names
from logreg_core.io.limits import check_table_size
from logreg_core.io.notation import OTHER_DECIMAL_MARK, DetectedDecimal
from logreg_core.io.rows import select_data_rows
from logreg_core.io.spelling import normalize_text
from logreg_core.io.table import Table


def build_table(grid: Grid) -> Table:
    """Return the data rows of `grid` as a Table with inferred types. Empties `grid.columns`."""
    layout, settings = grid.layout, grid.settings
    names, suffixed_names = _name_columns(grid)
    findings = _collect_grid_findings(grid)
    if suffixed_names:
        summary = f"Repeated column names were numbered: {format_list(suffixed_names)}."
        findings.append(Finding("renamed", "note", summary))

    row_mask, row_findings = select_data_rows(grid)
    if not row_mask.any():
        raise make_no_rows_error()
    check_table_size(int(row_mask.sum()), len(names))

    decimal = DetectedDecimal(settings.decimal) if settings.decimal else grid.decimal
    display_names, is_survey = _resolve_display_names(names, settings), layout.is_survey
    columns = {
        display_names[name]: convert_column(
            name, column, replace(style or ColumnStyle(), decimal=decimal.mark), settings, is_survey
        )
        for name, column, style in _pop_columns(grid, row_mask)
    }
    findings += [*row_findings, *_report_conversions(columns, settings)]
    if decimal.ambiguous_cell:
        findings.append(_report_ambiguous_decimal(decimal))
    has_header, skip_rows = layout.header is not None, len(layout.preamble)
    detected = {"decimal": decimal.mark, "header": has_header, "skip_rows": skip_rows}
    return Table(
        pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False),
        grid.format,
        settings.model_copy(update=detected),
        grid.sheets,
        tuple(findings),
        layout=layout,
        styles={name: column.style for name, column in columns.items()},
        original_names={new: old for old, new in display_names.items() if new != old},
    )


def build_raw_table(grid: Grid, row_mask: Bools) -> Table:
    """Return the rows `row_mask` of `grid` as a Table of unconverted cells. Empties `grid.columns`.

    Its `reading.decimal` is None if the file's decimal mark is ambiguous.
    """
    check_table_size(int(row_mask.sum()), len(grid.columns))
    columns, styles = {}, {}
    for name, column, style in _pop_columns(grid, row_mask):
        columns[name] = column.to_pandas(date_as_object=False)
        styles[name] = style or ColumnStyle(grid.decimal.mark)
    decimal = None if grid.decimal.ambiguous_cell else grid.decimal.mark
    return Table(
        pd.DataFrame(columns, copy=False),
        grid.format,
        grid.settings.model_copy(update={"decimal": decimal}),
        grid.sheets,
        tuple(_collect_grid_findings(grid)),
        layout=grid.layout,
        styles=styles,
    )


def _collect_grid_findings(grid: Grid) -> list[Finding]:
    """Return the findings of `grid`, plus those for rows skipped above and below its header."""
    return [
        *grid.findings,
        *report_skipped_rows(grid.layout.preamble, "above the table"),
        *report_skipped_rows(grid.layout.subheaders, "under the column names"),
    ]


def _name_columns(grid: Grid) -> tuple[list[str], list[str]]:
    """Return the unique column names of `grid`, and those that got a numeric suffix."""
    header = grid.layout.get_column_names(grid.settings.interpret)
    return make_unique_names(header, len(grid.columns))


def _pop_columns(
    grid: Grid, row_mask: Bools
) -> Iterator[tuple[str, RawColumn, ColumnStyle | None]]:
    """Pop and yield each (name, column, declared style), so a file is never in memory twice."""
    for index, name in enumerate(_name_columns(grid)[0]):
        column = grid.columns.pop(0)
        style = grid.declared_styles[index] if grid.declared_styles else None
        yield name, column if row_mask.all() else column.filter(row_mask), style


def _resolve_display_names(names: list[str], settings: ReadingSettings) -> dict[str, str]:
    """Map each of `names` to its display name, by the OLD=NEW entries in `settings`."""
    display_names = dict(zip(names, names, strict=True))
    reset = Fix("Use the file's own names", {"display_names": ()})
    for entry in settings.display_names:
        old = max((name for name in names if entry.startswith(f"{name}=")), key=len, default=None)
        if old is None:
            raise InputError(
                f"{quote_excerpt(entry)} renames no column. "
                f"Write OLD=NEW, with one of {format_list(names)}.",
                reset,
            )
        display_names[old] = normalize_text(entry[len(old) + 1 :]) or old
    if len(set(display_names.values())) < len(names):
        raise InputError("Two columns would have the same name. Give each its own.", reset)
    return display_names


_CONVERSION_SUMMARIES: dict[Conversion, str] = {
    "unparsable": "In {names}, {cells} with no usable number, such as {example}, became missing.",
    "unit-removed": "In {names}, cells such as {example} were read as bare numbers.",
    "unit-converted": "In {names}, {cells} such as {example} got the column's usual unit.",
    "censored": "In {names}, {cells} such as {example} got the value of the limit itself.",
    "zero-padded": "In {names}, cells such as {example} were read as numbers, not as codes.",
    "other-decimal": "In {names}, cells such as {example} were read with their own decimal "
    "mark, which differs from the rest of the file.",
    "mixed-as-text": "Most cells in {names} are numbers, but some such as {example} are not, "
    "so all were read as text.",
    "checkbox": "Read {names} as tick boxes: filled in is yes, and blank is no.",
    "na-as-label": "In {names}, “NA” ({cells}) was read as a place, like those beside it.",
    "na-as-missing": "In {names}, “NA” ({cells}) was read as missing, not as one of the codes.",
}


def _report_conversions(
    columns: dict[str, TypedColumn], settings: ReadingSettings
) -> Iterator[Finding]:
    """Yield one finding for each kind of conversion, naming the columns that it affected."""
    affected: dict[Conversion, list[tuple[str, str, int]]] = defaultdict(list)
    for name, column in columns.items():
        for conversion, (example, cell_count) in column.conversions.items():
            affected[conversion].append((name, example, cell_count))
    also_missing, not_missing = (*settings.also_missing, "NA"), (*settings.not_missing, "NA")
    fixes = {
        "na-as-label": Fix("Count “NA” as missing", {"also_missing": also_missing}),
        "na-as-missing": Fix("Keep “NA” as a label", {"not_missing": not_missing}),
    }
    for conversion, entries in affected.items():
        names, examples, cell_counts = zip(*entries, strict=True)
        summary = _CONVERSION_SUMMARIES[conversion].format(
            names=format_list(names),
            example=quote_excerpt(examples[0]),
            cells=format_count(sum(cell_counts), "cell"),
        )
        if conversion == "unparsable":
            advice = "If they hold real values, correct them in the file."
            yield Finding("unreadable", "warning", summary, advice=advice)
        else:
            yield Finding("retyped", "note", summary, fix=fixes.get(conversion))


def _report_ambiguous_decimal(decimal: DetectedDecimal) -> Finding:
    """Return a warning that the detected `decimal` mark is ambiguous, with a fix for each mark."""
    mark, cell = decimal
    role = "the decimal mark" if mark in cell else "a thousands separator"
    other_mark = OTHER_DECIMAL_MARK[mark]
    return Finding(
        "decimal-mark",
        "warning",
        f"Numbers such as {quote_excerpt(cell)} can be read in two ways; "
        f"the mark was taken as {role}.",
        "The other reading differs by a factor of 1,000.",
        "Set the decimal mark to settle it.",
        Fix(f"Use “{other_mark}” as the decimal mark", {"decimal": other_mark}),
        (Fix("It is right", {"decimal": mark}),),
    )
