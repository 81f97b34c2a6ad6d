from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import fbeta_score

from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.settings import SETTINGS, GoalSettings
from logreg_core.explain.cross_validation import OutOfFoldScores, cross_validate
from logreg_core.pipeline import train_on_rows
from tests.fitted_runs import RUN_SETTINGS, get_cached_run

GOALS = [GoalSettings(goal=goal, min_precision=0.7) for goal in SETTINGS["goal"].options]


def choose_out_of_fold(run, settings, rows="test"):
    return cross_validate(run).select_threshold(evaluate_run(run, rows), settings)


@pytest.mark.parametrize("kind", RUN_SETTINGS)
def test_every_goal_works_with_every_model(kind):
    run = get_cached_run(kind)
    evaluation, folds = evaluate_run(run), cross_validate(run)
    scale, actual = evaluation.scale, run.dataset.y[run.train_rows] == evaluation.positive_class
    for settings in GOALS:
        choice = folds.select_threshold(evaluation, settings)
        assert "nan" not in choice.warning + choice.method_description
        assert (choice.theoretical is None) != (settings.goal == "cost" and scale.is_probability)
        if choice.threshold is None:
            assert kind in ("diverged", "oscillating") or settings.goal == "precision"
            continue
        assert scale.resolve_threshold(choice.threshold) == choice.threshold
        is_positive = folds.to_predictions(evaluation).scores >= scale.to_cutoff(choice.threshold)
        assert choice.selected.selection_counts.tp == (is_positive & actual).sum()
        assert choice.selected.selection_counts.flagged == is_positive.sum()
        if len(run.test_rows):
            assert choice.selected.validation_counts == evaluation.get_counts(choice.threshold)
        else:
            assert "cross-validated" in choice.method_description


@pytest.mark.parametrize("kind", ["imputed", "adaline", "ovo"])
def test_test_labels_do_not_affect_the_threshold(kind):
    run = get_cached_run(kind)
    y = run.dataset.y.copy()
    y[run.test_rows] = (y[run.test_rows] + 1) % len(run.dataset.classes)
    relabelled = train_on_rows(
        run.run_config, replace(run.dataset, y=y), run.train_rows, run.test_rows
    )
    for settings in GOALS:
        before, after = choose_out_of_fold(run, settings), choose_out_of_fold(relabelled, settings)
        assert before.threshold == after.threshold
        assert (
            before.threshold is None
            or before.selected.validation_counts != after.selected.validation_counts
        )


def test_f_beta_goal_maximizes_f_beta():
    run = get_cached_run("binary")
    scores, y = cross_validate(run).scores[:, 0], run.dataset.y[run.train_rows]
    best = max(fbeta_score(y, scores >= cutoff, beta=2) for cutoff in scores)
    assert choose_out_of_fold(run, GoalSettings(beta=2)).selected.selection_counts.f_beta(
        2
    ) == pytest.approx(best)


def test_expected_counts_use_the_test_set_when_training_rows_are_displayed():
    run = get_cached_run("binary")
    assert choose_out_of_fold(run, GOALS[0], rows="train").selected.validation_counts.total == len(
        run.test_rows
    )


def test_budget_is_relative_to_the_row_count_of_the_file():
    run = get_cached_run("dropped rows")
    choice = choose_out_of_fold(run, GoalSettings(goal="budget", budget=60))
    assert choice.goal_description == "At most 60 of 240 cases flagged"
    assert choice.selected.selection_counts.flagged == len(run.train_rows) // 4


def test_unattainable_goal_reports_the_closest_attainable_value():
    run = get_cached_run("binary")
    evaluation, size = evaluate_run(run), len(run.train_rows)
    constant_scores = OutOfFoldScores(run.train_rows, np.zeros((size, 1)), np.arange(size) % 5, 5)
    choice = constant_scores.select_threshold(evaluation, GoalSettings(goal="precision"))
    assert choice.threshold is choice.selected is None
    assert f"{run.dataset.y[run.train_rows].mean():.1%}".replace(".0%", "%") in choice.warning
    choice = constant_scores.select_threshold(evaluation, GoalSettings(goal="budget"))
    assert choice.threshold is None
    assert "240 in 240" in choice.warning


def test_cost_ratio_moves_the_threshold_toward_the_bayes_threshold():
    run = get_cached_run("binary")
    screening = choose_out_of_fold(run, GoalSettings(goal="cost", miss_cost=4))
    spam = choose_out_of_fold(run, GoalSettings(goal="cost", miss_cost=1, alarm_cost=4))
    assert (screening.theoretical, spam.theoretical) == (0.2, 0.8)
    assert screening.threshold < 0.5 < spam.threshold
