"""A warm start for Newton's method on large tables, for fits whose steps are not displayed.

The initial guess is the linear discriminant or the fit to a subsample. Float32 quasi-Newton steps
then refine it. Only the final step must be exact: it uses the float64 gradient of all rows and is
accepted only with proof that it reaches the optimum. Otherwise Newton's method continues.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf, log
from typing import NamedTuple

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.learn.conditioning import PreconditionedObjective
from logreg_core.learn.design import sum_outer_products
from logreg_core.learn.history import FitStatus, Recorder
from logreg_core.learn.linalg import LbfgsMemory, is_positive_definite, solve_linear_system
from logreg_core.learn.losses import ADALINE, LOGISTIC, logit, sigmoid
from logreg_core.learn.newton import SCORE_TOLERANCE, NewtonResult, newton, record_zero_step
from logreg_core.learn.objective import Objective
from logreg_core.learn.precision import MIN_FLOAT32_ROWS, to_float32
from logreg_core.learn.work import MIN_NEWTON_STEPS

MAX_COLD_START_ROWS = 1_000
SUBSAMPLE_STRIDE = 23  # a prime, so that periodically ordered rows are still sampled evenly
MIN_ROWS_PER_PARAMETER = 100  # of a subsample
AMPLE_ROWS_PER_PARAMETER = 2000  # more accurate than the discriminant, even on Gaussian features
MAX_GUESS_SCORE = 12.0  # beyond this score the cost is too flat for Newton's method
MAX_STANDARD_ERRORS = 4

MAX_REFINEMENT_WORK = 30  # in quasi-Newton steps; a step with a computed Hessian counts as three
MAX_RMS_SCORE_CHANGE = 10.0  # in one step
MIN_QUASI_NEWTON_PARAMETERS = 5  # with fewer, a Hessian costs less than a gradient
FLOAT32_ROUNDING = 1e-7
# Newton decrements, ∇J·step:
FLOAT32_NOISE_DECREMENT = 2e-12  # a smaller step is dominated by float32 rounding
MAX_FINAL_DECREMENT = 1e-13  # of a final quasi-Newton step, which gains fewer digits than Newton's
MAX_REMAINING_DECREMENT = 2e-16  # predicted after a final step with a computed Hessian
# Curvatures, relative to the mean curvature:
MIN_FLOAT32_CURVATURE = 1e-3  # in every direction; a float32 Hessian then has three exact digits
MIN_ROW_CURVATURE = 1 / 30
MAX_HESSIAN_OVERESTIMATE = 300


@dataclass(frozen=True, eq=False)
class ObjectiveVariants:
    """An objective and its cheaper approximations, each built on first use."""

    exact: Objective

    @cached_property
    def float32(self) -> Objective:
        """The objective in float32, or `exact` if it is unsuitable for that."""
        return to_float32(self.exact)

    @cached_property
    def sample(self) -> Objective:
        """The float32 objective on a row sample large enough to estimate the score distribution."""
        return _subsample_rows(self.float32, 2 * self.exact.row_count // MIN_FLOAT32_ROWS | 1)


class Refinement(NamedTuple):
    theta: Floats
    # If the step from `theta` is proven to reach the optimum: θ and the cost before and after it.
    final_points: tuple[tuple[Floats, float], ...] = ()


def run_warm_started_newton(
    objective: Objective, max_steps: int, recorder: Recorder
) -> NewtonResult:
    """Minimize `objective` like `newton`, with the whole warm start as step 1 in `recorder`.

    A `max_steps` below `MIN_NEWTON_STEPS` disables the warm start, to match a recorded run.
    """
    is_small = objective.row_count <= MAX_COLD_START_ROWS or max_steps < MIN_NEWTON_STEPS
    if is_small or objective.row_loss is ADALINE:  # one Newton step solves Adaline
        return newton(objective, max_steps, recorder)
    variants = ObjectiveVariants(objective)
    guess = _compute_initial_guess(variants)
    can_refine = objective.row_count >= MIN_FLOAT32_ROWS and _is_plain_logistic(objective)
    if can_refine and guess is not None:
        guess, final_points = refine_guess(variants, guess)
        if final_points:
            record_zero_step(objective, recorder)
            for theta, cost in final_points:
                recorder.add_step(theta, cost)
            return NewtonResult(recorder.last_theta, FitStatus.CONVERGED, is_strict_minimum=True)
    return newton(objective, max_steps, recorder, guess)


def _is_plain_logistic(objective: Objective) -> bool:
    """Return whether `objective` is binary log loss without L1 or preconditioning."""
    is_preconditioned = isinstance(objective, PreconditionedObjective)
    return objective.row_loss is LOGISTIC and not objective.l1 and not is_preconditioned


def _subsample_rows(objective: Objective, stride: int) -> Objective:
    """Return `objective` restricted to every `stride`-th row."""
    row_indices = np.arange(0, objective.row_count, stride)
    return objective if stride == 1 else objective.select_rows(row_indices)


def _compute_initial_guess(variants: ObjectiveVariants) -> Floats | None:
    """Return a starting θ from the linear discriminant or a subsample fit; None if both fail."""
    objective = variants.exact
    subsample_size, size = objective.row_count // SUBSAMPLE_STRIDE, objective.zero_theta.size
    theta = _fit_linear_discriminant(variants.float32) if _is_plain_logistic(objective) else None
    is_calibrated = theta is not None and _is_calibrated(variants.sample, theta)
    is_tall = subsample_size > max(MAX_COLD_START_ROWS, MIN_ROWS_PER_PARAMETER * size)
    is_very_tall = subsample_size > AMPLE_ROWS_PER_PARAMETER * size
    if is_tall and (not is_calibrated or is_very_tall or _has_outliers(variants)):
        subsample = _subsample_rows(objective, SUBSAMPLE_STRIDE)
        result = run_warm_started_newton(subsample, 15, Recorder())
        if result.is_strict_minimum:
            return result.theta
    return theta if theta is None or is_calibrated else _calibrate_guess(variants, theta)


def _fit_linear_discriminant(objective: Objective) -> Floats | None:
    """Return the θ that is optimal if both classes are Gaussian with a shared covariance."""
    gram = objective.gram
    moments = (objective.design @ objective.y).astype(float) / objective.row_count
    prevalence, means = moments[0], gram[0, 1:]
    if not 0 < prevalence < 1 or not len(means):
        return None
    label_variance = prevalence * (1 - prevalence)
    mean_difference = (moments[1:] - prevalence * means) / label_variance
    covariance = gram[1:, 1:] - means * means[:, None]
    covariance += np.diag(1e-6 * covariance.diagonal() + objective.l2 / label_variance)
    direction = solve_linear_system(covariance, mean_difference)
    within_class_fraction = max(1 - label_variance * mean_difference @ direction, 1e-6)
    weights = direction / within_class_fraction
    midpoint = means + (0.5 - prevalence) * mean_difference
    return np.append(logit(prevalence) - weights @ midpoint, weights)


def _is_calibrated(sample: Objective, theta: Floats) -> bool:
    """Return whether no score is extreme and a score test accepts a calibration slope of 1."""
    z = sample.compute_scores(theta)
    gradients = (sigmoid(z) - sample.y) * (z - z.mean())
    is_accepted = gradients.sum() ** 2 < MAX_STANDARD_ERRORS**2 * (gradients @ gradients)
    return bool(is_accepted and abs(z - logit(sample.y.mean())).max() < MAX_GUESS_SCORE)


def _has_outliers(variants: ObjectiveVariants) -> bool:
    """Return whether a few rows dominate a term's mean square, which biases the discriminant."""
    return bool((variants.sample.gram.diagonal() < variants.exact.mean_squares / 2).any())


def _calibrate_guess(variants: ObjectiveVariants, theta: Floats) -> Floats:
    """Return `theta` with its scale and bias refitted on the sample, or scaled to bound scores."""
    objective, sample, bias = variants.exact, variants.sample, np.eye(1, len(theta))[0]
    base_log_odds = logit(objective.y.mean())
    theta = theta - base_log_odds * bias
    z = sample.compute_scores(theta).astype(float)
    coefficients = np.array(
        [base_log_odds, MAX_GUESS_SCORE / max(MAX_GUESS_SCORE, np.abs(z).max())]
    )
    if objective.row_count >= MIN_FLOAT32_ROWS:
        calibration = Objective(LOGISTIC, np.array([np.ones(len(z)), z]), sample.y.astype(float))
        result = newton(calibration, 10, Recorder(), coefficients)
        coefficients = result.theta if result.is_strict_minimum else coefficients
    return coefficients[0] * bias + coefficients[1] * theta


class _HessianEstimate(LbfgsMemory):
    """An initial Hessian with L-BFGS corrections."""

    def __init__(self, initial: Floats) -> None:
        super().__init__()
        self.initial, self.inverse = initial, solve_linear_system(initial, np.eye(len(initial)))


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def refine_guess(variants: ObjectiveVariants, guess: Floats) -> Refinement:
    """Return a `Refinement` of the θ `guess` by quasi-Newton steps on the objective in `variants`.

    The objective is binary log loss without L1. There is no line search: if the steps fail, the
    result holds `guess` unchanged.
    """
    objective, is_narrow = variants.exact, len(guess) < MIN_QUASI_NEWTON_PARAMETERS
    estimate = None if is_narrow else _estimate_hessian(variants, guess)  # None: compute it
    theta, step, gradient, decrement, work = guess, 0 * guess, 0 * guess, inf, 0
    use_float64 = can_reuse_hessian = False
    while work < MAX_REFINEMENT_WORK:
        last_step, last_gradient, last_decrement, hessian = step, gradient, decrement, None
        if estimate is None:
            gradient, hessian = variants.float32.gradient_hessian(theta)
            # Without this minimum curvature, a saturated term would appear converged.
            estimate = _HessianEstimate(hessian + FLOAT32_ROUNDING * objective.gram)
        else:
            if use_float64:
                cost, gradient = objective.loss_gradient(theta)
            else:
                gradient = variants.float32.gradient(theta)
            if last_decrement > FLOAT32_NOISE_DECREMENT:
                estimate.add_pair(last_step, last_gradient - gradient)
        step = estimate.compute_step(estimate.inverse.dot, gradient)
        decrement = float(gradient @ step)
        if not (decrement >= 0 and step @ objective.gram @ step < MAX_RMS_SCORE_CHANGE**2):
            break
        is_final = use_float64 and decrement < MAX_FINAL_DECREMENT
        if (
            can_reuse_hessian
            and decrement**2 < MAX_REMAINING_DECREMENT * last_decrement
            and _is_hessian_current(variants, last_step, step)
        ) or (is_final and is_estimate_reliable(variants, theta, step, estimate.initial)):
            return Refinement(theta, ((theta, cost), (theta - step, cost - decrement / 2)))
        theta, work = theta - step, work + (1 if hessian is None else 3)

        # The expected ratio of the next decrement to this one. Newton's method squares it.
        ratio = np.divide(decrement, last_decrement) if hessian is None else decrement
        is_fast = _is_quasi_newton_faster(len(theta), decrement, ratio)
        if is_final or (use_float64 and not is_fast):
            return Refinement(theta)
        is_last_hessian, can_reuse_hessian = _assess_hessian(objective, hessian, decrement)
        is_next_final = work > 1 and decrement * ratio < MAX_FINAL_DECREMENT / 2
        use_float64 |= can_reuse_hessian or decrement < FLOAT32_NOISE_DECREMENT or is_next_final
        if not use_float64 and is_narrow and is_last_hessian:
            return Refinement(theta)
        if not use_float64 and (is_narrow or not is_fast):
            estimate = None
    return Refinement(guess)


def _estimate_hessian(variants: ObjectiveVariants, theta: Floats) -> _HessianEstimate:
    """Approximate H as the mean curvature times XᵀX/N, corrected along the bias and `theta`.

    Curvature depends on the score, so the corrections come from the sample's scores.
    """
    objective, z = variants.exact, variants.sample.compute_scores(theta).astype(float)
    curvature = LOGISTIC.hessian(sigmoid(-np.abs(z)), z)
    mean_curvature, bias = curvature.mean(), np.eye(1, len(theta))[0]
    center = curvature @ z / curvature.sum()  # z − center is orthogonal to the bias
    directions = np.array([bias, theta - center * bias])
    projections = directions @ objective.gram
    regressions = solve_linear_system(projections @ directions.T, projections)  # of terms on z
    curvatures = np.array([[mean_curvature], [curvature @ (z - center) ** 2 / len(z)]])
    gradient_changes = curvatures * regressions + objective.compute_l2_gradient(directions.T).T
    estimate = _HessianEstimate(objective.add_l2_hessian(mean_curvature * objective.gram))
    for direction, gradient_change in zip(directions, gradient_changes, strict=True):
        estimate.add_pair(direction, gradient_change)
    return estimate


def _is_quasi_newton_faster(parameter_count: int, decrement: float, ratio: float) -> bool:
    """Return whether steps that shrink `decrement` by `ratio` finish before a new Hessian would."""
    hessian_cost_in_steps = min(parameter_count - 1, 0.7 * parameter_count**0.5 + 3)
    return ratio < 1 and decrement * ratio**hessian_cost_in_steps < MAX_FINAL_DECREMENT


def _assess_hessian(
    objective: Objective, hessian: Floats | None, decrement: float
) -> tuple[bool, bool]:
    """Return (whether only one more step is needed, whether that step can reuse `hessian`)."""
    # The next decrement is about the square of this one over twice the mean curvature.
    if hessian is None or not decrement**3 < MAX_REMAINING_DECREMENT * (2 * hessian[0, 0]) ** 2:
        return False, False
    margin = MIN_FLOAT32_CURVATURE * hessian[0, 0] * objective.mean_squares
    return True, is_positive_definite(hessian, margin)


def _is_hessian_current(variants: ObjectiveVariants, last_step: Floats, step: Floats) -> bool:
    """Return whether `step` is negligible and the Hessian from before `last_step` is still valid.

    A score that changes by m changes its row's curvature by a factor of at most e^m.
    """
    is_negligible = _are_scores_below(variants, step, SCORE_TOLERANCE)
    return is_negligible and _are_scores_below(variants, last_step, log(MAX_HESSIAN_OVERESTIMATE))


def is_estimate_reliable(
    variants: ObjectiveVariants, theta: Floats, step: Floats, estimate: Floats
) -> bool:
    """Return whether `step` is negligible and the Hessian at `theta` is not far below `estimate`.

    `estimate` approximates the Hessian of the objective in `variants`. Without this test, a flat
    direction, as on separated classes, could be mistaken for convergence.
    """
    if not _are_scores_below(variants, step, SCORE_TOLERANCE):
        return False
    required, mean_curvature = estimate / MAX_HESSIAN_OVERESTIMATE, min(estimate[0, 0], 0.25)
    margin = 100 * FLOAT32_ROUNDING * mean_curvature * variants.exact.mean_squares
    bound = _compute_hessian_bound(variants.float32, theta, MIN_ROW_CURVATURE * mean_curvature)
    if is_positive_definite(bound - required, MIN_ROW_CURVATURE * margin):
        return True
    _, hessian = variants.float32.gradient_hessian(theta)
    return is_positive_definite(hessian - required, margin)


def _are_scores_below(variants: ObjectiveVariants, theta: Floats, limit: float) -> bool:
    """Return whether every row's |z| at `theta` is below `limit`.

    No value of a term exceeds √Σx², and that bound usually saves a pass over the rows.
    """
    objective = variants.exact
    norms = np.sqrt(objective.row_count * objective.mean_squares[1:])
    bound = abs(theta[0]) + np.abs(theta[1:]) @ norms
    return bool(bound < limit or variants.float32.compute_max_abs_score(theta) < limit)


def _compute_hessian_bound(objective: Objective, theta: Floats, min_curvature: float) -> Floats:
    """Return a lower bound on H: `min_curvature`·XᵀX/N without the rows of lower curvature."""
    gram, max_score = objective.gram.copy(), -float(logit(2 * min_curvature))
    for x, _ in objective.blocks:
        saturated_rows = np.flatnonzero(np.abs(theta.astype(x.dtype) @ x) > max_score)
        gram -= sum_outer_products(x[:, saturated_rows]) / objective.row_count
    return objective.add_l2_hessian(min_curvature * gram)
