"""Comparison of a run with scikit-learn's fit."""

import pytest

from logreg_core.explain import sklearn_comparison
from logreg_core.explain.sklearn_comparison import compare_with_sklearn
from tests.fitted_runs import RUN_SETTINGS, fit_separated_classes, get_cached_run

MISMATCH_REASONS = {
    "unconverged": "not converged",
    "diverged": "diverged",
    "oscillating": "diverged",
}
MATCHING_KINDS = [
    kind for kind in RUN_SETTINGS if kind not in MISMATCH_REASONS and "sigmoid-squared" not in kind
]
MATCHING_KINDS.remove("firth")


@pytest.mark.parametrize("kind", MATCHING_KINDS)
def test_weights_match_sklearn(kind):
    run = get_cached_run(kind)
    comparison = compare_with_sklearn(run)
    assert comparison.weights == pytest.approx(comparison.sklearn_weights, abs=1e-4)
    assert "100% of the" in comparison.sentence
    assert (
        len(set(comparison.terms))
        == len(comparison.weights)
        == len(comparison.sklearn_weights)
        == run.model.theta.size
    )
    assert comparison.sentence.startswith("scikit-learn finds the same model.")


@pytest.mark.parametrize("kind", MISMATCH_REASONS)
def test_difference_from_sklearn_is_explained(kind):
    comparison = compare_with_sklearn(get_cached_run(kind))
    assert comparison.weights != pytest.approx(comparison.sklearn_weights, abs=0.01)
    assert MISMATCH_REASONS[kind] in comparison.sentence


def test_penalty_is_scaled_by_row_count():
    assert "alpha=54.0" in compare_with_sklearn(get_cached_run("ridge adaline")).estimator
    comparison = compare_with_sklearn(fit_separated_classes(firth=False))
    assert comparison.weights == pytest.approx(comparison.sklearn_weights, abs=1e-6)


def test_missing_equivalent_is_explained(monkeypatch):
    assert "sigmoid" in compare_with_sklearn(get_cached_run("sigmoid-squared")).reason
    assert "separated" in compare_with_sklearn(fit_separated_classes(l2=0)).reason
    monkeypatch.setattr(sklearn_comparison, "MAX_SKLEARN_WORK", 1000)
    assert "too long" in compare_with_sklearn(get_cached_run("binary")).reason
