"""The warm start reaches the same optimum, and a recorded run does not use it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from logreg_core import pipeline
from logreg_core.errors import InputError
from logreg_core.experiment.settings import RunConfig
from logreg_core.fit_descriptions import describe_outcome
from logreg_core.learn import work
from logreg_core.learn.history import FitStatus
from logreg_core.learn.model import build_submodel_objective
from logreg_core.learn.warm_start import ObjectiveVariants, is_estimate_reliable, refine_guess
from tests.learn.helpers import assert_is_optimal, compute_newton_decrement, fit_model, make_data

KINDS = ["plain", "skewed", "correlated", "dummies", "rare", "outlier", "imbalanced", "tiny"]


def make_hard_data(kind, columns, rows=6000):
    rng = np.random.default_rng(columns)
    X = rng.normal(size=(rows, columns))
    if kind == "skewed":
        X = np.exp(1.5 * X)
    if kind == "correlated":
        X = 0.05 * X + X[:, :1]
    if kind == "dummies":
        X = 1.0 * (rng.random(X.shape) < np.geomspace(0.5 / columns, 0.5, columns))
    z = X @ rng.normal(size=columns)
    z = 2 * (z - z.mean()) / z.std() - 5 * (kind == "imbalanced")
    y = (rng.logistic(size=rows) < z).astype(int)
    if kind == "rare":
        X[:, -1], y[:3] = np.arange(rows) < 3, [0, 1, 1]
    if kind == "outlier":
        X[0, 0] = 1e4
    return X * (1e-30 if kind == "tiny" else 1), y


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("columns", "l2"), [(2, 0), (12, 0.01), (70, 0)])
def test_warm_started_fit_matches_the_fit_from_zero(kind, columns, l2):
    X, y = make_hard_data(kind, columns)
    settings = {"l2": l2, "scale": kind != "tiny" or bool(l2)}
    model = fit_model(X, y, **settings)
    from_zero = fit_model(X, y, record=True, **settings)
    assert_is_optimal(model, X, y)
    assert_allclose(model.compute_scores(X), from_zero.compute_scores(X), rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("columns", [2, 20, 100])
def test_warm_start_needs_one_exact_step_and_matches_scikit_learn(columns):
    X, y = make_data(8000, columns, strength=columns**-0.5)
    model = fit_model(X, y)
    reference = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert model.worst_submodel.step_count == 2  # the warm start and the final step
    expected = [*reference.intercept_, *reference.coef_[0]]
    assert_allclose(model.compute_coefficients()[:, 0], expected, atol=1e-7)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("columns", "noise"), [(2, 1), (3, 0.003), (30, 0.01)])
def test_float32_hessian_does_not_reduce_final_accuracy(columns, noise, seed):
    X, y = make_data(7000, columns, seed=seed, strength=columns**-0.5)
    X = np.exp(X / 2)
    X[:, 1:] = X[:, :1] + noise * X[:, 1:]
    assert compute_newton_decrement(fit_model(X, y), X, y) < 1e-14


@pytest.mark.parametrize("columns", [3, 12, 70])
@pytest.mark.parametrize("level_size", [1, 40])
def test_float32_refinement_does_not_hide_separation(columns, level_size):
    X, y = make_hard_data("plain", columns)
    X[:, -1], y[:level_size] = np.arange(len(y)) < level_size, 1
    submodel = fit_model(X, y).worst_submodel
    assert (submodel.status, submodel.diverging_terms) == (FitStatus.SEPARATED, (columns - 1,))


def test_hessian_estimate_is_unreliable_where_the_cost_is_flat():
    X, y = make_hard_data("plain", 12)
    X[:, -1], y[:40] = np.arange(len(y)) < 40, 1
    model = fit_model(X, y)
    objective, theta = build_submodel_objective(model, 0, X, y), model.worst_submodel.theta
    gradient = objective.gradient(theta)
    assert np.abs(gradient).max() < 1e-8
    assert not is_estimate_reliable(
        ObjectiveVariants(objective), theta, 0 * theta, objective.gram / 8
    )


def test_failed_refinement_returns_the_guess_unchanged():
    X, y = make_hard_data("rare", 12)
    model = fit_model(X, y, scale=False)
    start = model.worst_submodel.theta + 12 * np.eye(13)[-1]
    assert (
        refine_guess(ObjectiveVariants(build_submodel_objective(model, 0, X, y)), start).theta
        == start
    ).all()


def test_a_repeated_column_of_a_wide_table_is_dropped():
    X, y = make_hard_data("plain", 70)
    X[:, -1] = X[:, 0] - X[:, 1]
    assert fit_model(X, y).feature_transform.dropped_terms == ((69,),)


@pytest.mark.parametrize(("rows", "columns"), [(3000, 2), (6000, 20), (100_000, 2), (100_000, 20)])
def test_recorded_run_is_plain_newton_from_zero(rows, columns):
    X, y = make_data(rows, columns, strength=columns**-0.5)
    [submodel] = fit_model(X, y, scale=False, record=True).submodels

    x, thetas, costs = np.column_stack([np.ones(rows), X]), [np.zeros(1 + columns)], []
    for _ in range(submodel.step_count + 1):
        p = 1 / (1 + np.exp(-x @ thetas[-1]))
        costs.append(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
        thetas.append(thetas[-1] - np.linalg.solve(x.T * (p * (1 - p)) @ x, x.T @ (p - y)))

    history = submodel.history
    assert submodel.step_count > 3
    assert history.steps.tolist() == list(range(submodel.step_count + 1))
    assert not history.thetas[0].any()
    assert history.train_cost[0] == pytest.approx(np.log(2), rel=1e-15)
    assert_allclose(history.thetas, thetas[:-1], atol=1e-11)
    assert_allclose(history.train_cost, costs, rtol=1e-12)
    assert_allclose(thetas[-1], submodel.theta, atol=1e-7)


def test_recording_does_not_change_the_reported_run():
    config = RunConfig().replace_settings(size=20_000, solver="newton")
    dataset = pipeline.load_dataset(config)
    plain, recorded = (
        pipeline.split_and_train(config, dataset, record=record) for record in (False, True)
    )
    assert describe_outcome(plain.model) == describe_outcome(recorded.model)
    assert (plain.scores == recorded.scores).all()


@pytest.mark.parametrize("max_epochs", [1, 3])
def test_low_step_limit_stops_an_unrecorded_fit_where_a_recorded_one_stops(max_epochs):
    X, y = make_data(6000)
    plain, recorded = (fit_model(X, y, max_epochs=max_epochs, record=r) for r in (False, True))
    assert plain.status is FitStatus.OUT_OF_STEPS
    assert (plain.theta == recorded.theta).all()


def make_nearly_separable_data(slope):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50_000, 2))
    return X, (slope * X[:, 0] > rng.logistic(size=len(X))).astype(int)


@pytest.mark.parametrize("slope", [60, 100])
def test_recorded_run_passes_the_work_limit_if_a_warm_start_converges(monkeypatch, slope):
    X, y = make_nearly_separable_data(slope)
    expected = fit_model(X, y, record=True).worst_submodel
    assert expected.step_count > work.MIN_NEWTON_STEPS
    monkeypatch.setattr(work, "FIT_WORK_BUDGET", 2e6)  # allows only MIN_NEWTON_STEPS
    assert fit_model(X, y).status is FitStatus.CONVERGED
    model = fit_model(X, y, record=True)
    assert_is_optimal(model, X, y)
    assert (model.worst_submodel.history.thetas == expected.history.thetas).all()


def test_work_limit_stops_a_recorded_run_if_a_warm_start_does_not_converge(monkeypatch):
    monkeypatch.setattr(work, "FIT_WORK_BUDGET", 2e6)
    X, y = make_nearly_separable_data(np.inf)
    assert fit_model(X, y, l2=1e-12).status is FitStatus.OUT_OF_STEPS
    submodel = fit_model(X, y, l2=1e-12, record=True).worst_submodel
    assert (submodel.step_count, submodel.hit_work_limit) == (work.MIN_NEWTON_STEPS, True)


@pytest.mark.parametrize(("noise", "dropped_terms"), [(1, ()), (1e-4, ()), (0, ((209,),))])
def test_float32_gram_matrix_changes_neither_rank_nor_optimum(noise, dropped_terms):
    X, y = make_hard_data("plain", 210)
    X[:, -1] = X[:, 0] - X[:, 1] + noise * X[:, -1]
    model = fit_model(X, y)
    assert model.feature_transform.dropped_terms == dropped_terms
    assert_is_optimal(model, X, y)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_float32_gram_matrix_does_not_hide_a_non_finite_feature(value):
    X, y = make_hard_data("plain", 210)
    X[7, 7] = value
    with pytest.raises(InputError, match="NaN or infinity"):
        fit_model(X, y)
