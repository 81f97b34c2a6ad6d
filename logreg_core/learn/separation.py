"""Detecting separated classes, on which unpenalized log loss has no finite optimum.

A row's margin is the score of its own class minus the score of another. The classes are separated
if some direction of θ lowers no margin and raises at least one; completely if it raises them all.
"""

from typing import Literal, NamedTuple

import numpy as np

from logreg_core.arrays import Bools, Floats
from logreg_core.learn.conditioning import precondition_objective
from logreg_core.learn.design import compute_gram, split_into_blocks
from logreg_core.learn.history import Recorder
from logreg_core.learn.losses import LOGISTIC
from logreg_core.learn.newton import newton, regularize_hessian
from logreg_core.learn.objective import Objective, sum_hessians
from logreg_core.learn.rank import is_well_conditioned
from logreg_core.limits import MAX_CELLS

LARGE_MARGIN = 7.0  # a probability of 0.999; a larger margin may be diverging
MARGIN_TOLERANCE = 1e-7


class Separation(NamedTuple):
    kind: Literal["complete", "quasi"]
    diverging_terms: tuple[int, ...]  # indices into the kept terms


def detect_complete_separation(objective: Objective, theta: Floats) -> Separation | None:
    """Return a complete separation if `theta` classifies every row of `objective` correctly."""
    for x, y in objective.blocks:
        if not (_compute_margins(theta, x, y)[_mask_other_classes(y)] > MARGIN_TOLERANCE).all():
            return None
    return Separation("complete", _find_diverging_terms(objective, theta))


def detect_separation(
    objective: Objective, preconditioned: Objective, to_theta: Floats, solution: Floats
) -> Separation | None:
    """Return the separation of `objective`, if any, after Newton's method found no strict minimum.

    `solution` is Newton's result on the objective `preconditioned`; θ = `to_theta` @ `solution`.
    """
    if complete := detect_complete_separation(objective, to_theta @ solution):
        return complete
    direction = _find_separating_direction(preconditioned, solution)
    if direction is None:
        return None
    direction = to_theta @ direction
    diverging_terms = _find_diverging_terms(objective, direction)
    if direction.ndim == 1 and _is_outlier_artifact(objective, direction, diverging_terms):
        return None
    return Separation("quasi", diverging_terms)


def _is_outlier_artifact(objective: Objective, direction: Floats, terms: tuple[int, ...]) -> bool:
    """Return whether an outlier, not real separation, explains the separating `direction`.

    That is so if `terms` still vary on the rows whose margins are negligible next to the largest.
    """
    margins = _compute_margins(direction, objective.design, objective.y)
    values = objective.design[1:][list(terms)][:, margins < MARGIN_TOLERANCE * margins.max()]
    values = values - values[:, :1]
    all_vary = bool(values.size and values.any(axis=1).all())
    return all_vary and is_well_conditioned(compute_gram(values))


def _find_separating_direction(objective: Objective, theta: Floats) -> Floats | None:
    """Return a direction of θ that lowers no margin and raises some, or None if none exists.

    The small margins at `theta` belong to overlapping rows, and no such direction changes them.
    That leaves a smaller problem of the same kind: the large margins, in the others' null space.
    """
    x, y = objective.design, objective.y
    is_large = (_compute_margins(theta, x, y) > LARGE_MARGIN) & _mask_other_classes(y)
    if not is_large.any():
        return None
    null_space, coordinates = _compute_null_space(objective, ~is_large, theta)
    if not len(null_space):
        return None
    projection = np.tensordot(coordinates, null_space, 1)
    if _compute_margins(projection, x, y)[is_large].min() > LARGE_MARGIN / 2:
        return projection
    if is_large.sum() * len(null_space) > MAX_CELLS / 10:
        return projection  # too many margins to store, and the cost is flat in these directions

    changes = np.array([_compute_margins(direction, x, y)[is_large] for direction in null_space])
    changes = changes[:, np.abs(changes).max(axis=0) > MARGIN_TOLERANCE]
    if not changes.size:
        return None
    changes /= np.linalg.norm(changes, axis=0)
    all_positive = Objective(LOGISTIC, changes, np.ones(changes.shape[1]))
    subproblem, to_coordinates = precondition_objective(all_positive)
    solution, _, is_strict_minimum = newton(subproblem, 100, Recorder())
    if is_strict_minimum:
        return None
    is_complete = detect_complete_separation(subproblem, solution)
    direction = solution if is_complete else _find_separating_direction(subproblem, solution)
    return None if direction is None else np.tensordot(to_coordinates @ direction, null_space, 1)


def _compute_null_space(
    objective: Objective, is_fixed: Bools, theta: Floats
) -> tuple[Floats, Floats]:
    """Return a basis of directions that change no `is_fixed` margin, and `theta`'s coordinates."""
    x = objective.design
    # Those directions have no curvature when the fixed margins are weighted equally.
    weights = is_fixed / is_fixed.sum(axis=0) if theta.ndim == 2 else is_fixed.astype(float)
    blocks = split_into_blocks(objective.row_count, theta.size)
    hessian = np.zeros((theta.size, theta.size))
    for block in blocks:
        hessian += sum_hessians(x[:, block], weights[..., block]) / objective.row_count
    hessian = regularize_hessian(objective, hessian)  # excludes shifting all classes equally
    scales = np.sqrt(objective.mean_squares)
    eigenvalues, eigenvectors = np.linalg.eigh(hessian / scales / scales[:, None])
    basis = eigenvectors[:, eigenvalues < 1e-9].T
    if len(basis):
        # The Hessian squares margin changes and loses small ones, so recompute them directly.
        directions = (basis / scales).reshape(-1, *theta.shape)
        gram = np.zeros((len(basis), len(basis)))
        for block in blocks:
            rows, mask = (x[:, block], objective.y[..., block]), is_fixed[..., block]
            changes = np.array([_compute_margins(each, *rows)[mask] for each in directions])
            gram += changes @ changes.T / objective.row_count
        eigenvalues, eigenvectors = np.linalg.eigh(gram)
        basis = eigenvectors[:, eigenvalues < 1e-20].T @ basis
    return (basis / scales).reshape(-1, *theta.shape), basis @ (theta.ravel() * scales)


def _compute_margins(theta: Floats, x: Floats, y: Floats) -> Floats:
    """Return each row's signed score, or for softmax its class's score minus each class's score."""
    z = theta.T @ x
    return (2 * y - 1) * z if y.ndim == 1 else (y * z).sum(axis=0) - z


def _mask_other_classes(y: Floats) -> Bools:
    """Return a mask of the margins that compare a row's class with a different class."""
    return np.ones(len(y), dtype=bool) if y.ndim == 1 else y == 0


def _find_diverging_terms(objective: Objective, direction: Floats) -> tuple[int, ...]:
    """Return the indices of the terms whose weights change non-negligibly along `direction`."""
    changes = np.abs(direction) if direction.ndim == 1 else np.ptp(direction, axis=1)
    effects = (changes * np.sqrt(objective.gram.diagonal()))[1:]
    return tuple(np.flatnonzero(effects > 1e-6 * effects.max(initial=0)).tolist())
