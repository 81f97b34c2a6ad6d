"""Reader for Excel and OpenDocument workbooks, including the selection of a sheet."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import python_calamine as calamine
from python_calamine import CalamineSheet

from logreg_core.errors import Finding, Fix, InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.formatting import format_list
from logreg_core.io import header, limits
from logreg_core.io.cells import RawColumn, downcast_to_integers
from logreg_core.io.grid import Grid, resolve_sheet_name
from logreg_core.io.header import HEAD_ROW_COUNT, HeaderLayout, Row
from logreg_core.io.notation import DecimalMark, DetectedDecimal, detect_decimal_mark, is_number
from logreg_core.io.spelling import format_label
from logreg_core.io.table import Table
from logreg_core.limits import MAX_SHEET_CELLS


class _Percentage(float):
    """The displayed value of a cell with a percent format: 58 for 58%."""


def read_workbook(content: bytes, settings: ReadingSettings, training_table: Table | None) -> Grid:
    """Parse the sheet `settings.sheet` of `content`, or else the first one that has a table.

    For a file to score, `training_table` guides the detection of sheet, header and decimal mark.
    """
    file_format = _check_and_detect_format(content)
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    except calamine.PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without it.") from error
    training_layout = training_table.layout if training_table else None
    fills_merged_cells = settings.interpret and file_format != "OpenDocument"
    with book:
        metadata = book.sheets_metadata
        worksheets = [info for info in metadata if info.typ == calamine.SheetTypeEnum.WorkSheet]
        names = tuple(info.name for info in worksheets)
        visible = [s.name for s in worksheets if s.visible == calamine.SheetVisibleEnum.Visible]

        def load_sheet(name: str) -> CalamineSheet:
            try:
                if file_format == "Excel":
                    limits.check_excel_sheet_size(content, name)
                sheet = book.get_sheet_by_name(name, load_merged_cells=fills_merged_cells)
                limits.check_table_size(sheet.height - 1, sheet.width, MAX_SHEET_CELLS)
            except InputError as error:
                raise _make_oversized_sheet_error(name, names, error) from error
            return sheet

        if settings.sheet is None:
            sheet = _select_sheet(map(load_sheet, visible or names), training_layout)
        else:
            sheet = load_sheet(resolve_sheet_name(settings.sheet, names))
    if not sheet.start:
        raise InputError(f"The sheet “{sheet.name}” is empty. Choose a sheet that holds a table.")

    rows: list[list[Any]] = sheet.to_python()
    if settings.interpret and file_format == "Excel":
        _scale_percentages(rows, sheet, content)
    if fills_merged_cells:
        _fill_merged_cells(rows, sheet)
    # Restore the empty rows at the top, so that `skip_rows` agrees with the sheet's row numbers.
    rows[:0] = [[""] * sheet.width] * min(sheet.start[0], header.MAX_SKIPPED_ROWS // 2)
    head = list(map(_format_row, rows[:HEAD_ROW_COUNT]))
    layout = header.detect_header_layout(head, settings, training_layout)
    rows = rows[layout.data_start :]
    texts = (cell.strip() for row in rows[:HEAD_ROW_COUNT] for cell in row if isinstance(cell, str))
    decimal = detect_decimal_mark(texts, separator=None)
    if training_table and decimal.ambiguous_cell:
        decimal = DetectedDecimal(training_table.reading.decimal or decimal.mark)
    columns = [
        _build_column([row[index] for row in rows], settings.decimal or decimal.mark)
        for index in range(sheet.width)
    ]
    findings: tuple[Finding, ...] = ()
    if settings.sheet is None and sheet.name != names[0] and not training_table:
        skipped = format_list(names[: names.index(sheet.name)])
        summary = f"Read the sheet “{sheet.name}”, as no table of data shows in {skipped}."
        findings = (Finding("sheet", "note", summary),)
    detected = {"sheet": sheet.name, "encoding": None, "separator": None}
    settings = settings.model_copy(update=detected)
    return Grid(file_format, columns, layout, decimal, settings, names, findings)


def _check_and_detect_format(content: bytes) -> str:
    """Return the workbook's format, after the size checks that must precede opening it."""
    if not content.startswith(b"PK"):
        return "Excel 97"
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_uncompressed_size(sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            return "Excel"  # its sheets are loaded, and checked, one at a time
        limits.check_open_document_size(archive)
    return "OpenDocument"


def _fill_merged_cells(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """Copy each vertically merged cell's value to all the `rows` that it spans, in place."""
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]


def _scale_percentages(rows: list[list[Any]], sheet: CalamineSheet, content: bytes) -> None:
    """Replace the stored 0.58 of a cell displayed as 58% with 58, as in a CSV export, in place."""
    top, left = sheet.start or (0, 0)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not (style_ids := "|".join(_find_percent_style_ids(archive))):
            return
        regex = re.compile(rf'\br="([A-Z]+)([0-9]+)"[^<>]* s="(?:{style_ids})"[^<>/]*>'.encode())
        member_name = limits.find_sheet_members(archive, sheet.name)[0]
        for block in limits.iter_xml_blocks(archive, member_name):
            for letters, row_number in regex.findall(block):
                row = int(row_number) - 1 - top
                column = limits.parse_column_letters(letters) - 1 - left
                is_in_bounds = 0 <= row < len(rows) and 0 <= column < sheet.width
                if is_in_bounds and type(value := rows[row][column]) in (float, int):
                    rows[row][column] = _Percentage(f"{100 * value:.15g}")


def _find_percent_style_ids(archive: zipfile.ZipFile) -> list[str]:
    """Return the indices, as strings, of the XLSX `archive`'s percent-formatted cell styles."""
    if "xl/styles.xml" not in archive.namelist():
        return []
    stylesheet = ElementTree.fromstring(archive.read("xl/styles.xml"))
    format_ids = {"9", "10"} | {  # Excel's built-in percent formats, and custom ones
        custom.get("numFmtId", "")
        for custom in stylesheet.iterfind("{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|\\.', "", custom.get("formatCode", ""))
    }
    styles = enumerate(stylesheet.iterfind("{*}cellXfs/*"))
    return [str(index) for index, style in styles if style.get("numFmtId") in format_ids]


def _make_oversized_sheet_error(name: str, names: Sequence[str], cause: InputError) -> InputError:
    """Return the error for the oversized sheet `name`, with a fix that reads the next sheet."""
    message = f"The sheet “{name}” is too large. {cause}"
    index = names.index(name)
    others = [*names[index + 1 :], *names[:index]]
    if not others:
        return InputError(message)
    return InputError(
        f"{message} The workbook also has {format_list(others)}.",
        Fix(f"Read the sheet “{others[0]}”", {"sheet": others[0]}),
    )


def _select_sheet(
    sheets: Iterable[CalamineSheet], training_layout: HeaderLayout | None
) -> CalamineSheet:
    """Return the first long or mostly numeric sheet, or else the one with the most cells.

    With `training_layout`, return the sheet that has the most of its column names.
    """
    best_sheet, best_score = None, -1
    for sheet in sheets:
        head = list(map(_format_row, sheet.to_python(nrows=100)))
        if training_layout and training_layout.header:
            score = max(header.count_known_names(head, training_layout), default=0)
        else:
            rows = [row for row in head if header.count_nonempty_cells(row) > 1]
            numeric_count = sum(any(map(is_number, row)) for row in rows)
            if len(rows) >= 50 or (numeric_count >= 4 and 2 * numeric_count > len(rows)):
                return sheet
            score = sum(map(header.count_nonempty_cells, rows)) + bool(sheet.start)
        if score > best_score:
            best_sheet, best_score = sheet, score
    if best_sheet is None:
        raise InputError("The workbook has no worksheet. Put the table on one.")
    return best_sheet


def _format_cell(cell: object, decimal: DecimalMark = ".") -> str:
    """Return the spreadsheet value `cell` as text, with `decimal` as a float's decimal mark."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, float):
        return str(cell).strip()
    return format_label(cell).replace(".", decimal) + ("%" if isinstance(cell, _Percentage) else "")


def _format_row(row: Sequence[object]) -> Row:
    """Return each spreadsheet value in `row` as text."""
    return [_format_cell(cell) for cell in row]


def _build_column(cells: list[Any], decimal: DecimalMark) -> RawColumn:
    """Return `cells` as a numeric column if all are numbers or empty, and otherwise as text."""
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        numbers = np.array([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)
        return pa.chunked_array([pa.array(downcast_to_integers(numbers), from_pandas=True)])
    # Numbers in a text column are formatted with the text's decimal mark, so that all parse alike.
    return pa.chunked_array([[_format_cell(cell, decimal) for cell in cells]], pa.string())
