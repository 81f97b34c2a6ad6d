"""The coefficient table of a fitted model: estimates, confidence intervals and goodness of fit."""

from dataclasses import dataclass, replace

import numpy as np

from logreg_core.arrays import Floats, Ints
from logreg_core.errors import Fix, InputError
from logreg_core.explain.inference import Estimates, Inference, build_inference
from logreg_core.explain.profile_likelihood import LikelihoodProfiler
from logreg_core.explain.refit import get_newton_changes, refit
from logreg_core.explain.studies import build_run_objective
from logreg_core.fit_descriptions import format_submodel_name
from logreg_core.formatting import format_list, format_number
from logreg_core.learn.history import FitStatus
from logreg_core.learn.model import Model
from logreg_core.learn.multiclass import find_pair_rows
from logreg_core.learn.objective import Objective
from logreg_core.learn.submodel import Submodel
from logreg_core.learn.work import WorkBudget
from logreg_core.results import Run

MAX_TRIAL_STEP_WORK = 1e7  # of one Newton step; a larger refit is offered without being tested
_SINGULAR_REASON = (
    "Among this model's rows, some terms never vary or follow from others, so their weights have "
    "no standard errors."
)


@dataclass(frozen=True)
class GoodnessOfFit:
    deviance: float
    null_deviance: float  # of the intercept-only model
    aic: float | None
    mcfadden_r2: float | None


@dataclass(frozen=True, eq=False)
class CoefficientTable:
    """The coefficients of one score column, with their inference where it is valid."""

    title: str
    terms: tuple[str, ...]  # "intercept" first; the next three fields have one entry per term
    values: Floats  # in original units
    standardised: Floats  # per standard deviation of the trained term; the intercept is the mean z
    estimates: Estimates | None
    equation: str
    inference: Inference | None
    reason: str | None  # why `inference` is None
    inference_fix: Fix | None  # the change of settings that makes inference possible
    goodness_of_fit: GoodnessOfFit | None


def format_column_title(run: Run, column: int) -> str:
    """Return the display name of score `column` of `run`: its submodel or its softmax class."""
    model, classes = run.model, run.class_names
    if model.strategy == "softmax":
        return f"{classes[column]} in the softmax model"
    return format_submodel_name(model, model.submodels[column], classes)


def build_coefficient_table(run: Run, column: int = 0) -> CoefficientTable:
    """Return the coefficients of `run` for score `column`, in original and standardised units."""
    model = run.model
    theta, to_original_units = model.theta[:, column], model.feature_transform.original_units_matrix
    with np.errstate(over="ignore", invalid="ignore"):
        values = to_original_units @ theta
    if not np.isfinite(values).all():
        raise InputError(
            "In these units the coefficients are too large to write down. Lower the degree, or "
            "give the features in units nearer to 1."
        )
    objective = _build_training_objective(run, column)
    deviations = np.array([term.std() for term in objective.design[1:]])
    reason, inference = compute_inference(run, column, objective)
    return CoefficientTable(
        title=format_column_title(run, column),
        terms=("intercept", *run.term_names),
        values=values,
        standardised=np.append(theta @ objective.design.mean(axis=1), theta[1:] * deviations),
        estimates=inference.estimate_contrasts(to_original_units) if inference else None,
        equation=_format_equation(values, run.term_names),
        inference=inference,
        reason=reason,
        inference_fix=None if inference else _suggest_inference_fix(run, column),
        goodness_of_fit=_compute_goodness_of_fit(model, get_submodel(model, column), objective),
    )


def get_submodel(model: Model, column: int) -> Submodel:
    """Return the submodel of `model` that produces the score column at index `column`."""
    return model.submodels[0 if model.strategy == "softmax" else column]


def _build_training_objective(run: Run, column: int) -> Objective:
    """Return the objective, on the training rows, of the submodel that outputs score `column`."""
    index = 0 if run.model.strategy == "softmax" else column
    return build_run_objective(run, index, run.train_rows)


def compute_inference(
    run: Run, column: int, objective: Objective | None = None
) -> tuple[str | None, Inference | None]:
    """Return (None, the `Inference` for score `column` of `run`), or (why it is invalid, None).

    `objective` is that submodel's training objective, if the caller has already built it.
    """
    if reason := _explain_invalid_inference(run, column):
        return reason, None
    objective = objective or _build_training_objective(run, column)
    theta = run.model.theta[:, column]
    inference = build_inference(objective, theta, _get_training_clusters(run, column))
    if inference and run.model.params.firth:
        inference = replace(inference, profiler=LikelihoodProfiler(objective, theta))
    return None if inference else _SINGULAR_REASON, inference


def _get_training_clusters(run: Run, column: int) -> Ints | None:
    """Return the cluster ID of each training row of score `column`; None if not clustered."""
    if run.dataset.column_settings.split == "value":  # its groups apply to cross-validation only
        return None
    rows = run.train_rows
    subset = find_pair_rows(get_submodel(run.model, column).classes, run.dataset.y[rows])
    return run.dataset.grouping.get_cluster_ids(rows if subset is None else rows[subset])


def _is_separated(run: Run, column: int) -> bool:
    """Return whether the submodel for score `column` was separated, before any refit."""
    return get_submodel(run.separated_model or run.model, column).status is FitStatus.SEPARATED


def _explain_invalid_inference(run: Run, column: int) -> str | None:
    """Return why score `column` has no valid standard errors, or None if they are valid."""
    model = run.model
    status = get_submodel(model, column).status
    if model.params.loss != "logistic":
        return "Wald intervals come from the likelihood, and this model minimises squared error."
    if model.params.firth and status is FitStatus.CONVERGED:
        return None
    if _is_separated(run, column):
        location = f" in the training {run.row_noun}s" if len(run.test_rows) else ""
        return (
            f"The classes are separated{location}, so no maximum-likelihood fit exists, "
            "and no standard errors or p-values either."
        )
    if run.separated_model:
        return "Another class is separated, so all the models were refitted with a small penalty."
    if model.params.is_penalized:
        return "A penalty pulls the weights towards zero, so Wald intervals would be off centre."
    if status is FitStatus.DIVERGED:
        return "The run diverged, and Wald intervals hold only at the best fit."
    if status is FitStatus.OUT_OF_STEPS:
        return "The run has not converged, and Wald intervals hold only at the best fit."
    if model.strategy == "softmax":
        return (
            "Softmax fixes only the differences between the classes' weights, so one class's "
            "weight has no test of its own."
        )
    return None


def _suggest_inference_fix(run: Run, column: int) -> Fix | None:
    """Return a fix that gives score `column` valid intervals, or None if none is found."""
    model, config, is_separated = run.model, run.run_config, _is_separated(run, column)
    budget = WorkBudget(len(run.train_rows), len(model.theta))
    allows_firth = (
        config.data.source == "file" and model.class_count == 2 and not model.params.firth
    )
    if is_separated and allows_firth and budget.is_firth_feasible:
        return Fix("Use Firth's fit", {"firth": True, "loss": "logistic"})
    plain = {"loss": "logistic", "l1": 0.0, "l2": 0.0} | get_newton_changes(run)
    excluded = []
    if model.strategy == "softmax":
        plain["multiclass"] = "ova"
    elif is_separated:
        excluded = run.separating_features
        plain["features"] = tuple(run.dataset.features.columns.drop(excluded))
        if not excluded or not plain["features"] or config.data.is_generated:
            return None
    changes = {name: value for name, value in plain.items() if config[name] != value}
    if run.scores.shape[1] * budget.newton_step_work <= MAX_TRIAL_STEP_WORK:
        try:
            trial = refit(run, changes)
        except InputError:
            return None
        if compute_inference(trial, column)[0]:
            return None
        if config.model.l2 is None and trial.model.status is not FitStatus.SEPARATED:
            del changes["l2"]
    if not changes:
        return None
    if excluded:
        return Fix(f"Refit without {format_list(excluded, 3)}", changes)
    if model.params.loss != "logistic":
        return Fix("Refit as plain logistic regression", changes)
    if model.strategy == "softmax":
        return Fix("Refit one class against the rest", changes)
    if model.params.is_penalized:
        return Fix("Refit without a penalty", changes)
    return Fix("Finish with Newton's method", changes)


def _compute_goodness_of_fit(
    model: Model, submodel: Submodel, objective: Objective
) -> GoodnessOfFit | None:
    """Return the deviances, AIC and McFadden's R² of `submodel` on its training `objective`.

    Return None if `model` has no likelihood or the submodel diverged.
    """
    if model.params.loss != "logistic" or submodel.status is FitStatus.DIVERGED:
        return None
    deviance = 2 * objective.row_count * objective.compute_mean_loss(submodel.theta)
    class_sizes = objective.y.sum(axis=-1).astype(np.intp)
    if model.strategy != "softmax":
        class_sizes = np.array([class_sizes, objective.row_count - class_sizes])
    # AIC is defined only for the maximum likelihood estimate.
    is_penalized = model.params.is_penalized or model.params.firth
    is_mle = submodel.status is FitStatus.CONVERGED and not is_penalized
    aic = deviance + 2 * len(submodel.theta) * (len(class_sizes) - 1) if is_mle else None
    class_sizes = class_sizes[class_sizes > 0]
    null_deviance = float(-2 * class_sizes @ np.log(class_sizes / class_sizes.sum()))
    mcfadden = 1 - deviance / null_deviance if null_deviance else None
    return GoodnessOfFit(deviance, null_deviance, aic, mcfadden)


def _format_equation(values: Floats, terms: tuple[str, ...]) -> str:
    """Return 'z = b + w × term …' from `values`, intercept first, omitting zero coefficients."""
    products = (
        f" {'−' if value < 0 else '+'} {format_number(abs(value))} × {term}"
        for value, term in zip(values[1:], terms, strict=True)
        if value
    )
    return f"z = {format_number(values[0])}{''.join(products)}"
