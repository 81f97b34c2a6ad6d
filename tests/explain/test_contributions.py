"""The per-term breakdown of a single prediction."""

import numpy as np
import pandas as pd
import pytest

from logreg_core.errors import InputError
from logreg_core.explain.contributions import explain_prediction
from tests.fitted_runs import RUN_SETTINGS, fit_frame, get_cached_run, make_patient_frame
from tests.shared_cases import CASES_DIRECTORY, needs_cases


@pytest.mark.parametrize("kind", RUN_SETTINGS)
def test_contributions_sum_to_the_row_score(kind):
    run = get_cached_run(kind)
    breakdown = explain_prediction(
        run, run.dataset.features.iloc[3].to_dict(), run.scores.shape[1] - 1
    )
    np.testing.assert_allclose(breakdown.scores, run.scores[3])
    assert breakdown.contributions.sum() == pytest.approx(breakdown.z) == run.scores[3, -1]
    assert len(breakdown.terms) == len(breakdown.contributions)


def test_polynomial_contributions_stay_small_far_from_the_origin():
    frame = make_patient_frame()[["age", "state"]]
    run = fit_frame(frame.assign(age=frame.age + 1e6), degree=6, l2=0.01)
    breakdown = explain_prediction(run, {"age": 1e6 + 55})
    assert np.abs(breakdown.contributions).max() < 5
    assert breakdown.contributions.sum() == pytest.approx(breakdown.z, abs=1e-12)


@needs_cases
def test_breakdown_matches_the_published_example():
    frame = pd.read_csv(
        CASES_DIRECTORY / "published" / "ex2data1.txt", names=["a", "b", "admitted"]
    )
    breakdown = explain_prediction(fit_frame(frame, test_size=0), {"a": 45, "b": 85})
    assert 1 / (1 + np.exp(-breakdown.z)) == pytest.approx(0.776291, abs=1e-6)
    assert breakdown.contributions == pytest.approx([-25.161334, 45 * 0.2062317, 85 * 0.2014716])


@pytest.mark.parametrize(
    ("values", "message"),
    [({"age": "old"}, "needs a number"), ({"ward": "south"}, "“east”"), ({"age": 1e200}, "large")],
)
def test_invalid_values_raise_input_error(values, message):
    with pytest.raises(InputError, match=message):
        explain_prediction(get_cached_run("polynomial"), values)


def test_imputed_sentinel_is_reported():
    run = fit_frame(make_patient_frame(), zero_is_missing=("age",))
    assert explain_prediction(run, {"age": 0, "dose": 0}).imputed_sentinels == {
        "age": (0, run.encoder.imputation_values["age"])
    }
    assert explain_prediction(run, {"age": 1}).imputed_sentinels == {}
