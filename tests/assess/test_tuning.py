from fractions import Fraction

import numpy as np
import pytest

from logreg_core.assess.confusion import Counts
from logreg_core.assess.scale import OutputScale
from logreg_core.assess.sweep import threshold_sweep
from logreg_core.assess.tuning import (
    compute_attainable_mask,
    compute_mean_cost,
    compute_precision_at_prevalence,
    find_best_index,
    find_threshold_for_index,
    rescale_to_prevalence,
)
from logreg_core.errors import InputError
from logreg_core.experiment.settings import SETTINGS, GoalSettings
from logreg_core.learn.losses import logit, sigmoid

PROBABILITY = OutputScale("probability", to_outputs=sigmoid, to_cutoffs=logit, is_probability=True)
ADALINE = OutputScale("Adaline output", -1, 2)


def compute_objective(goal, actual, predicted):
    """Return the exact objective of `goal` for the `predicted` labels, or None if infeasible."""
    tp, fp = int((actual & predicted).sum()), int((~actual & predicted).sum())
    positives, negatives = int(actual.sum()), int((~actual).sum())
    if goal == "cost":
        return -(5 * (positives - tp) + fp)
    if not tp + fp:
        return None
    precision, recall = Fraction(tp, tp + fp), Fraction(tp, positives)
    return {
        "f-beta": Fraction(2 * tp, positives + tp + fp),
        "youden": recall - Fraction(fp, negatives),
        "recall": (precision, recall) if recall >= Fraction(9, 10) else None,
        "precision": (recall, precision) if precision >= Fraction(9, 10) else None,
        "budget": tp + fp if 4 * (tp + fp) <= len(actual) else None,
    }[goal]


@pytest.mark.parametrize("goal", SETTINGS["goal"].options)
def test_threshold_matches_brute_force_optimum(goal):
    for seed in range(40):
        rng = np.random.RandomState(seed)
        actual = rng.permutation(40) < rng.randint(1, 39)
        scores = np.round(actual + rng.normal(size=40), seed % 3)
        sweep = threshold_sweep(actual, scores)
        objectives = [
            compute_objective(goal, actual, scores >= cutoff) for cutoff in [np.inf, *scores]
        ]
        best = max((value for value in objectives if value is not None), default=None)
        index = find_best_index(
            sweep.counts, GoalSettings(goal=goal), 200, compute_attainable_mask(sweep, PROBABILITY)
        )
        assert (index is None) == (best is None)
        if index is not None:
            cutoff = PROBABILITY.to_cutoff(find_threshold_for_index(sweep, PROBABILITY, index))
            assert compute_objective(goal, actual, scores >= cutoff) == best


@pytest.mark.parametrize(
    ("lower", "upper", "expected"),
    [(0.02, 0.98, 0.5), (0.312, 0.327, 0.32), (0.41231, 0.41242, 0.4124), (1e-9, 5e-9, 3e-9)],
)
def test_threshold_is_the_shortest_decimal_between_adjacent_outputs(lower, upper, expected):
    sweep = threshold_sweep([0, 1], logit(np.array([lower, upper])))
    assert find_threshold_for_index(sweep, PROBABILITY, 1) == expected


def test_attainable_mask_excludes_counts_that_no_threshold_produces():
    sweep = threshold_sweep([0, 0, 1, 1], [-5.0, 0.0, 40.0, 41.0])
    assert compute_attainable_mask(sweep, PROBABILITY).tolist() == [True, False, True, True, True]
    assert compute_attainable_mask(sweep, ADALINE).tolist() == [False, False, True, True, False]


def test_mean_cost_accepts_scalar_and_array_counts():
    assert compute_mean_cost(Counts(1, 2, 3, 4), 5, 1) == 1.7
    sweep = threshold_sweep([0, 1], [0.0, 1.0])
    assert compute_mean_cost(sweep.counts, 5, 1).tolist() == [2.5, 0, 0.5]


def test_precision_is_low_at_low_prevalence():
    counts = Counts(tp=90, fp=9, fn=10, tn=91)
    assert rescale_to_prevalence(counts, 0.01) == Counts(9, 89, 1, 901)
    assert compute_precision_at_prevalence(counts, 0.01) == pytest.approx(
        0.009 / (0.009 + 0.99 * 0.09)
    )


def test_rescaled_counts_are_non_negative_and_sum_to_1000():
    rng = np.random.RandomState(0)
    for _ in range(200):
        counts = Counts(*rng.randint(1, 50, 4).tolist())
        rescaled = rescale_to_prevalence(counts, rng.uniform(0.0001, 0.9999))
        assert rescaled.total == 1000
        assert min(rescaled.tp, rescaled.fp, rescaled.fn, rescaled.tn) >= 0
        prevalence = counts.positives / counts.total
        assert compute_precision_at_prevalence(counts, prevalence) == pytest.approx(
            counts.precision
        )


def test_undefined_prevalence_results_are_none_or_raise():
    assert compute_precision_at_prevalence(Counts(0, 0, 5, 5), 0.1) is None
    assert compute_precision_at_prevalence(Counts(0, 2, 0, 5), 0.1) is None
    with pytest.raises(InputError, match="only one class"):
        rescale_to_prevalence(Counts(0, 2, 0, 5), 0.1)
