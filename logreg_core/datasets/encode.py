"""Encoding features as a matrix of finite numbers, with parameters fitted to the training set."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats
from logreg_core.datasets.labels import sort_naturally
from logreg_core.datasets.terms import Term, evaluate_spline_basis, make_spline_terms
from logreg_core.errors import Fix, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.limits import MAX_CELLS, MAX_TERMS

_DEFAULT_COLUMNS = ColumnSettings()
MIN_MISSING_FOR_INDICATOR = 10  # on fewer missing values, an indicator term would overfit


@dataclass(frozen=True, eq=False)
class Encoder:
    """Maps features to terms. The base terms come first: numbers and one-hot levels. The derived
    terms follow: splines, interactions and missing-value indicators."""

    terms: tuple[Term, ...]
    levels: Mapping[str, tuple[str, ...]]  # of the categorical features, reference level first
    imputation_values: Mapping[str, float | str]  # the median or mode of every feature, in order
    level_proportions: Mapping[str, Floats]  # in the training set

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each term."""
        return tuple(term.name for term in self.terms)

    @property
    def sources(self) -> tuple[str, ...]:
        """The feature that each term comes from."""
        return tuple(term.source for term in self.terms)

    @property
    def base_term_count(self) -> int:
        """The number of encoded columns before polynomial expansion."""
        return sum(_count_base_terms(self.imputation_values, self.levels).values())

    @property
    def is_linear(self) -> bool:
        """Whether there is no logarithm, spline or interaction."""
        return all(term.kind in ("number", "level", "gap") for term in self.terms)

    def encode(self, features: pd.DataFrame, *, average_unseen: bool = False) -> Floats:
        """Return all terms of `features`, shape (rows, terms), with missing values imputed.

        An unseen level is encoded as the reference level, or with `average_unseen` as the mean.
        """
        return self.add_derived_terms(self.encode_base_terms(features, average_unseen), features)

    def encode_base_terms(self, features: pd.DataFrame, average_unseen: bool = False) -> Floats:
        """Return the base terms of `features`, before logarithms; see `encode` for the rest."""
        check_term_limit(_count_base_terms(self.imputation_values, self.levels), len(features))
        matrix = np.empty((len(features), self.base_term_count), order="F")
        columns = iter(matrix.T)
        for name, imputed in self.imputation_values.items():
            if name in self.levels:
                # A missing value has the code −1, and so selects `imputed`.
                codes, labels = pd.factorize(features[name])
                lookup = pd.Index([*map(str, labels), imputed])
                level_indices = pd.Index(self.levels[name]).get_indexer(lookup)
                for index, proportion in enumerate(self.level_proportions[name][1:], 1):
                    unseen_value = proportion if average_unseen else 0.0
                    values = np.where(level_indices < 0, unseen_value, level_indices == index)
                    next(columns)[:] = values[codes]
            else:
                column = next(columns)
                column[:] = features[name].to_numpy(dtype=np.float64, na_value=np.nan)
                column[~np.isfinite(column)] = imputed
        return matrix

    @np.errstate(all="ignore")  # a new row may have no logarithm; its logit is then not finite
    def add_derived_terms(self, base_terms: Floats, features: pd.DataFrame | None = None) -> Floats:
        """Return all terms from `base_terms`. Without `features`, missing indicators are 0."""
        if len(self.terms) == base_terms.shape[1] and self.is_linear:
            return base_terms  # a copy would double the memory of the largest tables
        matrix = np.zeros((len(base_terms), len(self.terms)), order="F")
        matrix[:, : base_terms.shape[1]] = base_terms
        for term, column in zip(self.terms, matrix.T, strict=True):
            if term.kind == "log":
                column[:] = np.log(column)
            elif term.kind == "bend":
                column[:] = evaluate_spline_basis(matrix[:, term.parents[0]], term.knots)
            elif term.kind == "product":
                column[:] = matrix[:, term.parents].prod(axis=1)
            elif term.kind == "gap" and features is not None:
                column[:] = features[term.source].isna()
        return matrix


def fit_encoder(features: pd.DataFrame, settings: ColumnSettings = _DEFAULT_COLUMNS) -> Encoder:
    """Return the encoder fitted to `features`, with the terms that `settings` asks for.

    Pass only the training set, so that nothing about the test set reaches the model.
    """
    levels: dict[str, tuple[str, ...]] = {}
    imputed: dict[str, float | str] = {}
    proportions, terms, references = {}, [], set(settings.reference or ())
    for name in features.columns:
        column = features[name]
        if pd.api.types.is_numeric_dtype(column):
            imputed[name] = _compute_median(column.to_numpy(dtype=np.float64, na_value=np.nan))
            is_log = name in settings.log
            terms += [Term("log", f"log({name})", name) if is_log else Term("number", name, name)]
        else:
            counts = {str(label): count for label, count in column.value_counts().items() if count}
            ordered = sort_naturally(counts)
            imputed[name] = max(ordered, key=counts.__getitem__, default="")
            ordered = sorted(ordered, key=lambda level: f"{name}={level}" not in references)
            levels[name] = tuple(ordered)
            proportions[name] = np.array([counts[level] for level in ordered]) / column.count()
            terms += [Term("level", f"{name}={level}", name) for level in ordered[1:]]
    check_term_limit(_count_base_terms(imputed, levels), len(features))
    terms += _build_derived_terms(terms, features, settings)
    if settings.mark_gaps:
        names = [
            name for name in imputed if features[name].isna().sum() >= MIN_MISSING_FOR_INDICATOR
        ]
        capacity = max(0, _compute_max_terms(len(features)) - len(terms))
        terms += [Term("gap", f"{name} was missing", name) for name in names[:capacity]]
    return Encoder(tuple(terms), levels, imputed, proportions)


def _compute_median(values: Floats) -> float:
    """Return the median of the finite `values`, or 1 if there are none. Faster than `np.median`."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return 1.0
    middle = len(finite) // 2
    finite.partition(middle)
    upper = float(finite[middle])
    return upper if len(finite) % 2 else (float(finite[:middle].max()) + upper) / 2


def _build_derived_terms(
    base_terms: list[Term], features: pd.DataFrame, settings: ColumnSettings
) -> list[Term]:
    """Return the spline and interaction terms that `settings` asks for."""
    derived = []
    for index, term in enumerate(base_terms):
        if term.source in settings.bend and features[term.source].count():
            values = features[term.source].dropna().to_numpy()
            values = np.log(values) if term.kind == "log" else values
            derived += make_spline_terms(term, index, values)
    for pair in zip(settings.interaction[::2], settings.interaction[1::2], strict=True):
        left, right = (
            [index for index, term in enumerate(base_terms) if term.source == name] for name in pair
        )
        derived += [
            Term("product", f"{base_terms[i].name} × {base_terms[j].name}", pair[0], (i, j))
            for i, j in product(left, right)
        ]
    max_terms = _compute_max_terms(len(features))
    if derived and len(base_terms) + len(derived) > max_terms:
        raise InputError(
            f"The added terms pass the limit of {max_terms:,} model terms.",
            Fix("Remove them", {"interaction": (), "bend": ()}),
        )
    return derived


def _count_base_terms(
    feature_names: Iterable[str], levels: Mapping[str, tuple[str, ...]]
) -> dict[str, int]:
    """Return the encoded column count by feature: 1 if numeric, else its level count minus 1."""
    return {name: len(levels[name][1:]) if name in levels else 1 for name in feature_names}


def _compute_max_terms(row_count: int) -> int:
    """Return the maximum number of design matrix columns allowed for `row_count` rows."""
    return min(MAX_TERMS, MAX_CELLS // max(row_count, 1))


def select_features_within_limit(term_counts: Mapping[str, int], row_count: int) -> tuple[str, ...]:
    """Return the most feature names that fit the term limit for `row_count` rows, in order.

    `term_counts` maps each feature to its number of terms. Features with fewer terms are preferred.
    """
    ascending = sorted(term_counts, key=term_counts.__getitem__)
    totals = np.cumsum([term_counts[name] for name in ascending])
    selected = set(ascending[: int((totals <= _compute_max_terms(row_count)).sum())])
    return tuple(name for name in term_counts if name in selected)


def check_term_limit(term_counts: Mapping[str, int], row_count: int) -> None:
    """Raise `InputError` if the features' `term_counts` exceed the limit for `row_count` rows."""
    max_terms = _compute_max_terms(row_count)
    if sum(term_counts.values()) <= max_terms:
        return
    kept = select_features_within_limit(term_counts, row_count)
    largest = max(term_counts, key=term_counts.__getitem__)
    raise InputError(
        f"The features make more than {max_terms:,} model terms, the limit"
        + (f" for {row_count:,} rows" if max_terms < MAX_TERMS else "")
        + (f"; “{largest}” has the most categories" if term_counts[largest] > 1 else "")
        + ". Choose fewer features.",
        Fix(f"Keep the {len(kept):,} that fit", {"features": kept}) if kept else None,
    )
