"""Gradient descent. The batch size makes it batch, mini-batch or stochastic."""

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.learn.history import FitStatus, Recorder
from logreg_core.learn.objective import Objective
from logreg_core.learn.precision import to_float32
from logreg_core.learn.schedule import Schedule

GRADIENT_TOLERANCE = 1e-6  # on the largest entry of the gradient, in standardized units
MINI_BATCH_TOLERANCE = 1e-4  # times √cost, because mini-batches fluctuate around the optimum
DIVERGENCE_FACTOR = 1e9  # times the initial cost


@np.errstate(over="ignore", invalid="ignore")  # overflow is reported as DIVERGED
def gradient_descent(objective: Objective, schedule: Schedule, recorder: Recorder) -> FitStatus:
    """Minimize `objective` from θ = 0 with the batches and learning rates of `schedule`.

    Add each epoch's θ to `recorder`, with its cost unless deferred. Return the final `FitStatus`.
    """
    # A stable run damps rounding errors; longer steps could amplify them.
    all_rows = to_float32(objective) if schedule.is_stable else objective
    theta = objective.zero_theta
    cost, gradient = all_rows.loss_gradient(theta)
    recorder.add_step(theta, cost)
    for epoch in schedule.iter_epochs(objective, recorder):
        for learning_rate, mini_batch in epoch:
            if mini_batch:
                gradient = objective.estimate_gradient(theta, *mini_batch)
            # θ ← θ − α∇J
            theta = theta - learning_rate * gradient
            if objective.l1:
                theta = objective.apply_soft_threshold(theta, learning_rate)
        if recorder.deferred_loss:
            gradient = all_rows.gradient(theta)
            recorder.add_step(theta)
        else:
            cost, gradient = all_rows.loss_gradient(theta)
            recorder.add_step(theta, cost)
            if not cost <= DIVERGENCE_FACTOR * recorder.costs[0]:
                return FitStatus.DIVERGED
        if _has_converged(objective, schedule, theta, cost, gradient):
            return FitStatus.CONVERGED
    return FitStatus.OUT_OF_STEPS


def _has_converged(
    objective: Objective, schedule: Schedule, theta: Floats, cost: float, gradient: Floats
) -> bool:
    """Return whether every entry of the gradient is within tolerance, in standardized units.

    In original units, a feature with tiny values would pass immediately.
    """
    tolerance = GRADIENT_TOLERANCE
    if schedule.batches_per_epoch > 1:
        tolerance = max(tolerance, MINI_BATCH_TOLERANCE * cost**0.5)
    if abs(gradient.item(0)) >= tolerance:  # the bias has no units, and usually fails first
        return False
    standardized = objective.gradient_standardizer @ objective.compute_subgradient(theta, gradient)
    return bool(np.abs(standardized).max() < tolerance)
