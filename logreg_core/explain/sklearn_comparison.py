"""The scikit-learn estimator equivalent to a model, and a comparison of the two fits."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.explain.coefficients import format_column_title
from logreg_core.fit_descriptions import format_status
from logreg_core.formatting import format_count, format_number, format_percent
from logreg_core.learn import multiclass
from logreg_core.learn.history import FitStatus
from logreg_core.learn.losses import LOSSES, softmax
from logreg_core.learn.model import Model
from logreg_core.learn.work import FIT_WORK_BUDGET, WorkBudget
from logreg_core.results import Run

MAX_SKLEARN_WORK = 2 * FIT_WORK_BUDGET
SKLEARN_NEWTON_STEPS = 10  # typical, from zero weights
MIN_L1_EPOCHS, MAX_L1_EPOCHS = 30, 100_000
L1_EPOCH_PASSES = 8  # an epoch of per-row updates costs about this many vectorised passes
OUTPUT_TOLERANCE = 1e-3


@dataclass(frozen=True)
class RowScaledPenalty:
    """A penalty scaled by the row count n: scikit-learn sums the loss, while we average it."""

    strength: float
    is_inverse: bool = False

    def compute_value(self, row_count: int) -> float:
        """Return scikit-learn's `alpha`, or its `C` if inverse, for `row_count` training rows."""
        return 1 / (row_count * self.strength) if self.is_inverse else row_count * self.strength

    def __repr__(self) -> str:
        return f"1 / (n * {self.strength!r})" if self.is_inverse else f"n * {self.strength!r}"


@dataclass(frozen=True)
class SklearnEquivalent:
    """The class name and constructor parameters of an estimator in `sklearn.linear_model`."""

    name: str
    parameters: Mapping[str, Any]

    def build_estimator(self, row_count: int) -> Any:
        """Return the unfitted estimator, with its penalty scaled for `row_count` training rows."""
        from sklearn import linear_model  # slow to import, and rarely needed

        values = {
            name: value.compute_value(row_count) if isinstance(value, RowScaledPenalty) else value
            for name, value in self.parameters.items()
        }
        return getattr(linear_model, self.name)(**values)

    def format_arguments(self) -> list[str]:
        """Return each parameter as `name=value` source code, in which `n` is the row count."""
        items = self.parameters.items()
        return [f"{name}={'np.inf' if value == math.inf else repr(value)}" for name, value in items]


@dataclass(frozen=True, eq=False)
class SklearnFit:
    equivalent: SklearnEquivalent
    run: Run  # with scikit-learn's weights
    is_warning_free: bool  # scikit-learn issued no warning


def explain_no_equivalent(model: Model) -> str | None:
    """Return the reason why scikit-learn cannot fit `model`, or None if it can."""
    if model.params.loss == "sigmoid-squared":
        return "scikit-learn has no linear model with squared error on a sigmoid."
    if model.params.firth:
        return "scikit-learn has no Firth's fit."
    if not model.feature_transform.terms:
        return "No term varies in the training rows, and scikit-learn needs at least one."
    if any(submodel.status is FitStatus.SEPARATED for submodel in model.submodels):
        return (
            "The classes are separated and there is no penalty, so no best fit exists: each "
            "solver's weights are only where it stopped."
        )
    if model.params.l1:
        is_within_budget = _count_l1_epochs(model) >= MIN_L1_EPOCHS
    else:
        step_work = sum(budget.newton_step_work for budget in _list_budgets(model))
        is_within_budget = SKLEARN_NEWTON_STEPS * step_work <= MAX_SKLEARN_WORK
    return None if is_within_budget else "A fit of this size would take scikit-learn too long."


def _select_estimator(model: Model) -> SklearnEquivalent:
    """Return the scikit-learn class and parameters that minimize the same cost as `model`."""
    l1, l2 = float(model.params.l1), float(model.params.l2)
    sparse = {}
    if l1:
        sparse = {"l1_ratio": l1 / (l1 + l2), "tol": 1e-9, "max_iter": _count_l1_epochs(model)}
    if model.params.loss == "adaline":
        if l1:
            return SklearnEquivalent("ElasticNet", {"alpha": l1 + l2, **sparse})
        if l2:
            return SklearnEquivalent("Ridge", {"alpha": RowScaledPenalty(l2)})
        return SklearnEquivalent("LinearRegression", {"tol": 1e-14})
    C = RowScaledPenalty(l1 + l2, is_inverse=True) if l1 or l2 else math.inf
    newton = {"solver": "newton-cholesky", "tol": 1e-10}
    solver = {"solver": "saga", **sparse, "random_state": 0} if l1 else newton
    return SklearnEquivalent("LogisticRegression", {"C": C, **solver})


def fit_sklearn_equivalent(run: Run) -> SklearnFit:
    """Return scikit-learn's fit of each submodel of `run`, on the same terms and rows.

    Call it only if `explain_no_equivalent` returns None.
    """
    model, equivalent = run.model, _select_estimator(run.model)
    terms = model.feature_transform.transform(run.encode_rows(run.train_rows))
    y, is_softmax = run.dataset.y[run.train_rows], model.strategy == "softmax"
    submodels, is_warning_free = [], True
    for submodel in model.submodels:
        subset = multiclass.find_pair_rows(submodel.classes, y)
        rows = slice(None) if subset is None else subset
        labels = y if is_softmax else multiclass.binarize_labels(submodel.classes, y[rows])
        estimator = equivalent.build_estimator(len(labels))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            estimator.fit(terms[rows], labels)
        is_warning_free = is_warning_free and not caught
        theta = np.vstack([estimator.intercept_, np.atleast_2d(estimator.coef_).T])
        if is_softmax:
            # Unpenalised softmax weights are identified only up to a constant across classes.
            unpenalised = slice(1 if model.params.is_penalized else None)
            theta[unpenalised] += (submodel.theta - theta)[unpenalised].mean(axis=1, keepdims=True)
        submodels.append(replace(submodel, theta=theta.reshape(submodel.theta.shape)))
    sklearn_run = run.with_model(replace(model, submodels=tuple(submodels)))
    return SklearnFit(equivalent, sklearn_run, is_warning_free)


def _list_budgets(model: Model) -> list[WorkBudget]:
    """Return a `WorkBudget` with the size of each submodel of `model`."""
    width = len(model.theta)
    return [WorkBudget(each.row_count, width, each.theta.size // width) for each in model.submodels]


def _count_l1_epochs(model: Model) -> int:
    """Return the number of epochs of scikit-learn's L1 solvers that the work budget allows."""
    score_count = sum(budget.row_count * budget.output_count for budget in _list_budgets(model))
    epoch_work = L1_EPOCH_PASSES * score_count * WorkBudget(1, len(model.theta)).row_work
    return int(min(MAX_L1_EPOCHS, FIT_WORK_BUDGET / epoch_work))


@dataclass(frozen=True, eq=False)
class SklearnComparison:
    """The weights of both fits. If there is no equivalent, only `sentence` and `reason` are set."""

    sentence: str
    reason: str | None = None
    estimator: str = ""
    # One entry per weight of each score column, in the trained basis.
    terms: tuple[str, ...] = ()
    weights: Floats = field(default_factory=lambda: np.empty(0))
    sklearn_weights: Floats = field(default_factory=lambda: np.empty(0))


def compare_with_sklearn(run: Run) -> SklearnComparison:
    """Return how the weights, outputs and classes of `run` differ from scikit-learn's fit."""
    model = run.model
    if reason := explain_no_equivalent(model):
        return SklearnComparison(reason, reason)
    sklearn_fit = fit_sklearn_equivalent(run)
    other = sklearn_fit.run
    weights, sklearn_weights = model.theta.T.ravel(), other.model.theta.T.ravel()
    weight_error = float(np.abs(weights - sklearn_weights).max())
    activation = softmax if model.strategy == "softmax" else LOSSES[model.params.loss].activation
    output_error = float(np.abs(activation(run.scores.T) - activation(other.scores.T)).max())
    agreement = float(np.mean(run.predicted_classes == other.predicted_classes))

    terms = ("intercept", *run.term_names)
    if (count := run.scores.shape[1]) > 1:
        titles = [format_column_title(run, column) for column in range(count)]
        terms = tuple(f"{title}: {term}" for title in titles for term in terms)
    sentence = (
        f"{_explain_difference(model, output_error, sklearn_fit.is_warning_free)} "
        f"The weights differ by at most {format_number(weight_error, 2)} and the outputs by at "
        f"most {format_number(output_error, 2)}, and {format_percent(agreement)} of the "
        f"{format_count(len(run.scores), run.row_noun)} get the same class."
    )
    estimator = sklearn_fit.equivalent.build_estimator(model.submodels[0].row_count)
    description = " ".join(repr(estimator).split())
    return SklearnComparison(sentence, None, description, terms, weights, sklearn_weights)


def _explain_difference(model: Model, output_error: float, is_warning_free: bool) -> str:
    """Return a sentence on whether the two fits agree and, if not, the likely cause."""
    if output_error < OUTPUT_TOLERANCE:
        return "scikit-learn finds the same model."
    if model.status is FitStatus.DIVERGED:
        return "This run diverged, so it is far from scikit-learn's fit."
    if model.status is FitStatus.OUT_OF_STEPS:
        label = format_status(model.worst_submodel)
        return f"This run is {label}, so it stops short of scikit-learn's fit."
    if is_warning_free:
        return "The two fits differ: the solvers stopped at different points near the lowest cost."
    return "scikit-learn's solver warned that it had trouble here, so its fit may be unfinished."
