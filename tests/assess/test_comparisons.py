"""Paired AUC comparisons between predictions, and metric comparisons between groups."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from logreg_core import pipeline
from logreg_core.assess.comparison import compare_aucs, format_p_value
from logreg_core.assess.groups import partition_predictions
from logreg_core.assess.predictions import Predictions
from logreg_core.evaluation import evaluate_run
from logreg_core.explain.alignment import align_predictions, group_predictions
from tests.prediction_columns import evaluate_score_frame, load_score_frame, make_score_frame


def describe_differences(groups, cutoff):
    return groups.describe_differences(groups.estimate_metrics(np.array([cutoff])))[0]


@pytest.mark.parametrize("cluster_size", [1, 6])
def test_auc_comparison_has_nominal_type_i_error_rate(cluster_size):
    rng, rejection_count = np.random.default_rng(0), 0
    unit_ids = np.repeat(np.arange(80), cluster_size)
    for _ in range(300):
        actual = (np.arange(80) < 30)[unit_ids]
        scores_a, scores_b = (actual + rng.normal(size=(2, 80))[:, unit_ids]) + rng.normal(size=80)[
            unit_ids
        ]
        cluster_ids = unit_ids if cluster_size > 1 else None
        comparison = compare_aucs(
            *(
                Predictions(actual, scores, cluster_ids=cluster_ids)
                for scores in (scores_a, scores_b)
            )
        )
        assert (comparison.p_value < 0.05) == (np.prod(comparison.interval) > 0)
        rejection_count += comparison.p_value < 0.05
    assert 5 <= rejection_count <= 24


def test_description_names_the_better_predictions_in_either_order():
    new, old = align_predictions(evaluate_score_frame(make_score_frame()))
    assert compare_aucs(new, old).describe_result() == compare_aucs(old, new).describe_result()
    assert (
        compare_aucs(old, new)
        .describe_result()
        .startswith("“prob_new” ranks better than “prob_old”")
    )
    assert "rank equally well" in compare_aucs(new, new).describe_result()


def fit_and_evaluate(frame, **settings):
    return evaluate_run(
        pipeline.split_and_train(*load_score_frame(frame, score=(), target="label", **settings))
    )


def test_model_and_column_are_aligned_on_test_rows_present_in_both():
    frame = make_score_frame().assign(prob_old=lambda df: df.prob_old.mask(df.index % 5 == 0))
    predictions = fit_and_evaluate(frame, features=("prob_new",))
    fit, column = align_predictions(predictions, ["prob_old"])
    common_rows = frame.iloc[predictions.rows].dropna()
    assert column.sweep.auc == pytest.approx(roc_auc_score(common_rows.label, common_rows.prob_old))
    assert fit.sweep.auc == pytest.approx(roc_auc_score(common_rows.label, common_rows.prob_new))


def test_comparison_on_training_rows_is_reported_as_optimistic():
    sentences = (
        compare_aucs(
            *align_predictions(
                fit_and_evaluate(make_score_frame(), features=("prob_new",), test_size=test_size),
                ["prob_old"],
            )
        ).describe_result()
        for test_size in (0, 0.25)
    )
    assert ["flatters" in sentence for sentence in sentences] == [True, False]


def test_pinned_run_is_aligned_only_on_rows_held_out_from_both_fits():
    frame = make_score_frame(800)
    predictions, earlier = (
        fit_and_evaluate(frame),
        fit_and_evaluate(frame, split_seed=1, features=("prob_old",)),
    )
    common_rows = frame.iloc[np.intersect1d(predictions.rows, earlier.rows)]
    _, pinned = align_predictions(predictions, pinned=earlier)
    assert pinned.sweep.auc == pytest.approx(roc_auc_score(common_rows.label, common_rows.prob_old))
    assert len(align_predictions(predictions, pinned=evaluate_score_frame(frame))[1].actual) == len(
        predictions.rows
    )
    assert len(align_predictions(predictions, pinned=fit_and_evaluate(frame, positive="0"))) == 1
    assert (
        len(align_predictions(predictions, pinned=fit_and_evaluate(frame, file_hash="a" * 64))) == 1
    )


def test_group_metrics_match_sklearn_and_p_value_matches_chi_squared_test():
    frame = make_score_frame(300)
    frame["prob_new"] *= np.where(frame.site == "south", 0.6, 1)
    groups = group_predictions(evaluate_score_frame(frame), "site", 8)
    metrics, contingency_table = groups.estimate_metrics(np.array([0.5])), []
    for index, (_, group) in enumerate(frame.groupby("site")):
        predicted_positive = group.prob_new >= 0.5
        assert metrics["recall"].value[index] == pytest.approx(
            recall_score(group.label, predicted_positive)
        )
        assert metrics["precision"].value[index] == pytest.approx(
            precision_score(group.label, predicted_positive)
        )
        contingency_table.append(np.bincount(predicted_positive[group.label == 1]))
    expected = format_p_value(3 * chi2_contingency(contingency_table).pvalue)
    assert f"for “north” ({expected})" in describe_differences(groups, 0.5).split(";")[0]


@pytest.mark.parametrize(("group_count", "cluster_size"), [(2, 1), (6, 1), (3, 5)])
def test_identical_groups_rarely_differ_significantly(group_count, cluster_size):
    rng, rejection_count = np.random.default_rng(0), 0
    unit_ids = np.repeat(np.arange(500), cluster_size)
    for _ in range(150):
        actual = rng.random(500) < 0.35
        cluster_ids = unit_ids if cluster_size > 1 else None
        predictions = Predictions(
            actual[unit_ids], rng.normal(actual)[unit_ids], cluster_ids=cluster_ids
        )
        levels = pd.Categorical(rng.integers(0, group_count, 500)[unit_ids])
        rejection_count += "Larger" in describe_differences(
            partition_predictions(predictions, "g", levels), 0.5
        )
    assert rejection_count <= 9


def test_any_column_defines_groups_and_small_groups_are_reported():
    frame = make_score_frame().assign(code=lambda df: "c" + (df.index % 30).astype(str))
    frame.loc[:5, "site"] = None
    predictions = evaluate_score_frame(frame, score=("prob_new",))
    by_site, by_code, by_quartile = (
        group_predictions(predictions, name, 8) for name in ("site", "code", "prob_old")
    )
    assert list(by_site.by_level) == ["north", "south", "(missing)"]
    assert describe_differences(by_site, 0.5).endswith("under 10 of a class: “(missing)”.")
    assert (len(by_code.by_level), list(by_code.by_level)[-1]) == (8, "(others)")
    assert sum(len(group.actual) for group in by_code.by_level.values()) == 400
    assert [len(group.actual) for group in by_quartile.by_level.values()] == pytest.approx(
        [100] * 4, abs=3
    )
