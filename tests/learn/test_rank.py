"""Rank detection, and the removal of collinear columns from large tables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from logreg_core.errors import InputError
from logreg_core.learn.design import compute_gram, to_design
from logreg_core.learn.rank import compute_compact_svd, factorize_gram, find_independent_columns
from tests.learn.helpers import fit_model, make_data


def make_table(columns=12, offset=0.0, rows=18_000):
    X, y = make_data(rows, columns, strength=columns**-0.5)
    return (X + offset) * np.geomspace(1e-3, 1e3, columns), y


@pytest.mark.parametrize("seed", range(12))
def test_gram_factor_has_the_same_independent_columns_as_the_design(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(6000, 24))
    X[:, 4:8] = np.eye(4)[rng.choice(4, len(X), p=[0.6, 0.3, 0.099, 0.001])]
    for column in rng.choice(24, 3, replace=False):
        # Combinations include later columns, tiny coefficients and one perturbed cell.
        others = np.delete(X, column, axis=1)[:, rng.choice(23, 3)]
        X[:, column] = others @ [1, -2, rng.choice([1, 1, 1e-3])]
        X[rng.integers(len(X)), column] += rng.choice([0, 0, 0, 1e-7])
    design = to_design(X)
    factor = factorize_gram(design, compute_gram(design))
    assert_allclose(factor.T @ factor, compute_gram(design), atol=1e-12)
    assert find_independent_columns(factor) == find_independent_columns(design.T)


def test_compact_svd_has_the_rank_of_the_matrix_and_reproduces_it():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(9, 3)) @ rng.normal(size=(3, 5))
    left, singular_values, right = compute_compact_svd(matrix)
    assert len(singular_values) == 3
    assert_allclose(left * singular_values @ right, matrix)


@pytest.mark.parametrize("l2", [0, 0.02])
@pytest.mark.parametrize("shared", [0, 1])
@pytest.mark.parametrize(("rows", "columns"), [(100_000, 2), (25_000, 8), (6000, 81)])
def test_large_table_matches_scikit_learn(rows, columns, shared, l2):
    X, y = make_data(rows, columns, strength=columns**-0.5)
    X += shared * X[:, :1] + 10
    C = 1 / (rows * l2) if l2 else np.inf
    reference = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12).fit(scale(X), y)
    expected = [*reference.intercept_, *reference.coef_[0]]
    assert_allclose(fit_model(X, y, l2=l2).theta[:, 0], expected, atol=1e-7)


@pytest.mark.parametrize("offset", [0, 1.9, 50])
@pytest.mark.parametrize("kind", ["constant", "zero", "sum", "every level"])
@pytest.mark.parametrize("columns", [12, 30])
def test_collinear_column_of_a_large_table_is_dropped(kind, offset, columns):
    X, y = make_table(columns, offset)
    if kind == "every level":
        X[:, -4:] = np.eye(4)[np.arange(len(y)) % 4]
    else:
        X[:, -1] = {"constant": 0.1, "zero": 0, "sum": X[:, 5] + X[:, 6]}[kind]
    model = fit_model(X, y)
    assert model.feature_transform.dropped_terms == ((columns - 1,),)
    reference = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    reference.fit(scale(X[:, :-1]), y)
    assert_allclose(model.theta[:, 0], [*reference.intercept_, *reference.coef_[0]], atol=1e-7)
    assert_allclose(
        model.compute_scores(X)[:, 0], reference.decision_function(scale(X[:, :-1])), atol=1e-6
    )


def test_constant_beyond_float32_range_is_dropped():
    X, y = make_table(30)
    X[:, 3] = 1e200
    model = fit_model(X, y)
    assert model.feature_transform.dropped_terms == ((3,),)
    assert_allclose(model.theta, fit_model(np.delete(X, 3, axis=1), y).theta, atol=1e-7)


def test_column_that_differs_in_one_row_is_kept():
    X, y = make_table()
    X[:, -1] = X[:, -2]
    X[1, -1] += 1e-5 * X[:, -1].std()
    assert fit_model(X, y).feature_transform.dropped_terms == ()


def test_column_that_differs_in_a_few_rows_is_kept():
    X, y = make_table()
    X[:, -1] = X[:, -2]
    X[1:20, -1] += 5 * X[:, -1].std()
    assert fit_model(X, y).feature_transform.dropped_terms == ()


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("rows", [1, slice(None)])
def test_non_finite_value_is_rejected(value, rows):
    X, y = make_table()
    X[rows, 3] = value
    with pytest.raises(InputError, match="NaN or infinity"):
        fit_model(X, y)
