"""Histogram gradient boosting: the flexible model that the non-linearity check compares with."""

import numpy as np

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.learn.losses import sigmoid

TREE_COUNT = 40
DEPTH = 4
BIN_COUNT = 32
LEARNING_RATE = 0.1
LEAF_L2 = 1.0  # keeps the value of a small leaf finite


def compute_bin_edges(inputs: Floats, bin_count: int) -> Floats:
    """Return the quantiles that divide each column of `inputs` into `bin_count` bins.

    The shape is (`bin_count` − 1, columns). Edges stay below a column's maximum; otherwise an
    indicator that is mostly 1 would have one bin.
    """
    quantiles = np.quantile(inputs, np.arange(1, bin_count) / bin_count, axis=0)
    return np.minimum(quantiles, np.nextafter(inputs.max(axis=0), -np.inf))


def fit_predict_trees(train_inputs: Floats, actual: Bools, test_inputs: Floats) -> Floats:
    """Fit boosted trees to `train_inputs` and labels `actual`; return logits for `test_inputs`.

    Both inputs are (rows, columns). Each tree takes one Newton step on the log loss.
    """
    train = slice(len(train_inputs))
    edges = compute_bin_edges(train_inputs, BIN_COUNT).T
    columns = np.vstack([train_inputs, test_inputs]).T
    bins = np.array([np.searchsorted(*pair) for pair in zip(edges, columns, strict=True)])
    rows = np.arange(bins.shape[1])
    scores = np.full(len(rows), np.log(actual.sum() / (~actual).sum()))
    for _ in range(TREE_COUNT):
        p = sigmoid(scores[train])
        gradient, hessian = p - actual, p * (1 - p)
        leaf = np.zeros(len(rows), dtype=np.intp)
        for depth in range(DEPTH):
            column, last_bin = _find_splits(
                bins[:, train], leaf[train], 2**depth, gradient, hessian
            )
            leaf = 2 * leaf + (bins[column[leaf], rows] > last_bin[leaf])
        g, h = (np.bincount(leaf[train], values, 2**DEPTH) for values in (gradient, hessian))
        scores -= LEARNING_RATE * (g / (h + LEAF_L2))[leaf]
    return scores[train.stop :]


def _find_splits(
    bins: Ints, leaf: Ints, leaf_count: int, gradient: Floats, hessian: Floats
) -> tuple[Ints, Ints]:
    """Return two arrays by leaf: the best column index to split, and the left child's last bin."""
    cells = bins + BIN_COUNT * leaf
    sums = [
        [np.bincount(column, values, leaf_count * BIN_COUNT) for column in cells]
        for values in (gradient, hessian)
    ]
    histograms = np.reshape(sums, (2, len(bins), leaf_count, BIN_COUNT))
    g_left, h_left = histograms.cumsum(axis=3).swapaxes(1, 2)
    g_right, h_right = g_left[..., -1:] - g_left, h_left[..., -1:] - h_left
    gain = g_left**2 / (h_left + LEAF_L2) + g_right**2 / (h_right + LEAF_L2)
    return np.divmod(gain.reshape(leaf_count, -1).argmax(axis=1), BIN_COUNT)
