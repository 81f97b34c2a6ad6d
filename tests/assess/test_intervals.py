"""Confidence intervals for proportions and the AUC, and the permutation test."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from statsmodels.stats.proportion import proportion_confint

from devtools.verdict_simulation import estimate_auc_coverage
from logreg_core.assess.intervals import (
    compute_auc_interval,
    compute_proportion_interval,
    compute_wilson_interval,
    estimate_auc,
)
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.significance import compute_permutation_p_value
from tests.shared_cases import CASES_DIRECTORY, PUBLISHED_CASES, needs_cases


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (1, 1), (3, 7), (0, 50), (999, 1000)])
def test_wilson_matches_statsmodels_and_contains_the_proportion(successes, trials):
    low, high = compute_wilson_interval(successes, trials)
    assert (low, high) == pytest.approx(proportion_confint(successes, trials, method="wilson"))
    assert 0 <= low <= successes / trials <= high <= 1


def test_wilson_is_undefined_for_zero_trials():
    assert compute_wilson_interval(0, 0) is None


@needs_cases
@pytest.mark.parametrize("name", ["asah_s100b", "asah_wfns", "fawcett"])
def test_delong_matches_published_values(name):
    case = PUBLISHED_CASES[name]
    table = pd.read_csv(CASES_DIRECTORY / "published" / case["file"])
    predictions = Predictions(
        (table[case["target"]] == case["positive"]).to_numpy(),
        table[case["features"][0]].to_numpy(),
    )
    assert estimate_auc(predictions).standard_error ** 2 == pytest.approx(
        case["recomputed"]["delong_var"], rel=1e-12
    )


def test_delong_matches_its_definition_over_all_pairs_with_ties():
    rng = np.random.default_rng(0)
    labels = rng.random(80) < 0.3
    scores = rng.integers(0, 6, 80) + labels
    wins = (np.sign(scores[labels][:, None] - scores[~labels]) + 1) / 2
    expected = sum(
        placements.var(ddof=1) / len(placements) for placements in (wins.mean(0), wins.mean(1))
    )
    assert estimate_auc(Predictions(labels, scores)).standard_error ** 2 == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "scores"),
    [
        ([0, 0, 1, 1], [1, 2, 3, 4]),
        ([0, 0, 1, 1], [1, 1, 1, 1]),
        ([0, 0, 1, 0], [1, 2, 3, 4]),
        ([0, 0, 0, 0], [1, 2, 3, 4]),
    ],
)
def test_a_degenerate_auc_has_no_interval(labels, scores):
    assert compute_auc_interval(Predictions(np.array(labels, bool), np.array(scores))) is None


def test_the_interval_is_on_the_logit_scale_with_students_t():
    rng = np.random.default_rng(1)
    labels = np.arange(90) < 21
    predictions = Predictions(labels, rng.normal(size=90) + 2 * labels)
    auc, standard_error, _ = estimate_auc(predictions)
    margin_of_error = stats.t.ppf(0.975, 20) * standard_error / (auc * (1 - auc))
    assert compute_auc_interval(predictions) == pytest.approx(
        special.expit(special.logit(auc) + np.array([-margin_of_error, margin_of_error]))
    )


def test_the_interval_covers_the_true_auc_from_twenty_positives():
    assert estimate_auc_coverage(20, 600) >= 0.93


def test_duplicates_within_a_cluster_do_not_narrow_the_intervals():
    rng = np.random.default_rng(2)
    labels = np.arange(200) % 2 == 0
    scores, row_indices = rng.normal(size=200) + labels, np.repeat(np.arange(200), 8)
    clustered = Predictions(labels[row_indices], scores[row_indices], cluster_ids=row_indices)
    assert compute_auc_interval(clustered) == pytest.approx(
        compute_auc_interval(Predictions(labels, scores)), abs=1e-3
    )
    successes = scores > 0.5
    assert compute_proportion_interval(successes[row_indices], row_indices) == pytest.approx(
        compute_wilson_interval(successes.sum(), 200), abs=2e-3
    )


@needs_cases
def test_the_paired_auc_difference_matches_the_published_z_statistic():
    table = pd.read_csv(CASES_DIRECTORY / "published" / "aSAH.csv")
    first, second = (
        Predictions((table.outcome == "Poor").to_numpy(), table[name].to_numpy(float))
        for name in ("wfns", "s100b")
    )
    difference, standard_error, _ = estimate_auc(first, baseline=second)
    assert difference / standard_error == pytest.approx(2.208984, abs=1e-6)


def test_the_cluster_permutation_test_controls_false_positives_on_grouped_data():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(30), 8)
    tables = [(rng.normal(size=(30, 4))[groups], rng.integers(0, 2, 30)[groups]) for _ in range(60)]
    assert np.mean([compute_permutation_p_value(*table) <= 0.05 for table in tables]) > 0.6
    assert np.mean([compute_permutation_p_value(*table, groups) <= 0.05 for table in tables]) < 0.12


@pytest.mark.parametrize("column_count", [2, 60])
def test_the_permutation_test_detects_signal_even_with_more_columns_than_rows(column_count):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 3
    null_p_values = [
        compute_permutation_p_value(rng.normal(size=(40, column_count)), y) for _ in range(40)
    ]
    assert 0.35 < np.mean(null_p_values) < 0.65
    assert compute_permutation_p_value(rng.normal(size=(40, column_count)) + y[:, None], y) < 0.01


def test_the_permutation_p_value_of_constant_features_is_one():
    assert compute_permutation_p_value(np.ones((10, 2)), np.arange(10) % 2) == 1
