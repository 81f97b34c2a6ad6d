"""Training one submodel, binary or softmax, with the solver that the hyperparameters select."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil, nan
from typing import Literal

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.learn.conditioning import precondition_objective
from logreg_core.learn.descent import gradient_descent
from logreg_core.learn.diagnosis import Diagnosis, diagnose_descent
from logreg_core.learn.firth import minimize_firth_cost
from logreg_core.learn.history import FitStatus, History, Recorder
from logreg_core.learn.losses import SIGMOID_SQUARED
from logreg_core.learn.newton import newton
from logreg_core.learn.objective import Objective
from logreg_core.learn.params import Hyperparameters
from logreg_core.learn.precision import to_float32
from logreg_core.learn.schedule import FirstEpochSchedule, Schedule, compute_safe_learning_rate
from logreg_core.learn.separation import Separation, detect_complete_separation, detect_separation
from logreg_core.learn.warm_start import run_warm_started_newton
from logreg_core.learn.work import MAX_NEWTON_STEPS, WorkBudget


@dataclass(frozen=True, eq=False)
class Submodel:
    """One fitted binary or softmax model."""

    classes: tuple[int, ...]  # (positive,), (negative, positive), or all classes for softmax
    row_count: int
    theta: Floats  # for the transformed terms, bias first
    diagnosis: Diagnosis
    step_count: int  # epochs, or Newton steps
    cost: float
    schedule: Schedule | None  # None for Newton's method
    safe_learning_rate: float  # the automatic learning rate; NaN for Newton's method
    history: History | None
    separation: Literal["complete", "quasi"] | None
    diverging_terms: tuple[int, ...]  # indices into the kept terms
    hit_work_limit: bool  # the work limit came before `max_epochs`, so raising that would not help

    @property
    def status(self) -> FitStatus:
        """The `FitStatus` with which training ended, such as converged or diverged."""
        return self.diagnosis.status

    @property
    def learning_rate(self) -> float | None:
        """The initial learning rate; None for Newton's method."""
        return self.schedule.initial_rate if self.schedule else None


@dataclass(frozen=True)
class _SolverRun:
    recorder: Recorder
    diagnosis: Diagnosis
    step_count: int
    separation: Separation | None = None
    schedule: Schedule | None = None
    safe_learning_rate: float = nan


def train_submodel(
    classes: tuple[int, ...],
    objective: Objective,
    params: Hyperparameters,
    budget: WorkBudget,
    *,
    test_objective: Objective | None,
    record: bool,
    warm_start: bool,
    progress: Callable[[float], None],
) -> Submodel:
    """Minimize `objective` with `params` within `budget`, and return the submodel of `classes`.

    `test_objective` gives the test cost of the history. `record`, `warm_start` and `progress`
    are as in `fit`.
    """
    if params.firth:
        run = _run_firth(objective)
    elif params.solver == "newton":
        run = _run_newton(objective, params, budget, warm_start, progress)
    else:
        run = _run_descent(objective, params, budget, progress)
    diagnosis = Diagnosis.from_status(FitStatus.SEPARATED) if run.separation else run.diagnosis
    is_unfinished = diagnosis == Diagnosis.from_status(FitStatus.OUT_OF_STEPS)
    return Submodel(
        classes=classes,
        row_count=objective.row_count,
        theta=run.recorder.last_theta,
        diagnosis=diagnosis,
        step_count=run.step_count,
        cost=run.recorder.get_cost(run.recorder.step_count),
        schedule=run.schedule,
        safe_learning_rate=run.safe_learning_rate,
        history=_build_history(run, budget, test_objective) if record else None,
        separation=run.separation.kind if run.separation else None,
        diverging_terms=run.separation.diverging_terms if run.separation else (),
        hit_work_limit=is_unfinished and run.step_count < params.max_epochs,
    )


def _can_separate(params: Hyperparameters) -> bool:
    """Return whether separated classes would make the weights diverge under `params`."""
    return not params.is_penalized and params.loss != "adaline"


def _run_firth(objective: Objective) -> _SolverRun:
    """Fit `objective` with Firth's bias-reducing penalty; return the steps and diagnosis."""
    preconditioned, to_theta = precondition_objective(objective)
    recorder = Recorder()
    status = minimize_firth_cost(preconditioned, recorder)
    recorder.transform_thetas(to_theta)
    return _SolverRun(recorder, Diagnosis.from_status(status), recorder.step_count)


def _run_newton(
    objective: Objective,
    params: Hyperparameters,
    budget: WorkBudget,
    warm_start: bool,
    progress: Callable[[float], None] = lambda fraction: None,
) -> _SolverRun:
    """Minimize `objective` by Newton's method; return the steps, diagnosis and any separation."""
    preconditioned, to_theta = precondition_objective(objective)
    recorder = Recorder(lambda step: progress(step / (step + 3)))  # the total is not known yet
    solver = run_warm_started_newton if warm_start else newton
    max_steps = min(params.max_epochs, budget.max_newton_steps)
    result = solver(preconditioned, max_steps, recorder)
    separation = None
    if _can_separate(params) and not result.is_strict_minimum:
        separation = detect_separation(objective, preconditioned, to_theta, result.theta)
    is_unfinished = result.status is FitStatus.OUT_OF_STEPS and not separation
    if is_unfinished and not warm_start and recorder.step_count == max_steps < params.max_epochs:
        # The work limit assumes a warm start. If one converges, a run from zero may finish too.
        warm_result = run_warm_started_newton(preconditioned, max_steps, Recorder())
        if warm_result.status is FitStatus.CONVERGED:
            result = newton(preconditioned, min(params.max_epochs, MAX_NEWTON_STEPS), recorder)
    recorder.transform_thetas(to_theta)
    diagnosis = Diagnosis.from_status(result.status)
    return _SolverRun(recorder, diagnosis, recorder.step_count, separation)


def _run_descent(
    objective: Objective,
    params: Hyperparameters,
    budget: WorkBudget,
    progress: Callable[[float], None],
) -> _SolverRun:
    """Minimize `objective` by gradient descent; return the steps, diagnosis and any separation."""
    schedule, safe_rate = _build_schedule(objective, params, budget)
    epoch_count = schedule.max_updates / schedule.batches_per_epoch
    # Costs are half of the work. A stable run cannot diverge, so only its history needs them.
    deferred_loss = to_float32(objective).loss if schedule.is_stable else None
    recorder = Recorder(lambda epoch: progress(min(1, epoch / epoch_count)), deferred_loss)
    status = gradient_descent(objective, schedule, recorder)
    step_count = max(1, recorder.step_count)  # an epoch that overflows is not recorded
    if not recorder.step_count and schedule.batches_per_epoch > 1:
        # Repeat the first epoch in segments, so that the history shows the divergence.
        schedule, recorder = FirstEpochSchedule(**vars(schedule)), Recorder()
        gradient_descent(objective, schedule, recorder)

    max_reference_epochs = budget.compute_max_updates(objective.row_count, params.l1 > 0) // 3
    diagnosis = diagnose_descent(objective, schedule, recorder, status, max_reference_epochs)
    separation = None
    if _can_separate(params) and diagnosis.status is not FitStatus.DIVERGED:
        theta = recorder.last_theta
        diagnosis, separation = _check_separation(objective, params, budget, theta, diagnosis)
    return _SolverRun(recorder, diagnosis, step_count, separation, schedule, safe_rate)


def _build_schedule(
    objective: Objective, params: Hyperparameters, budget: WorkBudget
) -> tuple[Schedule, float]:
    """Return the descent's schedule, and the automatic learning rate for its batch size."""
    batch_size = min(params.batch_size or objective.row_count, objective.row_count)
    batch_count = ceil(objective.row_count / batch_size)
    safe_rate = compute_safe_learning_rate(objective, batch_size)
    rate = params.learning_rate or safe_rate
    schedule = Schedule(
        initial_rate=rate,
        has_decay=params.learning_rate is None and batch_count > 1,
        batch_size=batch_size,
        batches_per_epoch=batch_count,
        max_updates=min(
            params.max_epochs * batch_count, budget.compute_max_updates(batch_size, params.l1 > 0)
        ),
        is_stable=batch_count == 1 and rate <= safe_rate,
    )
    return schedule, safe_rate


def _check_separation(
    objective: Objective,
    params: Hyperparameters,
    budget: WorkBudget,
    theta: Floats,
    diagnosis: Diagnosis,
) -> tuple[Diagnosis, Separation | None]:
    """Return the updated `diagnosis` of a descent that ended at `theta`, and any separation.

    It uses Newton's method, as descent cannot distinguish a distant optimum from no optimum.
    """
    budget = replace(budget, fraction=budget.fraction / 3)
    is_convex = objective.row_loss is not SIGMOID_SQUARED
    can_confirm = (
        diagnosis.status is FitStatus.CONVERGED and is_convex and budget.is_newton_affordable
    )
    if can_confirm and newton(objective, 2, Recorder(), guess=theta).is_strict_minimum:
        return diagnosis, None
    if (complete := detect_complete_separation(objective, theta)) or not is_convex:
        return diagnosis, complete
    if budget.is_newton_affordable:
        params = replace(params, max_epochs=budget.max_newton_steps)
        return diagnosis, _run_newton(objective, params, budget, warm_start=True).separation
    if diagnosis.status is FitStatus.CONVERGED:  # unconfirmed without the separation check
        return Diagnosis.from_status(FitStatus.OUT_OF_STEPS), None
    return diagnosis, None


@np.errstate(over="ignore", invalid="ignore")  # a test row can have an arbitrarily large score
def _build_history(
    run: _SolverRun, budget: WorkBudget, test_objective: Objective | None
) -> History:
    """Return the training `History` of the solver `run`, downsampled to the limit in `budget`.

    If `test_objective` is given, `test_cost` is its mean loss at each retained step.
    """
    test_row_count = test_objective.row_count if test_objective else 0
    history = run.recorder.build_history(budget.compute_max_history_entries(test_row_count))
    if test_objective:
        if run.schedule and run.schedule.is_stable:
            test_objective = to_float32(test_objective)
        test_cost = test_objective.compute_mean_losses(history.thetas)
        history = replace(history, test_cost=np.fmin(test_cost, np.finfo(float).max))
    if isinstance(run.schedule, FirstEpochSchedule):
        update_counts = np.array(run.schedule.checkpoints)[history.steps.astype(int)]
        history = replace(history, steps=update_counts / run.schedule.batches_per_epoch)
    return history
