"""Effect plots: the model's output across one feature's values, with binned observed rates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.assess.intervals import compute_proportion_interval
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.significance import compute_chi_square_p_value
from logreg_core.datasets.terms import evaluate_spline_basis, make_spline_terms
from logreg_core.explain.effects import build_design_rows
from logreg_core.explain.inference import Inference, sum_by_cluster
from logreg_core.learn.losses import sigmoid
from logreg_core.results import Run, get_run

GRID_POINTS = 60
MAX_LEVELS = 12
MAX_SAMPLE_ROWS = 30_000
SPLINE_P_VALUE = 0.001
MIN_SPLINE_GAIN = 0.002  # deviance per row: on many rows, invisible curvature is significant


@dataclass(frozen=True, eq=False)
class EffectCurve:
    """The model's output along one feature, with the other features at their typical values."""

    feature: str
    levels: tuple[str, ...]  # of a categorical feature, whose x are then 0, 1, 2…
    x: Floats
    output: Floats
    band: Floats | None  # (2, points): the lower and upper 95% confidence limits
    bin_x: Floats
    observed: Floats  # (3, bins): the lower limit, the rate and the upper limit
    needs_spline: bool


def compute_effect_curve(
    predictions: Predictions, feature: str, inference: Inference | None
) -> EffectCurve:
    """Return the effect curve of `feature` for the positive class of `predictions`.

    `inference`, for that class's score column, gives the confidence band; None omits the band.
    """
    run, scale = get_run(predictions), predictions.scale
    rows = run.sample_training_rows(MAX_SAMPLE_ROWS)
    rows = rows[run.dataset.features[feature].notna().to_numpy()[rows]]
    column, levels = run.dataset.features[feature].take(rows), run.encoder.levels.get(feature, ())
    if levels:
        frequent = column.value_counts().index[:MAX_LEVELS]
        levels = tuple(level for level in levels if level in frequent)
        bins = pd.Index(levels).get_indexer(pd.Index(column.astype(str)))
        rows, bins = rows[bins >= 0], bins[bins >= 0]
        x = bin_x = np.arange(len(levels), dtype=float)
        grid: Sequence[Any] = levels
        centers = grid
    else:
        values = column.to_numpy()
        bins = _assign_quantile_bins(values)
        bin_x = np.bincount(bins, values) / np.bincount(bins)
        low, high = np.quantile(values, [0.005, 0.995], method="nearest").tolist()
        x = np.linspace(low, high, GRID_POINTS)
        grid, centers = x.tolist(), bin_x.tolist()

    def compute_scores(design: Floats) -> Floats:
        return run.model.compute_class_scores(design @ run.model.theta, predictions.positive_class)

    design = build_design_rows(run, [{feature: value} for value in grid])
    actual = run.dataset.y[rows] == predictions.positive_class
    rates = _compute_bin_rates(actual, bins, len(bin_x), run.dataset.grouping.get_cluster_ids(rows))
    if scale.is_probability:
        bin_scores = compute_scores(build_design_rows(run, [{feature: value} for value in centers]))
        scores = predictions.source.all_scores[rows]
        rates = sigmoid(bin_scores + [_solve_bin_offsets(scores, bins, rate) for rate in rates])
    band, needs_spline = None, False
    if inference:
        wald = replace(inference, profiler=None)
        band = scale.to_outputs(wald.estimate_contrasts(design).interval)
        needs_spline = not levels and run.model.class_count == 2 and _needs_spline(run, feature)
    output = scale.to_outputs(compute_scores(design))
    return EffectCurve(feature, levels, x, output, band, bin_x, rates, needs_spline)


def _assign_quantile_bins(values: Floats) -> Ints:
    """Return each value's index among up to ten bins of similar size. Ties share a bin."""
    bin_count = int(np.clip(len(values) // 25, 3, 10))
    if len(np.unique(values)) > bin_count:
        edges = np.quantile(values, np.arange(1, bin_count) / bin_count)
        values = np.searchsorted(edges, values).astype(float)
    return np.unique(values, return_inverse=True)[1]


def _compute_bin_rates(actual: Bools, bins: Ints, bin_count: int, clusters: Ints | None) -> Floats:
    """Return (3, bins): the lower 95% limit, the positive rate and the upper limit."""
    rates = np.empty((3, bin_count))
    for index in range(bin_count):
        mask = bins == index
        bin_clusters = None if clusters is None else clusters[mask]
        low, high = compute_proportion_interval(actual[mask], bin_clusters) or (0, 1)
        rates[:, index] = low, actual[mask].sum() / max(mask.sum(), 1), high
    return rates


def _solve_bin_offsets(scores: Floats, bins: Ints, rates: Floats) -> Floats:
    """Return a logit offset per bin that makes its mean predicted probability equal its rate.

    The curve plus this offset is the observed rate adjusted for the other features. With
    correlated features, the raw rate would deviate even from a correct curve.
    """
    bin_count = len(rates)
    sizes, offsets = np.bincount(bins, minlength=bin_count), np.zeros(bin_count)
    for _ in range(12):  # Newton steps
        p = sigmoid(scores + offsets[bins])
        gradient = np.bincount(bins, p, bin_count) - rates * sizes
        hessian = np.bincount(bins, p * (1 - p), bin_count)
        offsets -= np.clip(gradient / (hessian + 1e-12), -1.5, 1.5)
    return offsets


def _needs_spline(run: Run, feature: str) -> bool:
    """Return whether Rao's score test clearly favours adding spline terms of `feature`."""
    if feature in run.dataset.column_settings.bend or run.model.params.degree > 1:
        return False
    rows = run.sample_training_rows(MAX_SAMPLE_ROWS)
    inputs, index = run.encode_rows(rows), run.encoder.sources.index(feature)
    observed = inputs[run.dataset.features[feature].notna().to_numpy()[rows], index]
    if len(np.unique(observed)) < 5:
        return False
    terms = make_spline_terms(run.encoder.terms[index], index, observed)
    splines = np.array([evaluate_spline_basis(inputs[:, index], term.knots) for term in terms])
    design, p = run.model.feature_transform.build_design(inputs), sigmoid(run.scores[rows, 0])
    weighted = design * (p * (1 - p))
    splines -= np.linalg.lstsq(weighted @ design.T, weighted @ splines.T)[0].T @ design
    row_gradients = splines * (run.dataset.y[rows] - p)
    covariance_root = splines * np.sqrt(p * (1 - p))
    if (clusters := run.dataset.grouping.get_cluster_ids(rows)) is not None:
        covariance_root = sum_by_cluster(row_gradients, clusters)
    gradient = row_gradients.sum(axis=1)
    statistic = float(gradient @ np.linalg.lstsq(covariance_root @ covariance_root.T, gradient)[0])
    p_value = float(compute_chi_square_p_value(len(splines), np.array(max(statistic, 0))))
    return p_value < SPLINE_P_VALUE and statistic / len(rows) > MIN_SPLINE_GAIN
