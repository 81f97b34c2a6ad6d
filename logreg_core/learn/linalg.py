"""Linear algebra that the second-order solvers share."""

from collections import deque
from collections.abc import Callable

import numpy as np

from logreg_core.arrays import Floats


def solve_linear_system(matrix: Floats, right_side: Floats) -> Floats:
    """Return `matrix`⁻¹ @ `right_side`, using the pseudoinverse if `matrix` is singular."""
    try:
        return np.asarray(np.linalg.solve(matrix, right_side))
    except np.linalg.LinAlgError:
        return np.linalg.pinv(matrix) @ right_side


def is_positive_definite(matrix: Floats, margin: Floats) -> bool:
    """Return whether the symmetric `matrix` − diag(`margin`) is positive definite."""
    try:
        np.linalg.cholesky(matrix - np.diag(margin))
    except np.linalg.LinAlgError:
        return False
    return True


class LbfgsMemory:
    """The secant pairs of L-BFGS, which correct an approximate Hessian from observed gradients."""

    def __init__(self, max_pairs: int | None = None) -> None:
        self._pairs = deque[tuple[Floats, Floats, float]](maxlen=max_pairs)

    def add_pair(self, step: Floats, gradient_change: Floats) -> bool:
        """Store (`step`, `gradient_change`) if its curvature is positive; return True if so."""
        curvature = step.dot(gradient_change)
        if curvature > 0:
            self._pairs.append((step, gradient_change, curvature))
        return bool(curvature > 0)

    def clear(self) -> None:
        """Discard all pairs."""
        self._pairs.clear()

    def compute_step(self, solve_initial: Callable[[Floats], Floats], gradient: Floats) -> Floats:
        """Return H⁻¹·`gradient` by two-loop recursion; `solve_initial` applies the initial H⁻¹."""
        alphas = []
        for step, change, curvature in reversed(self._pairs):
            alphas.append(step.dot(gradient) / curvature)
            gradient = gradient - alphas[-1] * change
        result = solve_initial(gradient)
        for step, change, curvature in self._pairs:
            result = result + (alphas.pop() - change.dot(result) / curvature) * step
        return result
