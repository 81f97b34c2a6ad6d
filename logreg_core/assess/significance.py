"""Hypothesis tests: chi-square p-values, overdispersion and the permutation test."""

import numpy as np
from numpy.typing import ArrayLike

from logreg_core.arrays import Bools, Floats, Ints

MIN_DEGREES_OF_FREEDOM = 5  # of the overdispersion test
MIN_DISPERSION = 1.25  # observed variance / binomial variance
OVERDISPERSION_ALPHA = 0.01
PERMUTATION_COUNT = 399  # with the observed statistic, p-values are multiples of 1/400


def compute_chi_square_p_value(degrees_of_freedom: ArrayLike, statistic: ArrayLike) -> Floats:
    """Return P(χ² > `statistic`) at `degrees_of_freedom`. The arguments broadcast."""
    from scipy.special import chdtrc  # slow to import

    return chdtrc(degrees_of_freedom, statistic)


def is_overdispersed(
    actual: Bools, probabilities: Floats, batches: Ints, parameter_count: int
) -> bool:
    """Return whether the batches' positive counts vary more than a binomial model predicts.

    This is Pearson's chi-square test. The labels `actual`, the fitted `probabilities` and the batch
    indices `batches` are (n,). `parameter_count` counts the coefficients and the intercept.
    """
    residuals = np.bincount(batches, actual - probabilities)
    variances = np.bincount(batches, probabilities * (1 - probabilities))
    degrees_of_freedom = np.count_nonzero(variances) - parameter_count
    if degrees_of_freedom < MIN_DEGREES_OF_FREEDOM:
        return False
    # The constant keeps one batch with near-zero variance from dominating the statistic.
    statistic = (residuals**2 / (variances + 0.05)).sum()
    return bool(
        statistic / degrees_of_freedom > MIN_DISPERSION
        and compute_chi_square_p_value(degrees_of_freedom, statistic) < OVERDISPERSION_ALPHA
    )


def compute_permutation_p_value(terms: Floats, y: Ints, clusters: Ints | None = None) -> float:
    """Return the p-value for no association between `terms` (rows, columns) and class codes `y`.

    The statistic is logistic regression's score statistic with a ridge penalty, so it needs no
    refit and no full rank. Rows that share a code in `clusters` are not exchangeable, so each
    cluster's residuals get a random sign instead of being permuted.
    """
    centered = terms - terms.mean(axis=0)
    scales = centered.std(axis=0)
    standardized = centered[:, scales > 0] / scales[scales > 0]
    if not standardized.size:
        return 1.0
    left_vectors, singular_values, _ = np.linalg.svd(standardized, full_matrices=False)
    shrinkage = np.sqrt(singular_values**2 + standardized.shape[1])
    ridge_basis = left_vectors * singular_values / shrinkage

    rng = np.random.RandomState(0)
    if clusters is None:
        labels = np.array([y, *(rng.permutation(y) for _ in range(PERMUTATION_COUNT))])
        signs = np.ones(1)
    else:
        random_signs = rng.choice([-1.0, 1.0], (PERMUTATION_COUNT, clusters.max() + 1))[:, clusters]
        labels, signs = y, np.vstack([np.ones(len(y)), random_signs])
    statistics = np.zeros(1 + PERMUTATION_COUNT)  # index 0 is the observed statistic
    for code, class_size in zip(*np.unique(y, return_counts=True), strict=True):
        residuals = signs * ((labels == code) - class_size / len(y))
        statistics += ((residuals @ ridge_basis) ** 2).sum(axis=1) / class_size
    # The tolerance counts a statistic that differs only by rounding as a tie.
    return float(np.mean(statistics >= statistics[0] * (1 - 1e-9)))
