"""Row filtering: separate data rows from blank rows, repeated headers and footers."""

import re
from collections.abc import Iterator

import numpy as np

from logreg_core.arrays import Bools, Ints
from logreg_core.errors import Finding, InputError
from logreg_core.formatting import format_count
from logreg_core.io.cells import RawColumn, factorize_column, find_matching_rows, to_stripped_text
from logreg_core.io.grid import Grid, make_no_rows_error, report_skipped_rows
from logreg_core.io.header import Row
from logreg_core.io.notation import DecimalMark, is_number_or_date, parse_numbers

_SUMMARY_LABEL_REGEX = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|average|mean)\b.{0,12}", re.IGNORECASE
)
_MAX_FOOTER_ROWS = 20


def select_data_rows(grid: Grid) -> tuple[Bools, list[Finding]]:
    """Return a mask of the data rows of `grid`, and findings about skipped and short rows.

    Blank rows, repeated headers, rows with too many fields and footers are skipped.
    """
    columns, column_count = grid.columns, len(grid.columns)
    field_counts, blank_rows, header_rows = _classify_rows(grid)
    is_data = field_counts <= column_count
    findings = list(_report_long_rows(~is_data, column_count, grid.settings.separator))
    is_data[blank_rows] = is_data[header_rows] = False
    skipped_counts = {
        "of empty cells": (field_counts[blank_rows] > 1).sum(),
        "repeating the column names": len(header_rows),
    }
    findings += [
        Finding("skipped-rows", "note", f"Skipped {format_count(count, 'row')} {description}.")
        for description, count in skipped_counts.items()
        if count
    ]

    footer: list[Row] = []
    for index in np.flatnonzero(is_data)[:0:-1][:_MAX_FOOTER_ROWS]:
        row = [to_stripped_text(column.slice(index, 1))[0].as_py() for column in columns]
        follows_blank = (index - blank_rows < 5)[blank_rows < index].any()
        if not _is_footer(row, grid, index, field_counts[index] < column_count or follows_blank):
            break
        is_data[index] = False
        footer.insert(0, row)
    findings += report_skipped_rows(footer, "below the table")
    return is_data, [*findings, *_report_short_rows(field_counts[is_data], columns)]


def classify_rows_to_score(grid: Grid) -> tuple[Bools, dict[str, Bools]]:
    """Return a mask of the rows of `grid` to score, and masks of malformed ones by reason.

    Only trailing blank rows are dropped. Each mask by reason has one entry per selected row.
    """
    field_counts, blank_rows, header_rows = _classify_rows(grid)
    rows = np.arange(len(field_counts))
    nonblank_rows = np.delete(rows, blank_rows)
    if not len(nonblank_rows):
        raise make_no_rows_error()
    is_selected = rows <= nonblank_rows[-1]
    return is_selected, {
        "more fields than columns": field_counts[is_selected] > len(grid.columns),
        "repeats the column names": np.isin(rows[is_selected], header_rows),
    }


def _classify_rows(grid: Grid) -> tuple[Ints, Ints, Ints]:
    """Return each row's field count, the indices of blank rows, and those of repeated headers."""
    columns, field_counts = grid.columns, grid.field_counts
    if field_counts is None:
        field_counts = np.full(len(columns[0]), len(columns))
    blank_rows = find_matching_rows(columns, [""] * len(columns))
    names = {index: name for index, name in enumerate(grid.layout.header or []) if name}
    if len(names) < 2:
        return field_counts, blank_rows, blank_rows[:0]
    header_rows = find_matching_rows([columns[index] for index in names], [*names.values()])
    return field_counts, blank_rows, header_rows


def _is_footer(row: Row, grid: Grid, row_index: int, is_detached: bool) -> bool:
    """Return whether `row` is a total or a footnote: unique leading text, and unlike the data.

    `is_detached` means that the row has too few fields or closely follows a blank row.
    """
    first, *others = (index for index, cell in enumerate(row) if cell)
    label, column = row[first], grid.columns[first]
    rows_with_label = find_matching_rows([column], [label])
    if grid.field_counts is not None:
        rows_with_label = rows_with_label[grid.field_counts[rows_with_label] <= len(row)]
    if is_number_or_date(label) or len(rows_with_label) > 1:
        return False
    if _SUMMARY_LABEL_REGEX.fullmatch(label):
        decimal = grid.settings.decimal or grid.decimal.mark
        is_candidate = all(is_number_or_date(row[index]) for index in others)
        is_detached |= is_candidate and any(
            _is_column_total(grid.columns[index], row_index, decimal) for index in others
        )
    else:
        max_footnote_column = 1 if len(row) > 4 and " " in label else 0
        is_candidate = len(row) > 1 and max([first, *others]) <= max_footnote_column
    sample = to_stripped_text(column.slice(0, min(row_index, 100))).to_pylist()
    is_in_value_column = 2 * sum(map(is_number_or_date, sample)) > len(sample)
    return is_candidate and (is_detached or is_in_value_column or not grid.settings.interpret)


def _is_column_total(column: RawColumn, row_index: int, decimal: DecimalMark) -> bool:
    """Return whether the cell at `row_index` is the non-zero sum of the cells above it."""
    codes, texts = factorize_column(column)
    numbers = parse_numbers(texts, decimal)[codes]
    return bool(
        row_index > 2
        and numbers[row_index] != 0
        and np.isclose(np.nansum(numbers[:row_index]), numbers[row_index], rtol=1e-4)
    )


def _report_long_rows(is_long: Bools, width: int, separator: str | None) -> Iterator[Finding]:
    """Yield a warning about rows with too many fields; raise InputError if there are many."""
    long_count = int(is_long.sum())
    if long_count > max(1, 0.1 * len(is_long)):
        raise InputError(
            f"Split at {separator!r}, many lines have more fields than the table has columns. "
            "Check the separator and the rows to skip, and quote cells that hold the separator."
        )
    if long_count:
        yield Finding(
            "long-rows",
            "warning",
            f"Skipped {format_count(long_count, 'row')} with more than "
            f"{format_count(width, 'field')}, the first at data row {is_long.argmax() + 1:,}.",
            "Their cells can't be matched to the columns.",
            f"Put quotes around cells that hold {separator!r}.",
        )


def _report_short_rows(field_counts: Ints, columns: list[RawColumn]) -> Iterator[Finding]:
    """Yield a warning if any row has too few fields for `columns`."""
    # Empty last columns are not required: a header often has a trailing separator.
    required_count = len(columns)
    while (is_short := field_counts < required_count).any():
        if len(find_matching_rows([columns[required_count - 1]], [""])) < len(columns[0]):
            break
        required_count -= 1
    if short_count := int(is_short.sum()):
        yield Finding(
            "short-rows",
            "warning",
            f"Found {format_count(short_count, 'row')} with fewer than {len(columns):,} fields, "
            f"the first at data row {is_short.argmax() + 1:,}; "
            "the last columns were taken as missing.",
            "If an earlier cell is the one that is lacking, the others lie under the wrong names.",
            "Check those lines in the file.",
        )
