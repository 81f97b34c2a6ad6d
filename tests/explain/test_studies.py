"""Training studies, cost surfaces and projections."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from logreg_core import pipeline
from logreg_core.charts.curves import downsample_curve
from logreg_core.evaluation import evaluate_run
from logreg_core.explain import studies
from logreg_core.explain.projection import make_class_decision, project_rows
from logreg_core.explain.surface import compute_cost_surface
from logreg_core.learn.history import FitStatus
from logreg_core.results import get_class_metrics
from tests.fitted_runs import train_run


def test_cost_surface_equals_penalised_log_loss():
    run = train_run(scale=False, l2=0.1, solver="newton")
    surface, rows = compute_cost_surface(run, 0, (1, 2), 0)
    X, y = run.encode_rows(run.train_rows), run.dataset.y[run.train_rows]
    bias = run.model.theta[0, 0]
    assert (rows, surface.is_slice) == (len(y), True)
    for row, column in [(20, 30), (27, 27), (31, 12)]:
        w = np.array([surface.x[column], surface.y[row]])
        expected = metrics.log_loss(y, 1 / (1 + np.exp(-X @ w - bias))) + 0.05 * w @ w
        assert surface.cost[row, column] == pytest.approx(expected)
    assert surface.path[[0, -1]].tolist() == [[0, 0], run.model.theta[1:, 0].tolist()]


def test_squared_error_surface_includes_plateau():
    run = train_run("breast-cancer", features=["mean radius"], loss="sigmoid-squared")
    cost = compute_cost_surface(run, 0, (0, 1), 0)[0].cost
    # A plateau has a small gradient at a cost far above the minimum.
    gradient_norm = np.hypot(*np.gradient(cost))
    assert np.mean((gradient_norm < 0.1 * gradient_norm.max()) & (cost > 3 * cost.min())) > 0.2


def test_single_feature_surface_is_not_a_slice():
    run = train_run("iris", features=["sepal length (cm)"])
    assert not compute_cost_surface(run, 0, (0, 1), 0)[0].is_slice


@pytest.mark.parametrize("loss", ["logistic", "adaline"])
def test_rate_study_has_slow_converged_and_diverged_runs(loss):
    runs = studies.compare_learning_rates(train_run(loss=loss), 0).values()
    slow, automatic, diverged = (run.model.submodels[0] for run in runs)
    assert (slow.status, automatic.status, diverged.status) == (
        FitStatus.OUT_OF_STEPS,
        FitStatus.CONVERGED,
        FitStatus.DIVERGED,
    )
    assert automatic.cost < slow.cost < diverged.cost < np.inf


@pytest.mark.parametrize("changes", [{}, {"loss": "adaline"}, {"classes": 3}, {"degree": 4}])
def test_automatic_rate_run_is_reproducible_from_its_config(changes):
    small, automatic, _ = studies.compare_learning_rates(train_run(**changes), 0).values()
    retrained = pipeline.split_and_train(automatic.run_config, automatic.dataset, record=True)
    assert automatic.model.params == retrained.model.params
    assert automatic.model.params.max_epochs == small.model.params.max_epochs
    np.testing.assert_array_equal(automatic.model.theta, retrained.model.theta)


def test_degree_study_reports_log_loss_and_nonincreasing_training_cost():
    fits = studies.compare_degrees(train_run("moons", l2=0.0, noise=0.9), lambda _: None)
    assert [fit.degree for fit in fits] == list(range(1, 11))
    assert (np.diff([fit.train_cost for fit in fits[:6]]) < 1e-9).all()
    predictions = evaluate_run(fits[2].run)
    expected = metrics.log_loss(
        predictions.actual, predictions.scale.to_outputs(predictions.scores)
    )
    assert fits[2].test_cost == pytest.approx(expected)


def test_study_sample_preserves_test_split():
    run = train_run(size=100_000, solver="newton")
    sample = studies.subsample_run(run)
    assert len(sample.dataset.y) < 11_000
    assert set(sample.dataset.table_rows[sample.test_rows]) <= set(
        run.dataset.table_rows[run.test_rows]
    )


def test_per_class_and_macro_metrics_match_sklearn():
    run = train_run(classes=5, multiclass="softmax", solver="newton")
    y, predicted = run.dataset.y, run.model.predict(run.scores)
    results = get_class_metrics(evaluate_run(replace(run, test_rows=np.arange(len(y)))))
    assert (results.matrix == metrics.confusion_matrix(y, predicted)).all()
    expected = metrics.precision_recall_fscore_support(y, predicted, average="macro")[:3]
    actual = [results.compute_macro_average(name) for name in ("precision", "recall", "f1")]
    assert actual == pytest.approx(expected)
    probabilities = np.exp(run.scores) / np.exp(run.scores).sum(axis=1, keepdims=True)
    assert results.compute_macro_average("auc") == pytest.approx(
        metrics.roc_auc_score(y, probabilities, multi_class="ovr")
    )


def test_score_projection_plots_each_row_at_its_own_score():
    run = train_run("wine", features=None)
    projection, predictions = project_rows(run, "hue"), evaluate_run(run)
    assert projection.kind == "scores"
    assert projection.x.tolist() == run.dataset.features["hue"].tolist()
    assert make_class_decision(predictions).compute_scores(projection.inputs) == pytest.approx(
        predictions.source.all_scores
    )


def test_duplicate_rows_have_identical_scores():
    run = train_run("penguins", features=["island", "sex"], target="species", positive="Chinstrap")
    assert len(np.unique(run.scores)) == len(run.dataset.features.drop_duplicates())


def test_downsampled_roc_curve_preserves_auc():
    rng = np.random.default_rng(0)
    y = rng.random(50_000) < 0.3
    x, tpr, _ = metrics.roc_curve(y, y + rng.normal(size=len(y)), drop_intermediate=False)
    downsampled = downsample_curve(x, tpr)
    assert len(downsampled[0]) < 900
    assert metrics.auc(*downsampled) == pytest.approx(metrics.auc(x, tpr), abs=1e-4)
