"""The loss of one row and its derivatives with respect to the score z = w·x + b.

Labels y are 0 or 1. For softmax with K classes, z and the one-hot y have shape (K, rows).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from logreg_core.arrays import Floats


@dataclass(frozen=True)
class Loss:
    """A per-row loss. Both derivatives take the model's output, so it is computed only once."""

    activation: Callable[[Floats], Floats]  # z → output
    value: Callable[[Floats, Floats], Floats]  # z, y → loss
    gradient: Callable[[Floats, Floats], Floats]  # output, y → ∂loss/∂z
    hessian: Callable[[Floats, Floats], Floats]  # output, y → ∂²loss/∂z²
    max_curvature: float  # upper bound of ∂²loss/∂z²

    def compute_gradient(self, z: Floats, y: Floats) -> Floats:
        """Return ∂loss/∂z at scores `z` for labels `y`."""
        return self.gradient(self.activation(z), y)


@np.errstate(over="ignore")  # e^−z may overflow to ∞, and 1/∞ = 0 is correct
def sigmoid(z: Any) -> Any:
    """Return the probability σ(z) = 1/(1 + e^−z) for log-odds `z`."""
    return 1.0 / (1.0 + np.exp(-z))


@np.errstate(divide="ignore")
def logit(p: Any) -> Any:
    """Return the log-odds ln(p/(1 − p)) of probability `p`: −∞ at 0 and ∞ at 1."""
    return np.log(np.divide(p, 1 - p))


def softplus(z: Floats) -> Floats:
    """Return ln(1 + e^z), computed so that a large `z` does not overflow."""
    # `log1p` would add digits only to losses near zero, and takes two to six times as long.
    return np.maximum(z, 0) + np.log(1.0 + np.exp(-np.abs(z)))


def log_loss(z: Floats, y: Floats) -> Floats:
    """Return −[y ln p + (1 − y) ln(1 − p)] with p = σ(z), for scores `z` and labels `y`.

    That equals ln(1 + e^z) if y = 0, and ln(1 + e^−z) if y = 1.
    """
    return softplus((1.0 - 2.0 * y) * z)


def softmax(z: Floats) -> Floats:
    """Return the probabilities p_k = e^z_k / Σ e^z for scores `z` of shape (..., K, rows)."""
    exponentials = np.exp(z - z.max(axis=-2, keepdims=True))
    exponentials /= exponentials.sum(axis=-2, keepdims=True)
    return exponentials


def log_sum_exp(z: Floats) -> Floats:
    """Return ln Σ e^z over the classes of `z`, shape (..., K, rows), without overflow."""
    largest = z.max(axis=-2)
    return largest + np.log(np.exp(z - largest[..., None, :]).sum(axis=-2))


LOGISTIC = Loss(
    activation=sigmoid,
    value=log_loss,
    gradient=lambda p, y: p - y,
    hessian=lambda p, y: p * (1.0 - p),
    max_curvature=1 / 4,
)

ADALINE = Loss(
    activation=lambda z: z,
    value=lambda z, y: (z - y) ** 2 / 2,
    gradient=lambda z, y: z - y,
    hessian=lambda z, y: np.ones_like(z),
    max_curvature=1,
)

SIGMOID_SQUARED = Loss(
    activation=sigmoid,
    value=lambda z, y: (sigmoid(z) - y) ** 2 / 2,
    gradient=lambda p, y: (p - y) * p * (1 - p),
    hessian=lambda p, y: p * (1 - p) * (p * (1 - p) + (p - y) * (1 - 2 * p)),
    max_curvature=0.078,
)

SOFTMAX = Loss(
    activation=softmax,
    value=lambda z, y: log_sum_exp(z) - (y * z).sum(axis=-2),
    gradient=lambda p, y: p - y,
    # The Hessian is the K×K matrix diag(p) − ppᵀ, which `sum_hessians` builds from p.
    hessian=lambda p, y: p,
    max_curvature=1 / 2,
)

LOSSES = {"logistic": LOGISTIC, "adaline": ADALINE, "sigmoid-squared": SIGMOID_SQUARED}
