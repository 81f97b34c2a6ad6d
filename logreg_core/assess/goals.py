"""Choose a threshold for a goal, and estimate its performance on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from logreg_core.arrays import Bools, Ints
from logreg_core.assess import constraints, tuning
from logreg_core.assess.confusion import Counts
from logreg_core.assess.constraints import CONFIDENCE, FallbackConstraint, compute_constraint_mask
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.sweep import Sweep
from logreg_core.experiment.settings import GoalSettings
from logreg_core.formatting import format_count, format_number, format_percent

CONSTRAINT_GOALS = ("recall", "precision")


@dataclass(frozen=True, eq=False)
class ThresholdCandidate:
    """A threshold, with its counts on the rows that selected it and on the validation rows."""

    threshold: float
    selection_counts: Counts[int]
    validation_predictions: Predictions  # with the score 1 if predicted positive, and else 0

    @property
    def validation_counts(self) -> Counts[int]:
        """The confusion counts that the threshold gives on the validation rows."""
        return self.validation_predictions.sweep.at(1)


@dataclass(frozen=True, eq=False)
class ThresholdChoice:
    """The result of `choose_threshold`."""

    goal_description: str
    method_description: str  # which rows selected the threshold, and which validated it
    warning: str
    sweep: Sweep  # of the rows that selected the threshold
    theoretical: float | None  # the minimum-cost threshold for calibrated probabilities
    selected: ThresholdCandidate | None  # None if no threshold meets the goal
    is_confident: bool = False  # whether the constraint is met with `CONFIDENCE`
    best_estimate: ThresholdCandidate | None = None  # without the confidence margin, if different
    fallback: FallbackConstraint | None = None  # set if `selected` is too unreliable to use

    @property
    def recommended(self) -> ThresholdCandidate | None:
        """The selected candidate; None if there is none, or `fallback` replaces its constraint."""
        return None if self.fallback else self.selected

    @property
    def threshold(self) -> float | None:
        """The threshold of the `selected` candidate; None if no threshold meets the goal."""
        return self.selected.threshold if self.selected else None


def choose_threshold(
    predictions: Predictions,
    settings: GoalSettings,
    case_count: int,
    *,
    test_predictions: Predictions | None = None,
    splits: Sequence[tuple[Ints, Ints]] = (),
) -> ThresholdChoice:
    """Return the threshold that best meets the goal in `settings` on out-of-sample `predictions`.

    It is validated on `test_predictions` if given, else by cross-validation over the (train,
    validation) indices in `splits`, else in sample. A budget is out of `case_count` cases.
    """
    sweep, scale = predictions.sweep, predictions.scale
    theoretical = None
    if settings.goal == "cost" and scale.is_probability:
        theoretical = settings.alarm_cost / (settings.alarm_cost + settings.miss_cost)
    thresholds = _find_thresholds(predictions, settings, case_count)
    if not thresholds:
        closest = _describe_closest(predictions, settings, case_count)
        warning = f"No threshold reaches this goal on the {predictions.rows_label}. {closest}"
        goal = _describe_goal(settings, case_count, is_confident=False)
        return ThresholdChoice(goal, "", warning, sweep, theoretical, None)

    method = f"Chosen on {len(predictions.actual):,} {predictions.rows_label}"
    if test_predictions or not splits:
        rows = test_predictions or predictions
        cutoffs = map(scale.to_cutoff, thresholds)
        validations = [_binarize(rows, rows.scores >= cutoff) for cutoff in cutoffs]
        method += (
            f"; the figures are from {len(rows.actual):,} untouched {rows.rows_label}."
            if test_predictions
            else ". None are held out, so these figures flatter it."
        )
    else:
        validations = _cross_validate(predictions, settings, case_count, splits, len(thresholds))
        method += (
            f"; the figures are cross-validated: each of {len(splits)} folds is flagged by a "
            "threshold chosen without it."
        )
    candidates = [
        ThresholdCandidate(threshold, predictions.get_counts(threshold), validation)
        for threshold, validation in zip(thresholds, validations, strict=True)
    ]
    point_estimate, selected, has_margin = candidates[0], candidates[-1], len(candidates) > 1
    confidence_warning = _check_confidence(predictions, settings, has_margin)
    is_confident = has_margin and not confidence_warning
    warning = confidence_warning or _build_counts_warning(selected.selection_counts, predictions)
    fallback = None
    cause = _explain_infeasibility(selected, predictions, bool(confidence_warning))
    if cause and settings.minimum:
        warning = f"This floor is out of reach: {cause}."
        fallback = constraints.find_fallback_constraint(
            predictions, settings.goal, settings.minimum, test_predictions
        )
    best_estimate = point_estimate if point_estimate.threshold != selected.threshold else None
    goal = _describe_goal(settings, case_count, is_confident)
    return ThresholdChoice(
        goal, method, warning, sweep, theoretical, selected, is_confident, best_estimate, fallback
    )


def _find_thresholds(
    predictions: Predictions, settings: GoalSettings, case_count: int, row_weight: float = 1
) -> list[float]:
    """Return up to two best thresholds: without the confidence margin, then with it."""
    sweep, scale = predictions.sweep, predictions.scale
    masks = [tuning.compute_attainable_mask(sweep, scale)]
    if settings.minimum and settings.margin:
        is_met = compute_constraint_mask(predictions, settings.goal, settings.minimum, row_weight)
        masks.append(masks[0] & is_met)
    indices = (tuning.find_best_index(sweep.counts, settings, case_count, mask) for mask in masks)
    return [tuning.find_threshold_for_index(sweep, scale, i) for i in indices if i is not None]


def _cross_validate(
    predictions: Predictions,
    settings: GoalSettings,
    case_count: int,
    splits: Sequence[tuple[Ints, Ints]],
    candidate_count: int,
) -> list[Predictions]:
    """Return each candidate's 0/1 predictions, with its threshold reselected for every fold."""
    fold_predictions = []
    for train, validation in splits:
        subset = predictions.take(train)
        # Use the full sample's margin, since its threshold is the one being validated.
        row_weight = len(predictions.actual) / len(train)
        thresholds = _find_thresholds(subset, settings, case_count, row_weight)
        cutoffs = [predictions.scale.to_cutoff(threshold) for threshold in thresholds]
        cutoffs = cutoffs or [subset.sweep.cuts[0]]  # the highest comes closest to an unmet goal
        cutoffs = [cutoffs[min(index, len(cutoffs) - 1)] for index in range(candidate_count)]
        fold_predictions.append(predictions.scores[validation] >= np.array(cutoffs)[:, None])
    pooled = predictions.take(np.concatenate([validation for _, validation in splits]))
    return [_binarize(pooled, is_positive) for is_positive in np.hstack(fold_predictions)]


def _binarize(predictions: Predictions, is_predicted_positive: Bools) -> Predictions:
    """Return a copy of `predictions` with the score 1 where `is_predicted_positive`, else 0."""
    return replace(predictions.take(slice(None)), scores=is_predicted_positive.astype(float))


def _describe_goal(settings: GoalSettings, case_count: int, is_confident: bool) -> str:
    """Return the goal in `settings` as a phrase, such as "A recall of at least 90%"."""
    confidence = f", with {CONFIDENCE:.0%} confidence" if is_confident else ""
    return {
        "f-beta": f"The best F{settings.beta:g} score",
        "youden": "The best Youden's J (recall minus false-positive rate)",
        "recall": f"A recall of at least {100 * settings.min_recall:g}%{confidence}",
        "precision": f"A precision of at least {100 * settings.min_precision:g}%{confidence}",
        "budget": f"At most {settings.budget:,} of {format_count(case_count, 'case')} flagged",
        "cost": (
            f"The lowest cost, when a miss costs {format_number(settings.miss_cost, 10)} "
            f"and a false alarm {format_number(settings.alarm_cost, 10)}"
        ),
    }[settings.goal]


def _check_confidence(predictions: Predictions, settings: GoalSettings, has_margin: bool) -> str:
    """Return a warning if a requested confidence margin is unattainable or unreliable, or ""."""
    if not (settings.minimum and settings.margin):
        return ""
    if not has_margin:
        return (
            f"This floor can't be promised: no threshold meets it with {CONFIDENCE:.0%} "
            "confidence on these rows. This is the best estimate, and new rows may well fall short."
        )
    cause = constraints.explain_unreliable_bound(predictions, settings.goal, settings.minimum)
    return cause and f"This floor can't be promised: {cause}. The threshold still has its margin."


def _build_counts_warning(counts: Counts[int], predictions: Predictions) -> str:
    """Return a warning if `counts` predicts only one class or has few true positives, or ""."""
    if not counts.flagged:
        return "It flags nothing: at these prices, the false alarms cost more than the hits save."
    if counts.flagged == counts.total:
        return "It flags every row, so the scores add nothing to this goal."
    if counts.tp < constraints.MIN_TRUE_POSITIVES:
        true_positives = _format_true_positives(counts, predictions)
        return f"It rests on {true_positives}, so new rows may differ a lot."
    return ""


def _explain_infeasibility(
    candidate: ThresholdCandidate, predictions: Predictions, lacks_confidence: bool
) -> str:
    """Return why `candidate` cannot be recommended although it meets its constraint, or ""."""
    if not (counts := candidate.validation_counts).flagged:
        rows_label = candidate.validation_predictions.rows_label
        return f"when tried, the threshold for it flags none of {counts.total:,} {rows_label}"
    if lacks_confidence and constraints.has_few_true_positives(candidate.selection_counts):
        true_positives = _format_true_positives(candidate.selection_counts, predictions)
        return f"it can't be promised, and the threshold for it rests on just {true_positives}"
    return ""


def _format_true_positives(counts: Counts[int], predictions: Predictions) -> str:
    """Return the true-positive count as a phrase, such as "3 flagged rows of “yes”"."""
    rows = format_count(counts.tp, f"flagged {predictions.row_noun}")
    return f"{rows} of “{predictions.positive_name}”"


def _describe_closest(predictions: Predictions, settings: GoalSettings, case_count: int) -> str:
    """Return a sentence with the attainable value that is closest to an unattainable goal."""
    sweep, counts = predictions.sweep, predictions.sweep.counts
    is_usable = tuning.compute_attainable_mask(sweep, predictions.scale) & (counts.flagged > 0)
    if not is_usable.any():
        return "Every score lies below the lowest threshold that can be set."
    if settings.goal == "budget":
        budget = format_number(counts.share_flagged[is_usable].min() * case_count)
        return f"The fewest that one flags, short of none, is {budget} in {case_count:,}."
    best = getattr(counts, settings.goal)[is_usable].max()
    return f"The best {settings.goal} that one reaches is {format_percent(best)}."
