"""Detecting and evaluating prediction columns that come with a table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from logreg_core import pipeline
from logreg_core.assess.calibration import require_probabilities
from logreg_core.assess.tuning import compute_attainable_mask, find_threshold_for_index
from logreg_core.errors import InputError
from logreg_core.evaluation import evaluate_run
from logreg_core.explain.alignment import align_predictions
from logreg_core.results import find_run, get_run
from logreg_core.verdict import judge
from tests.fitted_runs import fit_frame
from tests.prediction_columns import (
    evaluate_score_array,
    evaluate_score_frame,
    load_score_frame,
    make_score_frame,
)

SCORE_TRANSFORMS = {
    "probability": lambda z: 1 / (1 + np.exp(-z)),
    "rounded probability": lambda z: np.round(1 / (1 + np.exp(-z)), 2),
    "rare probability": lambda z: 1 / (1 + np.exp(9 - z)),
    "underconfident probability": lambda z: 0.5 + z / 1000,
    "margin": lambda z: z,
    "1 to 10": lambda z: np.clip(np.round(2 * z + 5), 1, 10),
    "0 or 1": lambda z: (z > 0.5).astype(float),
    "lab value": lambda z: np.round(np.exp(z + 3), 1),
    "tiny": lambda z: z * 1e-12,
    "huge": lambda z: z * 1e13 + 5e14,
    "one outlier": lambda z: np.append(z[1:], 1e9),
}


@pytest.mark.parametrize("reversed_columns", [(), ("s",)])
@pytest.mark.parametrize("transform_name", SCORE_TRANSFORMS)
def test_threshold_is_in_the_units_of_the_score(transform_name, reversed_columns):
    rng = np.random.default_rng(1)
    y = rng.random(300) < 0.4
    values = SCORE_TRANSFORMS[transform_name](rng.normal(y))
    predictions, sign = (
        evaluate_score_array(y, values, lower=reversed_columns, missing_codes=()),
        -1 if reversed_columns else 1,
    )
    assert predictions.sweep.auc == pytest.approx(roc_auc_score(y, sign * values))
    assert predictions.sweep.average_precision == pytest.approx(
        average_precision_score(y, sign * values)
    )
    slider_thresholds = predictions.scale.get_slider_thresholds()
    assert 2 <= len(slider_thresholds) <= 1003
    assert np.diff(slider_thresholds) == pytest.approx(
        slider_thresholds[1] - slider_thresholds[0], rel=1e-6
    )
    assert len(
        set(predictions.sweep.find_indices(predictions.scale.to_cutoffs(slider_thresholds)))
    ) > min(len(set(values)) - 1, 30)
    for threshold in (*values[:5], *slider_thresholds[::100], predictions.scale.default_threshold):
        predicted_positive = values <= threshold if reversed_columns else values >= threshold
        counts = predictions.get_counts(threshold)
        cells = [counts.tn, counts.fp, counts.fn, counts.tp]
        assert cells == confusion_matrix(y, predicted_positive).ravel().tolist()
    attainable = compute_attainable_mask(predictions.sweep, predictions.scale)
    assert attainable[1:].all()
    for index in np.flatnonzero(attainable):
        assert (
            predictions.sweep.find_indices(
                predictions.get_cutoff(
                    find_threshold_for_index(predictions.sweep, predictions.scale, index)
                )
            )
            == index
        )


def test_rating_has_a_slider_position_and_threshold_at_each_integer():
    predictions = evaluate_score_array([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 9, 10])
    assert predictions.scale.get_slider_thresholds().tolist() == list(range(1, 12))
    assert (
        predictions.describe_rule(find_threshold_for_index(predictions.sweep, predictions.scale, 4))
        == "s ≥ 3"
    )


def make_frame(target, **column_kinds):
    """Return 200 rows with a binary `target` and a column of each of `column_kinds`."""
    rng = np.random.default_rng(0)
    y = rng.random(200) < 0.4
    generators = {
        "unit": lambda: 1 / (1 + np.exp(-rng.normal(y - 0.5))),
        "exam": lambda: np.round(rng.normal(60 + 10 * y, 10), 1),
        "margin": lambda: rng.normal(y - 0.5),
        "rating": lambda: rng.integers(1, 8, 200) + 3 * y,
        "class": lambda: (rng.normal(y) > 0.5).astype(int),
        "group": lambda: rng.choice(["east", "west"], 200),
        "id": lambda: np.arange(200),
    }
    return pd.DataFrame(
        {name: generators[kind]() for name, kind in column_kinds.items()} | {target: y.astype(int)}
    )


@pytest.mark.parametrize(
    ("frame", "expected_columns"),
    [
        (make_frame("label", score="unit"), ("score",)),
        (make_frame("label", score="rating"), ("score",)),
        (make_frame("label", rating="rating"), ("rating",)),
        (make_frame("y", decision_function="margin"), ("decision_function",)),
        (make_frame("churn", id="id", churn_risk="unit"), ("churn_risk",)),
        (make_frame("y_true", y_pred="class", y_prob="unit", region="group"), ("y_prob",)),
        (make_frame("label", score="rating", region="group"), ("score",)),
        (make_frame("y_true", age="exam", y_prob="unit"), ("y_prob",)),
        (make_frame("actual", ours="unit", theirs="unit"), ("ours", "theirs")),
        (make_frame("fraud", model_a="unit", model_b="unit"), ("model_a", "model_b")),
        (make_frame("default", predicted_default="margin"), ("predicted_default",)),
        (make_frame("label", prob_1="unit").assign(prob_0=lambda df: 1 - df.prob_1), ("prob_1",)),
    ],
    ids=str,
)
def test_prediction_columns_are_detected(frame, expected_columns):
    assert load_score_frame(frame)[1].column_settings.score == expected_columns
    assert load_score_frame(frame, score=())[1].column_settings.score == ()


@pytest.mark.parametrize(
    ("frame", "offered_columns"),
    [
        (
            make_frame("admitted", exam1_score="exam", exam2_score="exam"),
            ("exam1_score", "exam2_score"),
        ),
        (make_frame("admitted", score1="exam", score2="exam"), ("score1", "score2")),
        (make_frame("label", x1="unit", x2="unit"), ("x1", "x2")),
        (make_frame("default", credit_score="exam"), ("credit_score",)),
        (make_frame("churn", age="exam", spend="exam", old_prob="unit"), ("old_prob",)),
        (make_frame("passed", hours="exam"), None),
        (make_frame("default", credit_score="exam", age="exam", debt="exam"), None),
    ],
    ids=str,
)
def test_ambiguous_columns_are_features_and_a_fix_offers_them_as_predictions(
    frame, offered_columns
):
    _, dataset = load_score_frame(frame)
    assert dataset.column_settings.score == ()
    fixes = [finding.fix.changes for finding in dataset.findings if finding.code == "scores"]
    assert fixes == ([{"score": offered_columns}] if offered_columns else [])
    if offered_columns:
        assert len(evaluate_score_frame(frame, **fixes[0]).actual) == 200


def test_prediction_columns_are_not_features_and_have_no_run():
    frame = make_score_frame()
    predictions = evaluate_score_frame(frame, score=("prob_new", "prob_old"))
    dataset = predictions.dataset.take(np.arange(5))
    assert dataset.features.shape == (5, 0)
    pd.testing.assert_frame_equal(dataset.predictors, frame[["prob_new", "prob_old"]].head())
    assert find_run(predictions) is None
    with pytest.raises(ValueError, match="no fitted model"):
        get_run(predictions)


def test_reversed_score_is_reported_and_flipped_only_by_its_fix():
    frame = make_score_frame().assign(prob_new=lambda df: 1 - df.prob_new)
    predictions = evaluate_score_frame(frame, score=("prob_new",))
    verdict = judge(predictions)
    assert predictions.sweep.auc < 0.25
    assert (verdict.signal, verdict.findings[0].code) == ("suspect", "backwards")
    reversed_predictions = evaluate_score_frame(
        frame, score=("prob_new",), **verdict.findings[0].fix.changes
    )
    assert reversed_predictions.sweep.auc == pytest.approx(1 - predictions.sweep.auc)
    assert "a lower “prob_new”" in judge(reversed_predictions).findings[0].summary


@pytest.mark.parametrize(
    ("row_count", "prevalence", "group_size"), [(30, 0.3, 1), (200, 0.3, 1), (40, 0.5, 8)]
)
def test_noise_is_rarely_reported_as_signal(row_count, prevalence, group_size):
    rng, false_signal_count = np.random.default_rng(0), 0
    for _ in range(100):
        y, values = rng.permutation(row_count) < prevalence * row_count, rng.normal(size=row_count)
        frame = pd.DataFrame({"patient": range(row_count), "y": y.astype(int), "s": values})
        predictions = evaluate_score_frame(
            frame.loc[frame.index.repeat(group_size)], target="y", score=("s",)
        )
        false_signal_count += judge(predictions).signal != "none"
    assert false_signal_count <= 10


def test_file_sorted_by_score_is_not_a_time_series():
    assert evaluate_score_frame(make_score_frame().sort_values("prob_new")).cluster_ids is None


def test_missing_score_drops_the_row_and_is_never_imputed():
    frame = make_score_frame()
    frame.loc[::4, "prob_old"] = np.nan
    predictions = evaluate_score_frame(frame, fill_missing=True)
    assert [len(aligned.actual) for aligned in align_predictions(predictions)] == [300, 300]
    [missing_finding] = [
        finding for finding in predictions.dataset.findings if finding.code == "missing"
    ]
    assert "100 rows" in missing_finding.summary and missing_finding.fix is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prob_new": ["0.3", "pending"] * 200}, "text, such as “pending”"),
        ({"prob_new": 0.5}, "the same in every row"),
        ({"prob_new": np.nan}, "empty"),
        ({"label": 1}, "only one class"),
        ({"prob_new": lambda df: df.prob_new.where(df.label == 1)}, "two classes"),
    ],
)
def test_invalid_prediction_column_raises_input_error(changes, message):
    with pytest.raises(InputError, match=message):
        evaluate_score_frame(
            make_score_frame().assign(**changes), target="label", score=("prob_new",)
        )


def test_operations_that_need_a_model_or_probabilities_raise_input_error():
    with pytest.raises(InputError, match="needs a model") as error_info:
        pipeline.split_and_train(*load_score_frame(make_score_frame()))
    assert pipeline.split_and_train(
        *load_score_frame(make_score_frame(), **error_info.value.fix.changes)
    ).term_names
    with pytest.raises(InputError, match="from −2 to 7 and not within 0 to 1"):
        require_probabilities(evaluate_score_array([0, 0, 1, 1], [-2, 0.5, 0.1, 7]), "calibration")


@pytest.mark.parametrize(
    "settings",
    [{}, {"degree": 2}, {"log": ("x",)}, {"loss": "adaline"}, {"positive": "0"}],
    ids=str,
)
def test_rule_in_feature_units_selects_the_same_rows_as_the_threshold(settings):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 50, 400)
    y = np.abs(x - 20) / 6 - 2 > rng.logistic(size=400)
    run = fit_frame(pd.DataFrame({"x": x, "y": y.astype(int)}), test_size=0, **settings)
    predictions = evaluate_run(run)
    for threshold in (0, 0.3, 0.5, 0.7, 1):
        rule = predictions.feature_units.describe_rule(predictions.get_cutoff(threshold))
        expression = rule.replace("≥", ">=").replace("≤", "<=")
        expression = {"any x": "True", "no x in the data": "False"}.get(expression, expression)
        assert [eval(expression, {"x": value}) for value in x] == list(
            predictions.scores >= predictions.get_cutoff(threshold)
        )
