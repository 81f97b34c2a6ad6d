from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

from logreg_core.learn.history import FitStatus
from logreg_core.learn.losses import logit
from logreg_core.learn.model import build_submodel_objective
from tests.learn.helpers import DESCENT, fit_model, make_data

WRAPPERS = {"ova": OneVsRestClassifier, "ovo": OneVsOneClassifier, "softmax": lambda model: model}
X, Y = make_data(400, 2, classes=4, seed=3)


def fit_reference(strategy, C=np.inf):
    return WRAPPERS[strategy](LogisticRegression(C=C, tol=1e-10, solver="newton-cg")).fit(X, Y)


@pytest.mark.parametrize("strategy", WRAPPERS)
@pytest.mark.parametrize("solver", ["newton", DESCENT])
def test_strategies_predict_as_scikit_learn_does(strategy, solver):
    model, expected = fit_model(X, Y, multiclass=strategy, solver=solver), fit_reference(strategy)
    scores = model.compute_scores(X)
    assert model.status is FitStatus.CONVERGED
    assert (model.predict(scores) == expected.predict(X)).all()
    assert_allclose(model.decision_function(scores), expected.decision_function(X), atol=1e-3)


def test_penalized_softmax_has_scikit_learns_coefficients():
    model = fit_model(X, Y, multiclass="softmax", l2=1 / len(Y), scale=False)
    assert_allclose(
        model.compute_coefficients()[1:].T, fit_reference("softmax", C=1).coef_, atol=1e-6
    )


@pytest.mark.parametrize("strategy", ["ova", "ovo"])
def test_adaline_predicts_as_least_squares_classifiers_do(strategy):
    model = fit_model(X, Y, loss="adaline", multiclass=strategy)
    scores, expected = (
        model.compute_scores(X),
        WRAPPERS[strategy](RidgeClassifier(alpha=0)).fit(X, Y),
    )
    assert (model.predict(scores) == expected.predict(X)).all()


@pytest.mark.parametrize("strategy", WRAPPERS)
def test_two_classes_collapse_to_the_binary_model(strategy):
    model = fit_model(X, Y % 2, multiclass=strategy, l2=0.1)
    scores = model.compute_scores(X)
    assert (model.strategy, model.submodels[0].classes) == ("binary", (1,))
    assert (model.theta == fit_model(X, Y % 2, l2=0.1).theta).all()
    assert (model.compute_class_scores(scores, 0) == -model.compute_class_scores(scores, 1)).all()


def test_each_pair_is_trained_on_its_own_rows():
    model = fit_model(X, Y, multiclass="ovo", record=True, test_set=(X[Y == 0], Y[Y == 0]))
    assert [submodel.classes for submodel in model.submodels][2:4] == [(0, 3), (1, 2)]
    for index, submodel in enumerate(model.submodels):
        assert submodel.row_count == np.isin(Y, submodel.classes).sum()
        assert build_submodel_objective(model, index, X, Y).loss(submodel.theta) == pytest.approx(
            submodel.cost
        )
        assert (submodel.history.test_cost is None) == (0 not in submodel.classes)


@pytest.mark.parametrize("scale", [True, False])
def test_column_constant_within_a_pair_does_not_change_its_fit(scale):
    extended = np.column_stack([X, (Y == 3) & (X[:, 0] > 0)])
    model = fit_model(extended, Y, multiclass="ovo", scale=scale)
    assert [submodel.status is FitStatus.SEPARATED for submodel in model.submodels] == [
        0,
        0,
        1,
        0,
        1,
        1,
    ]
    assert model.submodels[0].cost == pytest.approx(
        fit_model(X, Y, multiclass="ovo").submodels[0].cost
    )


def test_tied_votes_go_to_the_largest_summed_score():
    model = replace(fit_model(X, Y, multiclass="ovo"), class_count=3)
    # B over A, C over A and C over B. In the first row each class wins once.
    scores = logit(np.array([[0.45, 0.6, 0.1], [0.45, 0.4, 0.001]]))
    assert model.predict(scores).tolist() == [1, 0]
    assert model.find_tied_votes(scores).tolist() == [True, False]


def test_softmax_scores_a_class_by_its_log_odds_without_rounding():
    model = fit_model(X, Y, multiclass="softmax")
    expected = logit(fit_reference("softmax").predict_proba(X)[:, 2])
    assert_allclose(model.compute_class_scores(model.compute_scores(X), 2), expected, atol=1e-5)
    assert model.compute_class_scores(np.array([[900.0, 0, -900, -900]]), 0) == 900
