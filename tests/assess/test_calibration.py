import numpy as np
import pytest
from sklearn.metrics import brier_score_loss
from statsmodels.stats.proportion import proportion_confint

from logreg_core.assess.calibration import compute_calibration
from logreg_core.assess.predictions import Predictions
from logreg_core.learn.losses import sigmoid


def make_calibrated_sample(size, mean_logit):
    rng = np.random.RandomState(0)
    probabilities = sigmoid(rng.normal(mean_logit, 2, size))
    return rng.uniform(size=size) < probabilities, probabilities


def test_bins_and_brier_scores_match_reference_libraries():
    actual, probabilities = make_calibrated_sample(2000, 0)
    result = compute_calibration(Predictions(actual, probabilities))
    bins = np.split(np.argsort(probabilities), result.bin_sizes.cumsum()[:-1])
    np.testing.assert_allclose(
        result.mean_probabilities, [probabilities[rows].mean() for rows in bins]
    )
    np.testing.assert_allclose(result.positive_rates, [actual[rows].mean() for rows in bins])
    expected_bounds = proportion_confint(
        [actual[rows].sum() for rows in bins], result.bin_sizes, method="wilson"
    )
    np.testing.assert_allclose([result.low, result.high], expected_bounds)
    assert result.brier_score == pytest.approx(brier_score_loss(actual, probabilities))
    assert result.baseline_brier_score == pytest.approx(
        brier_score_loss(actual, [actual.mean()] * 2000)
    )


def test_rare_positives_are_spread_over_the_bins():
    actual, probabilities = make_calibrated_sample(20_000, -6.4)
    assert actual.mean() == pytest.approx(0.01, abs=0.003)
    result = compute_calibration(Predictions(actual, probabilities))
    positive_counts = result.positive_rates * result.bin_sizes
    assert len(positive_counts) == 10
    assert (positive_counts >= 10).sum() >= 8
    assert result.mean_probabilities[-1] > 0.3


@pytest.mark.parametrize(
    ("probabilities", "counts"),
    [([0.3] * 100, [100]), ([0.0] * 50 + [1.0] * 50, [50, 50]), ([0.7], [1])],
)
def test_equal_probabilities_fall_in_one_bin(probabilities, counts):
    result = compute_calibration(
        Predictions(np.array(probabilities) > 0.5, np.array(probabilities))
    )
    assert result.bin_sizes.tolist() == counts
    assert ((result.low <= result.positive_rates) & (result.positive_rates <= result.high)).all()
