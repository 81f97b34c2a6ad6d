"""Seeded binary classification data for the benchmarks."""

import numpy as np


def generate_binary_data(
    row_count: int, feature_count: int, kind: str = "plain"
) -> tuple[np.ndarray, np.ndarray]:
    """Return normal features (`row_count`, `feature_count`) and 0/1 labels from a logistic model.

    `kind` is "plain", "correlated" (r = 0.9), "one redundant", "imbalanced" or "badly scaled".
    """
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, feature_count))
    if kind == "correlated":
        X = np.sqrt(0.1) * X + np.sqrt(0.9) * rng.normal(size=(row_count, 1))
    if kind == "one redundant":
        X[:, -1] = X[:, 0] + X[:, 1]
    logits = X @ rng.normal(size=feature_count)
    logits = 2 * logits / logits.std() + (-6.5 if kind == "imbalanced" else 0.3)
    y = (rng.logistic(size=row_count) < logits).astype(np.intp)
    if kind == "badly scaled":
        X = (X + 3) * np.geomspace(0.01, 1000, feature_count)
    return X, y
