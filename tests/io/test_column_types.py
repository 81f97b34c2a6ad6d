"""Type inference for formatted cells, with current settings and those of version 1 links."""

import io
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from logreg_core.experiment.links import read_link
from logreg_core.experiment.settings import Experiment
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.experiment.transitions import rename_column
from logreg_core.io.read import read_raw_cells, read_table

VERSION_1 = read_link({"v": ["1"]})[0].reading
DISTINCT_NUMBERS = [f"{n}.5" for n in range(12)]


def read_column(cells, name="x", settings=None):
    text = f"{name}\ty\n" + "".join(f"{cell}\t{row % 2}\n" for row, cell in enumerate(cells))
    return read_table(text.encode(), "t", settings or ReadingSettings())


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["<1.0", "3.6", "≤ 0.5", "2.5", "7", ">90"], [1, 3.6, 0.5, 2.5, 7, 90]),
        (["5 mg", "7.5mg", "1,200 MG"], [5, 7.5, 1200]),
        (["5,5 kg", "7,25 kg", "8 kg"], [5.5, 7.25, 8]),
        (["500 mg", "250 mg", "1 g"], [500, 250, 1000]),
        (["1 visit", "2 visits", "5 visits"], [1, 2, 5]),
        (["04", "00099", "12"], [4, 99, 12]),
        (["1.5", "#SPILL!", "#CALC!", "2"], [1.5, np.nan, np.nan, 2]),
    ],
)
def test_quantities_are_numbers_except_in_version_1(cells, values):
    table = read_column(cells)
    np.testing.assert_allclose(table.frame["x"], values)
    assert list(read_raw_cells(table)["x"]) == cells
    assert list(read_column(cells, settings=VERSION_1).frame["x"]) == cells


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["<30", "30-50", ">50"]),
        ("x", ["<5", ">=5"]),
        ("x", ["<=50K", ">50K"]),
        ("x", ["1st", "2nd", "3rd"]),
        ("x", ["4WD", "2WD"]),
        ("x", ["1 Low", "2 High"]),
        ("zip", ["01234", "90210"]),
        ("store code", ["01", "02"]),
    ],
)
def test_ranges_ordinals_and_codes_remain_text(name, cells):
    assert list(read_column(cells * 2, name).frame[name]) == cells * 2


def test_incompatible_unit_becomes_missing_and_is_reported():
    table = read_column([*(f"{cell} mg" for cell in DISTINCT_NUMBERS), "2 tablets"])
    assert table.frame["x"].isna().sum() == 1
    assert "“2 tablets”" in table.findings[0].summary


@pytest.mark.parametrize(
    ("others", "missing_count", "missing_count_after_fix"),
    [(["EMEA", "APAC"], 0, 1), (["QA", "HR"], 1, 0)],
)
def test_na_interpretation_is_reported_with_a_fix_that_reverses_it(
    others, missing_count, missing_count_after_fix
):
    cells = [*others * 2, "NA"]
    table = read_column(cells)
    assert table.frame["x"].isna().sum() == missing_count
    fixed = read_column(cells, settings=ReadingSettings(**table.findings[0].fix.changes))
    assert (fixed.frame["x"].isna().sum(), fixed.findings) == (missing_count_after_fix, ())
    assert read_column(cells, settings=VERSION_1).frame["x"].isna().sum() == 1


def test_also_missing_adds_missing_value_markers():
    settings = ReadingSettings(also_missing=["-999", "Refused"])
    assert list(read_column(["1", "-999", "2"], settings=settings).frame["x"].isna()) == [0, 1, 0]
    assert list(read_column(["a", "refused", "a"], settings=settings).frame["x"].isna()) == [
        0,
        1,
        0,
    ]


def test_confirming_the_decimal_mark_removes_the_warning():
    [warning] = read_column(["1,234", "2,500"]).findings
    confirmed = read_column(
        ["1,234", "2,500"], settings=ReadingSettings(**warning.other_fixes[0].changes)
    )
    assert (list(confirmed.frame["x"]), confirmed.findings) == ([1234, 2500], ())


@pytest.mark.parametrize("option_count", [2, 6])
def test_survey_options_become_yes_no_columns(option_count):
    names = [f"Way {n}" for n in range(option_count)]
    lines = [
        "ID,Car?,Reach you how?" + "," * option_count + "Happy?",
        f",Response,{','.join(names)},Response",
    ]
    for row in range(8):
        checkboxes = [name if (row + n) % 3 else "" for n, name in enumerate(names)]
        lines.append(
            ",".join(
                [f"70{row}", "Yes" if row % 2 else "No", *checkboxes, "Yes" if row % 4 else "No"]
            )
        )
    frame = read_table("\n".join(lines).encode(), "t").frame
    assert list(frame) == ["ID", "Car?", *names, "Happy?"]
    assert list(frame["Way 0"]) == ["no", "yes", "yes"] * 2 + ["no", "yes"]


def test_column_named_response_is_not_detected_as_a_survey():
    table = read_table(
        b"Trial,2024\nage,dose,Response\n" + b"31,1.5,Response\n45,2.5,None\n" * 3, "t"
    )
    assert (list(table.frame), len(table.frame)) == (["age", "dose", "Response"], 6)


def test_merged_cells_fill_down_and_percentages_are_scaled():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [
        [],
        [None, "clinic", "use"],
        *([None, c, 0.58] for c in ("East", None, "West", None)),
    ]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    for cell in book.active["C"][2:]:
        cell.number_format = "0.0%"
    book.save(file)
    frame = read_table(file.getvalue(), "t").frame.astype(object).fillna("missing")
    assert frame.to_dict("list") == {"clinic": ["East", "East", "West", "missing"], "use": [58] * 4}
    legacy = read_table(file.getvalue(), "t", VERSION_1).frame
    assert (legacy["clinic"].isna().sum(), legacy["use"][0]) == (2, 0.58)


def test_parquet_preserves_categories_long_integers_and_index():
    frame = pd.DataFrame(
        {"grade": pd.Categorical([1, 2]), "key": [Decimal(10**18 + 1), Decimal(2)]}
    )
    for index in pd.RangeIndex(5, 7, name="who"), pd.Index([5, 6], name="who"):
        actual = read_table(frame.set_axis(index).to_parquet(), "t").frame
        assert actual.columns[0] == "who"
        assert actual.to_dict("list") == {
            "who": [5, 6],
            "grade": ["1", "2"],
            "key": [str(10**18 + 1), "2"],
        }


def test_display_name_updates_settings_and_is_reversible():
    before = Experiment().replace_settings(target="y", features=("a=b",), categorical=("a=b",))
    after = rename_column(before, {}, "a=b", "Dose", ["a=b"])
    table = read_column(DISTINCT_NUMBERS, "a=b", after.reading)
    assert (list(table.frame), after.columns.categorical) == (["Dose", "y"], ("Dose",))
    assert list(read_raw_cells(table)) == ["a=b", "y"]
    assert rename_column(after, table.original_names, "Dose", "a=b", ["Dose"]) == before


@pytest.mark.parametrize("identifier", ["207a", "B12", "31-b"])
def test_alphanumeric_value_keeps_an_identifier_column_as_text(identifier):
    cells = [*map(str, range(100, 140)), identifier]
    for name in ("subject", "Patient ID", "room no"):
        assert read_column(cells, name).frame[name].tolist() == cells
    for table in read_column(cells, "weight"), read_column(cells, "subject", VERSION_1):
        np.testing.assert_array_equal(table.frame.iloc[:, 0], [*range(100, 140), np.nan])


def test_ambiguous_point_in_semicolon_file_is_a_thousands_separator():
    table = read_table(b"people;y\n950;0\n2.800;1\n12.000;0\n", "t")
    assert table.frame["people"].tolist() == [950, 2800, 12000]
    assert [each.code for each in table.findings] == ["decimal-mark"]
    assert read_table(b"x;y\n0.950;0\n2.800;1\n", "t").frame["x"].tolist() == [0.95, 2.8]
