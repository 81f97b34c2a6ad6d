"""Array type aliases, and operations on integer category codes."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def count_distinct(codes: Ints) -> int:
    """Return the number of distinct values in `codes`, which are small and non-negative."""
    return int(np.count_nonzero(np.bincount(codes)))  # much faster than np.unique


def renumber_codes(codes: Ints) -> Ints:
    """Return the non-negative `codes` mapped to consecutive integers from 0, preserving order."""
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
