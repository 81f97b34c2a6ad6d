import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.metrics import class_likelihood_ratios
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.proportion import proportion_confint

from logreg_core.assess.intervals import compute_proportion_interval
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.proportions import RATIO_TERMS, ProportionEstimator
from logreg_core.explain.recalibration import estimate_calibration_slope
from tests.prediction_columns import evaluate_score_array, make_score_frame

CUTOFFS = np.array([-9, -0.5, 0.3, 1.0, 2.0])


def make_clustered_sample():
    rng = np.random.default_rng(0)
    clusters = np.unique(rng.integers(0, 40, 400), return_inverse=True)[1]
    actual = rng.normal(size=40)[clusters] + rng.normal(size=400) > 0.4
    return actual, np.round(rng.normal(actual) + rng.normal(size=40)[clusters], 1), clusters


def get_success_and_trial_masks(metric, actual, predicted):
    all_rows = np.ones(len(actual), dtype=bool)
    return {
        "precision": (actual, predicted),
        "recall": (predicted, actual),
        "false_positive_rate": (predicted, ~actual),
        "specificity": (~predicted, ~actual),
        "negative_predictive_value": (~actual, ~predicted),
        "share_flagged": (predicted, all_rows),
        "accuracy": (predicted == actual, all_rows),
    }[metric]


@pytest.mark.parametrize("is_clustered", [False, True])
@pytest.mark.parametrize("metric", RATIO_TERMS)
def test_vectorized_intervals_match_per_threshold_intervals(metric, is_clustered):
    actual, scores, clusters = make_clustered_sample()
    predictions = Predictions(actual, scores, cluster_ids=clusters if is_clustered else None)
    band = (
        ProportionEstimator(predictions)
        .estimate_metric(metric, predictions.sweep.find_indices(CUTOFFS))
        .confidence_band
    )
    for cutoff, result in zip(CUTOFFS, np.transpose(band), strict=True):
        successes, trials = get_success_and_trial_masks(metric, actual, scores >= cutoff)
        if not trials.any():
            assert np.isnan(result).all()
            continue
        interval = proportion_confint(successes[trials].sum(), trials.sum(), method="wilson")
        if is_clustered:
            interval = compute_proportion_interval(successes[trials], clusters[trials])
        assert result == pytest.approx([successes[trials].mean(), *interval])


def test_likelihood_ratios_match_scikit_learn_and_risk_ratio_intervals():
    actual, scores, _ = make_clustered_sample()
    predictions = Predictions(actual, scores)
    counts, indices = predictions.sweep.at(0.5), predictions.sweep.find_indices([0.5])
    table = [[counts.tp, counts.fn], [counts.fp, counts.tn]]
    tables = table, np.fliplr(table)
    ratios = class_likelihood_ratios(actual, scores >= 0.5)
    for is_positive, value, table in zip((True, False), ratios, tables, strict=True):
        result = ProportionEstimator(predictions).estimate_likelihood_ratio(
            indices, is_positive=is_positive
        )
        assert np.ravel(result) == pytest.approx([value, *Table2x2(table).riskratio_confint()])


def test_net_benefit_subtracts_odds_weighted_false_positives():
    counts = Predictions(np.array([1, 1, 0, 0, 0]) == 1, np.array([5, 1, 4, 3, 0.0])).sweep.at(2)
    assert counts.net_benefit(0.2) == pytest.approx(1 / 5 - 2 / 5 * 0.25)


@pytest.mark.parametrize(
    ("logit_scale", "expected_word"), [(1, "told"), (2, "extreme"), (0.5, "timid")]
)
def test_calibration_slope_matches_statsmodels(logit_scale, expected_word):
    frame = make_score_frame(1000)
    z = logit_scale * np.log(frame.prob_new / (1 - frame.prob_new))
    slope = estimate_calibration_slope(evaluate_score_array(frame.label, 1 / (1 + np.exp(-z))))
    fit = sm.Logit(frame.label.to_numpy(), sm.add_constant(z.to_numpy())).fit(disp=0)
    assert [slope.value, *slope.interval] == pytest.approx(
        [fit.params[1], *fit.conf_int()[1]], 1e-5
    )
    assert expected_word in slope.interpretation


def test_calibration_slope_accepts_0_and_1_and_is_none_under_separation():
    frame = make_score_frame()
    assert (
        0.5
        < estimate_calibration_slope(
            evaluate_score_array(frame.label, frame.prob_new.round(1))
        ).value
        < 1.5
    )
    assert (
        estimate_calibration_slope(evaluate_score_array([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9])) is None
    )
