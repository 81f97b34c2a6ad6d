"""Findings about the fit itself: non-convergence, separation and redundant terms."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from logreg_core.errors import Finding, Severity
from logreg_core.fit_descriptions import (
    describe_cost_curve,
    format_status,
    format_step_count,
    format_submodel_name,
)
from logreg_core.formatting import format_count, format_list, format_number
from logreg_core.learn.history import FitStatus
from logreg_core.results import Run
from logreg_core.verdict.fixes import UNCONVERGED_STATUSES, suggest_fixes, suggest_penalty_fixes

# Findings with these codes change the meaning of the charts, so every page shows them in full.
FIT_FINDING_CODES = ("diverged", "not-converged", "separation")
MAX_NAMED_TERMS = 3
WARNING_SEPARATED_FRACTION = 0.1  # of the training rows


def list_training_findings(run: Run, allowed: Collection[str] | None = None) -> tuple[Finding, ...]:
    """Return the findings on the convergence, separation and redundant terms of `run`.

    `allowed` names the settings that a fix may change, such as a lesson's controls; None is all.
    """
    return (
        *_check_convergence(run, allowed),
        *_check_separation(run, allowed),
        *_check_redundant_terms(run),
    )


def _check_convergence(run: Run, allowed: Collection[str] | None) -> Iterator[Finding]:
    """Yield a finding if a submodel did not converge, with fixes among the `allowed` settings."""
    model = run.model
    unconverged = [each for each in model.submodels if each.status in UNCONVERGED_STATUSES]
    if not unconverged:
        return
    worst = replace(model, submodels=tuple(unconverged)).worst_submodel
    diagnosis, fixes = worst.diagnosis, suggest_fixes(run, allowed)
    at_rate = f"at a learning rate of {format_number(worst.learning_rate or 0)}"
    explanation = describe_cost_curve(worst)
    if has_diverged := worst.status is FitStatus.DIVERGED:
        summary = f"The run diverged {at_rate}"
        explanation += " These numbers mean nothing."
    elif diagnosis.is_learning_rate_too_high:
        summary = f"The run is {format_status(worst)} {at_rate}"
    else:
        summary = f"Not converged after {format_step_count(model, worst)}"
        explanation += " It stopped at the limit on work for one run." * worst.hit_work_limit
    count = sum(format_status(submodel) == format_status(worst) for submodel in unconverged)
    summary += f", in {count} of its {len(model.submodels)} models" * (count < len(model.submodels))
    advice = fixes[0].advice if fixes else "None of the usual changes made it converge."
    yield Finding(
        "diverged" if has_diverged else "not-converged",
        "serious" if has_diverged else "warning",
        f"{summary}.",
        explanation,
        advice if fixes or allowed is None else "",
        fixes[0].fix if fixes else None,
        tuple(suggestion.fix for suggestion in fixes[1:]),
    )


def _check_separation(run: Run, allowed: Collection[str] | None) -> Iterator[Finding]:
    """Yield a finding if training rows are perfectly separated; `allowed` restricts its fix."""
    model = run.separated_model or run.model
    separated = [submodel for submodel in model.submodels if submodel.status is FitStatus.SEPARATED]
    if not separated:
        return
    if complete := [submodel for submodel in separated if submodel.separation == "complete"]:
        separated, summary = complete, "The training rows are perfectly separated"
        if len(separated) < len(model.submodels):
            summary += f" in {len(separated)} of the {len(model.submodels)} models"
    else:
        summary = f"Some training rows are perfectly separated by {_describe_separating_terms(run)}"
    if len(model.submodels) > 1:
        names = (format_submodel_name(model, each, run.dataset.classes) for each in separated)
        summary += f" ({format_list(names, 2)})"
    severity: Severity = "warning"
    fix = None
    if run.model.params.firth:
        advice = "The model shown is Firth's fit, whose weights and intervals are finite."
        # A few rows of a rare level are the usual cause, and then no action is needed.
        is_saturated = np.abs(run.with_model(model).scores[run.train_rows]) > 10
        severity = "note" if is_saturated.mean() < WARNING_SEPARATED_FRACTION else "warning"
    elif run.separated_model:
        advice = "The model shown was refitted with a small L2 penalty of 1/N."
    else:
        advice = "A small penalty gives finite weights and usable probabilities."
        fix = next((suggestion.fix for suggestion in suggest_penalty_fixes(run, allowed)), None)
    reason = "Without a penalty the weights grow without end, so no best fit and no p-values exist."
    yield Finding("separation", severity, f"{summary}.", reason, advice, fix)


def _describe_separating_terms(run: Run) -> str:
    """Return a phrase that names the terms, levels or features that cause separation.

    A categorical feature is named by the levels that lack a class, not by its diverging weights.
    """
    model, encoder, y = run.separated_model or run.model, run.encoder, run.dataset.y[run.train_rows]
    transform, causes = model.feature_transform, []
    names = transform.format_term_names(encoder.names)
    sources = {index: encoder.sources[transform.terms[index][0]] for index in run.diverging_terms}
    for feature in run.separating_features:
        terms = [names[index] for index, source in sources.items() if source == feature]
        if feature in encoder.levels:
            values = run.dataset.features[feature].to_numpy()[run.train_rows]
            by_level = pd.Series(y).groupby(values)
            levels = by_level.nunique().loc[lambda count: count < model.class_count].index
            terms = [f"{feature}={level}" for level in levels] or terms
        causes += terms
    if len(causes) > MAX_NAMED_TERMS:
        return f"values of {format_list(run.separating_features)}"
    return format_list(causes) or "the terms"


def _check_redundant_terms(run: Run) -> Iterator[Finding]:
    """Yield a note that lists the collinear terms dropped from the model, if there are any."""
    if dropped := run.model.feature_transform.format_dropped_names(run.encoder.names):
        yield Finding(
            "collinear",
            "note",
            f"{format_count(len(dropped), 'redundant term')} dropped: {format_list(dropped, 12)}.",
            "Each follows exactly from earlier terms, so no weight of its own can be found for it.",
            "The predictions lose nothing.",
        )
