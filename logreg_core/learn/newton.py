"""Newton's method with a line search, and its step under an L1 penalty."""

from typing import NamedTuple

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.learn.history import FitStatus, Recorder
from logreg_core.learn.linalg import is_positive_definite, solve_linear_system
from logreg_core.learn.losses import ADALINE
from logreg_core.learn.objective import Objective

DECREMENT_TOLERANCE = 1e-7  # on ∇J·step, the first-order prediction of the decrease in cost
SCORE_TOLERANCE = 2e-3  # on the largest change in a score
MAX_LINE_SEARCH_TRIALS = 40
COST_ROUNDING = 1e-15
MIN_CURVATURE = 1e-10  # of a strict minimum, relative to the mean square of each term
MAX_LASSO_WORK = 3e8  # per step; an unfinished step is still a descent direction


class NewtonResult(NamedTuple):
    theta: Floats
    status: FitStatus
    is_strict_minimum: bool = False  # the Hessian is positive definite, which rules out separation


@np.errstate(over="ignore", invalid="ignore")  # the line search rejects a step that overflows
def newton(
    objective: Objective, max_steps: int, recorder: Recorder, guess: Floats | None = None
) -> NewtonResult:
    """Minimize `objective` in at most `max_steps` Newton steps; return the final θ and status.

    Steps are added to `recorder`, starting from its last θ, or from 0 if it is empty. `guess` is
    taken as the next θ if its cost is lower.
    """
    if not recorder.costs:
        record_zero_step(objective, recorder)
    if guess is not None and (guess_cost := objective.loss(guess)) < recorder.costs[-1]:
        recorder.add_step(guess, guess_cost)
    theta, cost = recorder.last_theta, recorder.costs[-1]
    retries_left = MAX_LINE_SEARCH_TRIALS + 8 * max_steps
    while recorder.step_count < max_steps and retries_left > 0:
        gradient, hessian = objective.gradient_hessian(theta)
        hessian = regularize_hessian(objective, hessian)
        step, decrement = _compute_step(objective, theta, gradient, hessian)  # H⁻¹∇J
        if _has_converged(objective, step, decrement):
            recorder.add_step(theta - step, objective.loss(theta - step))
            is_strict = is_positive_definite(hessian, MIN_CURVATURE * objective.mean_squares)
            return NewtonResult(theta - step, FitStatus.CONVERGED, is_strict)
        step_size, cost, retries = _search_line(objective, theta, cost, step, decrement)
        if step_size == 0:
            is_flat = decrement < DECREMENT_TOLERANCE
            return NewtonResult(theta, FitStatus.CONVERGED if is_flat else FitStatus.OUT_OF_STEPS)
        # θ ← θ − H⁻¹∇J; the step size is below 1 only if the full step overshoots
        theta = theta - step_size * step
        recorder.add_step(theta, cost)
        retries_left -= retries
    return NewtonResult(theta, FitStatus.OUT_OF_STEPS)


def record_zero_step(objective: Objective, recorder: Recorder) -> None:
    """Add θ = 0 to `recorder` as step 0, with the cost of `objective` there."""
    # At θ = 0 every score is 0, so only Adaline's loss differs between rows.
    y = objective.y if objective.row_loss is ADALINE else objective.y[..., :1]
    cost = float(objective.row_loss.value(np.zeros(y.shape), y).mean())
    recorder.add_step(objective.zero_theta, cost)


def _compute_step(
    objective: Objective, theta: Floats, gradient: Floats, hessian: Floats
) -> tuple[Floats, float]:
    """Return the step to subtract from `theta`, and the decrease in cost that ∇J predicts."""
    if objective.l1:
        step = -_solve_lasso_step(theta, gradient, hessian, objective.l1)
        l1_decrease = objective.l1 * (np.abs(theta[1:]) - np.abs(theta - step)[1:]).sum()
        return step, float(l1_decrease + np.vdot(gradient, step))
    step = solve_linear_system(hessian, gradient.ravel()).reshape(theta.shape)
    return step, abs(float(np.vdot(gradient, step)))


def _has_converged(objective: Objective, step: Floats, decrement: float) -> bool:
    """Return whether `step` barely changes the cost and, except for Adaline, the scores.

    The cost alone is not enough: on separated classes it flattens while the scores keep growing.
    """
    return decrement < DECREMENT_TOLERANCE and (
        objective.row_loss is ADALINE or objective.compute_max_abs_score(step) < SCORE_TOLERANCE
    )


def _search_line(
    objective: Objective, theta: Floats, cost: float, step: Floats, decrement: float
) -> tuple[float, float, int]:
    """Return the step size (0 if none lowers `cost`), the new cost and the number of retries.

    A shortened step must also meet Wolfe's curvature condition. Otherwise the solver can take
    endless tiny steps towards an outlier whose loss rises steeply.
    """
    if decrement < max(COST_ROUNDING, 1e-10 / objective.row_count):
        return 0, cost, 0
    step_size, lower, upper, cost_at_lower = 1.0, 0.0, 1.0, cost
    for retries in range(MAX_LINE_SEARCH_TRIALS):
        trial = theta - step_size * step
        trial_cost = objective.loss(trial)
        if not trial_cost <= cost - 1e-4 * step_size * decrement + COST_ROUNDING:  # Armijo
            upper = step_size
        elif not retries:
            return 1, trial_cost, 0
        else:
            lower, cost_at_lower = step_size, trial_cost
            subgradient = objective.compute_subgradient(trial, objective.gradient(trial))
            if np.vdot(subgradient, step) <= 0.9 * decrement:
                break
        step_size = (lower + upper) / 2 if lower else upper / 4
    return lower, cost_at_lower, retries


def regularize_hessian(objective: Objective, hessian: Floats) -> Floats:
    """Return `hessian` made invertible by adding curvature where `objective` has none."""
    hessian = hessian + np.diag(1e-14 * hessian.diagonal() + 1e-24 * objective.mean_squares)
    if (class_count := objective.output_count) > 1:
        # Adding a constant to a term's weight in every class changes no softmax probability.
        shifts = hessian.diagonal().reshape(-1, class_count).mean(axis=1) / class_count
        if objective.l1:
            shifts[1:] *= 1e-9  # the L1 penalty does depend on that constant
        hessian += np.kron(np.diag(shifts), np.ones((class_count, class_count)))
    return hessian


def _solve_lasso_step(theta: Floats, gradient: Floats, hessian: Floats, l1: float) -> Floats:
    """Return the step s that minimizes g·s + sᵀHs/2 + l1·‖w + s‖₁, by an active-set method.

    With the signs of the weights fixed, the problem is a linear system. Solve it, stop where a
    weight would cross zero, and activate the zero weights whose gradient exceeds the penalty.
    """
    start = theta.ravel()
    is_weight = np.arange(theta.size) >= theta[0].size
    scales = hessian.diagonal() ** -0.5
    scaled_hessian = hessian * scales * scales[:, None]

    point, work, is_solved = start.copy(), 0.0, False  # solved for the current active set
    while work < MAX_LASSO_WORK:
        model_gradient = gradient.ravel() + hessian @ (point - start)
        signs = np.sign(point) * is_weight
        is_zero = is_weight & (point == 0)
        is_entering = is_zero & (np.abs(model_gradient) > l1 * (1 + 1e-9)) & is_solved
        if is_solved and not is_entering.any():
            break
        signs[is_entering] = -np.sign(model_gradient[is_entering])
        while True:
            active = np.flatnonzero(~is_zero | is_entering)
            work += 1e5 + theta.size**2 + len(active) ** 3 / 50
            right_side = -(model_gradient + l1 * signs) * scales
            move = np.zeros(theta.size)
            move[active] = scales[active] * solve_linear_system(
                scaled_hessian[np.ix_(active, active)], right_side[active]
            )
            has_wrong_sign = is_entering & (move * signs < 0)
            if not has_wrong_sign.any():
                break
            is_entering &= ~has_wrong_sign
        if is_solved and not is_entering.any():
            break

        crossing = np.flatnonzero((point + move) * signs < 0)
        is_solved = not len(crossing)
        if is_solved:
            point += move
        else:
            fractions = -point[crossing] / move[crossing]
            point += fractions.min() * move
            point[crossing[fractions <= fractions.min() * (1 + 1e-12)]] = 0
    return (point - start).reshape(theta.shape)
