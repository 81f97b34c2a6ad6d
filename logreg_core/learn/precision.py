"""Float32 passes over the rows, which are accurate to about six digits and much faster."""

from dataclasses import replace
from typing import cast

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.learn.design import compute_gram
from logreg_core.learn.linalg import is_positive_definite
from logreg_core.learn.objective import Objective

MIN_FLOAT32_ROWS = 5_000  # on fewer rows, the conversion takes longer than it saves
MIN_FLOAT32_GRAM_WIDTH = 200  # on fewer terms, the Gram matrix is a small part of a fit
MIN_FLOAT32_EIGENVALUE = 1e-3  # of a standardized Gram matrix; far above its rounding error


@np.errstate(over="ignore", invalid="ignore")
def to_float32(objective: Objective) -> Objective:
    """Return a float32 copy of `objective`, or `objective` itself if it has few rows or has a term
    whose magnitude or mean is too extreme for float32."""
    if objective.row_count < MIN_FLOAT32_ROWS:
        return objective
    means, mean_squares = objective.gram[0, 1:], objective.gram.diagonal()[1:]
    is_in_range = (mean_squares > 1e-24) & (mean_squares < 1e24)
    if not (is_in_range & (means**2 < 0.95 * mean_squares)).all():
        return objective
    design = cast(Floats, objective.design.astype(np.float32))
    y = cast(Floats, objective.y.astype(np.float32))
    return replace(objective, design=design, y=y, precomputed_gram=objective.gram)


def estimate_gram(design: Floats) -> Floats | None:
    """Return the Gram matrix of the standardized `design` from float32 products.

    Return None if `design` is small, or if that precision cannot prove that it has full rank.
    """
    width, row_count = design.shape
    if width < MIN_FLOAT32_GRAM_WIDTH or row_count < MIN_FLOAT32_ROWS:
        return None
    gram = compute_gram(design, np.float32)
    margin = np.full(width, MIN_FLOAT32_EIGENVALUE)
    return gram if np.isfinite(gram.trace()) and is_positive_definite(gram, margin) else None
