"""Minimum precision and recall: the confidence bound, and how often it holds on new data."""

from urllib.parse import parse_qs

import numpy as np
import pytest
from scipy.stats import beta

from devtools import constraint_simulation as simulation
from logreg_core import pipeline
from logreg_core.assess.constraints import compute_constraint_mask
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.links import read_link
from logreg_core.experiment.settings import GoalSettings
from logreg_core.explain.cross_validation import select_goal_threshold
from logreg_core.export.threshold_results import describe_margin_cost
from tests.prediction_columns import evaluate_score_array, evaluate_score_frame, make_score_frame


@pytest.mark.parametrize("metric", ["precision", "recall"])
def test_the_bound_is_clopper_pearson(metric):
    predictions = evaluate_score_frame(make_score_frame(20_000))
    counts = predictions.sweep.counts
    errors = counts.fp if metric == "precision" else counts.fn
    bound = beta.ppf(0.1, counts.tp, errors + 1)
    assert np.array_equal(compute_constraint_mask(predictions, metric, 0.7), bound >= 0.7)


@pytest.mark.parametrize("metric", simulation.METRIC_MINIMUMS)
@pytest.mark.parametrize(
    "sample", [simulation.sample_binormal_scores, simulation.sample_grouped_scores]
)
def test_a_constraint_holds_on_new_data_only_with_the_margin(sample, metric):
    rates = simulation.simulate_constraint(sample, 1500, metric, 80, population_size=500_000)
    assert rates.certified > 0.6
    assert rates.met_if_certified >= 0.85
    assert rates.met_without_margin < 0.65


def test_the_cost_of_the_margin_is_reported_relative_to_the_point_estimate():
    predictions = evaluate_score_frame(make_score_frame(1000))
    with_margin, without_margin = (
        select_goal_threshold(
            predictions, GoalSettings(goal="precision", min_precision=0.8, margin=margin)
        )
        for margin in (True, False)
    )
    assert with_margin.threshold > without_margin.threshold == with_margin.best_estimate.threshold
    assert (
        with_margin.is_confident,
        without_margin.is_confident,
        without_margin.best_estimate,
    ) == (
        True,
        False,
        None,
    )
    extra_false_negatives = (
        without_margin.selected.validation_counts.tp - with_margin.selected.validation_counts.tp
    )
    assert f"{extra_false_negatives} more misses" in describe_margin_cost(with_margin)


def test_a_small_sample_gives_the_point_estimate_with_a_caution():
    choice = select_goal_threshold(
        evaluate_score_frame(make_score_frame(50)), GoalSettings(goal="recall")
    )
    assert choice.recommended and not choice.is_confident
    assert "can't be promised: no threshold meets it" in choice.warning
    assert "confidence" not in choice.goal_description


def test_version_1_links_have_no_margin_and_no_prediction_columns():
    old, new = (read_link({"v": [version], "goal": ["recall"]})[0] for version in "12")
    assert (old.aim.margin, old.columns.score) == (False, ())
    assert (new.aim.margin, new.columns.score) == (True, None)


@pytest.mark.parametrize(("goal", "expected_threshold"), [("recall", 0.3658), ("precision", 0.353)])
def test_a_version_1_link_keeps_its_threshold(goal, expected_threshold):
    experiment = read_link(parse_qs(f"v=1&source=blobs&goal={goal}&min_precision=0.8"))[0]
    predictions = evaluate_run(
        pipeline.split_and_train(
            experiment.run_config, pipeline.load_dataset(experiment.run_config)
        )
    )
    assert select_goal_threshold(predictions, experiment.aim).threshold == expected_threshold


def test_a_precision_based_on_few_true_positives_is_not_certified():
    y = np.arange(100) >= 85
    choice = select_goal_threshold(
        evaluate_score_array(y, np.arange(100.0)), GoalSettings(goal="precision", min_precision=0.8)
    )
    assert not choice.is_confident and "not 15 rows" in choice.warning
    assert "confidence" not in choice.goal_description
    assert choice.selected.selection_counts.precision == 1


def test_a_precision_that_is_just_infeasible_is_rarely_certified():
    sample = simulation.sample_low_precision_scores
    rates = simulation.simulate_constraint(sample, 3000, "precision", 100, population_size=200_000)
    assert rates.certified_and_violated <= 0.13


def test_cross_validation_removes_the_optimistic_bias_of_a_tuned_f1():
    rng, f1_scores = np.random.default_rng(0), []
    y, population_labels = np.arange(100) < 10, np.arange(100_000) < 10_000
    population = evaluate_score_array(population_labels, rng.normal(population_labels))
    for _ in range(80):
        answer = select_goal_threshold(
            evaluate_score_array(y, rng.normal(y)), GoalSettings()
        ).selected
        f1_scores.append(
            [
                answer.selection_counts.f1,
                answer.validation_counts.f1,
                population.get_counts(answer.threshold).f1,
            ]
        )
    in_sample_f1, reported_f1, population_f1 = np.mean(f1_scores, axis=0)
    assert in_sample_f1 > population_f1 + 0.07
    assert reported_f1 == pytest.approx(population_f1, abs=0.035)
