"""A change of coordinates in which Newton's equations can be solved accurately.

Newton's method takes the same path in any linear coordinates, but rounding errors dominate when
terms are nearly collinear, such as high powers, or a timestamp and the bias.
"""

from dataclasses import dataclass

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.learn.objective import Objective
from logreg_core.learn.rank import compute_compact_svd, factorize_gram, is_well_conditioned


@dataclass(frozen=True, eq=False, kw_only=True)
class PreconditionedObjective(Objective):
    """An objective as a function of u, where θ = `to_theta` @ u. The penalty applies to θ."""

    to_theta: Floats

    def compute_penalty(self, theta: Floats) -> float:
        """Return the penalty at preconditioned `theta`, computed on the original parameters."""
        return super().compute_penalty(self.to_theta @ theta)

    def compute_l2_gradient(self, theta: Floats) -> Floats:
        """Return the gradient of the L2 penalty with respect to the preconditioned `theta`."""
        return self.to_theta.T @ super().compute_l2_gradient(self.to_theta @ theta)


def precondition_objective(objective: Objective) -> tuple[Objective, Floats]:
    """Return a well-conditioned form of `objective`, and the matrix that maps its solution to θ."""
    to_theta = np.eye(len(objective.design))
    if is_well_conditioned(objective.gram):
        return objective, to_theta
    if objective.l1:
        # L1 is not invariant under rotation, so only the bias may change: center the terms.
        to_theta[0, 1:] = -objective.gram[0, 1:]
    else:
        to_theta = _compute_whitening_matrix(objective)
    design = to_theta.T @ objective.design
    preconditioned = PreconditionedObjective(
        objective.row_loss, design, objective.y, objective.l2, objective.l1, to_theta=to_theta
    )
    return preconditioned, to_theta


def _compute_whitening_matrix(objective: Objective) -> Floats:
    """Return the matrix M for which Mᵀ(XᵀX/N + the L2 Hessian)M is the identity."""
    ridge_factor = np.sqrt(objective.l2) * np.eye(len(objective.design))[1:]
    factor = np.vstack([factorize_gram(objective.design, objective.gram), ridge_factor])
    norms = np.linalg.norm(factor, axis=0)
    norms[norms == 0] = 1
    # The rows of a one-vs-one pair may not span every term.
    _, singular_values, directions = compute_compact_svd(factor / norms)
    return np.asarray((directions / norms).T / singular_values)
