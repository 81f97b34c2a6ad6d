"""Column profiling, and detection of the target and the positive class."""

import numpy as np
import pandas as pd
import pytest

from logreg_core.datasets import columns, outcome
from logreg_core.datasets.labels import factorize_labels, sort_naturally, to_categorical
from logreg_core.datasets.prepare import prepare_dataset
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io.table import Table

ROW_INDEX = np.arange(120)
CONTINUOUS = np.sin(ROW_INDEX)
BINARY = ROW_INDEX % 2


@pytest.mark.parametrize(
    ("name", "values", "expected_reason"),
    [
        ("customerID", ROW_INDEX * 37 % 1009, columns.IDENTIFIER),
        ("Unnamed: 0", ROW_INDEX * 3, columns.IDENTIFIER),
        ("n", ROW_INDEX + 1, columns.IDENTIFIER),
        ("who", [f"p{row}" for row in ROW_INDEX], columns.IDENTIFIER),
        ("remark", [f"text {row % 70}" for row in ROW_INDEX], columns.FREE_TEXT),
        ("seen", [f"2024-01-{row % 9 + 1:02}" for row in ROW_INDEX], columns.DATE),
        ("seen", pd.to_datetime(ROW_INDEX, unit="D"), columns.DATE),
        ("date_of_visit", 20240101 + ROW_INDEX % 28, columns.DATE),
        ("created_at", 1.7e9 + ROW_INDEX * 977, columns.DATE),
        ("joined", 45000 + ROW_INDEX * 37 % 700, columns.DAY_NUMBERS),
        ("mileage", 45000 + ROW_INDEX * 37 % 700, None),
        ("price quoted", 45000 + ROW_INDEX * 37 % 700, None),
        ("CLIENTNUM", ROW_INDEX * 37 % 1009, columns.IDENTIFIER),
        ("card", 700_000_000 + ROW_INDEX**3, columns.IDENTIFIER),
        ("revenue", 700_000_000 + ROW_INDEX**3, None),
        ("salary", 45000 + ROW_INDEX * 37 % 700, None),
        ("sales to date", 20000 + ROW_INDEX * 977, None),
        ("pets", ["Cats", None] * 60, columns.ONE_VALUE),
        ("k", [14.62] * 120, columns.CONSTANT),
        ("k", ["a", "A "] * 60, columns.CONSTANT),
        ("k", np.where(ROW_INDEX < 20, CONTINUOUS, np.nan), columns.MOSTLY_EMPTY),
        ("paid", ROW_INDEX * 37 % 1009, None),
        ("body mass index", ROW_INDEX * 37 % 1009, None),
        ("region_id", ROW_INDEX % 4, None),
        ("x", CONTINUOUS, None),
    ],
)
def test_exclusion_reason(name, values, expected_reason):
    assert columns.Column(name, pd.Series(values)).exclusion_reason == expected_reason


@pytest.mark.parametrize(
    ("frame", "expected_target"),
    [
        ({"a": BINARY, "b": CONTINUOUS, "c": BINARY}, "c"),
        ({"id": ROW_INDEX, "a": BINARY, "b": BINARY, "c": CONTINUOUS}, "a"),
        ({"a": CONTINUOUS, "Churn": BINARY, "c": BINARY}, "Churn"),
        ({"x": CONTINUOUS, "y": -CONTINUOUS, "colour": ROW_INDEX % 3}, "colour"),
        ({"a": CONTINUOUS, "b": BINARY, "sex": BINARY}, "b"),
        ({"a": CONTINUOUS, "ill": BINARY, "predicted": BINARY}, "ill"),
        ({"a": CONTINUOUS, "b": BINARY, "c": -CONTINUOUS, "d": ROW_INDEX % 3}, "b"),
        ({"a": CONTINUOUS, "b": BINARY, "species": ROW_INDEX % 3}, "species"),
    ],
)
def test_target_is_detected(frame, expected_target):
    assert (
        outcome.detect_target(columns.profile_columns(Table(pd.DataFrame(frame))).values()).name
        == expected_target
    )


@pytest.mark.parametrize(
    ("class_counts", "expected_label"),
    [
        ({"0": 1, "1": 9}, "1"),
        ({"-1": 1, "1": 9}, "1"),
        ({"-1": 9, "0": 1}, "-1"),
        ({"1": 7, "2": 3}, "2"),
        ({"No": 1, "YES": 9}, "YES"),
        ({"N": 1, "Y": 9}, "Y"),
        ({"ill": 2, "well": 9}, "ill"),
        ({"case": 9, "control": 2}, "case"),
        ({"Alive": 2, "Dead": 9}, "Dead"),
        ({"not obese": 2, "obese": 9}, "obese"),
        ({"non-smoker": 2, "smoker": 9}, "smoker"),
        ({"normal": 2, "hernia": 9}, "hernia"),
        ({"да": 9, "нет": 2}, "да"),
        ({"否": 2, "是": 9}, "是"),
        ({"a": 5, "b": 5}, "b"),
    ],
)
def test_positive_label_is_detected(class_counts, expected_label):
    assert outcome.detect_positive_label(class_counts) == expected_label


@pytest.mark.parametrize(
    ("values", "is_continuous"),
    [
        (ROW_INDEX[:20] % 9, True),
        (ROW_INDEX % 9 / 7, True),
        (ROW_INDEX % 9, False),
        (ROW_INDEX % 3 / 2, False),
    ],
)
def test_continuous_values_are_distinguished_from_class_codes(values, is_continuous):
    assert columns.Column("y", pd.Series(values)).is_continuous == is_continuous


@pytest.mark.parametrize(
    ("has_header", "expected_reason"), [(True, columns.IDENTIFIER), (False, None)]
)
def test_row_names_of_a_subset_are_excluded_only_with_a_header(has_header, expected_reason):
    frame = pd.DataFrame({"column_1": ROW_INDEX[:40] * 37 % 1009})
    table = Table(frame, reading=ReadingSettings(header=has_header))
    assert columns.profile_columns(table)["column_1"].exclusion_reason == expected_reason


def test_target_and_feature_candidates():
    row_index = np.arange(600)
    table = Table(
        pd.DataFrame({"who": row_index.astype(str), "x": row_index / 7, "k": 1, "none": np.nan})
    )
    assert columns.list_target_candidates(table) == ["x"]
    assert columns.list_feature_candidates(table) == ["x", "k"]
    assert [columns.is_numeric(table, name) for name in ("who", "x")] == [False, True]


def test_ambiguous_target_is_reported_and_each_fix_resolves_it():
    table = Table(pd.DataFrame({"x": CONTINUOUS, "loan": BINARY, "online": ROW_INDEX // 2 % 2}))
    [guess_finding] = prepare_dataset(table, ColumnSettings()).findings
    fixed_datasets = [
        prepare_dataset(table, ColumnSettings(**fix.changes))
        for fix in (guess_finding.fix, *guess_finding.other_fixes)
    ]
    assert [(fixed.target, fixed.findings) for fixed in fixed_datasets] == [
        ("loan", ()),
        ("online", ()),
    ]
    renamed = Table(table.frame.rename(columns={"loan": "outcome"}))
    assert prepare_dataset(renamed, ColumnSettings()).findings == ()


def test_sort_naturally_orders_numbers_by_value():
    expected = ["-2", "1.5", "9", "10", "a2", "A10", "b"]
    assert sort_naturally(sorted(expected, reverse=True)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_factorize_labels_agrees_with_to_categorical(seed):
    spellings = ["A1", "a1", " A 1", "Ａ1", "A1.", "A-1", "1", "1.0", "1,00", "01", "ß", "SS", " "]
    cells = pd.Series(np.random.default_rng(seed).choice([*spellings, None], 60), dtype="str")
    expected = pd.factorize(to_categorical(cells))[0]
    assert len(set(expected)) == 6
    assert pd.factorize(factorize_labels(cells))[0].tolist() == expected.tolist()
