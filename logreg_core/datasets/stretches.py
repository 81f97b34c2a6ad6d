"""What it means that neighbouring rows are alike, where no column gives their time.

A series drifts, so its rows are alike far apart. A table stored by place or in blocks has rows
that are alike only nearby, and no future to test on.
"""

from typing import Literal

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.datasets.columns import Column

STRETCHES = 12  # long enough to outlast the likeness, and enough for a permutation test
FAR = 0.05  # as a share of the rows
STILL_ALIKE = 0.4  # the correlation, that far apart, of a measurement that drifts
HARMLESS = 0.002  # of the target's variance: about 0.025 of AUC
MOST_ROWS = 20_000


def split_for_order(measures: list[Column], y: Ints) -> Literal["time", "group", "random"]:
    """`measures` and `y` are alike between neighbours."""
    rows = np.flatnonzero(y >= 0)[:: 1 + len(y) // MOST_ROWS]
    echoes = np.array([_echo(column.values.to_numpy(dtype=float)[rows]) for column in measures])
    if np.mean(echoes[:, -1] > STILL_ALIKE) >= 0.5:
        return "time"
    # Bartlett's formula: how much more of the target the measurements explain by luck alone than
    # independent rows would. A random split takes that for signal.
    commonest = y[rows] == np.bincount(y[rows]).argmax()
    by_luck = 2 * (echoes @ _echo(commonest.astype(float))).sum() / len(rows)
    return "group" if by_luck > HARMLESS else "random"


def stretch_codes(rows: int) -> Ints:
    return np.arange(rows) * STRETCHES // rows


def _echo(values: Floats) -> Floats:
    """The correlation of ranks between rows that are 1, 2, … up to `FAR` apart."""
    ranks = pd.Series(values).rank()
    spectrum = np.fft.rfft((ranks - ranks.mean()).fillna(0), 2 * len(values))
    sums = np.fft.irfft(np.abs(spectrum) ** 2)
    return sums[1 : 2 + int(FAR * len(values))] / (sums[0] or 1)
