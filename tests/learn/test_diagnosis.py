import numpy as np
import pytest

from logreg_core.fit_descriptions import describe_outcome
from logreg_core.learn.diagnosis import CostPattern
from logreg_core.learn.history import FitStatus
from logreg_core.learn.model import build_submodel_objective
from tests.learn.helpers import DESCENT, SIX_ROWS, fit_model, make_data


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("fraction", "pattern", "status"),
    [
        (0.001, CostPattern.SLOW, FitStatus.OUT_OF_STEPS),
        (0.5, CostPattern.CONVERGED, FitStatus.CONVERGED),
        (0.999, CostPattern.OSCILLATING, FitStatus.OUT_OF_STEPS),
        (1.01, CostPattern.EXPLODING, FitStatus.DIVERGED),
        (3, CostPattern.EXPLODING, FitStatus.DIVERGED),
    ],
)
def test_adaline_diagnosis_follows_the_stability_limit(seed, fraction, pattern, status):
    """Descent on a quadratic is stable below a rate of 2 / the largest eigenvalue."""
    X, y = make_data(seed=seed)
    design = np.column_stack([np.ones(len(y)), X])
    rate = fraction * 2 / np.linalg.eigvalsh(design.T @ design / len(y))[-1]
    model = fit_model(X, y, loss="adaline", solver=DESCENT, scale=False, learning_rate=rate)
    assert (model.worst_submodel.diagnosis.pattern, model.status) == (pattern, status)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("loss", ["logistic", "adaline", "sigmoid-squared"])
def test_safe_learning_rate_is_never_reported_as_too_high(seed, loss):
    X, y = make_data(120, seed=seed)
    settings = {"loss": loss, "solver": DESCENT, "degree": 1 + seed % 3, "l1": 0.01 * (seed % 2)}
    for overrides in (
        {"max_epochs": 1},
        {"scale": False},
        {"batch_size": 16},
        {"learning_rate": 1e-3},
    ):
        model = fit_model(X * [1, 9, 0.1], y, **{"max_epochs": 60} | settings | overrides)
        assert not model.worst_submodel.diagnosis.is_learning_rate_too_high, overrides


@pytest.mark.parametrize(
    ("rate", "pattern"), [(1e-4, CostPattern.SLOW), (1, CostPattern.OSCILLATING)]
)
def test_mini_batches_oscillate_when_noise_exceeds_the_cost_decrease(rate, pattern):
    model = fit_model(*make_data(), solver=DESCENT, batch_size=8, learning_rate=rate, max_epochs=80)
    assert model.worst_submodel.diagnosis.pattern is pattern


def test_sigmoid_squared_error_converges_only_near_the_reference_cost():
    patterns = set()
    for seed in range(5):
        X, y = make_data(150, seed=seed, strength=2)
        settings = {"loss": "sigmoid-squared", "solver": DESCENT}
        best = fit_model(X, y, **settings).worst_submodel.cost
        for rate in (10, 300, 3000, 1e5):
            submodel = fit_model(
                X, y, **settings, learning_rate=rate, max_epochs=400
            ).worst_submodel
            patterns.add(submodel.diagnosis.pattern)
            assert submodel.status is not FitStatus.CONVERGED or submodel.cost < 1.011 * best
            assert (
                submodel.diagnosis.pattern is not CostPattern.STUCK or submodel.cost > 1.01 * best
            )
    assert {CostPattern.CONVERGED, CostPattern.STUCK} <= patterns


def test_a_run_that_overflows_in_its_first_epoch_is_recorded_batch_by_batch():
    X, y = make_data()
    settings = {"loss": "adaline", "solver": DESCENT, "learning_rate": 2, "batch_size": 1}
    model = fit_model(X, y, record=True, **settings)
    history, cost = model.worst_submodel.history, build_submodel_objective(model, 0, X, y).loss
    assert describe_outcome(model) == "diverged after 1 epoch"
    assert history.steps[:4] * len(y) == pytest.approx([0, 1, 2, 3])
    assert history.train_cost == pytest.approx([cost(theta) for theta in history.thetas])
    assert history.train_cost[-1] > 1e8


def test_a_first_step_that_overflows_is_still_a_diverged_epoch():
    settings = {"loss": "adaline", "solver": DESCENT, "scale": False, "learning_rate": 1e6}
    assert (
        describe_outcome(fit_model(SIX_ROWS[0] * 1e9, SIX_ROWS[1], **settings))
        == "diverged after 1 epoch"
    )
