"""Standard errors, confidence intervals and p-values of a logistic model."""

import math
from dataclasses import dataclass

import numpy as np

from logreg_core.arrays import Floats, Ints, count_distinct
from logreg_core.explain.profile_likelihood import LikelihoodProfiler
from logreg_core.learn.design import compute_gram
from logreg_core.learn.losses import sigmoid
from logreg_core.learn.objective import Objective
from logreg_core.learn.rank import compute_compact_svd, factorize_gram, find_independent_columns

RELATIVE_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Estimates:
    """One entry per contrast, which is a linear combination of the parameters."""

    values: Floats
    standard_errors: Floats
    p_values: Floats  # two-sided
    interval: Floats  # (2, contrasts): the lower and upper 95% confidence limits


@dataclass(frozen=True, eq=False)
class Inference:
    """The sampling distribution of a fitted θ."""

    theta: Floats
    covariance_factor: Floats  # F, where the covariance of θ is F @ F.T
    cluster_count: int = 0  # 0 unless the covariance is cluster-robust
    profiler: LikelihoodProfiler | None = None  # for Firth's fit

    def estimate_contrasts(self, contrasts: Floats) -> Estimates:
        """Return the estimates of `contrasts` @ θ; `contrasts` has shape (count, parameters)."""
        from scipy.special import stdtr, stdtrit  # slow to import

        values = contrasts @ self.theta
        dof = self.cluster_count - 1 if self.cluster_count else np.inf  # degrees of freedom
        # A sum of squares could overflow.
        errors = np.array([math.hypot(*row) for row in contrasts @ self.covariance_factor])
        p_values = 2 * stdtr(dof, -abs(values) / np.where(errors > 0, errors, np.inf))
        limits = values + np.outer([-1, 1], stdtrit(dof, 0.975) * errors)
        profiles = self.profiler.profile_contrasts(contrasts, errors) if self.profiler else {}
        for index, (lower, upper, p_value) in profiles.items():
            if self.cluster_count:  # a profile assumes independent rows, so take the wider result
                lower, upper = min(lower, limits[0, index]), max(upper, limits[1, index])
                p_value = max(p_value, p_values[index])
            limits[:, index], p_values[index] = (lower, upper), p_value
        return Estimates(values, errors, p_values, limits)

    def compute_wald_p_value(self, contrasts: Floats) -> float | None:
        """Return the Wald p-value of `contrasts` @ θ = 0; None at rank 0 or too few clusters."""
        from scipy.special import chdtrc, fdtrc

        _, deviations, directions = compute_compact_svd((contrasts @ self.covariance_factor).T)
        rank = len(deviations)
        if not rank or 0 < self.cluster_count <= rank + 1:
            return None
        statistic = float(np.sum((directions @ contrasts @ self.theta / deviations) ** 2))
        if self.cluster_count:
            return float(fdtrc(rank, self.cluster_count - 1, statistic / rank))
        return float(chdtrc(rank, statistic))


def build_inference(
    objective: Objective, theta: Floats, clusters: Ints | None = None
) -> Inference | None:
    """Return an `Inference` with the covariance of `theta`, or None if θ is not identified.

    The covariance is the inverse of Σ p(1 − p)·xxᵀ over the rows of `objective`, or the sandwich
    estimator given per-row `clusters` codes. It is stored as a factor to preserve precision.
    """
    design = objective.design
    (width, row_count), z = design.shape, theta @ design
    weighted = design * np.sqrt(sigmoid(z) * sigmoid(-z))
    information_factor = factorize_gram(weighted, compute_gram(weighted))
    if len(find_independent_columns(information_factor)) < width:
        return None
    bread = np.linalg.inv(information_factor) / math.sqrt(row_count)
    if clusters is None or (cluster_count := count_distinct(clusters)) < 2:
        return Inference(theta, bread)
    score_sums = sum_by_cluster(design * (objective.y - sigmoid(z)), clusters)
    correction = cluster_count / (cluster_count - 1) * (row_count - 1) / max(1, row_count - width)
    meat = np.asarray(np.linalg.qr(score_sums.T @ bread, mode="r"))
    factor = bread @ meat.T * math.sqrt(correction)
    # A term that is balanced within every cluster has an error of 0; rounding would give any p.
    factor[np.abs(factor) < RELATIVE_ROUNDING * np.abs(bread).max(axis=1, keepdims=True)] = 0
    return Inference(theta, factor, cluster_count)


def sum_by_cluster(values: Floats, clusters: Ints) -> Floats:
    """Return `values` (width, rows) summed by each row's code in `clusters`: (width, clusters)."""
    return np.array([np.bincount(clusters, weights) for weights in values])
