"""Turning a table and column settings into a dataset."""

import numpy as np
import pandas as pd
import pytest

from logreg_core.datasets.prepare import prepare_dataset
from logreg_core.errors import InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.io.table import Table

X = [1, 2, 3, 4, 5, 6]
Y = [0, 0, 1, 0, 1, 1]


def prepare_frame(frame, **settings):
    return prepare_dataset(Table(pd.DataFrame(frame)), ColumnSettings(**settings))


def list_finding_codes(dataset):
    return [finding.code for finding in dataset.findings]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ((0.0, 1.0), ("0", "1")),
        ((-1, 1), ("-1", "1")),
        ((1, 2), ("1", "2")),
        (("no", "yes"), ("no", "yes")),
        (("None", "High"), ("None", "High")),
    ],
)
def test_binary_classes_are_ordered_negative_then_positive(labels, classes):
    dataset = prepare_frame({"x": X, "y": [labels[y] for y in Y]})
    assert (dataset.classes, list(dataset.y), dataset.positive_class) == (classes, Y, 1)
    assert list_finding_codes(dataset) == ["target-guess"] * (labels == (1, 2))


@pytest.mark.parametrize(
    ("name", "labels", "positive", "severity"),
    [
        ("status", (1, 2), "2", "warning"),
        ("died", (2, 10), "10", "warning"),
        ("outcome", (2, 1), "2", "note"),
        ("wing", (1, 2), "1", "note"),
    ],
)
def test_positive_class_of_numeric_labels_is_reported_as_a_guess(name, labels, positive, severity):
    frame = {"x": range(12), name: np.repeat(labels, [4, 8])}
    dataset = prepare_frame(frame)
    [guess_finding] = dataset.findings
    assert (dataset.column_settings.positive, guess_finding.code, guess_finding.severity) == (
        positive,
        "target-guess",
        severity,
    )
    fixed = prepare_frame(frame, **guess_finding.fix.changes)
    assert (fixed.classes, fixed.findings) == (dataset.classes[::-1], ())


def make_survival_columns(status_column, time_column):
    rng = np.random.default_rng(0)
    return {
        time_column: rng.integers(1, 900, 80),
        status_column: rng.integers(2, size=80),
        "age": rng.normal(60, 9, 80),
        "disease": rng.choice(list("abcd"), 80),
    }


@pytest.mark.parametrize(
    ("status_column", "time_column"),
    [
        ("status", "time"),
        ("fustat", "futime"),
        ("OS_STATUS", "OS_MONTHS"),
        ("cens", "days_to_death"),
    ],
)
def test_status_is_the_target_and_follow_up_time_is_excluded(status_column, time_column):
    dataset = prepare_frame(frame := make_survival_columns(status_column, time_column))
    assert (dataset.target, list(dataset.features)) == (status_column, ["age", "disease"])
    [follow_up_finding] = (finding for finding in dataset.findings if finding.code == "follow-up")
    assert time_column in prepare_frame(frame, **follow_up_finding.fix.changes).features


@pytest.mark.parametrize(
    ("status_column", "time_column"),
    [
        ("marital_status", "time"),
        ("status", "duration"),
        ("status", "reaction_time"),
        ("won", "time"),
    ],
)
def test_other_time_columns_remain_features(status_column, time_column):
    assert (
        time_column
        in prepare_frame(
            make_survival_columns(status_column, time_column), target=status_column
        ).features
    )


def test_follow_up_time_is_kept_if_it_is_the_only_feature():
    frame = pd.DataFrame(make_survival_columns("status", "time"))[["time", "status"]]
    assert list(prepare_frame(frame).features) == ["time"]


def test_multiclass_target_with_a_status_column_is_reported_as_a_guess():
    [guess_finding] = prepare_frame(make_survival_columns("status", "weight")).findings
    assert (guess_finding.code, guess_finding.fix.changes) == ("target-guess", {"target": "status"})


def test_names_and_labels_match_regardless_of_case_and_whitespace():
    frame = {"X 1": X, "Ill": ["no", "No ", "yes", "no", "YES", "yes"]}
    dataset = prepare_frame(frame, target="ill", positive=" NO", features=("x1",))
    assert (dataset.classes, dataset.class_counts) == (("yes", "no"), {"no": 3, "yes": 3})
    assert list_finding_codes(dataset) == ["merged-labels"]


def test_single_row_class_is_dropped_and_reported():
    dataset = prepare_frame({"x": range(11), "y": list("aaaaabbbbbc")})
    assert (dataset.classes, dataset.class_counts["c"], len(dataset.table_rows)) == (
        ("a", "b"),
        1,
        10,
    )
    assert list_finding_codes(dataset) == ["rare-class"]
    assert "“c”" in dataset.findings[0].summary


def test_multiclass_labels_sort_naturally_and_support_one_vs_rest():
    frame = {"x": X, "y": [10, 2, 9, 10, 2, 9]}
    assert prepare_frame(frame).classes == ("2", "9", "10")
    one_vs_rest = prepare_frame(frame, positive="9.0", one_vs_rest=True)
    assert (one_vs_rest.classes, list(one_vs_rest.y)) == (("not 9", "9"), [0, 0, 1, 0, 0, 1])


def test_continuous_target_is_binarized():
    frame = {"x": X, "y": [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]}
    default_dataset = prepare_frame(frame)
    assert (default_dataset.column_settings.target_cut, list_finding_codes(default_dataset)) == (
        3.5,
        ["target-cut"],
    )
    assert prepare_frame(frame, target_cut=2).class_counts == {"< 2": 2, "≥ 2": 4}
    assert prepare_frame({"x": X, "y": np.sqrt(X) / 3}).class_counts == {"< 0.622": 3, "≥ 0.622": 3}


def test_rows_with_missing_values_are_dropped_or_imputed():
    frame = {"x": [*X, 0, 7], "y": [*Y, 1, None]}
    dataset = prepare_frame(frame, zero_is_missing=("x",), fill_missing=False)
    assert (list(dataset.table_rows), list_finding_codes(dataset)) == (
        [0, 1, 2, 3, 4, 5],
        ["missing", "missing"],
    )
    imputed = prepare_frame(frame, zero_is_missing=("x",), **dataset.findings[1].fix.changes)
    assert list(imputed.features["x"].isna()) == [False] * 6 + [True]


def test_default_features_keep_at_least_half_of_the_rows():
    row_index = np.arange(90)
    incomplete_columns = {
        f"g{k}": np.where(row_index % 3 == k, np.nan, np.sin(row_index)) for k in range(3)
    }
    dataset = prepare_frame(
        {**incomplete_columns, "x": np.cos(row_index), "y": row_index % 2}, fill_missing=False
    )
    assert (len(dataset.table_rows), len(dataset.exclusion_reasons)) == (60, 2)


def test_default_features_respect_the_term_limit():
    row_index = np.arange(200)
    numeric_columns = {f"x{k}": np.sin(row_index + k) for k in range(501)}
    dataset = prepare_frame(
        {"town": [f"t{n % 9}" for n in row_index], **numeric_columns, "y": row_index % 2}
    )
    assert (dataset.features.shape[1], list(dataset.exclusion_reasons)) == (500, ["town", "x500"])
    [finding] = dataset.findings
    assert (finding.code, finding.severity) == ("too-many-terms", "warning")
    assert "“town” and “x500”" in finding.summary


def test_selected_constant_column_is_reported_and_drops_no_rows():
    dataset = prepare_frame({"x": X, "k": [14.62] * 5 + [None], "y": Y}, features=("x", "k"))
    assert (list(dataset.features), len(dataset.table_rows), list_finding_codes(dataset)) == (
        ["x"],
        6,
        ["constant"],
    )


def test_duplicate_detection_ignores_identifier_columns():
    dataset = prepare_frame({"id": range(12), "x": X * 2, "y": Y * 2}, drop_duplicates=True)
    assert list(dataset.table_rows) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        ({"x": [], "y": []}, {}, "no data rows"),
        ({"score": [1, 2, 3]}, {}, "a target and at least one feature"),
        ({"x": X, "y": 1}, {"target": "y"}, "only one class"),
        ({"x": X, "y": 1}, {}, "only one class"),
        ({"x": X, "ill": "no"}, {}, "only one class"),
        ({"x": X, "y": [0, 0, 0, 0, 0, 1]}, {}, "two usable rows"),
        ({"x": X, "y": Y}, {"target": "z"}, "no column “z”"),
        ({"x": X, "y": Y}, {"features": ("z",)}, "no column “z”"),
        ({"x": X, "y": Y}, {"features": ()}, "No feature"),
        ({"x": X, "y": Y}, {"positive": "2"}, "no class “2”"),
        ({"x": X, "y": Y}, {"target_cut": 9}, "leaves one class"),
        ({"x": 1, "y": Y}, {}, "the same in every row"),
        ({"x": range(60), "y": list(map(str, range(60)))}, {"target": "y"}, "50 classes"),
        ({"x": Y * 85, "class": [f"k{n % 51}" for n in range(510)]}, {}, "50 classes"),
        ({"x": range(600), "y": Y * 100}, {"categorical": ("x",)}, "500 model terms"),
    ],
)
def test_unusable_table_raises_input_error(frame, settings, message):
    with pytest.raises(InputError, match=message):
        prepare_frame(frame, **settings)
