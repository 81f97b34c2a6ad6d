"""CSV and Excel encoding."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from logreg_core.export.spreadsheet import encode_csv, encode_excel, get_excel_limit_error


def round_trip_csv(frame):
    return list(csv.reader(io.StringIO(encode_csv(frame).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("dtype", ["str", "category", object])
@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =A1", "=\nA1", "＝A1"]
)
def test_csv_escapes_formulas_in_cells_and_headers(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "plain", None], dtype=dtype), "n": [1, 2, 3]})
    assert round_trip_csv(frame) == [
        [f"'{text}", "n"],
        [f"'{text}", "1"],
        ["plain", "2"],
        ["", "3"],
    ]


@pytest.mark.parametrize("text", ["-1", "+1", "-1.5e-3", "-1,5", "-5%", "-", "a=b", 'é, "q"\nz'])
def test_csv_leaves_non_formula_text_unchanged(text):
    assert round_trip_csv(pd.DataFrame({"a": [text]})) == [["a"], [text]]


def test_csv_round_trips_numbers_exactly():
    frame = pd.DataFrame({"x": [-1 / 3, 1e-300, np.nan], "n": [-1, 0, 2**60]})
    content = encode_csv(frame)
    assert content.startswith(b"\xef\xbb\xbf")
    parsed = pd.read_csv(io.BytesIO(content))
    pd.testing.assert_frame_equal(parsed, frame, check_exact=True)


def test_csv_encodes_dates_mixed_types_and_missing_values():
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-31", None]),
            "mixed": pd.Series([-2, "=x"], dtype=object),
            "count": pd.array([None, -3], dtype="Int64"),
            "edge": [-np.inf, -1.5],
            "empty": pd.Categorical([None, None]),
        }
    )
    assert round_trip_csv(frame)[1:] == [
        ["2024-01-31", "-2", "", "'-inf", ""],
        ["", "'=x", "-3", "-1.5", ""],
    ]
    assert round_trip_csv(frame.iloc[:0]) == [list(frame.columns)]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text", ["fine;=40+2;ok", 'a;"=1";b', "a\t@x", "a\n+A1;", "a;\n=1", ";;-A1"]
)
def test_csv_yields_no_formula_under_any_separator(text, separator):
    content = encode_csv(pd.DataFrame({"n": [1], text: [text]})).decode("utf-8-sig")
    fields = [cell for row in csv.reader(io.StringIO(content), delimiter=separator) for cell in row]
    assert not [field for field in fields if field.lstrip().startswith(tuple("=+-@"))]


def test_excel_preserves_cell_types():
    keys = ["+447700900001", "1.10", "101E1", "=1+1", "007", "<r><t>x</t></r>", "http://a.b"]
    frame = pd.DataFrame(
        {"=key": keys, "age": ["31", "", *["2.5"] * 5], "p": [np.nan, *[0.25] * 6]}
    )
    sheet = openpyxl.load_workbook(io.BytesIO(encode_excel(frame))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (key, "s") for key in ["=key", *keys]
    ]
    assert [cell.value for cell in sheet["B"][1:4]] == [31, None, 2.5]
    assert [cell.value for cell in sheet["C"][1:3]] == [None, 0.25]
    assert "CSV" in get_excel_limit_error(1_048_576, 1)
