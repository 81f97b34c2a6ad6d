"""The feature transform: standardization, polynomial terms and removal of collinear terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement, compress, groupby
from math import comb

import numpy as np

from logreg_core.arrays import Floats, Ints
from logreg_core.learn.design import compute_gram, to_design
from logreg_core.learn.errors import DataProblem, InvalidDataError
from logreg_core.learn.precision import estimate_gram
from logreg_core.learn.rank import (
    RANK_TOLERANCE,
    factorize_gram,
    find_independent_columns,
    is_well_conditioned,
)

Monomial = tuple[int, ...]  # the indices of the multiplied columns: (0, 0, 1) is x₀²·x₁

MIN_RELATIVE_SCALE = 1e-14  # a smaller standard deviation, relative to the mean, is rounding error
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def count_polynomial_terms(column_count: int, degree: int) -> int:
    """Return the number of monomials of `column_count` columns with degree 1 to `degree`."""
    return comb(column_count + degree, degree) - 1


@dataclass(frozen=True, eq=False)
class FeatureTransform:
    """Standardizes the columns, multiplies them into terms, and standardizes the terms.

    An unused step has means of 0 and scales of 1. Every factor of a kept term is also kept.
    """

    terms: tuple[Monomial, ...]
    dropped_terms: tuple[Monomial, ...]
    column_means: Floats
    column_scales: Floats
    term_means: Floats
    term_scales: Floats

    def build_design(self, X: Floats) -> Floats:
        """Return the design of `X` (rows, columns), with shape (1 + kept terms, rows)."""
        columns = to_design(X)
        _apply_scaling(columns, self.column_means, self.column_scales)
        design = _expand_polynomial(columns, self.terms)
        _apply_scaling(design, self.term_means, self.term_scales)
        return design

    def transform(self, X: Floats) -> Floats:
        """Return the terms of `X` (rows, columns), with shape (rows, kept terms)."""
        return self.build_design(X)[1:].T

    def format_term_names(self, column_names: Sequence[str]) -> tuple[str, ...]:
        """Return the names of the kept terms, such as 'Age²·Fare', from `column_names`."""
        return tuple(_format_term(term, column_names) for term in self.terms)

    def format_dropped_names(self, column_names: Sequence[str]) -> tuple[str, ...]:
        """Return the names of the constant and collinear terms, from `column_names`."""
        return tuple(_format_term(term, column_names) for term in self.dropped_terms)

    @property
    def kept_mask(self) -> list[bool]:
        """A boolean per polynomial term, True if kept, in the order of `PolynomialFeatures`."""
        dropped = set(self.dropped_terms)
        all_terms = sorted(self.terms + self.dropped_terms, key=lambda term: (len(term), term))
        return [term not in dropped for term in all_terms]

    @cached_property
    def powers(self) -> Ints:
        """The exponent of each column in each term, with shape (kept terms, columns)."""
        column_count = len(self.column_means)
        counts = [np.bincount(term, minlength=column_count) for term in self.terms]
        return np.array(counts, dtype=np.intp).reshape(len(self.terms), column_count)

    @cached_property
    @np.errstate(over="ignore", invalid="ignore")  # powers of extreme units may overflow
    def original_units_matrix(self) -> Floats:
        """The matrix that maps θ to the intercept and the coefficients in the original units."""
        indices = _index_terms(self.terms)
        matrix = np.eye(len(indices))
        linear = np.array([term[0] for term in self.terms if len(term) == 1], dtype=np.intp)
        diagonal, scales = np.arange(1, 1 + len(linear)), self.column_scales[linear]
        matrix[diagonal, diagonal] = 1 / scales
        matrix[0, diagonal] = -self.column_means[linear] / scales
        monomials = list(indices)
        for term in self.terms[len(linear) :]:
            # Multiply out the term's last factor, (x − mean) / scale.
            column, prefix = term[-1], matrix[:, indices[term[:-1]]]
            scale = self.column_scales[column]
            product = -prefix * self.column_means[column] / scale
            for row in np.flatnonzero(prefix).tolist():
                product[indices[*monomials[row], column]] += prefix[row] / scale
            matrix[:, indices[term]] = product
        matrix[0, 1:] -= self.term_means
        matrix[:, 1:] /= self.term_scales
        return matrix


@np.errstate(over="ignore", invalid="ignore")  # overflow is detected in the Gram matrix
def fit_feature_transform(
    X: Floats, degree: int, scale: bool, is_penalized: bool, allow_float32: bool = False
) -> tuple[FeatureTransform, Floats, Floats]:
    """Return the transform fitted to `X` (rows, columns), the design of `X` and its Gram matrix.

    Terms go up to `degree` and are standardized if `scale`. If `is_penalized`, there may be more
    terms than rows. With `allow_float32`, the Gram matrix may have only float32 precision.
    """
    column_count = X.shape[1]
    terms = tuple(
        term
        for power in range(1, degree + 1)
        for term in combinations_with_replacement(range(column_count), power)
    )
    columns = to_design(X)
    column_scaling = _fit_and_apply_scaling(columns[1:], scale)
    design = _expand_polynomial(columns, terms)
    term_scaling = _fit_and_apply_scaling(design[1:], scale and degree > 1)
    transform = FeatureTransform(terms, (), *column_scaling, *term_scaling)

    if allow_float32 and scale and (gram := estimate_gram(design)) is not None:
        return transform, design, gram
    gram = compute_gram(design)
    if not gram.trace() < 1e200:
        if not np.isfinite(X).all():
            raise InvalidDataError(DataProblem.NOT_FINITE)
        raise InvalidDataError(DataProblem.OVERFLOW if scale else DataProblem.UNSCALED_OVERFLOW)
    if is_well_conditioned(gram):
        return transform, design, gram

    kept = _find_independent_terms(transform, design, gram, is_penalized)
    if len(kept) == len(design):
        return transform, design, gram
    return _select_terms(transform, kept), design[kept], gram[np.ix_(kept, kept)]


def _find_independent_terms(
    transform: FeatureTransform, design: Floats, gram: Floats, is_penalized: bool
) -> list[int]:
    """Return the indices in `design` of the terms that are independent of earlier terms."""
    # With more terms than rows, later terms are dependent only for lack of rows. A penalty makes
    # their weights unique, and dropping them would change the fit.
    is_wide = is_penalized and len(design) > design.shape[1]
    distinct_row_count = np.unique(design, axis=1).shape[1] if is_wide else None
    # A column with a large mean has lost digits before it is centered.
    errors = MIN_RELATIVE_SCALE / 10 * np.abs(transform.column_means) / transform.column_scales
    indices = _index_terms(transform.terms)
    return find_independent_columns(
        factorize_gram(design, gram),
        tolerances=[max([RANK_TOLERANCE, *errors[list(term)]]) for term in indices],
        # A multiple of a dependent term is dependent.
        prerequisites=[
            {indices[term[:i] + term[i + 1 :]] for i in range(len(term))} for term in indices
        ],
        max_rank=distinct_row_count,
    )


def _select_terms(transform: FeatureTransform, design_indices: list[int]) -> FeatureTransform:
    """Return `transform` with only the terms at `design_indices` kept and the others dropped."""
    is_kept = np.isin(np.arange(1, 1 + len(transform.terms)), design_indices)
    return replace(
        transform,
        terms=tuple(compress(transform.terms, is_kept)),
        dropped_terms=tuple(compress(transform.terms, ~is_kept)),
        term_means=transform.term_means[is_kept],
        term_scales=transform.term_scales[is_kept],
    )


def _index_terms(terms: Sequence[Monomial]) -> dict[Monomial, int]:
    """Map the bias, (), and each of `terms` to its index in the design."""
    return {term: index for index, term in enumerate([(), *terms])}


def _expand_polynomial(columns: Floats, terms: Sequence[Monomial]) -> Floats:
    """Return the design of `terms`, each a product of rows of the degree-1 design `columns`."""
    if len(terms) == len(columns) - 1 and all(len(term) == 1 for term in terms):
        return columns  # a copy would double the memory of the largest tables
    indices = _index_terms(terms)
    design = np.empty((len(indices), columns.shape[1]))
    design[0] = 1
    for term in terms:
        np.multiply(design[indices[term[:-1]]], columns[1 + term[-1]], out=design[indices[term]])
    return design


def _apply_scaling(design: Floats, means: Floats, scales: Floats) -> None:
    """Standardize `design[1:]` in place with `means` and `scales`."""
    design[1:] -= means[:, None]
    design[1:] *= 1 / scales[:, None]


def _fit_and_apply_scaling(values: Floats, is_enabled: bool) -> tuple[Floats, Floats]:
    """Standardize each row of `values` in place, and return the means and scales.

    A constant row becomes zeros. Unless `is_enabled`, return the identity scaling.
    """
    if not is_enabled:
        return np.zeros(len(values)), np.ones(len(values))
    means = values.mean(axis=1)
    values -= means[:, None]
    scales = np.sqrt(np.vecdot(values, values) / values.shape[1])
    for index, (mean, scale) in enumerate(zip(means.tolist(), scales.tolist(), strict=True)):
        # The squares may have overflowed or underflowed.
        if not 1e-140 <= scale <= 1e140 and (largest := np.abs(values[index]).max()) > 0:
            scale = scales[index] = largest * (values[index] / largest).std()
        if scale <= MIN_RELATIVE_SCALE * abs(mean) + 1e-300:
            values[index], scales[index] = 0, 1
    values *= (1.0 / scales)[:, None]
    return means, scales


def _format_term(term: Monomial, column_names: Sequence[str]) -> str:
    """Return the monomial `term` as a product of `column_names`, such as "age²·income"."""
    powers = ((column_names[column], len(list(group))) for column, group in groupby(term))
    return "·".join(
        name + (str(power).translate(SUPERSCRIPTS) if power > 1 else "") for name, power in powers
    )
