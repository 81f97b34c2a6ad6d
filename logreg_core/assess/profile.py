"""Model-free feature statistics. Pass training rows only, so that the test set does not leak."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.assess.sweep import threshold_sweep
from logreg_core.datasets.split import FOLD_COUNT, Splitter, sample_rows

MAX_CELLS = 2_000_000  # rows × features; larger tables are subsampled


@dataclass(frozen=True)
class FeatureRank:
    """The univariate AUC of one feature."""

    name: str
    auc: float  # at least 0.5
    direction: Literal["higher", "lower"] | None  # of the positives' values; None if categorical


def rank_features(features: pd.DataFrame, actual: Bools) -> list[FeatureRank]:
    """Return the univariate AUC of each of `features` for the labels `actual`, highest first."""
    rows = Splitter(actual.astype(np.intp)).sample_rows(_get_max_rows(features), balanced=True)
    numeric_names = set(features.select_dtypes("number"))
    ranks = [
        (_rank_numeric if name in numeric_names else _rank_categorical)(column, actual[rows])
        for name, column in features.take(rows).items()
    ]
    return sorted(ranks, key=lambda rank: -rank.auc)


def _rank_numeric(column: pd.Series, actual: Bools) -> FeatureRank:
    """Return the AUC and direction of `column` for the labels `actual`, ignoring NaN rows."""
    values = column.to_numpy(dtype=float, na_value=np.nan)
    is_present = ~np.isnan(values)
    auc = threshold_sweep(actual[is_present], values[is_present]).auc
    auc = 0.5 if auc is None else auc
    return FeatureRank(str(column.name), max(auc, 1 - auc), "higher" if auc >= 0.5 else "lower")


def _rank_categorical(column: pd.Series, actual: Bools) -> FeatureRank:
    """Return the AUC of `column` under out-of-fold target encoding; in-sample rates overfit."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    folds = Splitter(actual.astype(np.intp)).assign_folds(FOLD_COUNT)
    aucs = []
    for is_held_out in (folds == fold for fold in range(min(FOLD_COUNT, len(actual)))):
        sizes = np.bincount(codes, weights=~is_held_out)
        positives = np.bincount(codes, weights=actual & ~is_held_out)
        rates = (positives + actual.mean()) / (sizes + 1)  # an unseen level gets the prevalence
        auc = threshold_sweep(actual[is_held_out], rates[codes[is_held_out]]).auc
        if auc is not None:
            aucs.append(auc)
    # An AUC below 0.5 means only that the rates were noise.
    return FeatureRank(str(column.name), max(0.5, float(np.mean(aucs or [0.5]))), None)


def best_pair(features: pd.DataFrame, y: Ints) -> tuple[str, str] | None:
    """Return the names of the two numeric `features` that best separate the class codes `y`.

    Return None if fewer than two vary. The criterion is Pillai's trace, tr(T⁻¹B), for the total
    and between-class scatter matrices, evaluated for every pair.
    """
    rows = Splitter(y).sample_rows(_get_max_rows(features), balanced=True)
    names, values = _standardize(features.take(rows).select_dtypes("number"))
    if len(names) < 2:
        return None
    indicators = (y[rows] == np.unique(y[rows])[:, None]).astype(float)
    class_sums = indicators @ values / np.sqrt(indicators.sum(axis=1, keepdims=True))
    total, between = values.T @ values, class_sums.T @ class_sums
    total_products = np.outer(np.diag(total), np.diag(total))
    cross_products = np.outer(np.diag(between), np.diag(total))
    determinant = total_products - total**2
    numerator = cross_products + cross_products.T - 2 * total * between
    is_full_rank = determinant > 1e-9 * total_products  # false for collinear columns
    trace = np.divide(numerator, determinant, out=np.zeros_like(total), where=is_full_rank)
    first, second = np.triu_indices(len(names), 1)
    best = trace[first, second].argmax()
    return names[first[best]], names[second[best]]


def correlations(features: pd.DataFrame) -> pd.DataFrame:
    """Return the pairwise-complete Pearson matrix of the numeric `features`; NaN for a constant."""
    sample = features.take(sample_rows(len(features), _get_max_rows(features)))
    return sample.corr(numeric_only=True)


def _get_max_rows(features: pd.DataFrame) -> int:
    """Return how many rows of `features` may be sampled within the `MAX_CELLS` limit."""
    return MAX_CELLS // max(10, features.shape[1])


def _standardize(frame: pd.DataFrame) -> tuple[list[str], Floats]:
    """Return the names and z-scores of the non-constant columns, with missing values as 0."""
    frame = frame.astype(float)
    varying = frame.loc[:, frame.max() > frame.min()]
    varying = varying / varying.abs().max()  # keeps the squares from overflowing
    z_scores = (varying - varying.mean()) / varying.std(ddof=0)
    return list(varying.columns), z_scores.fillna(0).to_numpy()
