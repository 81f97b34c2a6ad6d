"""Missing values and sentinel values."""

import numpy as np
import pandas as pd
import pytest

from logreg_core.datasets.codes import detect_sentinels
from logreg_core.datasets.columns import Column
from logreg_core.datasets.prepare import prepare_dataset
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.links import read_link
from logreg_core.io.table import Table
from logreg_core.verdict import judge
from tests.verdict.helpers import generate_clean_table, get_finding, judge_source, train_source

ROW_INDEX = np.arange(600)
AGE = 18 + ROW_INDEX * 37 % 63


def make_frame_with_missing(condition):
    """Return a frame whose column "a" is missing where `condition(frame)` is true."""
    return generate_clean_table().assign(a=lambda frame: frame.a.mask(condition(frame)))


@pytest.mark.parametrize(
    ("period", "row_count", "has_indicator"), [(50, 588, False), (4, 600, True)]
)
def test_few_missing_values_drop_rows_and_more_are_imputed_with_an_indicator(
    period, row_count, has_indicator
):
    run = train_source(make_frame_with_missing(lambda _: ROW_INDEX % period == 0))
    assert (len(run.dataset.y), "a was missing" in run.term_names) == (row_count, has_indicator)


def test_missingness_that_depends_on_the_class_gives_a_warning():
    verdict = judge_source(
        make_frame_with_missing(
            lambda frame: (frame.y == 1) & (ROW_INDEX % 4 == 0) | (ROW_INDEX % 70 == 0)
        )
    )
    first_finding = verdict.findings[0]
    assert (first_finding.severity, first_finding.summary[:30]) == (
        "warning",
        "The gaps follow the class: “a”",
    )


def test_mostly_missing_column_with_signal_is_kept():
    assert (
        "a" in train_source(make_frame_with_missing(lambda _: ROW_INDEX % 3 > 0)).dataset.features
    )


@pytest.mark.parametrize("class_count", [2, 3])
def test_column_missing_for_a_whole_class_is_excluded_and_reported(class_count):
    frame = generate_clean_table().assign(y=ROW_INDEX % class_count)
    run = train_source(frame.assign(c=frame.c.mask(frame.y == 1)))
    assert (len(run.dataset.y), len(run.dataset.classes), list(run.dataset.exclusion_reasons)) == (
        600,
        class_count,
        ["c"],
    )
    assert (
        get_finding(judge(evaluate_run(run)), "leak").summary
        == "Left out “c”: never filled in for “y = 1”."
    )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        *(
            (np.where(ROW_INDEX % period, AGE, sentinel), (sentinel,))
            for sentinel in (999, -999, -9, 9999)
            for period in (2, 90)
        ),
        (np.where(ROW_INDEX % 10, ROW_INDEX % 7 + 1, 77 + 11 * (ROW_INDEX % 20 > 0)), (77, 88)),
        (np.where(ROW_INDEX % 11, ROW_INDEX % 5 + 1, 9), (9,)),
        (np.where(ROW_INDEX % 11, ROW_INDEX % 2, 99), (99,)),
        (np.where(ROW_INDEX == 3, 999, AGE), ()),
        (18 + ROW_INDEX % 82, ()),
        (ROW_INDEX % 3 - 1, ()),
        (9 + ROW_INDEX % 4, ()),
        (np.array([9, 29, 99])[ROW_INDEX % 3], ()),
        (ROW_INDEX % 30 - 9, ()),
        (np.where(ROW_INDEX % 20, ROW_INDEX / len(ROW_INDEX), -1), (-1,)),
        (np.linspace(-2, 1, 200).clip(-1), ()),
        (np.repeat([92, 95, 99], 50), ()),
    ],
)
def test_sentinels_are_distinguished_from_valid_values(values, expected):
    assert detect_sentinels(Column("x", pd.Series(values))) == expected


def test_sentinel_is_reported_and_its_fix_keeps_the_raw_value():
    frame = generate_clean_table().assign(a=lambda frame: frame.a.mask(ROW_INDEX % 12 == 0, -999))
    verdict = judge_source(frame)
    sentinel_finding = get_finding(verdict, "missing-codes")
    assert (verdict.signal, sentinel_finding.summary) == (
        "strong",
        "Read as missing: −999 in “a” (50 cells).",
    )
    assert train_source(frame, **sentinel_finding.fix.changes).dataset.features.a.min() == -999


def test_version_1_link_keeps_legacy_missing_value_handling():
    settings = read_link({"v": ["1"]})[0].columns
    frame = generate_clean_table().assign(
        a=lambda frame: frame.a.mask(ROW_INDEX % 12 == 0, -999).mask(ROW_INDEX % 5 == 1),
        id=ROW_INDEX // 6,
    )
    dataset = prepare_dataset(Table(frame), settings.model_copy(update={"target": "y"}))
    assert (len(dataset.y), dataset.features.a.min(), dataset.column_settings.split) == (
        480,
        -999,
        "random",
    )
