"""Delimited text: detection of dialect, encoding and header, row filtering, and errors."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logreg_core.errors import InputError
from logreg_core.experiment.settings import SETTINGS
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io import limits, read
from logreg_core.io.read import read_table

hypothesis_settings = settings(derandomize=True, max_examples=60, deadline=None, database=None)

ROWS = ["31,1.5,yes", "45,2.25,no", "27,0.5,no", "52,3.75,yes", "38,1.25,no", "60,4.5,yes"]
BODY = "\n".join(ROWS) + "\n"
CLEAN = "âge,dose,ill\n" + BODY


def read_text(text, codec="utf-8", **overrides):
    return read_table(text.encode(codec), "t.csv", ReadingSettings(**overrides))


def get_finding_codes(table):
    return [finding.code for finding in table.findings]


def assert_is_clean_table(table):
    assert table.frame.to_dict("list") == {
        "âge": [31, 45, 27, 52, 38, 60],
        "dose": [1.5, 2.25, 0.5, 3.75, 1.25, 4.5],
        "ill": ["yes", "no", "no", "yes", "no", "yes"],
    }


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace("yes", "'yes'").replace("no", "'no'"),
        CLEAN + "\n\n",
        "âge,dose,ill\n" + BODY.replace("\n", ",\n"),
    ],
)
def test_common_dialects_are_parsed_without_findings(text):
    table = read_text(text)
    assert_is_clean_table(table)
    assert table.findings == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_common_encodings_are_detected(encoding):
    table = read_text(CLEAN, encoding)
    assert_is_clean_table(table)
    assert table.reading.encoding in SETTINGS["encoding"].suggestions


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("symbol", ["€", "£", "°C"])
def test_symbol_column_does_not_break_encoding_detection(symbol, encoding):
    assert set(read_text("a,b,y\n" + f"1.5,{symbol},no\n" * 300, encoding).frame["b"]) == {symbol}


@pytest.mark.parametrize(
    "text",
    [
        "Trial results, spring\n\n" + CLEAN,
        "Exported:,2024-01-05\nBy:,Ann\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "patient,patient,outcome\n" + CLEAN,
        "âge,dose,ill\nyears,mg,\n" + BODY,
        "âge,dose,ill\n-,-,\n" + BODY,
        CLEAN + "Total,13.75,\n",
        CLEAN + "Total,13.75\n",
        CLEAN + "\n,,\n,,\n",
        CLEAN.replace(ROWS[3], ",,\n" + ROWS[3]),
        CLEAN + "\nSource: the clinic\n",
        CLEAN.replace(ROWS[3], "âge,dose,ill\n" + ROWS[3]),
    ],
)
def test_non_data_rows_are_skipped_and_reported(text):
    table = read_text(text)
    assert_is_clean_table(table)
    assert get_finding_codes(table) == ["skipped-rows"]


def test_detected_settings_reproduce_the_table():
    text = "Title\n\n" + CLEAN.replace(",", ";").replace(".", ",")
    reading = read_text(text).reading
    assert reading == ReadingSettings(
        encoding="utf_8", separator=";", decimal=",", skip_rows=2, header=True
    )
    assert_is_clean_table(read_text(text, **dict(reading)))


def test_explicit_settings_override_detection():
    assert read_text(CLEAN, header=False).frame.shape == (7, 3)
    assert list(read_text(BODY, header=True).frame) == ["31", "1.5", "yes"]
    assert len(read_text(BODY, skip_rows=2).frame) == 4
    assert_is_clean_table(read_text(CLEAN.replace(",", ":"), separator=":"))


def test_explicit_encoding_is_used_without_findings():
    content = "доза,y\n1,0\n".encode("cp1251")
    table = read_table(content, "t.csv", ReadingSettings(encoding="cp1251"))
    assert (list(table.frame), table.findings) == (["доза", "y"], ())


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (BODY, ["column_1", "column_2", "column_3"], 6),
        ("x,x ,y\n" + BODY, ["x", "x_2", "y"], 6),
        ("x,x,x_2\n" + BODY, ["x", "x_3", "x_2"], 6),
        (",dose,ill\n" + BODY, ["column_1", "dose", "ill"], 6),
        ("dose,ill\n" + BODY, ["column_1", "dose", "ill"], 6),
        ("0,1,2\n" + BODY, ["0", "1", "2"], 6),
        ("2019,2020,ill\n" + BODY, ["2019", "2020", "ill"], 6),
        ("![](x),<b>a</b>,%{y}\n" + BODY, ["![](x)", "<b>a</b>", "%{y}"], 6),
        ("score\n1\n2\n3\n", ["score"], 3),
        ("hue,y\n" + "red,y\nblue,n\nred,n\n" * 2, ["hue", "y"], 6),
        ("red,y\nblue,n\nred,n\nblue,y\n" * 2, ["column_1", "column_2"], 8),
        ("1,5;2,5;0\n3,5;4,5;1\n", ["column_1", "column_2", "column_3"], 2),
        ("1,0\n2,0\n3,1\n4,0\n5,1\n6,1\n", ["column_1", "column_2"], 6),
    ],
)
def test_header_is_detected_and_column_names_are_unique(text, names, rows):
    frame = read_text(text).frame
    assert (list(frame), len(frame)) == (names, rows)


def test_semicolon_file_is_parsed_with_decimal_commas():
    frame = read_text("a;b;y\n1,5;2,5;0\n3,5;4,5;1\n").frame
    assert frame.to_dict("list") == {"a": [1.5, 3.5], "b": [2.5, 4.5], "y": [0, 1]}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12,34,567.25", "7"], [1234.5, 1234567.25, 7]),
        (["1.234,5", "1\u00a0234,5", "1.000"], [1234.5, 1234.5, 1000]),
        (["$1,200.50", "-$3", "($4.25)"], [1200.5, -3, -4.25]),
        ([" $ 5.50 ", " $ -   ", "- €", ".a"], [5.5, 0, 0, np.nan]),
        (["12%", "7.5 %", "−1e-2"], [12, 7.5, -0.01]),
        (["1.5", "N/A", "?", "-", "#DIV/0!", "None", "2"], [1.5, *[np.nan] * 5, 2]),
    ],
)
def test_formatted_numbers_are_parsed(cells, values):
    table = read_text("x\ty\n" + "".join(f"{cell}\t1\n" for cell in cells))
    np.testing.assert_array_equal(table.frame["x"], values)


@pytest.mark.parametrize(
    "cells",
    [["+447700900001", "12"], ["12345678901234567891", "2", "3"], ["None", "High"], ["+", "-"]],
)
def test_identifiers_and_labels_remain_text(cells):
    table = read_text("x,y\n" + "".join(f"{cell},1\n" for cell in cells))
    assert list(table.frame["x"]) == cells


def test_rows_after_the_head_affect_types_and_findings():
    rows = [f"{10000 + row},{row},{row}" for row in range(1500)]
    table = read_text("\n".join(["zip,key,x", *rows, "01234,9007199254740993,oops", "1,2,3,4,5"]))
    assert list(table.frame.iloc[-1, :2]) == ["01234", "9007199254740993"]
    assert table.frame["x"].isna().sum() == 1
    assert get_finding_codes(table) == ["long-rows", "unreadable"]


def test_large_file_path_matches_small_file_path(monkeypatch):
    text = "ward,n,x,y\n" + "".join(
        f'{" abc"[n % 4]},{n % 3},{n}.5,"{n % 2}"\n' for n in range(3000)
    )
    text += "a,1\n,,,\nb,NA,2,1,9\nd,2,1,0\nTotal,5,,\n"
    small = read_text(text, also_missing=["c"])
    monkeypatch.setattr(limits, "HEAD_BYTES", 5000)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 5000)
    large = read_text(text, also_missing=["c"])
    assert large.frame.equals(small.frame)
    assert large.findings == small.findings
    assert list(read.read_raw_cells(large).iloc[3]) == ["c", "0", "3.5", "1"]
    assert len(read.read_table_to_score(text.encode(), "t", small).frame) == 3005


@pytest.mark.parametrize("separator", [";", ",", "|"])
def test_separator_declaration_is_quoted_with_its_separator(separator):
    table = read_text(f"sep={separator}\n" + CLEAN.replace(",", separator))
    assert_is_clean_table(table)
    assert table.findings[0].summary == f"Skipped 1 row above the table: “sep={separator}”."


def test_long_row_is_reported_at_a_block_boundary(monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 600)
    table = read_text("x,y\n" + "1.5,0\n" * 2000 + "1,5,0\n" + "2.5,1\n" * 5)
    assert (len(table.frame), get_finding_codes(table)) == (2005, ["long-rows"])


@pytest.mark.parametrize("separator", [",", " "])
def test_short_row_is_kept_and_reported(separator):
    table = read_text((CLEAN + "\n1.5,2\n" + BODY).replace(",", separator))
    assert (len(table.frame), get_finding_codes(table)) == (13, ["short-rows"])
    assert "1 row with fewer than 3 fields, the first at data row 7" in table.findings[0].summary


@pytest.mark.parametrize("text", [CLEAN + "1,2,\n", CLEAN + '1,"2,5",\n', "a,b,c,\n" + BODY])
def test_empty_last_cell_is_not_reported_as_a_short_row(text):
    assert "short-rows" not in get_finding_codes(read_text(text))


def test_survey_subheader_is_skipped():
    rows = "31,1.5,Cats,yes\n45,2.5,,no\n" * 4
    table = read_text("Age?,Dose?,Pets?,Ill?\nOpen-Ended,Open-Ended,Cats,Response\n" + rows)
    assert (list(table.frame["Age?"]), get_finding_codes(table)) == (
        [31, 45] * 4,
        ["skipped-rows", "retyped"],
    )


def test_column_with_many_censored_values_is_reported():
    table = read_text("x,y\n" + "".join(f"{n}.5,1\n{n},0\n<0.5,0\n" for n in range(20)))
    assert get_finding_codes(table) == ["retyped"]


def test_high_cardinality_columns_get_correct_types():
    table = read_text("id\tx\n" + "".join(f"C{row}\t{row},5 €\n" for row in range(3000)))
    assert list(table.frame.iloc[-1]) == ["C2999", 2999.5]


def test_ambiguous_decimal_mark_is_reported_with_a_fix():
    text = "x\ty\n1,234\t0\n2,500\t1\n"
    table = read_text(text)
    assert list(table.frame["x"]) == [1234, 2500]
    fixed = read_text(text, **table.findings[0].fix.changes)
    assert (list(fixed.frame["x"]), fixed.findings) == ([1.234, 2.5], ())


def test_rows_merged_by_stray_quotes_are_reported():
    table = read_text(CLEAN + '1,2,"no\n' + BODY + '1,2,no"\n' + BODY)
    assert get_finding_codes(table) == ["stray-quote"]


@pytest.mark.parametrize(
    ("content", "overrides", "message"),
    [
        (b"", {}, "empty"),
        (b" \n\n", {}, "empty"),
        (b"a,b\n", {}, "no data rows"),
        (bytes(range(256)) * 4, {}, "binary"),
        (b'[{"a": 1},', {}, "JSON breaks off"),
        (b"[[1, 2]]", {}, "list of records"),
        (b"<!DOCTYPE html><table>", {}, "web page"),
        (b"\x89PNG\r\n", {}, "picture"),
        (b"SQLite format 3\0", {}, "SQLite"),
        (b"\x1f\x8b\x08broken", {}, "damaged"),
        (b"$FL2@(#) broken", {}, "damaged"),
        (b"a,b\n1,2\n", {"display_names": ["c=d"]}, "renames no column"),
        (b"a,b\n1,2\n", {"display_names": ["a=b"]}, "same name"),
        (b"%PDF-1.7", {}, "PDF"),
        (b"PK\x03\x04broken", {}, "damaged"),
        (b'a,b\n1,2\n3,"x\n5,6\n', {}, "never closed"),
        (b"a,b\n" + b"1,2\n1,2,3\n" * 5, {}, "more fields"),
        (b"\xe9,b\n1,2\n", {"encoding": "utf_8"}, "encoding"),
        (b"a,b\n1,2\n", {"encoding": "rot13"}, "encoding"),
        (b"a,b\n1,2\n", {"separator": '"'}, "separate"),
        (b"a,b\n1,2\n", {"skip_rows": 5}, "below row 5"),
    ],
)
def test_invalid_file_raises_input_error_with_the_cause(content, overrides, message):
    with pytest.raises(InputError, match=message):
        read_table(content, "t.csv", ReadingSettings(**overrides))


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [(read, "MAX_BYTES", "MB"), (limits, "MAX_ROWS", "rows"), (limits, "MAX_COLUMNS", "columns")],
)
def test_exceeding_a_size_limit_raises_input_error(monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match=message):
        read_table(CLEAN.encode(), "t.csv")


def test_row_limit_is_enforced_before_parsing_finishes(monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 600)
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    # Parsing to the end would raise the error for the unclosed quote instead.
    with pytest.raises(InputError, match="10 rows"):
        read_text(CLEAN + BODY * 500 + '1,2,"no\n' + BODY)


@pytest.mark.parametrize("last", ["Total Recall,113,1990", "Mean Girls,97,2004", "Heat,,"])
def test_last_row_that_resembles_data_is_not_a_footer(last):
    films = "title,minutes,year\nAlien,117,1979\nUp,96,2009\nJaws,124,1975\n"
    assert len(read_text(films + last).frame) == 4
    assert len(read_text(films + last, interpret=False).frame) == 3
    assert len(read_text(films + "Total,337,").frame) == 3


@pytest.mark.parametrize("block_bytes", [100, 10_000])
def test_ragged_rows_keep_their_order(monkeypatch, block_bytes):
    monkeypatch.setattr(limits, "BLOCK_BYTES", block_bytes)
    endings = [",a,1\n", ',"b\nc",0\n\n', ",a\n", ",a,1,\r\n", ",b,0\n"]
    text = "n,x,y\n" + "".join(f"{n}{endings[n % 5]}" for n in range(200))
    assert list(read_text(text).frame["n"]) == list(range(200))


@hypothesis_settings
@given(
    st.lists(
        st.tuples(
            st.floats(-1e9, 1e9),
            st.integers(-(10**12), 10**12),
            st.sampled_from(["a, b", 'say "hi"', "x;y", "two\nlines", "Zoë"]),
        ),
        min_size=3,
        max_size=20,
    ),
    st.sampled_from(",;\t|"),
)
def test_csv_writer_output_round_trips(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("x", "n", "note"), *rows])
    frame = read_table(text.getvalue().encode(), "t.csv").frame
    assert list(frame.itertuples(index=False, name=None)) == rows


@hypothesis_settings
@given(st.text('ab10.,;" \t\n-%', max_size=60))
def test_arbitrary_text_gives_a_table_or_a_specific_error(text):
    try:
        frame = read_table(text.encode(), "t.csv").frame
    except InputError as error:
        assert "damaged" not in str(error)
    else:
        assert len(frame) and frame.columns.is_unique
