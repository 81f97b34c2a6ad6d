"""Firth's fit, which maximizes ln L + ½ ln det(XᵀWX) and so stays finite on separated classes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.learn.design import sum_outer_products
from logreg_core.learn.history import FitStatus, Recorder
from logreg_core.learn.linalg import LbfgsMemory, solve_linear_system
from logreg_core.learn.losses import log_loss, sigmoid
from logreg_core.learn.objective import Objective

MAX_STEPS = 300
RELATIVE_COST_ROUNDING = 1e-12
SCORE_TOLERANCE = 1e-7  # on the largest change in a score
MAX_SCORE_CHANGE = 5.0  # plus half the largest score; beyond that, the quadratic model is poor
MAX_SECANT_PAIRS = 8


class _FirthCost(NamedTuple):
    cost: float  # −ln L − ½ ln det(XᵀWX)
    gradient: Floats
    hessian: Floats  # a positive definite approximation


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def _compute_firth_cost(objective: Objective, theta: Floats) -> _FirthCost:
    """Return Firth's cost at `theta` (∞ if singular), its gradient and approximate Hessian."""
    x, y = objective.design, objective.y
    z = theta @ x
    p, curvature = sigmoid(z), sigmoid(z) * sigmoid(-z)
    information = sum_outer_products(x, curvature)
    sign, log_determinant = np.linalg.slogdet(information)
    if sign <= 0:
        return _FirthCost(np.inf, theta, information)
    leverage = curvature * np.einsum("tr,tr->r", np.linalg.inv(information) @ x, x)
    cost = log_loss(z, y).sum() - log_determinant / 2
    # Logistic regression's p − y, less h(½ − p) for leverage h
    gradient = x @ (p - y - leverage * (0.5 - p))
    return _FirthCost(float(cost), gradient, sum_outer_products(x, curvature * (1 + leverage)))


def minimize_firth_cost(
    objective: Objective,
    recorder: Recorder,
    start: Floats | None = None,
    fixed_contrast: Floats | None = None,
) -> FitStatus:
    """Minimize Firth's cost on the rows of `objective` from θ = `start` or 0; return the status.

    `recorder` receives each θ and its mean log loss. If given, `fixed_contrast`·θ is held constant.
    """
    theta = objective.zero_theta if start is None else start
    current, memory = _compute_firth_cost(objective, theta), LbfgsMemory(MAX_SECANT_PAIRS)
    recorder.add_step(theta, objective.compute_mean_loss(theta))
    project = partial(_remove_component, fixed_contrast)
    while recorder.step_count < MAX_STEPS:
        # On separated classes the approximate Hessian is far too large, and L-BFGS corrects that.
        solve = partial(_solve_constrained_step, current.hessian, fixed_contrast)
        # Without both projections, L-BFGS amplifies rounding errors until θ leaves the constraint.
        step = project(memory.compute_step(solve, project(current.gradient)))
        if not (score_change := objective.compute_max_abs_score(step)) > SCORE_TOLERANCE:
            return FitStatus.CONVERGED if np.isfinite(current.cost) else FitStatus.OUT_OF_STEPS
        step *= min(
            1, (MAX_SCORE_CHANGE + objective.compute_max_abs_score(theta) / 2) / score_change
        )
        rounding = RELATIVE_COST_ROUNDING * (1 + abs(current.cost))
        max_cost = current.cost + rounding
        while (trial := _compute_firth_cost(objective, theta - step)).cost > max_cost:
            if step @ current.gradient < rounding:
                return FitStatus.CONVERGED  # the remaining decrease is below the rounding error
            step /= 2
        if not memory.add_pair(step, current.gradient - trial.gradient):
            memory.clear()  # the cost is not convex here, so the stored curvature is invalid
        theta, current = theta - step, trial
        recorder.add_step(theta, objective.compute_mean_loss(theta))
    return FitStatus.OUT_OF_STEPS


def _remove_component(direction: Floats | None, vector: Floats) -> Floats:
    """Return `vector` minus its projection on `direction`; unchanged if `direction` is None."""
    if direction is None:
        return vector
    return vector - direction * (direction @ vector) / (direction @ direction)


def _solve_constrained_step(
    hessian: Floats, fixed_contrast: Floats | None, gradient: Floats
) -> Floats:
    """Return Newton's step among the steps that leave `fixed_contrast`·θ unchanged."""
    step = solve_linear_system(hessian, gradient)
    if fixed_contrast is not None:
        direction = solve_linear_system(hessian, fixed_contrast)
        step -= direction * (fixed_contrast @ step) / (fixed_contrast @ direction)
    return step


def build_profile_statistic(
    objective: Objective, theta: Floats, contrast: Floats
) -> Callable[[float], float]:
    """Return the signed root of the likelihood-ratio statistic as a function of `contrast`·θ.

    `theta` is Firth's fit to `objective`. The statistic is approximately standard normal.
    """
    optimum, estimate = _compute_firth_cost(objective, theta), float(contrast @ theta)
    direction = solve_linear_system(optimum.hessian, contrast)
    direction /= contrast @ direction
    solutions = {estimate: theta}

    def compute_signed_root(value: float) -> float:
        nearest = min(solutions, key=lambda solved: abs(solved - value))
        start, recorder = solutions[nearest] + (value - nearest) * direction, Recorder()
        minimize_firth_cost(objective, recorder, start, contrast)
        solutions[value] = recorder.last_theta
        increase = min(_compute_firth_cost(objective, solutions[value]).cost - optimum.cost, 1e6)
        return float(np.sign(value - estimate) * np.sqrt(2 * max(increase, 0)))

    return compute_signed_root
