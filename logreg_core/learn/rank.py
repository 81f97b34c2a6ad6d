"""Rank detection: which terms are linear combinations of earlier terms.

`factorize_gram` reduces a design to a small factor, and `find_independent_columns` makes every
decision about rank from such a factor.
"""

from collections.abc import Collection, Sequence

import numpy as np

from logreg_core.arrays import Bools, Floats
from logreg_core.learn.linalg import is_positive_definite, solve_linear_system

RANK_TOLERANCE = 1e-11  # relative residual norm of a dependent column, as in R's glm
MIN_REGULAR_PIVOT = 0.05  # relative residual norm that XᵀX measures accurately


def is_well_conditioned(gram: Floats) -> bool:
    """Return whether the Gram matrix `gram` shows that no term is close to collinear."""
    return is_positive_definite(gram, 1e-6 * gram.diagonal())


def find_independent_columns(
    matrix: Floats,
    tolerances: Sequence[float] | None = None,
    prerequisites: Sequence[Collection[int]] | None = None,
    max_rank: int | None = None,
) -> list[int]:
    """Return the indices of the columns of `matrix` that are independent of earlier columns.

    Column j is dropped if its relative Gram-Schmidt residual is at most `tolerances[j]`, or if one
    of `prerequisites[j]` was dropped. Once `max_rank` columns are kept, later columns are tested
    against only the first kept column.
    """
    kept: list[int] = []
    basis, rank = np.empty(matrix.shape[::-1]), 0
    for index, column in enumerate(matrix.T):
        if prerequisites and any(required not in kept for required in prerequisites[index]):
            continue
        residual, span = column, basis[: 1 if rank == max_rank else rank]
        for _ in range(2):  # the second pass removes the rounding error of the first
            residual = residual - (span @ residual) @ span
        norm = np.linalg.norm(residual)
        if norm > np.linalg.norm(column) * (tolerances[index] if tolerances else RANK_TOLERANCE):
            kept.append(index)
            if rank != max_rank:
                basis[rank] = residual / norm
                rank += 1
    return kept


def compute_compact_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Return U, the singular values and Vᵀ of `matrix`, truncated to its numerical rank."""
    rank = len(find_independent_columns(matrix))
    left, singular_values, right = np.linalg.svd(matrix, full_matrices=False)
    return left[:, :rank], singular_values[:rank], right[:rank]


def factorize_gram(design: Floats, gram: Floats) -> Floats:
    """Return a factor F with FᵀF = `gram`, the Gram matrix of `design`; a column of F is a term.

    Forming XᵀX loses half the digits of nearly collinear terms, so those are read from `design`.
    """
    if is_well_conditioned(gram):
        return np.asarray(np.linalg.cholesky(gram).T)
    norms = np.sqrt(gram.diagonal() + (gram.diagonal() == 0))
    try:
        cosines = gram / norms / norms[:, None] + 1e-10 * np.eye(len(gram))
        is_regular = np.linalg.cholesky(cosines).diagonal() > MIN_REGULAR_PIVOT
    except np.linalg.LinAlgError:
        return _factorize_by_qr(design)
    if is_regular.mean() >= 0.75 and is_well_conditioned(gram[np.ix_(is_regular, is_regular)]):
        return _factorize_by_regression(design, gram, is_regular)
    return _factorize_by_qr(design)


def _factorize_by_qr(design: Floats) -> Floats:
    """Return a triangular F with FᵀF = XᵀX/N, from a blockwise QR decomposition of `design`."""
    width, row_count = design.shape
    block_size = max(4 * width, 2048)
    factor = np.empty((0, width))
    for start in range(0, row_count, block_size):
        stacked = np.hstack([factor.T, design[:, start : start + block_size]])
        factor = np.asarray(np.linalg.qr(stacked.T, mode="r"))
    return factor / np.sqrt(row_count)


def _factorize_by_regression(design: Floats, gram: Floats, is_regular: Bools) -> Floats:
    """Return F with FᵀF = `gram`: Cholesky for `is_regular` terms, QR for the others' residuals."""
    regular_gram = gram[np.ix_(is_regular, is_regular)]
    to_residuals = np.eye(len(gram))[~is_regular]
    for _ in range(2):  # least squares, with one step of iterative refinement
        products = design @ (to_residuals @ design).T / design.shape[1]
        to_residuals[:, is_regular] -= solve_linear_system(regular_gram, products[is_regular]).T
    regular_factor = np.linalg.cholesky(regular_gram).T
    residual_factor = _factorize_by_qr(to_residuals @ design)
    factor = np.zeros((len(regular_factor) + len(residual_factor), len(gram)))
    top, bottom = np.split(factor, [len(regular_factor)])
    top[:, is_regular] = regular_factor
    top[:, ~is_regular] = -regular_factor @ to_residuals[:, is_regular].T
    bottom[:, ~is_regular] = residual_factor
    return factor
