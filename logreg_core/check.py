"""Run the whole pipeline on a table, for the command, the notebook and the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from logreg_core import pipeline
from logreg_core.assess.goals import CONSTRAINT_GOALS, ThresholdChoice
from logreg_core.assess.groups import GroupedPredictions
from logreg_core.assess.predictions import Predictions
from logreg_core.datasets.dataset import Dataset
from logreg_core.errors import Finding, InputError
from logreg_core.evaluation import evaluate_prediction_column, evaluate_run
from logreg_core.experiment.settings import SECTION_OF, Experiment
from logreg_core.explain.alignment import align_predictions, group_predictions
from logreg_core.explain.cross_validation import select_goal_threshold
from logreg_core.verdict import Verdict, judge

MAX_GROUPS = 100
# Giving one of these, or any model setting, turns off the detection of prediction columns.
_FIT_SETTINGS = {"test_size", "test_values", "categorical", "log", "bend", "compare"}


@dataclass(frozen=True)
class CheckResult:
    """All that the command prints and the report shows."""

    experiment: Experiment
    predictions: Predictions
    verdict: Verdict
    comparisons: Sequence[Predictions]  # `predictions`, then the compared ones, on shared rows
    threshold_choice: ThresholdChoice | None = None  # the threshold chosen for the goal
    groups: GroupedPredictions | None = None
    pinned: Predictions | None = None  # of a pinned model

    @property
    def threshold(self) -> float:
        """The user's threshold, or else the goal's, or else the scale's default."""
        threshold = self.experiment.view.threshold
        if threshold is None and self.threshold_choice:
            threshold = self.threshold_choice.threshold
        return self.predictions.scale.resolve_threshold(threshold)

    @property
    def column_threshold(self) -> float | None:
        """The threshold for compared prediction columns; None if unset or a model is fitted."""
        is_column = self.predictions.scale.is_prediction_column
        return self.experiment.view.threshold if is_column else None


def apply_options(
    experiment: Experiment, options: Mapping[str, Any], format_name: Callable[[str], str] = str
) -> Experiment:
    """Return `experiment` with `options` (values by setting name) and the settings they imply.

    None values are skipped. `format_name` maps a setting name to its name in an `InputError`.
    """
    changes = {name: value for name, value in options.items() if value is not None}
    changes["one_vs_rest"] = "positive" in changes
    conflicting = [name for name in ("threshold", "min_recall", "min_precision") if name in changes]
    if len(conflicting) > 1:
        first, second = map(format_name, conflicting[:2])
        raise InputError(f"{first} and {second} each set the threshold. Give one.")
    if constraints := [name for name in CONSTRAINT_GOALS if f"min_{name}" in changes]:
        changes["goal"] = constraints[0]
    if changes.get("score") and "features" in changes:  # fit the features, compare with the scores
        changes["compare"] = [*changes.pop("score"), *changes.get("compare", ())]
    if any(name in _FIT_SETTINGS or SECTION_OF[name] == "model" for name in changes):
        changes.setdefault("score", ())
    try:
        return experiment.replace_settings(**changes)
    except ValidationError as error:
        detail = error.errors()[0]
        requirement = detail["msg"].split(" ", 1)[-1]  # without pydantic's “Input” or “String”
        raise InputError(f"{format_name(str(detail['loc'][1]))} {requirement}.") from error


def load_from_files(experiment: Experiment, files: Mapping[str, bytes]) -> Dataset:
    """Return the dataset of `experiment`. `files` maps each file's SHA-256 to its bytes."""
    return pipeline.load_dataset(
        experiment, lambda config: pipeline.load_table(config, files[config.data.file_hash])
    )


def run_check(
    experiment: Experiment,
    dataset: Dataset,
    format_name: Callable[[str], str] = str,
    *,
    record: bool = True,
) -> CheckResult:
    """Return the predictions, verdict, comparisons and goal threshold of `experiment` on `dataset`.

    `record` keeps the training history, which a report needs. For `format_name`, see
    `apply_options`.
    """
    view, config, goal = experiment.view, experiment.run_config, experiment.aim
    if dataset.prediction_columns:
        predictions = evaluate_prediction_column(config, dataset)
    elif 0 <= (view.threshold or 0) <= 1:
        predictions = evaluate_run(pipeline.split_and_train(config, dataset, record=record))
    else:
        raise InputError(f"{format_name('threshold')} is a probability, so it must be from 0 to 1.")
    compared = align_predictions(predictions, view.compare)
    groups = group_predictions(predictions, view.by, MAX_GROUPS) if view.by else None
    verdict = judge(predictions)
    choice = select_goal_threshold(predictions, goal) if goal.goal in CONSTRAINT_GOALS else None
    if choice and choice.warning:
        default = predictions.scale.default_threshold
        explanation = "" if choice.selected else f"The usual threshold, {default:g}, applies."
        verdict = verdict.with_finding(Finding("goal", "warning", choice.warning, explanation))
        choice = replace(choice, warning="")
    return CheckResult(experiment, predictions, verdict, compared, choice, groups)
