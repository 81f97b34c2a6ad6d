"""Out-of-fold scores of the training set, and threshold selection on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.goals import ThresholdChoice, choose_threshold
from logreg_core.assess.predictions import Predictions, Source
from logreg_core.assess.sweep import threshold_sweep
from logreg_core.datasets.split import FOLD_COUNT, Splitter
from logreg_core.errors import InputError
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.settings import GoalSettings
from logreg_core.explain.refit import get_newton_changes, refit, select_rows
from logreg_core.formatting import format_list
from logreg_core.learn.history import FitStatus
from logreg_core.pipeline import ProgressCallback
from logreg_core.results import Run, find_run, get_run

# Folds are subsampled down to these sizes: more rows slow a fit and barely change it.
MIN_SAMPLE_ROWS = 100_000
MIN_SAMPLE_ROWS_PER_CLASS = 1_000


@dataclass(frozen=True, eq=False)
class OutOfFoldScores:
    """The score of each training row from the fold model that did not train on it."""

    rows: Ints  # dataset indices of the training rows that some fold held out
    scores: Floats  # (rows, score columns)
    fold_indices: Ints  # (rows,) the index of the fold that held each row out
    fold_count: int

    def to_predictions(self, predictions: Predictions) -> Predictions:
        """Return the out-of-fold predictions for the positive class of `predictions`."""
        run, positive = get_run(predictions), predictions.positive_class
        return Predictions(
            run.dataset.y[self.rows] == positive,
            run.model.compute_class_scores(self.scores, positive),
            predictions.scale,
            f"out-of-fold training {run.row_noun}s",
            run.class_names,
            positive,
            cluster_ids=run.dataset.grouping.get_cluster_ids(self.rows),
            row_noun=run.row_noun,
        )

    def compute_fold_aucs(self, predictions: Predictions) -> Floats:
        """Return the AUC of the positive class of `predictions` in each fold with both classes."""
        held_out = self.to_predictions(predictions)
        masks = (self.fold_indices == index for index in range(self.fold_count))
        aucs = [threshold_sweep(held_out.actual[mask], held_out.scores[mask]).auc for mask in masks]
        if len(defined := [auc for auc in aucs if auc is not None]) < 2:
            raise InputError("Too few folds hold both classes for a cross-validated AUC.")
        return np.array(defined)

    def select_threshold(self, predictions: Predictions, goal: GoalSettings) -> ThresholdChoice:
        """Return the threshold that meets `goal` on the out-of-fold scores.

        `predictions` gives the positive class and the run, whose test set evaluates the choice.
        """
        run = get_run(predictions)
        positive_label = run.dataset.classes[predictions.positive_class]
        test = evaluate_run(run, "test", positive_label) if len(run.test_rows) else None
        held_out = self.to_predictions(predictions)
        choice = _select_threshold(held_out, predictions.source, self.rows, goal, test)
        if run.model.status is not FitStatus.DIVERGED:
            return choice
        warning = f"{choice.warning} The run diverged, so don't rely on it."
        return replace(choice, warning=warning.strip())


def select_goal_threshold(
    predictions: Predictions,
    goal: GoalSettings,
    get_folds: Callable[[Run], OutOfFoldScores] | None = None,
) -> ThresholdChoice:
    """Return the threshold for `predictions` that meets `goal`.

    A model uses out-of-fold scores, and a prediction column its own values. `get_folds` replaces
    `cross_validate`, so that a caller can cache its result.
    """
    if run := find_run(predictions):
        return (get_folds or cross_validate)(run).select_threshold(predictions, goal)
    return _select_threshold(predictions, predictions.source, predictions.rows, goal)


def _select_threshold(
    predictions: Predictions,
    source: Source,
    rows: Ints,
    goal: GoalSettings,
    test: Predictions | None = None,
) -> ThresholdChoice:
    """Return the threshold for `goal`, evaluated on `test` or else cross-validated on `rows`."""
    dataset, y = source.dataset, predictions.actual.astype(np.intp)
    case_count = goal.budget_of or len(dataset.table.frame)
    if test:
        return choose_threshold(predictions, goal, case_count, test_predictions=test)
    splitter = Splitter(y, source.run_config.split.split_seed, dataset.grouping.take(rows))
    splits = splitter.make_cv_splits(FOLD_COUNT)
    return choose_threshold(predictions, goal, case_count, splits=splits)


def cross_validate(run: Run, progress: ProgressCallback | None = None) -> OutOfFoldScores:
    """Return the out-of-fold scores of the training set of `run`. The test set is not used.

    Each fold refits the encoder, scaling and weights. `progress` receives the completed fraction.
    """
    dataset, rows, seed = run.dataset, run.train_rows, run.run_config.split.split_seed
    y = dataset.y[rows]
    class_sizes = np.bincount(y, minlength=len(dataset.classes))
    min_size = int(class_sizes.min())
    if min_size < 2:
        rare = format_list(dataset.classes[code] for code in np.flatnonzero(class_sizes < 2))
        raise InputError(
            f"Cross-validation needs two training rows of every class, and there is only one of "
            f"{rare}. Add rows, or hold fewer out for testing."
        )
    splits = Splitter(y, seed, dataset.grouping.take(rows)).make_cv_splits(
        min(FOLD_COUNT, min_size)
    )
    fold = np.full(len(y), -1)
    for index, (_, held_out) in enumerate(splits):
        fold[held_out] = index
    is_scored = fold >= 0
    if len(np.unique(y[is_scored])) < len(class_sizes):
        raise InputError(
            f"With the test rows {dataset.grouping.description}, the training rows make no "
            "folds that hold out every class. Add rows, or hold fewer out for testing."
        )
    stride = max(1, min(len(y) // MIN_SAMPLE_ROWS, min_size // MIN_SAMPLE_ROWS_PER_CLASS))
    strata = (fold - fold.min()) * len(class_sizes) + y
    is_sampled = Splitter(strata, seed).assign_folds(stride) == 0
    # Newton's method reaches the optimum of a converged run in far fewer passes.
    changes = get_newton_changes(run) if run.model.status is FitStatus.CONVERGED else {}
    scores = np.empty((len(y), run.scores.shape[1]))
    for fold_number, (train, held_out) in enumerate(splits, 1):
        fold_run = refit(select_rows(run, rows[train[is_sampled[train]]]), changes)
        scores[held_out] = fold_run.compute_scores(dataset.features.take(rows[held_out]))
        if progress:
            progress(fold_number / len(splits))
    return OutOfFoldScores(rows[is_scored], scores[is_scored], fold[is_scored], len(splits))
