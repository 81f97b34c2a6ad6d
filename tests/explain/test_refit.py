"""Retraining of a run with changed settings or on other rows."""

import numpy as np
import pytest

from logreg_core.explain.refit import NO_ROWS, refit, select_rows
from tests.fitted_runs import fit_frame, make_patient_frame


@pytest.mark.parametrize(
    "changes",
    [{"l2": 0.1}, {"features": ("age", "ward")}, {"bend": ("age",)}, {"degree": 2, "l1": 0.01}],
)
def test_refit_equals_loading_and_training_with_changed_settings(changes):
    refitted, expected = (
        refit(fit_frame(make_patient_frame()), changes),
        fit_frame(make_patient_frame(), **changes),
    )
    assert (refitted.run_config, refitted.term_names) == (expected.run_config, expected.term_names)
    np.testing.assert_array_equal(refitted.scores, expected.scores)


def test_unchanged_run_is_retrained_only_on_other_rows():
    run = fit_frame(make_patient_frame())
    assert refit(run, {"degree": 1}) is run
    refitted = refit(run, {}, rows=(run.train_rows[::2], NO_ROWS))
    assert refitted.model.submodels[0].row_count == len(run.train_rows[::2])
    assert len(refitted.scores) == len(run.scores)


def test_selected_rows_keep_their_split_and_give_the_same_fit():
    run = fit_frame(make_patient_frame())
    train, test = run.train_rows[::2], run.test_rows[::3]
    subset, full = refit(select_rows(run, train, test), {}), refit(run, {}, rows=(train, test))
    assert len(subset.scores) == len(train) + len(test)
    np.testing.assert_array_equal(subset.scores[subset.test_rows], full.scores[test])
