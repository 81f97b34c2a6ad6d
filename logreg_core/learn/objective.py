"""The cost J(θ) = mean loss + l2/2·‖w‖² + l1·‖w‖₁, and its derivatives.

θ holds the bias b and then the weights w. Its shape is (1 + terms,), or (1 + terms, K) for softmax.
The derivatives exclude the L1 term, which is not differentiable.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logreg_core.arrays import Floats, Ints
from logreg_core.learn.design import compute_gram, split_into_blocks, sum_outer_products
from logreg_core.learn.losses import Loss

MAX_STACKED_SCORES = 2**14  # per matrix product, when several θ are evaluated together


@dataclass(frozen=True, eq=False)
class Objective:
    """The function that a solver minimizes."""

    row_loss: Loss
    design: Floats  # (1 + terms, rows)
    y: Floats  # (rows,) of 0 and 1, or one-hot (K, rows)
    l2: float = 0.0
    l1: float = 0.0
    precomputed_gram: Floats | None = None

    def loss(self, theta: Floats) -> float:
        """Return the cost J at `theta`: the mean loss plus the penalty."""
        return self.compute_mean_loss(theta) + self.compute_penalty(theta)

    def gradient(self, theta: Floats) -> Floats:
        """Return ∇J = (1/N) Σ ∂loss/∂z·x + l2·w at `theta`, with the shape of `theta`."""
        gradient = np.zeros(theta.shape)
        for x, y, z in self._iter_scores(theta):
            gradient += x @ self.row_loss.compute_gradient(z, y).T
        return gradient / self.row_count + self.compute_l2_gradient(theta)

    def loss_gradient(self, theta: Floats) -> tuple[float, Floats]:
        """Return J and ∇J at `theta`, from one pass over the rows."""
        loss, gradient = 0.0, np.zeros(theta.shape)
        for x, y, z in self._iter_scores(theta):
            loss += float(self.row_loss.value(z, y).sum())
            gradient += x @ self.row_loss.compute_gradient(z, y).T
        cost = loss / self.row_count + self.compute_penalty(theta)
        return cost, gradient / self.row_count + self.compute_l2_gradient(theta)

    def gradient_hessian(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return ∇J and H = (1/N) Σ ∂²loss/∂z²·xxᵀ + l2·I at `theta`; H is ordered as θ.ravel()."""
        gradient, hessian = np.zeros(theta.shape), np.zeros((theta.size, theta.size))
        for x, y, z in self._iter_scores(theta):
            output = self.row_loss.activation(z)
            gradient += x @ self.row_loss.gradient(output, y).T
            hessian += sum_hessians(x, self.row_loss.hessian(output, y))
        gradient = gradient / self.row_count + self.compute_l2_gradient(theta)
        return gradient, self.add_l2_hessian(hessian / self.row_count)

    def estimate_gradient(self, theta: Floats, x: Floats, y: Floats) -> Floats:
        """Return ∇J at `theta` on one mini-batch: design columns `x` with labels `y`."""
        gradient: Floats = x @ self.row_loss.compute_gradient(theta.T @ x, y).T / x.shape[1]
        return gradient + self.compute_l2_gradient(theta) if self.l2 else gradient

    def compute_mean_loss(self, theta: Floats) -> float:
        """Return the mean loss at `theta`, without the penalty."""
        totals = (float(self.row_loss.value(z, y).sum()) for _, y, z in self._iter_scores(theta))
        return sum(totals) / self.row_count

    def compute_mean_losses(self, thetas: Floats) -> Floats:
        """Return the mean loss at each θ along the first axis of `thetas`."""
        weights = thetas.swapaxes(1, -1).astype(self.design.dtype)
        totals, stack_size = np.zeros(len(thetas)), 1 + MAX_STACKED_SCORES // self.y.size
        for x, y in self.blocks:
            for start in range(0, len(thetas), stack_size):
                stack = slice(start, start + stack_size)
                totals[stack] += self.row_loss.value(weights[stack] @ x, y).sum(axis=-1)
        return totals / self.row_count

    def compute_penalty(self, theta: Floats) -> float:
        """Return l2/2·‖w‖² + l1·‖w‖₁ for the weights in `theta`. The bias is not penalized."""
        weights = theta[1:]
        ridge = self.l2 / 2 * np.vdot(weights, weights) if self.l2 else 0.0
        lasso = self.l1 * np.abs(weights).sum() if self.l1 else 0.0
        return float(ridge + lasso)

    def compute_l2_gradient(self, theta: Floats) -> Floats:
        """Return the gradient of the L2 penalty at `theta`: l2·w, and 0 for the bias."""
        gradient = self.l2 * theta
        gradient[0] = 0
        return gradient

    def add_l2_hessian(self, hessian: Floats) -> Floats:
        """Return `hessian` plus the Hessian of the L2 penalty."""
        if not self.l2:
            return hessian
        ridge = self.compute_l2_gradient(np.eye(len(self.design)))
        class_count = self.output_count
        return hessian + (ridge if class_count == 1 else np.kron(ridge, np.eye(class_count)))

    def apply_soft_threshold(self, theta: Floats, learning_rate: float) -> Floats:
        """Return `theta` after L1's proximal step: weights shrink by up to `learning_rate`·l1."""
        threshold = learning_rate * self.l1
        shrinkage = np.minimum(np.maximum(theta, -threshold), threshold)
        shrinkage[0] = 0
        return theta - shrinkage

    def compute_subgradient(self, theta: Floats, gradient: Floats) -> Floats:
        """Return the minimum-norm subgradient of J, L1 included, from `gradient` at `theta`."""
        if not self.l1:
            return gradient
        l1_gradient = self.l1 * np.sign(theta)
        l1_gradient[0] = 0
        return np.where(theta == 0, self.apply_soft_threshold(gradient, 1), gradient + l1_gradient)

    def compute_scores(self, theta: Floats) -> Floats:
        """Return every row's score z at `theta`, with the shape of `y`."""
        return theta.T.astype(self.design.dtype) @ self.design

    def compute_max_abs_score(self, theta: Floats) -> float:
        """Return the largest |z| over all rows at `theta`; for a step, the largest score change."""
        return float(max(np.abs(z).max() for _, _, z in self._iter_scores(theta)))

    def select_rows(self, row_indices: Ints) -> "Objective":
        """Return the same objective on a copy of the rows at `row_indices`."""
        design, y = self.design.take(row_indices, axis=1), self.y.take(row_indices, axis=-1)
        return replace(self, design=design, y=y, precomputed_gram=None)

    def _iter_scores(self, theta: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Yield the design x, the labels y and the scores z = θ·x of each block of rows."""
        weights = theta.T.astype(self.design.dtype, copy=False)
        for x, y in self.blocks:
            yield x, y, weights @ x

    @property
    def row_count(self) -> int:
        return self.design.shape[1]

    @property
    def output_count(self) -> int:
        """The number of scores per row: 1, or K for softmax."""
        return len(self.y) if self.y.ndim == 2 else 1

    @property
    def zero_theta(self) -> Floats:
        """A new all-zero θ: shape (1 + terms,), or (1 + terms, K) for softmax."""
        return np.zeros((len(self.design), *self.y.shape[:-1]))

    @cached_property
    def blocks(self) -> list[tuple[Floats, Floats]]:
        """Views of the design and the labels, in blocks of rows that fit the CPU cache."""
        width = len(self.design) * self.output_count
        slices = split_into_blocks(self.row_count, width, self.design.itemsize)
        return [(self.design[:, block], self.y[..., block]) for block in slices]

    @cached_property
    def gram(self) -> Floats:
        """The Gram matrix XᵀX/N of the design."""
        return compute_gram(self.design) if self.precomputed_gram is None else self.precomputed_gram

    @cached_property
    def mean_squares(self) -> Floats:
        """The mean square of each parameter's term, or 1 for a term that is all zeros."""
        mean_squares = self.gram.diagonal()
        return (mean_squares + (mean_squares == 0)).repeat(self.output_count)

    @cached_property
    def gradient_standardizer(self) -> Floats:
        """The matrix that converts a gradient to the gradient for standardized terms."""
        means, mean_squares = self.gram[0], self.gram.diagonal()
        variances = np.maximum(mean_squares - means**2, 1e-15 * mean_squares) + self.l2
        variances[0] = 1
        matrix = np.eye(len(means))
        matrix[1:, 0] = -means[1:]
        return matrix / np.sqrt(np.where(variances > 0, variances, 1))[:, None]


def sum_hessians(x: Floats, curvature: Floats) -> Floats:
    """Return Σ `curvature`·xxᵀ over the rows of design `x`.

    For softmax, `curvature` is p with shape (K, rows), and the result is Σ xxᵀ ⊗ (diag(p) − ppᵀ).
    """
    if curvature.ndim == 1:
        return sum_outer_products(x, curvature)
    width, classes = len(x), np.arange(len(curvature))
    weighted = (x[:, None] * curvature).reshape(width * len(classes), -1)
    total = -sum_outer_products(weighted).reshape(width, len(classes), width, len(classes))
    # p − p² is p times the sum of the other probabilities, which avoids cancellation as p nears 1.
    total[:, classes, :, classes] = 0
    total[:, classes, :, classes] = -total.sum(axis=3).transpose(1, 0, 2)
    return total.reshape(len(weighted), -1)
