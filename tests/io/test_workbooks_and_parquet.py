"""Workbooks and Parquet: sheet selection, column types and size limits."""

import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from logreg_core.errors import InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io import limits
from logreg_core.io.read import read_table

FRAME = pd.DataFrame(
    {
        "code": ["007", "012", "130", "044", "051"],
        "dose": [1.5, 2.25, None, 3.0, 4.5],
        "n": [1, 2, 3, 4, 5],
        "ill": ["yes", "no", "no", "yes", "no"],
    }
)


def make_two_sheet_workbook(engine):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine=engine) as writer:
        pd.DataFrame({"About": ["A trial"]}).to_excel(writer, sheet_name="Notes", index=False)
        FRAME.to_excel(writer, sheet_name="Data", index=False, startrow=2, startcol=1)
    return file.getvalue()


def assert_equals_frame(table):
    pd.testing.assert_frame_equal(
        table.frame.astype({"code": "str", "ill": "str", "n": "int64"}), FRAME
    )


@pytest.mark.parametrize(
    ("engine", "file_format"), [("openpyxl", "Excel"), ("odf", "OpenDocument")]
)
def test_the_first_sheet_with_a_table_is_read(engine, file_format):
    table = read_table(make_two_sheet_workbook(engine), "wrongly-named.csv")
    assert_equals_frame(table)
    assert (table.format, table.sheets) == (file_format, ("Notes", "Data"))
    assert table.reading == ReadingSettings(sheet="Data", decimal=".", skip_rows=2, header=True)


def test_sheet_setting_selects_the_sheet():
    content = make_two_sheet_workbook("openpyxl")
    assert list(read_table(content, "t", ReadingSettings(sheet="notes")).frame) == ["About"]
    with pytest.raises(InputError, match="no sheet") as raised:
        read_table(content, "t", ReadingSettings(sheet="Gone"))
    assert raised.value.fix.changes == {"sheet": None}


def make_workbook(cells):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for address, value in cells.items():
        book.active[address] = value
    book.save(file)
    return file.getvalue()


def test_column_of_numbers_and_numeric_text_is_parsed():
    content = make_workbook({"A1": "x", "A2": 1.234, "A3": "2,5", "A4": 7})
    assert list(read_table(content, "t").frame["x"]) == [1.234, 2.5, 7]


def test_distant_cells_are_rejected_before_loading():
    with pytest.raises(InputError, match="cells"):
        read_table(make_workbook({"A1": "x", "ZZ100000": 1}), "t")


def make_workbook_with_oversized_sheet(index):
    book, file = (
        openpyxl.load_workbook(io.BytesIO(make_two_sheet_workbook("openpyxl"))),
        io.BytesIO(),
    )
    book.create_sheet("Huge", index)["ZZ100000"] = 1
    book.save(file)
    return file.getvalue()


def test_an_oversized_sheet_leaves_the_others_readable():
    assert_equals_frame(read_table(make_workbook_with_oversized_sheet(2), "t"))
    content = make_workbook_with_oversized_sheet(1)
    with pytest.raises(InputError, match="“Huge” is too large") as raised:
        read_table(content, "t")
    assert_equals_frame(read_table(content, "t", ReadingSettings(**raised.value.fix.changes)))


def test_long_shared_string_is_rejected_before_loading():
    cells = "".join(f'<row><c r="A{row}" t="s"><v>0</v></c></row>' for row in range(1, 30_000))
    members = {
        "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 30_000}</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
    }
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(make_workbook({}))) as empty,
        zipfile.ZipFile(file, "w") as archive,
    ):
        for name in {*empty.namelist(), *members}:
            archive.writestr(name, members.get(name) or empty.read(name))
    with pytest.raises(InputError, match="unpacks to more than 800 MB"):
        read_table(file.getvalue(), "t")


def test_repeated_cells_are_rejected_before_loading():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(
            "content.xml",
            '<table:table-row table:number-rows-repeated="1000000"><table:table-cell '
            'table:number-columns-repeated="1000" office:value="1"/></table:table-row>',
        )
    with pytest.raises(InputError, match="cells"):
        read_table(file.getvalue(), "t")


def test_file_over_the_uncompressed_size_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100)
    for content in (make_two_sheet_workbook("openpyxl"), FRAME.to_parquet()):
        with pytest.raises(InputError, match="unpacks"):
            read_table(content, "t")


def test_parquet_round_trips():
    assert_equals_frame(read_table(FRAME.to_parquet(), "t.parquet"))


def test_parquet_scalar_types_are_converted_and_lists_are_skipped():
    frame = pd.DataFrame(
        {
            "key": pd.array([2**60 + 1, None], dtype="Int64"),
            "flag": [True, False],
            "day": pd.to_datetime(["2024-01-05", None], utc=True),
            "kind": pd.Categorical(["a", None]),
            "none": [None, None],
            "tags": [[1], [2]],
        }
    )
    table = read_table(frame.to_parquet(), "t.parquet")
    assert list(table.frame.iloc[0, :4]) == [
        str(2**60 + 1),
        "true",
        pd.Timestamp("2024-01-05"),
        "a",
    ]
    assert [finding.code for finding in table.findings] == ["skipped-columns"]


def test_small_parquet_file_over_the_row_limit_is_rejected():
    content = pd.DataFrame({"x": False}, index=range(2_000_001)).to_parquet()
    with pytest.raises(InputError, match="2,000,000 rows"):
        read_table(content, "t.parquet")
