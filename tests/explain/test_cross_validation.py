"""Out-of-fold scores of the training set."""

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from logreg_core.errors import InputError
from logreg_core.evaluation import evaluate_run
from logreg_core.explain import cross_validation
from logreg_core.explain.cross_validation import cross_validate
from tests.fitted_runs import fit_frame, get_cached_run, make_patient_frame


def test_out_of_fold_scores_match_sklearn_pipeline():
    run = fit_frame(
        make_patient_frame(with_missing=True).drop(columns="ward"),
        fill_missing=True,
        mark_gaps=False,
    )
    folds = cross_validate(run)
    pipeline = make_pipeline(
        SimpleImputer(strategy="median"),
        StandardScaler(),
        LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10),
    )
    arguments = pipeline, run.dataset.features.take(run.train_rows), run.dataset.y[run.train_rows]
    split = PredefinedSplit(folds.fold_indices)
    expected = cross_val_predict(*arguments, cv=split, method="decision_function")
    np.testing.assert_allclose(folds.scores[:, 0], expected, atol=1e-6)
    aucs = cross_val_score(*arguments, cv=split, scoring="roc_auc")
    np.testing.assert_allclose(folds.compute_fold_aucs(evaluate_run(run)), aucs)


def test_progress_increases_to_one():
    fractions = []
    cross_validate(get_cached_run("ova"), fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_rare_class_reduces_fold_count_and_single_row_raises():
    frame = make_patient_frame(60).assign(state=["rare"] * 3 + ["usual"] * 57)
    run = fit_frame(frame)
    folds = cross_validate(run)
    assert folds.fold_count == 2
    assert np.isfinite(folds.compute_fold_aucs(evaluate_run(run))).all()
    with pytest.raises(InputError, match="only one of “rare”"):
        cross_validate(fit_frame(frame.iloc[1:].reset_index(drop=True)))


def test_large_dataset_is_fitted_on_subsample_and_fully_scored(monkeypatch):
    run = fit_frame(make_patient_frame(6000))
    full = cross_validate(run)
    monkeypatch.setattr(cross_validation, "MIN_SAMPLE_ROWS", 2000)
    monkeypatch.setattr(cross_validation, "MIN_SAMPLE_ROWS_PER_CLASS", 500)
    subsampled = cross_validate(run)
    assert 0 < np.abs(subsampled.scores - full.scores).mean() < 0.15
