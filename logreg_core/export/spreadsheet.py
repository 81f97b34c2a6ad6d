"""Encode a DataFrame as a CSV or Excel file that is safe from formula injection."""

import codecs
import io
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from logreg_core.errors import InputError
from logreg_core.limits import MAX_EXCEL_CELLS

# Spreadsheets skip leading whitespace, and some accept full-width signs. A formula that already
# starts with an apostrophe gets another, so that distinct values stay distinct.
_FORMULA = "(?s:'*(?:[\t\r]|\\s*[=+@＝＋－＠-].))"
_SIGNED_NUMBER = r" *[+-][0-9.,]*[0-9][.,]?([eE][+-]?[0-9]+)?%? *"
# If its separator is a semicolon or a tab, a spreadsheet splits a quoted field at that character.
_FORMULA_AFTER_SEPARATOR = "([;\t\r\n])([ \u00a0'\"]*[=+@＝＋－＠-])"
# Numbers that Excel displays exactly as written.
_ROUND_TRIP_NUMBER = re.compile(r"(?=.{1,11}$)(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9])")
_MAX_EXCEL_ROWS = 1_048_575
_MAX_EXCEL_CELL_LENGTH = 32_767


def encode_csv(frame: pd.DataFrame) -> bytes:
    """Return `frame` as UTF-8 CSV, with formulas escaped and missing values as empty fields."""
    columns = [_convert_csv_column(column) for _, column in frame.items()]
    buffer = io.BytesIO()
    buffer.write(codecs.BOM_UTF8)  # without it, Excel assumes a legacy encoding
    csv.write_csv(pa.Table.from_arrays(columns, names=escape_csv_texts(frame.columns)), buffer)
    return buffer.getvalue()


def escape_csv_texts(texts: Iterable[str]) -> list[str]:
    """Return `texts` with formulas escaped, as `encode_csv` writes them."""
    return _escape_formulas(pd.Series(list(texts), dtype=object)).fillna("").tolist()


def _convert_csv_column(column: pd.Series) -> pa.Array:
    """Return `column` as an Arrow array for the CSV writer, with formulas escaped."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories, codes = pd.Series(column.cat.categories), column.cat.codes.to_numpy()
        return _convert_csv_column(categories).take(pa.array(codes, mask=codes < 0))
    # A spreadsheet parses -inf as a formula.
    if column.dtype.kind in "iub" or (column.dtype.kind == "f" and not (column == -np.inf).any()):
        return pa.array(column)
    return pa.array(_escape_formulas(column))


def _escape_formulas(column: pd.Series) -> pd.Series:
    """Return `column` as strings, with an apostrophe before every formula."""
    texts = column.astype("str")
    is_formula = texts.str.match(_FORMULA) & ~texts.str.fullmatch(_SIGNED_NUMBER)
    texts = texts.str.replace(_FORMULA_AFTER_SEPARATOR, r"\1'\2", regex=True)
    return texts.mask(is_formula, "'" + texts) if is_formula.any() else texts


def get_excel_limit_error(row_count: int, column_count: int) -> str | None:
    """Return an error message if `row_count` × `column_count` is too large for Excel, else None."""
    if row_count <= _MAX_EXCEL_ROWS and row_count * column_count <= MAX_EXCEL_CELLS:
        return None
    limits = f"{_MAX_EXCEL_ROWS:,} rows and {MAX_EXCEL_CELLS:,} cells"
    return f"An Excel file is written for up to {limits}. The CSV file has every row."


def encode_excel(frame: pd.DataFrame) -> bytes:
    """Return `frame` as an .xlsx file. Text is stored in string cells, so it needs no escaping."""
    import xlsxwriter

    if message := get_excel_limit_error(*frame.shape):
        raise InputError(message)
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        for column_index, (name, column) in enumerate(frame.items()):
            values = [name, *_convert_excel_column(column)]
            width = max(len(str(value)) for value in values[:101])
            sheet.set_column(column_index, column_index, min(width, 40) + 2)
            for row_index, value in enumerate(values):
                _write_cell(sheet, row_index, column_index, value)
    return buffer.getvalue()


def _convert_excel_column(column: pd.Series) -> list[Any]:
    """Return the cell values of `column`: numbers if Excel preserves them all, else strings."""
    if column.dtype.kind in "iuf":
        return column.astype(object).where(column.notna(), "").tolist()
    texts = column.astype("str").fillna("")
    # One value that Excel would reformat, such as the key 1.10, keeps the whole column as text.
    if all(_ROUND_TRIP_NUMBER.fullmatch(text) for text in texts.unique() if text):
        return [text and float(text) for text in texts.tolist()]
    return texts.tolist()


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    """Write `value` to `sheet` as a number if finite, else as literal text, never a formula."""
    if not isinstance(value, str) and math.isfinite(value):
        sheet.write_number(row, column, value)
    elif len(text := str(value)) > _MAX_EXCEL_CELL_LENGTH:
        raise InputError(f"A cell in row {row:,} is too long for Excel. The CSV file holds it.")
    elif text.startswith("<r>") and text.endswith("</r>"):  # write_string would emit it as raw XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text)
