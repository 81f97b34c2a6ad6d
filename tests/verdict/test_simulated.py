"""The verdict's error rates on seeded tables."""

from math import log

import numpy as np
import pytest

from devtools.verdict_simulation import (
    CLEAN_SCENARIOS,
    NOISE_SCENARIOS,
    SIGNAL_SCENARIOS,
    find_false_warnings,
    reports_signal,
    simulate_verdicts,
)

FALSE_SIGNAL_GOAL = 0.08
FALSE_SIGNAL_ALTERNATIVE = 0.12
LIKELIHOOD_RATIO_BOUND = 20
MAX_TRIALS = 2000


def meets_false_signal_goal(outcomes):
    """Run Wald's sequential binomial test of an 8% rate against 12% on the booleans `outcomes`.

    It stops when one rate is 20 times as likely as the other. A true rate of 12% or more then
    passes, and one of 8% or less fails, with probability at most 1/20; 10% passes half of the time.
    The number of trials is about 80 at a true rate of 2%, and 340 at 8%.
    """
    goal, alternative = FALSE_SIGNAL_GOAL, FALSE_SIGNAL_ALTERNATIVE
    log_ratio = 0
    for is_false_signal in outcomes:
        log_ratio += log(alternative / goal if is_false_signal else (1 - alternative) / (1 - goal))
        if abs(log_ratio) >= log(LIKELIHOOD_RATIO_BOUND):
            return log_ratio < 0
    return False


@pytest.mark.parametrize(
    ("true_rate", "min_pass_rate", "max_pass_rate"), [(0.08, 0.94, 1), (0.12, 0, 0.06)]
)
def test_sequential_test_has_its_stated_error_rates(true_rate, min_pass_rate, max_pass_rate):
    samples = np.random.default_rng(0).random((2000, MAX_TRIALS)) < true_rate
    assert min_pass_rate <= np.mean(list(map(meets_false_signal_goal, samples))) <= max_pass_rate


@pytest.mark.parametrize("scenario", NOISE_SCENARIOS)
def test_false_signal_rate_meets_the_8_percent_goal(scenario):
    verdicts = simulate_verdicts(NOISE_SCENARIOS[scenario], MAX_TRIALS)
    assert meets_false_signal_goal(map(reports_signal, verdicts))


@pytest.mark.parametrize("scenario", ["grouped rows", "random walks"])
def test_random_split_reports_false_signal_on_dependent_rows(scenario):
    verdicts = simulate_verdicts(NOISE_SCENARIOS[scenario], 12, split="random")
    assert sum(map(reports_signal, verdicts)) >= 7


@pytest.mark.parametrize("scenario", SIGNAL_SCENARIOS)
def test_clear_signal_is_detected(scenario):
    assert sum(map(reports_signal, simulate_verdicts(SIGNAL_SCENARIOS[scenario], 12))) >= 10


@pytest.mark.parametrize("scenario", CLEAN_SCENARIOS)
def test_clean_tables_rarely_get_a_false_warning(scenario):
    verdicts = simulate_verdicts(CLEAN_SCENARIOS[scenario], 20)
    assert sum(bool(find_false_warnings(verdict)) for verdict in verdicts) <= 1
