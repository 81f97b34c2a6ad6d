"""Fitting a model to a feature matrix and class codes, and predicting with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.learn import multiclass, work
from logreg_core.learn.design import split_into_blocks
from logreg_core.learn.errors import DataProblem, InvalidDataError
from logreg_core.learn.features import (
    FeatureTransform,
    count_polynomial_terms,
    fit_feature_transform,
)
from logreg_core.learn.history import FitStatus
from logreg_core.learn.losses import LOSSES, SOFTMAX, log_sum_exp
from logreg_core.learn.objective import Objective
from logreg_core.learn.params import Hyperparameters
from logreg_core.learn.submodel import Submodel, train_submodel

MIN_PROGRESS_INCREMENT = 1 / 40
SCORING_BLOCK_WIDTH = 24  # for any model, because call overhead would dominate shorter blocks


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted classifier: a feature transform and one or more submodels."""

    params: Hyperparameters
    class_count: int
    feature_transform: FeatureTransform
    strategy: str  # "binary", "ova", "ovo" or "softmax"
    submodels: tuple[Submodel, ...]

    @property
    def worst_submodel(self) -> Submodel:
        """The submodel with the most severe diagnosis, which determines the model's status."""
        return max(self.submodels, key=attrgetter("diagnosis.severity", "step_count"))

    @property
    def status(self) -> FitStatus:
        """The `FitStatus` of the worst submodel."""
        return self.worst_submodel.status

    @property
    def theta(self) -> Floats:
        """The parameters of the transformed terms, bias first: (1 + kept terms, score columns)."""
        return np.column_stack([submodel.theta for submodel in self.submodels])

    @property
    def default_cutoff(self) -> float:
        """The score z at which a binary submodel's output is 0.5."""
        return 0.5 if self.params.loss == "adaline" else 0.0

    def compute_coefficients(self) -> Floats:
        """Return the intercepts and coefficients in the original units, shaped like `theta`."""
        return self.feature_transform.original_units_matrix @ self.theta

    def compute_scores(self, X: Floats) -> Floats:
        """Return the scores z of the rows of `X`, with a column per submodel or softmax class."""
        weights = self.theta.T
        scores = np.empty((len(weights), len(X)))
        for block in split_into_blocks(len(X), SCORING_BLOCK_WIDTH):
            design = self.feature_transform.build_design(X[block])
            # BLAS rounding depends on a row's index, which would break ties between equal rows.
            np.einsum("ct,tr->cr", weights, design, out=scores[:, block])
        return scores.T

    def decision_function(self, scores: Floats) -> Floats:
        """Convert submodel `scores` to shape (rows, K), highest for the predicted class.

        For two classes the shape is (rows,), and a value of at least 0 predicts class 1.
        """
        margins = scores - self.default_cutoff
        if self.strategy == "ovo":
            return multiclass.combine_pairwise_scores(margins, self.class_count)
        return margins[:, 0] if self.strategy == "binary" else margins

    def predict(self, scores: Floats) -> Ints:
        """Return class codes from submodel `scores`, with a threshold of 0.5 for two classes."""
        decision = self.decision_function(scores)
        return (decision >= 0).astype(np.intp) if decision.ndim == 1 else decision.argmax(axis=1)

    def compute_class_scores(self, scores: Floats, class_code: int) -> Floats:
        """Return the one-vs-rest scores of `class_code`, shape (rows,), from submodel `scores`."""
        if self.strategy == "binary":
            return scores[:, 0] if class_code == 1 else -scores[:, 0]
        if self.strategy == "softmax":
            return scores[:, class_code] - log_sum_exp(np.delete(scores.T, class_code, axis=0))
        return (self.decision_function(scores) if self.strategy == "ovo" else scores)[:, class_code]

    def find_tied_votes(self, scores: Floats) -> Bools:
        """Return a mask of the rows of `scores` with a tied vote, which needs one-vs-one."""
        if self.strategy != "ovo":
            return np.zeros(len(scores), dtype=bool)
        votes, _ = multiclass.count_votes(scores - self.default_cutoff, self.class_count)
        return (votes == votes.max(axis=0)).sum(axis=0) > 1


def fit(
    X: Floats,
    y: Ints,
    class_count: int,
    params: Hyperparameters,
    *,
    test_set: tuple[Floats, Ints] | None = None,
    record: bool = False,
    warm_start: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Model:
    """Return the model fitted to `X` (rows, columns) and class codes `y`, or raise `TrainingError`.

    `y` is in range(`class_count`), and `params` selects the loss, solver and penalties. `record`
    keeps the history from θ = 0, with costs on `test_set` (X, y), and disables Newton's
    `warm_start`. `progress` receives the completed fraction.
    """
    y = np.asarray(y)
    if not len(y) or class_count < 2:
        raise InvalidDataError(DataProblem.TOO_FEW_CLASSES)
    strategy = "binary" if class_count == 2 else params.multiclass
    class_groups = multiclass.list_submodel_classes(strategy, class_count)
    output_count = class_count if strategy == "softmax" else 1
    mean_row_count = (2 / class_count if strategy == "ovo" else 1) * len(y)
    work.check_memory_limit(len(y), X.shape[1], params.degree, len(class_groups))
    width = 1 + count_polynomial_terms(X.shape[1], params.degree)
    mean_budget = work.WorkBudget(int(mean_row_count), width, output_count, 1 / len(class_groups))
    work.check_work_limit(mean_budget, params, class_count)

    warm_start = warm_start and not record and params.solver == "newton"
    transform, design, gram = fit_feature_transform(
        X, params.degree, params.scale, params.is_penalized, allow_float32=warm_start
    )
    test = None
    if record and test_set:
        test = transform.build_design(test_set[0]), np.asarray(test_set[1])
    report_progress = _throttle_progress(progress, len(class_groups))
    submodels = []
    for index, classes in enumerate(class_groups):
        objective = _build_objective(params, classes, design, y, gram)
        if not objective.row_count:
            raise InvalidDataError(DataProblem.EMPTY_CLASS_PAIR)
        test_objective = _build_objective(params, classes, *test) if test else None
        # Half of the work is allocated evenly and half by row count, as it is incurred.
        fraction = (1 + objective.row_count / mean_row_count) / (2 * len(class_groups))
        submodel = train_submodel(
            classes,
            objective,
            params,
            work.WorkBudget(objective.row_count, len(design), output_count, fraction),
            test_objective=test_objective if test_objective and test_objective.row_count else None,
            record=record,
            warm_start=warm_start,
            progress=partial(report_progress, index),
        )
        submodels.append(submodel)
        report_progress(index, 1)
    return Model(params, class_count, transform, strategy, tuple(submodels))


def build_submodel_objective(model: Model, submodel_index: int, X: Floats, y: Ints) -> Objective:
    """Return the objective of `model.submodels[submodel_index]` on features `X` and codes `y`.

    A one-vs-one submodel uses only the rows of its two classes.
    """
    classes = model.submodels[submodel_index].classes
    design = model.feature_transform.build_design(X)
    return _build_objective(model.params, classes, design, np.asarray(y))


def _build_objective(
    params: Hyperparameters,
    classes: tuple[int, ...],
    design: Floats,
    y: Ints,
    gram: Floats | None = None,
) -> Objective:
    """Return the objective of the submodel of `classes`, on only the rows that it uses."""
    if (row_indices := multiclass.find_pair_rows(classes, y)) is not None:
        design, y, gram = design.take(row_indices, axis=1), y[row_indices], None
    loss = SOFTMAX if len(classes) > 2 else LOSSES[params.loss]
    labels = multiclass.binarize_labels(classes, y)
    return Objective(loss, design, labels, params.l2, params.l1, gram)


def _throttle_progress(
    progress: Callable[[float], None] | None, submodel_count: int
) -> Callable[[int, float], None]:
    """Return a callback that turns each submodel's progress into a few dozen `progress` calls."""
    reported = 0.0

    def report_progress(submodel_index: int, submodel_fraction: float) -> None:
        nonlocal reported
        fraction = (submodel_index + submodel_fraction) / submodel_count
        if progress and (fraction >= reported + MIN_PROGRESS_INCREMENT or fraction == 1 > reported):
            reported = fraction
            progress(fraction)

    return report_progress
