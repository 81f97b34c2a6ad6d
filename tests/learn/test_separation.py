import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.datasets import load_iris

from logreg_core.learn.history import FitStatus
from tests.learn.helpers import DESCENT, SIX_ROWS, fit_model, make_data
from tests.verdict.helpers import train_source


def classify_separation_by_lp(terms, y):
    """Raise as many margins as possible to 1, and lower none."""
    design = np.linalg.qr(np.column_stack([np.ones(len(y)), terms]))[0]
    one_hot = np.eye(y.max() + 1)
    margins = [
        np.kron(row, (one_hot[own] - other)[1:])
        for row, own in zip(design, y, strict=True)
        for other in np.delete(one_hot, own, axis=0)
    ]
    count, width = np.shape(margins)
    raised = -linprog(
        c=[0] * width + [-1] * count,
        A_ub=np.hstack([-np.array(margins), np.eye(count)]),
        b_ub=np.zeros(count),
        bounds=[(None, None)] * width + [(0, 1)] * count,
    ).fun
    return {0: None, count: "complete"}.get(round(raised), "quasi")


def test_random_cases_agree_with_a_linear_program():
    kinds = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        rows, classes, degree = (int(rng.choice(v)) for v in ([12, 30, 90], [2, 2, 3], [1, 1, 2]))
        X, y = make_data(rows, 2, classes, seed, strength=rng.choice([0.5, 2, 10]))
        X = [X, X.round(), np.exp(X), np.column_stack([X[:, 0] > 1.3, X[:, 1]])][seed % 4]
        y = np.unique(y, return_inverse=True)[1]
        settings = {"degree": degree, "scale": seed % 3 > 0, "multiclass": "softmax"}
        if y.any():
            model = fit_model(X, y, **settings)
            descended = fit_model(X, y, solver=DESCENT, max_epochs=5, **settings)
            kinds.append(classify_separation_by_lp(model.feature_transform.transform(X), y))
            assert (
                model.submodels[0].separation == descended.submodels[0].separation == kinds[-1]
            ), seed
            assert model.status is (FitStatus.SEPARATED if kinds[-1] else FitStatus.CONVERGED), seed
    assert min(kinds.count(kind) for kind in (None, "quasi", "complete")) >= 20


@pytest.mark.parametrize(
    "settings", [{}, {"solver": DESCENT}, {"solver": DESCENT, "loss": "sigmoid-squared"}]
)
def test_separated_classes_get_a_boundary_between_them(settings):
    model = fit_model(SIX_ROWS[0], np.array([0, 0, 0, 1, 1, 1]), **settings)
    intercept, slope = model.compute_coefficients()[:, 0]
    assert (model.status, model.submodels[0].separation) == (FitStatus.SEPARATED, "complete")
    assert 3 < -intercept / slope < 4


@pytest.mark.parametrize("settings", [{"l2": 1e-6}, {"l1": 1e-3}, {"loss": "adaline"}])
def test_a_penalty_or_adaline_has_an_optimum_on_separated_classes(settings):
    assert (
        fit_model(SIX_ROWS[0], np.array([0, 0, 0, 1, 1, 1]), **settings).status
        is FitStatus.CONVERGED
    )


@pytest.mark.parametrize("rows", [200, 3000, 60_000])
@pytest.mark.parametrize("columns", [2, 14])
def test_single_row_category_is_quasi_separated_at_any_margin(rows, columns):
    X, y = make_data(rows, columns, strength=0.7)
    z = fit_model(X, y).compute_scores(X)[:, 0]
    for row in (z.argmax(), z.argmin()):
        far, labels = X.copy(), y.copy()
        far[row] *= 20 if z[row] > 0 else 1
        labels[row] = 1
        [submodel] = fit_model(np.column_stack([far, np.arange(rows) == row]), labels).submodels
        assert (submodel.status, submodel.separation, submodel.diverging_terms) == (
            FitStatus.SEPARATED,
            "quasi",
            (columns,),
        )


def test_zero_gradient_on_separated_classes_is_not_convergence():
    [submodel] = fit_model(
        SIX_ROWS[0], np.array([0, 0, 0, 1, 1, 1]), solver=DESCENT, learning_rate=500
    ).submodels
    assert submodel.step_count < 10
    assert submodel.status is FitStatus.SEPARATED


def test_tiny_overlap_with_an_outlier_is_not_separation():
    x = np.array([*np.linspace(-5, 5, 200), -1e-3, 1e-3, 1e6])
    y = np.array([0] * 100 + [1] * 100 + [1, 0, 1])
    assert fit_model(x[:, None], y).status is FitStatus.CONVERGED
    assert fit_model(x[:, None], y, solver=DESCENT).status is FitStatus.OUT_OF_STEPS


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("ova", ["complete", None, None]),
        ("ovo", ["complete", "complete", None]),
        ("softmax", ["quasi"]),
    ],
)
def test_setosa_is_separated_from_the_other_irises(strategy, expected):
    X, y = load_iris(return_X_y=True)
    model = fit_model(X, y, multiclass=strategy)
    assert [submodel.separation for submodel in model.submodels] == expected
    assert model.status is FitStatus.SEPARATED
    assert np.mean(model.predict(model.compute_scores(X)) == y) >= 0.98


@pytest.mark.parametrize("seed", range(4))
def test_firths_fit_converges_where_one_column_decides_the_class(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(1500, 6)), columns=list("abcdef"))
    table["earnings"] = rng.lognormal(0, 1.5, 1500) * (rng.random(1500) < 0.8)
    run = train_source(table.assign(y=(table.earnings == 0).astype(int)), test_size=0)
    assert (run.model.params.firth, run.model.status) == (True, FitStatus.CONVERGED)

    # Firth's modified score is zero at the fit.
    x = np.column_stack([np.ones(1500), run.encode_rows(run.train_rows)])
    p = np.exp(-np.logaddexp(0, -run.scores[:, 0]))
    q, _ = np.linalg.qr(x * np.sqrt(p * (1 - p))[:, None])
    score = x.T @ (run.dataset.y - p + (q**2).sum(axis=1) * (0.5 - p))
    np.testing.assert_allclose(score, 0, atol=1e-4)
