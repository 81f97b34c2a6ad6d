import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from logreg_core.learn.losses import LOSSES, logit, sigmoid
from logreg_core.learn.model import build_submodel_objective
from tests.learn.helpers import DESCENT, fit_model, make_data

Z = np.linspace(-12, 12, 2401)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("label", [0.0, 1.0])
def test_derivatives_match_finite_differences(name, label):
    loss, y, h = LOSSES[name], np.full(len(Z), label), 1e-5
    slope = (loss.value(Z + h, y) - loss.value(Z - h, y)) / (2 * h)
    curvature = (loss.compute_gradient(Z + h, y) - loss.compute_gradient(Z - h, y)) / (2 * h)
    assert_allclose(loss.compute_gradient(Z, y), slope, atol=1e-8)
    assert_allclose(loss.hessian(loss.activation(Z), y), curvature, atol=1e-8)
    assert 0.98 * loss.max_curvature < curvature.max() < loss.max_curvature + 1e-8


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_log_loss_is_exact_on_extreme_scores(dtype):
    z, y = np.array([[40, -40, 800, -800], [1, 0, 0, 1]], dtype)
    assert LOSSES["logistic"].value(z, y).mean() == 400
    assert_allclose(LOSSES["logistic"].compute_gradient(z, y), [0, 0, 1, -1], atol=1e-15)


def test_squared_error_on_a_sigmoid_is_flat_on_a_confident_mistake():
    z, y = np.array([-10.0]), np.ones(1)
    assert LOSSES["sigmoid-squared"].compute_gradient(z, y) == pytest.approx(-0.00005, abs=1e-5)
    assert LOSSES["logistic"].compute_gradient(z, y) == pytest.approx(-1, abs=1e-4)


def test_logit_inverts_the_sigmoid_including_its_limits():
    assert_allclose(logit(sigmoid(Z)), Z, atol=1e-9)
    assert [logit(0), logit(0.5), logit(1.0)] == [-np.inf, 0, np.inf]
    assert [sigmoid(-np.inf), sigmoid(np.inf)] == [0, 1]


@pytest.mark.parametrize(("loss", "classes"), [*((name, 2) for name in LOSSES), ("logistic", 3)])
@pytest.mark.parametrize("columns", [2, 8])
def test_the_objective_matches_finite_differences(loss, classes, columns):
    X, y = make_data(50, columns, classes)
    model = fit_model(X, y, loss=loss, l2=0.3, solver=DESCENT, multiclass="softmax", max_epochs=1)
    objective = build_submodel_objective(model, 0, X, y)
    shape = objective.zero_theta.shape
    point = np.random.default_rng(0).normal(size=shape)

    gradient = approx_fprime(point.ravel(), lambda t: objective.loss(t.reshape(shape)))
    hessian = approx_fprime(point.ravel(), lambda t: objective.gradient(t.reshape(shape)).ravel())
    assert_allclose(objective.gradient(point).ravel(), gradient, atol=1e-5)
    assert_allclose(objective.gradient_hessian(point)[1], hessian, atol=1e-5)
    assert_allclose(objective.gradient_hessian(point)[0], objective.gradient(point))
    assert_allclose(objective.loss_gradient(point)[1], objective.gradient(point))
    assert objective.loss_gradient(point)[0] == pytest.approx(objective.loss(point))


def test_penalty_excludes_the_bias():
    X, y = make_data(columns=2)
    objective = build_submodel_objective(fit_model(X, y, l2=0.2, l1=0.1), 0, X, y)
    theta = np.array([5.0, 3, -4])
    assert objective.loss(theta) - objective.compute_mean_loss(theta) == pytest.approx(2.5 + 0.7)
