"""Fits and curves against published results."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from logreg_core.assess.sweep import threshold_sweep
from logreg_core.learn.history import FitStatus
from logreg_core.learn.losses import sigmoid
from logreg_core.learn.model import build_submodel_objective
from tests.learn.helpers import DESCENT, fit_model
from tests.shared_cases import CASES_DIRECTORY, PUBLISHED_CASES, needs_cases

pytestmark = needs_cases
UNPENALIZED = [name for name, case in PUBLISHED_CASES.items() if "se" in case["recomputed"]]


def load_case(name):
    case = PUBLISHED_CASES[name]
    table = pd.read_csv(CASES_DIRECTORY / "published" / case["file"], **case["pandas_options"])
    if name == "challenger":
        table = table[table[case["target"]].isin(["0", "1"])]
    features = table[case["features"]]
    if name == "ucla_admissions":
        features = features.astype({"rank": str})
    X = pd.get_dummies(features, drop_first=True).to_numpy(dtype=float)
    return X, (table[case["target"]] == case["positive"]).to_numpy(dtype=int), case["recomputed"]


@pytest.mark.parametrize("name", UNPENALIZED)
@pytest.mark.parametrize("scale", [True, False])
def test_newton_reproduces_the_case(name, scale):
    X, y, expected = load_case(name)
    model = fit_model(X, y, scale=scale)
    [submodel], to_original = model.submodels, model.feature_transform.original_units_matrix
    covariance = np.linalg.inv(
        len(y) * build_submodel_objective(model, 0, X, y).gradient_hessian(submodel.theta)[1]
    )
    sweep = threshold_sweep(y, model.compute_scores(X)[:, 0])

    assert submodel.status is FitStatus.CONVERGED
    assert_allclose(model.compute_coefficients()[:, 0], expected["coef"], rtol=1e-6)
    assert_allclose(
        np.sqrt(np.diag(to_original @ covariance @ to_original.T)), expected["se"], rtol=1e-6
    )
    assert submodel.cost == pytest.approx(expected["mean_log_loss"], rel=1e-10)
    assert sweep.auc == pytest.approx(expected["auc"])
    assert vars(sweep.at(0)) == expected["confusion"]


@pytest.mark.parametrize("name", UNPENALIZED)
def test_descent_converges_to_the_case(name):
    X, y, expected = load_case(name)
    model = fit_model(X, y, solver=DESCENT)
    assert model.status is FitStatus.CONVERGED
    assert_allclose(model.compute_coefficients()[:, 0], expected["coef"], rtol=2e-3)


def test_exam_scores_cost_gradient_and_boundary():
    X, y, expected = load_case("ng_ex2data1")
    objective = build_submodel_objective(fit_model(X, y, scale=False), 0, X, y)
    for where, theta in (("zero", np.zeros(3)), ("test", np.array([-24, 0.2, 0.2]))):
        assert objective.loss(theta) == pytest.approx(expected[f"cost_at_{where}"])
        assert_allclose(objective.gradient(theta), expected[f"grad_at_{where}"])
    z = fit_model(X, y).compute_scores(np.array([[45, 85], [30, 94.179]]))[:, 0]
    assert sigmoid(z[0]) == pytest.approx(0.776291, abs=1e-6)
    assert z[1] == pytest.approx(0, abs=2e-4)


def test_microchips_at_degree_six():
    X, y, expected = load_case("ng_ex2data2_degree6")
    model = fit_model(X, y, degree=6, scale=False, l2=1 / len(y))
    assert_allclose(model.compute_coefficients()[:, 0], expected["coef"], rtol=1e-6)
    assert model.submodels[0].cost == pytest.approx(expected["penalised_cost"], rel=1e-10)
    objective = build_submodel_objective(
        fit_model(X, y, degree=6, scale=False, l2=10 / len(y)), 0, X, y
    )
    assert objective.loss(np.ones(28)) == pytest.approx(expected["cost_at_ones_lambda10"])
    assert_allclose(objective.gradient(np.ones(28))[:5], expected["grad5_at_ones_lambda10"])


@pytest.mark.parametrize("scale", [True, False])
def test_endometrial_is_quasi_separated_by_its_first_feature(scale):
    X, y, expected = load_case("endometrial_separation")
    for solver in (DESCENT, "newton"):
        model = fit_model(X, y, scale=scale, solver=solver)
        [submodel] = model.submodels
        assert (submodel.status, submodel.separation, submodel.diverging_terms) == (
            FitStatus.SEPARATED,
            "quasi",
            (0,),
        )
    assert_allclose(model.compute_coefficients()[[0, 2, 3], 0], expected["finite_coef"], rtol=1e-6)


@pytest.mark.parametrize("name", ["asah_s100b", "asah_wfns", "fawcett"])
def test_areas_of_published_scores(name):
    X, y, expected = load_case(name)
    sweep = threshold_sweep(y, X[:, 0])
    assert sweep.auc == pytest.approx(expected["auc"])
    assert sweep.average_precision == pytest.approx(expected["average_precision"])


def test_fawcetts_curve():
    X, y, expected = load_case("fawcett")
    sweep = threshold_sweep(y, X[:, 0])
    assert_allclose(sweep.counts.false_positive_rate, expected["fpr"])
    assert_allclose(sweep.counts.recall, expected["tpr"])
    for row in expected["by_threshold"]:
        assert {"threshold": row["threshold"], **vars(sweep.at(row["threshold"]))} == row
