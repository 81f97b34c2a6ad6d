"""Search a sweep for the threshold that optimizes a goal, and rescale counts to a prevalence."""

import math
from typing import Any

import numpy as np

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.assess.confusion import Counts, safe_divide
from logreg_core.assess.scale import OutputScale, compute_multiples
from logreg_core.assess.sweep import Sweep
from logreg_core.errors import InputError
from logreg_core.experiment.settings import GoalSettings

MAX_DECIMALS = 330  # enough for the smallest float


def compute_mean_cost(counts: Counts, fn_cost: float, fp_cost: float) -> Any:
    """Return (`fn_cost` × FN + `fp_cost` × FP) / total for `counts`: the mean cost per row."""
    return safe_divide(fn_cost * counts.fn + fp_cost * counts.fp, counts.total)


def find_best_index(
    counts: Counts[Ints], settings: GoalSettings, case_count: int, is_allowed: Bools
) -> int | None:
    """Return the index of `counts` within `is_allowed` that best meets `settings`, or None.

    A budget is out of `case_count` cases. Ties go to the fewest predicted positives, except under
    a minimum recall, where they go to the highest recall.
    """
    if settings.goal != "cost":  # only the cost goal can be optimal with no predicted positives
        is_allowed = is_allowed & (counts.flagged > 0)
    match settings.goal:
        case "f-beta":
            objective = counts.f_beta(settings.beta)
        case "youden":  # scaled by positives × negatives, so that ties are exact
            objective = counts.tp * counts.negatives - counts.fp * counts.positives
        case "recall":
            objective = counts.precision
            is_allowed = is_allowed & (counts.recall >= settings.min_recall)
        case "precision":
            objective = counts.tp
            is_allowed = is_allowed & (counts.precision >= settings.min_precision)
        case "budget":
            objective = counts.flagged
            is_allowed = is_allowed & (objective * case_count <= settings.budget * counts.total)
        case "cost":
            objective = -compute_mean_cost(counts, settings.miss_cost, settings.alarm_cost)
    if not is_allowed.any():
        return None
    best = np.flatnonzero(is_allowed & (objective == objective[is_allowed].max()))
    return int(best[-1 if settings.goal == "recall" else 0])


def compute_attainable_mask(sweep: Sweep, scale: OutputScale) -> Bools:
    """Return a mask over `sweep.counts` of the entries that some threshold on `scale` produces.

    For example, no float64 probability separates the logits 40 and 41.
    """
    edges = _compute_threshold_edges(sweep, scale)
    midpoints = (edges[:-1] + edges[1:]) / 2
    return sweep.find_indices(scale.to_cutoffs(midpoints)) == np.arange(len(midpoints))


def find_threshold_for_index(sweep: Sweep, scale: OutputScale, index: int) -> float:
    """Return a threshold on `scale` that produces the attainable `index` of `sweep`.

    It is the midpoint of the range of such thresholds, rounded to the fewest decimals.
    """
    lower, upper = sorted(_compute_threshold_edges(sweep, scale)[index : index + 2].tolist())
    midpoint = (upper + lower) / 2
    if scale.resolution:  # for integer ratings, "≥ 4" is clearer than "≥ 3.5"
        round_inward = math.floor if scale.is_reversed else math.ceil
        steps = round_inward(round(midpoint / scale.resolution, 6))
        return float(compute_multiples(np.array([steps]), scale.resolution)[0])
    width = scale.high - scale.low
    min_decimals = 1 - math.ceil(math.log10(width)) if scale.is_prediction_column else 1
    for decimals in range(min_decimals, MAX_DECIMALS):
        rounded = round(midpoint, decimals) + 0.0  # avoids −0
        if lower < rounded < upper and sweep.find_indices(scale.to_cutoff(rounded)) == index:
            return rounded
    return midpoint


def _compute_threshold_edges(sweep: Sweep, scale: OutputScale) -> Floats:
    """Return edges such that the thresholds between entries i and i + 1 produce sweep index i."""
    outputs = np.clip(scale.to_outputs(sweep.cuts), scale.low, scale.high)
    first, last = (scale.low, scale.high) if scale.is_reversed else (scale.high, scale.low)
    return np.concatenate([[first], outputs, [last]])


def rescale_per_thousand(counts: Counts[int], prevalence: float | None = None) -> Counts[int]:
    """Return integer counts for 1,000 cases, with the recall and false-positive rate of `counts`.

    `prevalence` defaults to that of `counts`.
    """
    positives = round(1000 * (prevalence or counts.positives / counts.total))
    negatives = 1000 - positives
    tp = round(positives * (counts.recall or 0))
    fp = round(negatives * (counts.false_positive_rate or 0))
    return Counts(tp, fp, positives - tp, negatives - fp)


def rescale_to_prevalence(counts: Counts[int], prevalence: float) -> Counts[int]:
    """Return `counts` per 1,000 cases at `prevalence`. Raise InputError if a class is absent."""
    if not counts.positives or not counts.negatives:
        raise InputError("These rows hold only one class, so the prevalence can't be changed.")
    return rescale_per_thousand(counts, prevalence)


def compute_precision_at_prevalence(counts: Counts[int], prevalence: float) -> float | None:
    """Return the precision of `counts` at `prevalence`, by Bayes' rule; None if undefined."""
    tp_weight = prevalence * counts.tp * counts.negatives
    fp_weight = (1 - prevalence) * counts.fp * counts.positives
    return safe_divide(tp_weight, tp_weight + fp_weight)
