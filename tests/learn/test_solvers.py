import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from logreg_core.errors import InputError
from logreg_core.learn import work
from logreg_core.learn.errors import TooManyTermsError
from logreg_core.learn.history import FitStatus
from logreg_core.learn.model import build_submodel_objective, fit
from tests.learn.helpers import (
    DESCENT,
    SIX_ROWS,
    assert_is_optimal,
    build_params,
    fit_model,
    make_data,
)

SOLVERS = ["newton", DESCENT]


@pytest.mark.parametrize("solver", SOLVERS)
def test_solvers_match_known_coefficients_on_six_rows(solver):
    model = fit_model(*SIX_ROWS, solver=solver)
    assert_allclose(model.compute_coefficients()[:, 0], [-4.249097, 1.214028], rtol=1e-5)
    assert model.submodels[0].cost == pytest.approx(0.412998, abs=1e-6)


@pytest.mark.parametrize(("solver", "tolerance"), [("newton", 1e-6), (DESCENT, 1e-4)])
@pytest.mark.parametrize("l2", [0, 0.05])
@pytest.mark.parametrize(("rows", "columns"), [(300, 3), (3000, 15), (30_000, 2)])
def test_solvers_agree_with_scikit_learn(solver, tolerance, l2, rows, columns):
    X, y = make_data(rows, columns, strength=columns**-0.5)
    model = fit_model(X, y, solver=solver, l2=l2, scale=False)
    C = 1 / (rows * l2) if l2 else np.inf
    reference = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert model.status is FitStatus.CONVERGED
    assert_allclose(model.theta[:, 0], [*reference.intercept_, *reference.coef_[0]], atol=tolerance)


@pytest.mark.parametrize("seed", range(8))
def test_newton_reaches_the_optimum_from_a_poor_guess(seed):
    X, y = make_data(30_000 if seed % 2 else 3000, 12, seed=seed, strength=0.3)
    X[:, :6] = np.exp(2 * X[:, :6])
    X[:, 6] = X[:, 6] > 2
    y[100:] *= (X[100:, 6] > 0) | (X[100:, 7] > 2)
    model = fit_model(X, y, scale=seed < 4)
    assert_is_optimal(model, X, y)


def test_one_newton_step_is_the_textbook_update():
    X, y = SIX_ROWS
    design = np.column_stack([np.ones(len(y)), X])
    gradient, hessian = design.T @ (0.5 - y), design.T @ design / 4
    model = fit_model(X, y, scale=False, max_epochs=1)
    assert_allclose(model.theta[:, 0], -np.linalg.inv(hessian) @ gradient)


@pytest.mark.parametrize("penalty", [{"l2": 0.05}, {"l1": 0.05}, {"l1": 0.05, "l2": 0.05}])
def test_preconditioning_keeps_the_penalty_on_the_original_weights(penalty):
    X, y = make_data()
    near, far = (fit_model(X + offset, y, scale=False, **penalty) for offset in (0, 1e6))
    assert_allclose(far.theta[1:], near.theta[1:], atol=1e-6)


def test_one_epoch_is_the_textbook_update():
    X, y = SIX_ROWS
    model = fit_model(X, y, solver=DESCENT, scale=False, learning_rate=0.1, max_epochs=1)
    assert_allclose(model.theta[:, 0], [-0.1 * np.mean(0.5 - y), -0.1 * np.mean((0.5 - y) * X.T)])
    assert (model.status, model.submodels[0].hit_work_limit) == (FitStatus.OUT_OF_STEPS, False)


def test_automatic_learning_rate_is_the_inverse_curvature_bound():
    X, y = make_data()
    design = np.column_stack([np.ones(len(y)), X])
    bounds = {None: np.linalg.norm(design, 2) ** 2 / len(y), 1: (design**2).sum(axis=1).max()}
    for size, bound in bounds.items():
        model = fit_model(X, y, solver=DESCENT, scale=False, l2=0.1, batch_size=size, max_epochs=1)
        [submodel] = model.submodels
        assert (
            submodel.learning_rate
            == submodel.safe_learning_rate
            == pytest.approx(1 / (bound / 4 + 0.1))
        )
    assert fit_model(X, y).submodels[0].learning_rate is None


@pytest.mark.parametrize("loss", ["logistic", "adaline", "sigmoid-squared"])
@pytest.mark.parametrize("batch_size", [1, 7, 64, 149, 10_000])
def test_any_batch_size_ends_within_one_percent_of_the_optimum(loss, batch_size):
    X, y = make_data(150)
    best = fit_model(X, y, loss=loss, solver=DESCENT).submodels[0]
    [submodel] = fit_model(
        X, y, loss=loss, solver=DESCENT, batch_size=batch_size, max_epochs=100
    ).submodels
    assert best.status is FitStatus.CONVERGED
    assert submodel.cost == pytest.approx(best.cost, rel=0.01)


def test_shuffled_batches_repeat_exactly():
    X, y = make_data()
    first, second = (fit_model(X, y, solver=DESCENT, batch_size=5, max_epochs=3) for _ in range(2))
    assert (first.theta == second.theta).all()


@pytest.mark.parametrize("solver", SOLVERS)
def test_adaline_is_least_squares(solver):
    X, y = make_data()
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]
    model = fit_model(X, y, loss="adaline", solver=solver)
    scores = model.compute_scores(X)
    assert_allclose(model.compute_coefficients()[:, 0], expected, atol=1e-5)
    assert (model.predict(scores) == (scores[:, 0] >= 0.5)).all()


@pytest.mark.parametrize("copies", [1, 10])
def test_adalines_rate_does_not_depend_on_the_row_count(copies):
    X, y = (np.repeat(array, copies, axis=0) for array in SIX_ROWS)
    model = fit_model(X, y, loss="adaline", solver=DESCENT, scale=False, learning_rate=0.1)
    assert_allclose(model.compute_coefficients()[:, 0], [-0.2, 0.2], atol=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("loss", "classes", "l2"),
    [("logistic", 2, 0), ("logistic", 2, 0.1), ("adaline", 2, 0), ("logistic", 3, 0)],
)
def test_l1_meets_its_optimality_conditions_with_exact_zeros(solver, loss, classes, l2):
    X, y = make_data(200, 4, classes)
    model = fit_model(
        X, y, solver=solver, loss=loss, l1=0.03, l2=l2, degree=2, multiclass="softmax"
    )
    theta = model.submodels[0].theta
    gradient = build_submodel_objective(model, 0, X, y).gradient(theta)
    weights, slopes = theta[1:], gradient[1:]
    used = weights != 0
    assert model.status is FitStatus.CONVERGED
    assert 0 < used.sum() < used.size
    assert_allclose(gradient[0], 0, atol=2e-6)
    assert_allclose(slopes[used], -0.03 * np.sign(weights[used]), atol=2e-6)
    assert np.abs(slopes[~used]).max() <= 0.03 + 2e-6


def test_mini_batches_find_the_same_zero_weights():
    X, y = make_data(200, 4)
    noisy = fit_model(X, y, l1=0.05, degree=2, solver=DESCENT, batch_size=10, max_epochs=100)
    assert 0 < np.count_nonzero(noisy.theta[1:]) < len(noisy.theta[1:])
    assert ((noisy.theta == 0) == (fit_model(X, y, l1=0.05, degree=2).theta == 0)).all()


def test_tiny_gradient_in_tiny_units_is_not_convergence():
    X, y = make_data()
    assert fit_model(X * 1e-9, y, solver=DESCENT, scale=False).status is FitStatus.OUT_OF_STEPS


@pytest.mark.parametrize(
    ("loss", "rate", "batch_size"),
    [("adaline", 3, None), ("adaline", 1e6, 1), ("logistic", 200, None), ("logistic", 1e6, 10)],
)
def test_too_large_a_rate_diverges_and_leaves_finite_results(loss, rate, batch_size):
    X, y = make_data()
    settings = {"loss": loss, "learning_rate": rate, "batch_size": batch_size, "max_epochs": 200}
    model = fit_model(X, y, solver=DESCENT, record=True, test_set=(X, y), **settings)
    history = model.submodels[0].history
    assert model.status is FitStatus.DIVERGED
    assert np.isfinite([history.train_cost, history.test_cost]).all()
    assert np.isfinite(model.compute_scores(X)).all()


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (300, {"l2": 0.1}),
        (30_000, {}),
        (300, {"solver": DESCENT, "learning_rate": 0.001, "l1": 0.01}),
        (300, {"solver": DESCENT, "batch_size": 20, "max_epochs": 10}),
    ],
)
def test_the_history_holds_true_costs_from_zero_to_the_end(rows, settings):
    X, y = make_data(rows + 100)
    train, test = (X[:rows], y[:rows]), (X[rows:], y[rows:])
    model = fit_model(*train, record=True, test_set=test, **settings)
    [submodel], history = model.submodels, model.submodels[0].history
    train_objective, test_objective = (
        build_submodel_objective(model, 0, *train),
        build_submodel_objective(model, 0, *test),
    )

    assert history.steps[:3].tolist() == [0, 1, 2]
    assert history.steps[-1] == submodel.step_count
    assert len(history.steps) <= 200
    assert (np.diff(history.steps) > 0).all()
    assert not history.thetas[0].any()
    unrecorded = fit(*train, 2, build_params(**settings), warm_start=False)
    assert (history.thetas[-1] == unrecorded.theta[:, 0]).all()
    assert_allclose(
        history.train_cost, [train_objective.loss(t) for t in history.thetas], rtol=1e-10
    )
    assert_allclose(
        history.test_cost, [test_objective.compute_mean_loss(t) for t in history.thetas]
    )


def test_a_stochastic_run_on_many_rows_is_bounded_and_shows_progress(monkeypatch):
    monkeypatch.setattr(work, "FIT_WORK_BUDGET", 3e8)
    X, y = make_data(100_000, 2)
    fractions = []
    model = fit_model(
        X, y, solver=DESCENT, batch_size=1, max_epochs=10**5, progress=fractions.append
    )
    [submodel] = model.submodels
    assert (submodel.status, submodel.step_count, submodel.hit_work_limit) == (
        FitStatus.OUT_OF_STEPS,
        1,
        True,
    )
    assert submodel.cost == pytest.approx(fit_model(X, y).submodels[0].cost, rel=0.01)
    assert 10 < len(fractions) <= 41
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


@pytest.mark.parametrize(
    ("shape", "classes", "settings", "changes"),
    [
        ((100, 10), 2, {"degree": 10}, {"degree": 3}),
        ((2_000_000, 2), 2, {"degree": 10}, {"degree": 8}),
        ((1000, 501), 2, {}, None),
        ((5000, 300), 50, {"multiclass": "softmax"}, {"solver": DESCENT}),
        ((1_000_000, 2), 50, {"multiclass": "ovo"}, {"multiclass": "ova"}),
    ],
)
def test_oversized_fit_is_rejected_with_a_fix(shape, classes, settings, changes):
    X, y = np.broadcast_to(0.0, shape), np.arange(shape[0]) % classes
    with pytest.raises(InputError) as raised:
        fit_model(X, y, **settings)
    assert getattr(raised.value.fix, "changes", None) == changes


def test_fit_raises_a_typed_error_with_the_limits():
    X, y = make_data(100, 10)
    with pytest.raises(TooManyTermsError) as raised:
        fit(X, y, 2, build_params(degree=10))
    error = raised.value
    assert (error.term_count, error.max_terms, error.max_degree) == (184_755, 500, 3)


@pytest.mark.parametrize("kind", ["plain", "collinear", "huge", "tiny"])
def test_warm_start_reaches_the_optimum_on_badly_scaled_features(kind):
    X, y = make_data(3000, 30, strength=0.2)
    if kind == "collinear":
        X[:, 1] = X[:, 0] + 0.003 * X[:, 1]
    X *= {"huge": 1e25, "tiny": 1e-25}.get(kind, 1)
    model = fit_model(X, y, scale=False)
    assert_is_optimal(model, X, y)


def test_warm_start_does_not_hide_separation():
    X, y = make_data(3000, 30, strength=0.2)
    X[:, 0] = np.arange(len(y)) < 5
    y[:5] = 1
    assert fit_model(X, y).status is FitStatus.SEPARATED
