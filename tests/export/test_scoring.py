"""Scoring a new table with a fitted model."""

import numpy as np
import pandas as pd
import pytest

from logreg_core.errors import InputError
from logreg_core.evaluation import evaluate_run
from logreg_core.explain.contributions import explain_prediction
from logreg_core.export.scoring import score_table
from logreg_core.export.spreadsheet import encode_csv
from logreg_core.io.read import read_table_to_score
from logreg_core.io.table import Table
from tests.fitted_runs import fit_frame, get_cached_run, make_patient_frame
from tests.verdict import helpers


def test_every_row_is_returned_with_its_note():
    run = get_cached_run("polynomial")
    new = pd.DataFrame(
        {
            "note": list("abcde"),
            "ward": ["West", "south", None, "east", "east"],
            "Predicted class": range(5),
            "dose": [0.0, 0.0, 0.0, 0.0, 1e200],
            "age": ["60", "60", "60", "unknown", "60"],
        }
    )
    result = score_table(evaluate_run(run), Table(new), None)
    pd.testing.assert_frame_equal(result.frame.iloc[:, :5], new)
    output, predicted, note = result.added_columns
    assert (predicted, note) == ("predicted class (2)", "note (2)")
    assert result.frame[note].tolist() == [
        "",
        "unseen category in “ward”",
        "filled “ward”",
        "filled “age”",
        "too large to score",
    ]
    assert result.frame[predicted].isna().tolist() == [False] * 4 + [True]
    z = explain_prediction(run, {"age": 60, "dose": 0, "ward": "west"}).z
    assert result.frame[output][0] == pytest.approx(1 / (1 + np.exp(-z)))
    codes = [finding.code for finding in result.findings]
    assert codes == ["missing", "unseen-category", "unscored"]
    assert "“south”" in result.findings[1].message
    assert b"nan" not in encode_csv(result.frame)


def test_note_is_truncated_after_three_problems():
    features = pd.DataFrame(np.random.RandomState(0).normal(size=(240, 5)), columns=list("abcde"))
    run = fit_frame(features.assign(state=make_patient_frame().state))
    result = score_table(evaluate_run(run), Table(features.iloc[:1] * [*[np.nan] * 4, 1]), None)
    assert result.frame.note[0] == "filled “a”; filled “b”; filled “c”; and more"


def test_missing_feature_is_rejected_and_empty_table_is_accepted():
    predictions = evaluate_run(get_cached_run("ovo"))
    with pytest.raises(InputError, match="lacks “dose”"):
        score_table(predictions, Table(make_patient_frame().drop(columns="dose")), None)
    assert score_table(predictions, Table(make_patient_frame().iloc[:0]), None).frame.empty


def test_unseen_category_gets_the_average_effect():
    run = get_cached_run("binary")
    frequencies = run.dataset.features.ward.take(run.train_rows).value_counts(normalize=True)
    new = pd.DataFrame({"age": 50, "dose": 0.5, "ward": [*frequencies.index, "south"]})
    result = score_table(evaluate_run(run), Table(new), None)
    p = result.frame[result.added_columns[0]].to_numpy()
    z = np.log(p / (1 - p))
    assert z[-1] == pytest.approx(z[:-1] @ frequencies.to_numpy())


@pytest.mark.parametrize(
    ("factor", "is_reported"), [(1, False), (1.2, False), (0.01, True), (12, True)]
)
def test_out_of_range_column_is_reported(factor, is_reported):
    new = make_patient_frame(row_count=40, seed=1)
    result = score_table(
        evaluate_run(get_cached_run("binary")), Table(new.assign(age=new.age * factor)), None
    )
    findings = [(finding.code, "“age”" in finding.summary) for finding in result.findings]
    assert findings == [("out-of-range", True)] * is_reported


@pytest.mark.parametrize(
    "settings", [{}, {"target": "dose", "features": ("age",), "target_cut": 0.2}]
)
def test_metrics_are_computed_only_with_the_target_column(settings):
    run = fit_frame(make_patient_frame(), **settings)
    predictions, new = evaluate_run(run), make_patient_frame().take(run.test_rows)
    result = score_table(predictions, Table(new), None)
    assert result.predictions.get_counts(0.4) == predictions.get_counts(0.4)
    unlabelled = Table(new.drop(columns=run.dataset.target))
    assert score_table(predictions, unlabelled, None).predictions is None


def test_frequency_weights_apply_to_the_new_table():
    contingency = pd.DataFrame(
        {"smoker": ["no", "no", "yes", "yes"] * 2, "old": ["no"] * 4 + ["yes"] * 4}
    ).assign(ill=["no", "yes"] * 4, Freq=[90, 10, 30, 40, 60, 20, 10, 50])
    run = helpers.train_source(contingency, target="ill", test_size=0)
    table = read_table_to_score(
        contingency.to_csv(index=False).encode(), "new.csv", run.dataset.table
    )
    predictions = evaluate_run(run)
    labelled = score_table(predictions, table, None).predictions
    assert (len(labelled.actual), labelled.sweep.auc) == (310, predictions.sweep.auc)


def test_training_sentinels_and_log_transform_apply_to_new_rows():
    table = helpers.generate_clean_table().assign(
        a=lambda t: np.exp(t.a).round(2), b=lambda t: t.b.round(1)
    )
    table.loc[::8, "b"] = -999
    run = helpers.train_source(table, log=("a",))
    new = read_table_to_score(b"a,b,c\n1,-999,0\n1,,0\n0,1,0\n", "new.csv", run.dataset.table)
    frame = score_table(evaluate_run(run), new, None).frame
    with_sentinel, with_missing, _ = frame.filter(like="probability").iloc[:, 0]
    assert with_sentinel == with_missing
    assert "has no log" in frame.note[2]
