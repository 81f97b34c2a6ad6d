"""Classifying a run from its cost curve. Every message about convergence starts from this."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.learn.descent import gradient_descent
from logreg_core.learn.history import FitStatus, Recorder
from logreg_core.learn.losses import SIGMOID_SQUARED
from logreg_core.learn.objective import Objective
from logreg_core.learn.schedule import Schedule, compute_safe_learning_rate

MAX_WINDOW_EPOCHS = 50
COST_ROUNDING = 1e-9
MINI_BATCH_NOISE = 0.05  # relative to the cost
MAX_COST_RATIO = 1.01  # of a converged run, to the reference cost
MAX_REFERENCE_EPOCHS = 2000


class CostPattern(StrEnum):
    """The shape of a cost curve, ordered from best to worst. The values appear in messages."""

    CONVERGED = "settled"
    SLOW = "crawling"
    OSCILLATING = "bouncing"
    STUCK = "stuck"
    EXPLODING = "blown up"


@dataclass(frozen=True)
class Diagnosis:
    status: FitStatus
    pattern: CostPattern
    reference_cost: float | None = None  # of a stuck run: what the automatic learning rate reaches

    @classmethod
    def from_status(cls, status: FitStatus) -> "Diagnosis":
        """Return the diagnosis for `status` of a solver that controls its own step size."""
        has_converged = status is FitStatus.CONVERGED
        return cls(status, CostPattern.CONVERGED if has_converged else CostPattern.SLOW)

    @property
    def severity(self) -> tuple[int, int]:
        """A sort key that is higher for a worse result."""
        return list(FitStatus).index(self.status), list(CostPattern).index(self.pattern)

    @property
    def is_learning_rate_too_high(self) -> bool:
        """Whether the cost curve's `pattern` is neither converged nor slowly decreasing."""
        return self.pattern not in (CostPattern.CONVERGED, CostPattern.SLOW)


@np.errstate(over="ignore", invalid="ignore")
def diagnose_descent(
    objective: Objective, schedule: Schedule, recorder: Recorder, status: FitStatus, max_epochs: int
) -> Diagnosis:
    """Return the diagnosis of the descent in `recorder`, whose loop ended with `status`.

    The descent used `objective` and `schedule`. `max_epochs` limits the reference run that
    detects a plateau.
    """
    if status is FitStatus.DIVERGED:
        return Diagnosis(status, CostPattern.EXPLODING)
    if schedule.has_decay or schedule.is_stable:
        return Diagnosis.from_status(status)

    costs, is_stationary = np.array(recorder.costs), status is FitStatus.CONVERGED
    window = 1 if is_stationary else min(MAX_WINDOW_EPOCHS, max(1, recorder.step_count // 2))
    recent = costs[-window - 1 :]
    # Log loss grows only linearly, so too large a rate makes it oscillate above its initial value.
    noise = COST_ROUNDING if schedule.batches_per_epoch == 1 else MINI_BATCH_NOISE
    is_above_start = costs[-window:].mean() > costs[0] * (1 + noise)
    failure = FitStatus.DIVERGED if is_above_start else FitStatus.OUT_OF_STEPS

    is_flat = is_stationary or np.ptp(recent) < (MAX_COST_RATIO - 1) * costs[-1] / 10
    reference = _compute_reference_cost(objective, schedule, max_epochs) if is_flat else None
    if reference is not None and costs[-1] > reference * MAX_COST_RATIO + COST_ROUNDING:
        is_stalled = recent[0] - recent[-1] < (costs[-1] - reference) / 1000
        if is_stationary or is_stalled:
            return Diagnosis(failure, CostPattern.STUCK, reference)
    if is_above_start:
        is_growing = window > 1 and (np.diff(costs) > 0)[-2 * window :].all()
        return Diagnosis(failure, CostPattern.EXPLODING if is_growing else CostPattern.OSCILLATING)
    if is_stationary:
        return Diagnosis(status, CostPattern.CONVERGED)
    if schedule.batches_per_epoch > 1:
        oscillates = _is_noise_dominated(costs[-max(window + 1, len(costs) // 2) :])
    else:
        theta, rate = recorder.last_theta, schedule.initial_rate
        oscillates = _has_increase(recent) or _is_overshooting(objective, theta, rate)
    return Diagnosis(failure, CostPattern.OSCILLATING if oscillates else CostPattern.SLOW)


def _has_increase(costs: Floats) -> bool:
    """Return whether any step raises the cost by more than rounding error."""
    return bool((np.diff(costs) > COST_ROUNDING * costs[1:]).any())


def _is_noise_dominated(costs: Floats) -> bool:
    """Return whether mini-batch noise exceeds the decrease from the first half to the second."""
    earlier, later = np.array_split(costs, 2)
    return _has_increase(costs) and bool(earlier.mean() - later.mean() < np.diff(costs).std())


def _is_overshooting(objective: Objective, theta: Floats, learning_rate: float) -> bool:
    """Return whether a step from `theta` overshoots the minimum, so that the cost barely falls.

    A step at a safe learning rate achieves at least half of the decrease that ∇J predicts.
    """
    cost, gradient = objective.loss_gradient(theta)
    next_theta = objective.apply_soft_threshold(theta - learning_rate * gradient, learning_rate)
    predicted = float(np.vdot(next_theta - theta, next_theta - theta)) / learning_rate
    return predicted > 1e-14 * cost and cost - objective.loss(next_theta) < predicted / 4


def _compute_reference_cost(
    objective: Objective, schedule: Schedule, max_epochs: int
) -> float | None:
    """Return the cost that the automatic rate reaches, or None if `schedule` cannot get stuck.

    Only a higher rate on a non-convex cost, squared error on a sigmoid, can end on a plateau.
    """
    if objective.row_loss is not SIGMOID_SQUARED:
        return None
    if schedule.initial_rate <= compute_safe_learning_rate(objective, schedule.batch_size):
        return None
    rate = compute_safe_learning_rate(objective, objective.row_count)
    epochs, recorder = min(MAX_REFERENCE_EPOCHS, max_epochs), Recorder()
    reference = Schedule(rate, False, objective.row_count, 1, epochs, is_stable=True)
    gradient_descent(objective, reference, recorder)
    return recorder.costs[-1]
