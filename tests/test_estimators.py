import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from logreg_core import AdalineClassifier, LogisticClassifier
from tests.learn.helpers import DESCENT, SIX_ROWS, make_data


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticClassifier(),
        LogisticClassifier(multiclass="softmax", l2=0.01),
        LogisticClassifier(multiclass="ovo", l1=0.01),
        LogisticClassifier(solver=DESCENT, max_epochs=50),
        AdalineClassifier(),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learns_estimator_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (1, 2), ("no", "yes"), (False, True), (3, 99)])
def test_any_two_labels_give_the_same_fit(labels):
    X, y = SIX_ROWS[0], np.array(labels)[SIX_ROWS[1]]
    model = LogisticClassifier().fit(X, y)
    assert_allclose([model.intercept_, *model.coef_], [[-4.249097], [1.214028]], rtol=1e-6)
    assert model.predict([[1], [6]]).tolist() == model.classes_.tolist() == list(labels)
    assert model.stop_ == "converged"


@pytest.mark.parametrize(
    ("settings", "status", "message"),
    [
        ({"max_epochs": 1}, "out of steps", "not converged after 1 Newton step"),
        ({"solver": DESCENT, "learning_rate": 1e-3}, "out of steps", "can still fall"),
        ({"solver": DESCENT, "learning_rate": 35}, "out of steps", "bouncing after 2,000"),
        ({"solver": DESCENT, "learning_rate": 1e4}, "diverged", "diverged after"),
    ],
)
def test_an_unfinished_fit_warns_with_its_diagnosis(settings, status, message):
    with pytest.warns(ConvergenceWarning, match=message) as raised:
        assert LogisticClassifier(**settings).fit(*make_data()).stop_ == status
    assert [warning.filename for warning in raised] == [__file__]


def test_the_signs_flip_with_the_positive_class():
    model = LogisticClassifier().fit(SIX_ROWS[0], np.where(SIX_ROWS[1], "ill", "well"))
    assert model.coef_[0, 0] == pytest.approx(-1.214028)


def test_dropped_term_has_a_zero_in_coef():
    X, y = make_data()
    X[:, 0] = X[:, 0] > 0
    model = LogisticClassifier(degree=2).fit(X, y)
    terms = PolynomialFeatures(2, include_bias=False).fit_transform(X)
    assert model.coef_[0, 3] == 0
    assert_allclose(terms @ model.coef_[0] + model.intercept_, model.decision_function(X))


@pytest.mark.parametrize(("strategy", "classes"), [("ova", 2), ("ova", 3), ("softmax", 3)])
def test_probabilities_are_scikit_learns(strategy, classes):
    X, y = make_data(classes=classes)
    reference = LogisticRegression(C=np.inf, tol=1e-10)
    reference = OneVsRestClassifier(reference) if strategy == "ova" else reference
    ours = LogisticClassifier(multiclass=strategy).fit(X, y).predict_proba(X)
    assert_allclose(ours, reference.fit(X, y).predict_proba(X), atol=1e-6)


def test_predict_proba_exists_only_for_probabilistic_models():
    X, y = make_data(classes=3)
    assert not hasattr(AdalineClassifier().fit(X, y), "predict_proba")
    assert not hasattr(LogisticClassifier(multiclass="ovo").fit(X, y), "predict_proba")
    assert hasattr(LogisticClassifier(multiclass="ovo").fit(X, y % 2), "predict_proba")


def test_a_grid_search_over_a_pipeline_finds_the_degree():
    X = pd.DataFrame(make_data(columns=2)[0], columns=["a", "b"])
    pipeline = make_pipeline(StandardScaler(), LogisticClassifier(l2=0.01))
    search = GridSearchCV(pipeline, {"logisticclassifier__degree": np.arange(1, 3)})
    assert search.fit(X, X.a * X.b > 0).best_params_ == {"logisticclassifier__degree": 2}


@pytest.mark.parametrize(
    "setting", [{"degree": 11}, {"l2": -1}, {"l1": np.nan}, {"solver": "lbfgs"}, {"batch_size": 0}]
)
def test_a_setting_out_of_bounds_is_named(setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))}="):
        LogisticClassifier(**setting).fit(*SIX_ROWS)


def test_the_core_imports_without_scikit_learn_or_scipy():
    script = (
        "import sys, logreg_core.learn.model; from logreg_core import threshold_sweep;"
        "print({'sklearn', 'scipy'} & set(sys.modules))"
    )
    root = Path(__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"set()"


def test_plain_arrays_are_checked_like_any_other_input():
    X, y = make_data()
    model = LogisticClassifier().fit(pd.DataFrame(X, columns=list("abc")), y).fit(X[:, :2], y)
    assert (model.n_features_in_, hasattr(model, "feature_names_in_")) == (2, False)
    for rows, labels in [(X, y[1:]), (X[:0], y[:0]), (X[:, 0], y), (X * [1, np.nan, 1], y)]:
        with pytest.raises(ValueError, match=r"samples|sample\(s\)|2D|NaN"):
            model.fit(rows, labels)


def test_refit_on_an_array_removes_feature_names():
    X, y = make_data()
    model = LogisticClassifier().fit(pd.DataFrame(X, columns=["a", "b", "c"]), y).fit(X[:, :2], y)
    assert model.n_features_in_ == 2
    assert not hasattr(model, "feature_names_in_")
