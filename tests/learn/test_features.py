import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, scale

from logreg_core.errors import InputError
from logreg_core.learn.features import count_polynomial_terms
from logreg_core.learn.history import FitStatus
from tests.learn.helpers import fit_model, make_data


def test_terms_are_named_and_ordered_as_in_scikit_learn():
    X, y = make_data(columns=2)
    basis = fit_model(X, y, degree=3, scale=False).feature_transform
    reference = PolynomialFeatures(3, include_bias=False).fit(X)
    assert basis.format_term_names(["Age", "Fare"])[:5] == (
        "Age",
        "Fare",
        "Age²",
        "Age·Fare",
        "Fare²",
    )
    assert (basis.powers == reference.powers_).all()
    assert_allclose(basis.transform(X), reference.transform(X))
    assert count_polynomial_terms(2, 3) == 9


def test_scaling_standardizes_then_expands_then_standardizes():
    X, y = make_data()
    X = X * [1, 50, 0.01] + [0, 300, -2]
    expected = scale(PolynomialFeatures(3, include_bias=False).fit_transform(scale(X)))
    assert_allclose(fit_model(X, y, degree=3).feature_transform.transform(X), expected, atol=1e-9)


@pytest.mark.parametrize("degree", [1, 2, 4])
@pytest.mark.parametrize("scaled", [True, False])
def test_coefficients_apply_to_raw_products_also_when_terms_are_dropped(degree, scaled):
    X, y = make_data()
    X = np.column_stack([X[:, 0] > 0, 3 * X[:, 1] + 5, np.round(X[:, 2]).clip(-1, 1)])
    model = fit_model(X, y, degree=degree, scale=scaled, l2=0.01)
    raw = (X[:, None] ** model.feature_transform.powers).prod(axis=2)
    coefficients = model.compute_coefficients()
    assert_allclose(coefficients[0] + raw @ coefficients[1:], model.compute_scores(X), atol=1e-8)
    assert bool(model.feature_transform.dropped_terms) == (degree > 1)


@pytest.mark.parametrize("scaled", [True, False])
def test_constant_column_is_dropped_without_changing_scores(scaled):
    X, y = make_data(1000, 2)
    padded = np.column_stack([np.full(1000, 14.62), X])
    model = fit_model(padded, y, scale=scaled)
    assert model.feature_transform.format_dropped_names("kab") == ("k",)
    padded[:, 0] = 99
    assert_allclose(model.compute_scores(padded), fit_model(X, y).compute_scores(X), atol=1e-7)


def test_constant_columns_give_an_intercept_only_model():
    y = np.array([0, 1, 1, 1])
    model = fit_model(np.ones((4, 2)), y, degree=2)
    assert_allclose(model.compute_coefficients(), [[np.log(3)]])


@pytest.mark.parametrize("scaled", [True, False])
def test_the_later_of_redundant_terms_is_dropped(scaled):
    X, y = make_data(columns=2)
    a, b = X.T
    X = np.column_stack([a, 1.8 * a + 32, b, a - b, b > 0, b <= 0])
    assert fit_model(X, y, scale=scaled).feature_transform.format_dropped_names("afbdpn") == (
        "f",
        "d",
        "n",
    )


def test_ill_conditioned_terms_are_kept():
    X, y = make_data(2000, 2, strength=0.3)
    model = fit_model(X + np.array([0, 1]) * X[:, :1] * 3, y, degree=8)
    assert not model.feature_transform.dropped_terms
    assert model.submodels[0].cost == pytest.approx(
        fit_model(X, y, degree=8).submodels[0].cost, abs=1e-7
    )


@pytest.mark.parametrize("scaled", [True, False])
@pytest.mark.parametrize(
    ("unit", "offset", "degree"), [(100, 1.7e9, 1), (10, 2000, 3), (1e-9, 0, 2)]
)
def test_units_and_offsets_do_not_change_the_fit(scaled, unit, offset, degree):
    X, y = make_data(columns=2)
    moved = X * [unit, 1] + [offset, 0]
    model = fit_model(moved, y, degree=degree, scale=scaled)
    assert model.status is FitStatus.CONVERGED
    assert_allclose(
        model.compute_scores(moved), fit_model(X, y, degree=degree).compute_scores(X), atol=1e-5
    )


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_scaling_handles_squares_that_overflow_or_underflow(unit):
    X, y = make_data()
    assert_allclose(
        fit_model(X * unit, y).compute_scores(X * unit),
        fit_model(X, y).compute_scores(X),
        atol=1e-9,
    )


def test_unscaled_overflow_suggests_scaling():
    X, y = make_data()
    with pytest.raises(InputError, match="Turn scaling on") as raised:
        fit_model(X * 1e40, y, degree=10, scale=False)
    assert raised.value.fix.changes == {"scale": True}


def test_a_penalized_fit_keeps_more_terms_than_rows():
    X, y = make_data(20, 50)
    model = fit_model(X, y, l2=0.1, scale=False)
    reference = LogisticRegression(C=1 / (20 * 0.1), tol=1e-12, solver="newton-cg").fit(X, y)
    assert_allclose(model.compute_coefficients()[1:, 0], reference.coef_[0], atol=1e-6)
    assert len(fit_model(X, y).feature_transform.terms) == 19
