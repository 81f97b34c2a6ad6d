"""Fitting helpers and seeded data for the tests of `logreg_core.learn`."""

import numpy as np

from logreg_core.experiment.settings import ModelSettings
from logreg_core.learn.history import FitStatus
from logreg_core.learn.model import build_submodel_objective, fit
from logreg_core.learn.params import Hyperparameters
from logreg_core.pipeline import translate_training_errors

SIX_ROWS = np.arange(1.0, 7)[:, None], np.array([0, 0, 1, 0, 1, 1])
DESCENT = "gradient-descent"


def build_params(**settings):
    """Return the hyperparameters of unpenalized Newton's method, overridden by `settings`."""
    return Hyperparameters.from_settings({**dict(ModelSettings(solver="newton")), **settings})


def fit_model(X, y, *, record=False, test_set=None, progress=None, **settings):
    """Return the model fitted to `X` and `y` with `build_params(**settings)`."""
    class_count, params = max(2, int(y.max()) + 1), build_params(**settings)
    with translate_training_errors():
        return fit(X, y, class_count, params, record=record, test_set=test_set, progress=progress)


def make_data(rows=300, columns=3, classes=2, seed=0, strength=1.0):
    """Return Gaussian features, and overlapping classes drawn from a softmax model."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    z = strength * X @ rng.normal(size=(columns, classes))
    return X, (z + rng.gumbel(size=z.shape)).argmax(axis=1)


def compute_newton_decrement(model, X, y):
    """Return ∇JᵀH⁻¹∇J at the θ of the binary `model`, which is 0 at the optimum."""
    gradient, hessian = build_submodel_objective(model, 0, X, y).gradient_hessian(model.theta[:, 0])
    return gradient @ np.linalg.solve(hessian, gradient)


def assert_is_optimal(model, X, y):
    assert model.status is FitStatus.CONVERGED
    assert compute_newton_decrement(model, X, y) < 1e-12
