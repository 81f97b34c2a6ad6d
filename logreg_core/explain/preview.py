"""Fits with bounded work, for a control that is being dragged or was just released."""

import math
import time
from typing import NamedTuple

from logreg_core import pipeline
from logreg_core.datasets.dataset import Dataset
from logreg_core.experiment.conflicts import resolve_conflicts
from logreg_core.experiment.settings import ModelSettings, RunConfig
from logreg_core.explain.refit import refit
from logreg_core.learn.features import count_polynomial_terms
from logreg_core.learn.history import FitStatus
from logreg_core.learn.work import FIT_WORK_BUDGET, WorkBudget
from logreg_core.results import Run, Split

MAX_WORK = 2.8e8  # of one preview, in `WorkBudget` units
MAX_EXACT_WORK = 6e7  # up to this, descent is not replaced by Newton's method when there is time
MAX_PREVIEW_UPDATES = 5_000  # over all submodels; it keeps mini-batch previews responsive
MAX_PREVIEW_ROWS = 200_000
MAX_SINGLE_PREVIEW_ROWS = 1_000_000
TYPICAL_NEWTON_STEPS = 12  # ill-conditioned data takes more
MAX_NEWTON_STEPS = 40
MAX_PREVIEW_CLASSES = 10
FINAL_FIT_TIMEOUT_SECONDS = 0.2  # of a final fit, whose epoch count is not known in advance


class PreviewTooSlowError(Exception):
    """The fit is too slow for an interactive preview, so the page's rerun must do it."""


class Preview(NamedTuple):
    """A run that was fitted with bounded work."""

    run: Run
    is_newton_substitute: bool  # Newton's method replaced descent, so the cost curve does not apply


class _FitPlan:
    """The size of the fit of `config`, estimated from the similar run `current`."""

    def __init__(self, current: Run, config: RunConfig) -> None:
        self.current, self.config, data = current, config, config.data
        self.row_count, class_count = len(current.dataset.y), len(current.dataset.classes)
        if data.is_generated:
            self.row_count = max(data.size, data.first_size or 0)
            class_count = max(class_count, data.classes)
        self.settings = resolve_conflicts(config.model, class_count)
        self.expected_epochs = max(submodel.step_count for submodel in current.model.submodels)
        self.width = 1 + count_polynomial_terms(len(current.encoder.names), self.settings.degree)
        self.output_count = class_count if self.settings.multiclass == "softmax" else 1
        self.submodel_count = 1 if class_count == 2 else class_count // self.output_count
        step_work = self.submodel_count * self._build_budget(MAX_WORK).newton_step_work
        if class_count > MAX_PREVIEW_CLASSES or TYPICAL_NEWTON_STEPS * step_work > MAX_WORK:
            raise PreviewTooSlowError

    def _build_budget(self, work: float) -> WorkBudget:
        """Return one submodel's `WorkBudget`, given the total `work` for all submodels."""
        fraction = work / FIT_WORK_BUDGET / self.submodel_count
        return WorkBudget(self.row_count, self.width, self.output_count, fraction)

    def compute_max_epochs(self, work: float) -> int:
        """Return the number of whole epochs of gradient descent that `work` allows."""
        batch_size = self.settings.batch_size or self.row_count
        updates = self._build_budget(work).compute_max_updates(batch_size, self.settings.l1 > 0)
        updates = min(updates, MAX_PREVIEW_UPDATES // self.submodel_count)
        return updates // math.ceil(self.row_count / batch_size)

    def load_dataset(self, max_rows: int) -> Dataset:
        """Return the dataset; raise `PreviewTooSlowError` above `max_rows` or to prepare a file."""
        old, new = self.current.run_config, self.config
        is_unchanged = (new.data, new.columns) == (old.data, old.columns)
        if self.row_count > max_rows or not (is_unchanged or new.data.is_generated):
            raise PreviewTooSlowError
        return self.current.dataset if is_unchanged else pipeline.load_dataset(new)


def fit_final(current: Run, config: RunConfig) -> Run:
    """Return the exact run of `config`, as the page would train it; `current` is the run on screen.

    Raise `PreviewTooSlowError` if the fit is slow enough to need a progress bar.
    """
    plan, deadline = _FitPlan(current, config), time.thread_time() + FINAL_FIT_TIMEOUT_SECONDS
    if plan.expected_epochs > plan.compute_max_epochs(MAX_WORK):
        raise PreviewTooSlowError

    def check_deadline(fraction_done: float) -> None:
        if fraction_done < 1 and time.thread_time() > deadline:
            raise PreviewTooSlowError

    dataset = plan.load_dataset(MAX_PREVIEW_ROWS)
    return pipeline.split_and_train(config, dataset, record=True, progress=check_deadline)


def fit_preview(
    current: Run, config: RunConfig, *, prefer_speed: bool = False, is_single: bool = False
) -> Preview:
    """Return a fit of `config` with bounded work; `current` is the run on screen.

    `prefer_speed` always replaces plain descent with Newton's method. `is_single` allows more
    rows, for one preview while the final fit runs. Raise `PreviewTooSlowError` past the limits.
    """
    plan = _FitPlan(current, config)
    settings = plan.settings
    is_replaceable = _is_plain_descent(settings)
    # A single preview is useful only if it is faster than the final fit.
    max_rows = MAX_SINGLE_PREVIEW_ROWS if is_single and is_replaceable else MAX_PREVIEW_ROWS
    dataset = plan.load_dataset(max_rows)
    split = Split(config, dataset, *pipeline.split_rows(config, dataset))

    def fit_bounded(solver: str, max_steps: int) -> Run:
        max_epochs = max(1, min(max_steps, settings.max_epochs))
        return refit(split, {"solver": solver, "max_epochs": max_epochs}, record=True)

    if settings.solver != "newton" and not is_replaceable:
        if not (epochs := plan.compute_max_epochs(MAX_WORK)):
            raise PreviewTooSlowError
        return Preview(fit_bounded(settings.solver, epochs), False)
    epochs = plan.compute_max_epochs(MAX_EXACT_WORK)
    if is_replaceable and not prefer_speed and plan.expected_epochs <= epochs:
        run = fit_bounded(settings.solver, epochs)
        if run.model.status is FitStatus.CONVERGED:
            return Preview(run, False)
    return Preview(fit_bounded("newton", MAX_NEWTON_STEPS), is_replaceable)


def _is_plain_descent(settings: ModelSettings) -> bool:
    """Return whether `settings` select full-batch descent on a convex loss, with default tuning."""
    return (
        settings.solver != "newton"
        and settings.loss != "sigmoid-squared"
        and settings.learning_rate is None
        and settings.batch_size is None
        and settings.scale
        and settings.max_epochs >= ModelSettings().max_epochs
    )
