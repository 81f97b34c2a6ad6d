"""Batch gradient descent against a plain float64 loop."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from logreg_core.learn.model import build_submodel_objective
from tests.learn.helpers import DESCENT, fit_model, make_data

ROWS = 6000


def run_reference_descent(objective, rate, epochs):
    thetas = [objective.zero_theta]
    for _ in range(epochs):
        stepped = thetas[-1] - rate * objective.gradient(thetas[-1])
        thetas.append(objective.apply_soft_threshold(stepped, rate))
    return np.array(thetas)


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"l1": 0.01, "l2": 0.01, "degree": 2},
        {"loss": "adaline"},
        {"loss": "sigmoid-squared"},
        {"multiclass": "softmax"},
    ],
)
def test_float32_descent_history_matches_float64_steps(settings, skewed):
    X, y = make_data(2 * ROWS, 2, classes=2 + ("multiclass" in settings))
    X = np.exp(X) if skewed else X
    by_class = np.argsort(y[:ROWS])  # sorted rows are the worst case for rounding
    train, test = (X[by_class], y[by_class]), (X[ROWS:], y[ROWS:])
    model = fit_model(
        *train, solver=DESCENT, max_epochs=150, record=True, test_set=test, **settings
    )
    submodel, train_objective, test_objective = (
        model.worst_submodel,
        *(build_submodel_objective(model, 0, *on) for on in (train, test)),
    )
    path = run_reference_descent(train_objective, submodel.learning_rate, submodel.step_count)
    assert_allclose(submodel.history.thetas, path, atol=2e-5)
    assert_allclose(
        submodel.history.train_cost, [train_objective.loss(theta) for theta in path], atol=2e-6
    )
    assert_allclose(submodel.history.test_cost, test_objective.compute_mean_losses(path), atol=2e-6)


@pytest.mark.parametrize("rows", [7, 129, 2000])
@pytest.mark.parametrize("settings", [{}, {"l2": 0.1}, {"l1": 0.01, "degree": 3}, {"scale": False}])
def test_descent_on_few_rows_matches_the_reference_to_float64_precision(rows, settings):
    (X, y), test = make_data(rows, 2), make_data(200, 2, seed=1)
    model = fit_model(X, y, solver=DESCENT, max_epochs=150, record=True, test_set=test, **settings)
    submodel, objective = model.worst_submodel, build_submodel_objective(model, 0, X, y)
    path = run_reference_descent(objective, submodel.learning_rate, submodel.step_count)
    assert_allclose(submodel.history.thetas, path, atol=1e-13, rtol=0)
    assert_allclose(
        submodel.history.train_cost, [objective.loss(theta) for theta in path], rtol=1e-13
    )
    assert_allclose(
        submodel.history.test_cost,
        build_submodel_objective(model, 0, *test).compute_mean_losses(path),
        1e-12,
    )


@pytest.mark.parametrize(("offset", "settings"), [(0, {"learning_rate": 30}), (2000, {})])
def test_high_rates_and_large_means_use_float64(offset, settings):
    X, y = make_data(ROWS, 2)
    X += offset
    model = fit_model(X, y, solver=DESCENT, max_epochs=20, scale=False, **settings)
    path = run_reference_descent(
        build_submodel_objective(model, 0, X, y), model.worst_submodel.learning_rate, 20
    )
    assert_allclose(model.worst_submodel.theta, path[-1], rtol=1e-12)
