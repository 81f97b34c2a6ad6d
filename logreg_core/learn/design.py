"""The design matrix and its products.

A design is Xᵀ with shape (1 + terms, rows): a row of ones for the bias, then one row per term.
In this layout every operation runs along contiguous memory.
"""

from math import ceil

import numpy as np
from numpy.typing import DTypeLike

from logreg_core.arrays import Floats

BLOCK_CELLS = 2**19
TEMPORARY_CELLS_PER_ROW = 8  # the score, output, gradient and other intermediate values
MIN_BLOCK_ROWS = 1024
MAX_NARROW_WIDTH = 6


def split_into_blocks(row_count: int, width: int, itemsize: int = 8) -> list[slice]:
    """Return slices that divide `row_count` rows into blocks that fit the CPU cache.

    Each row has `width` values of `itemsize` bytes. Blocks also bound temporary memory.
    """
    target = max(MIN_BLOCK_ROWS, BLOCK_CELLS / (width * itemsize / 8 + TEMPORARY_CELLS_PER_ROW))
    size = 16 * ceil(row_count / max(1, round(row_count / target)) / 16) or 1
    return [slice(start, start + size) for start in range(0, row_count, size)]


def to_design(X: Floats) -> Floats:
    """Return a copy of `X`, shape (rows, columns), as a design of shape (1 + columns, rows)."""
    design = np.empty((1 + X.shape[1], len(X)))
    design[0] = 1
    for block in split_into_blocks(len(X), len(design)):  # a block is transposed in the cache
        design[1:, block] = X[block].T
    return design


def compute_gram(design: Floats, dtype: DTypeLike | None = None) -> Floats:
    """Return the square Gram matrix XᵀX/N of `design`, multiplying in `dtype` if given."""
    width, row_count = design.shape
    total = np.zeros((width, width))
    for block in split_into_blocks(row_count, width):
        total += sum_outer_products(np.asarray(design[:, block], dtype))
    return total / row_count


def sum_outer_products(x: Floats, weights: Floats | None = None) -> Floats:
    """Return Σ weight·xxᵀ over the columns of `x`, shape (width, rows); `weights` default to 1."""
    if len(x) <= MAX_NARROW_WIDTH:  # BLAS's matrix product is up to four times slower here
        return np.asarray(np.matvec(x, x if weights is None else x * weights))
    if weights is not None:
        if weights.min() < 0:
            return (x * weights) @ x.T
        x = x * np.sqrt(weights)  # BLAS computes a symmetric product in half the operations
    return x @ x.T
