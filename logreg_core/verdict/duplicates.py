"""Duplicate rows, distinguished from separate cases that are equal by coincidence."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from logreg_core.arrays import Ints
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.prepare import select_duplicate_key_columns
from logreg_core.errors import Finding, Fix, Severity
from logreg_core.formatting import format_count, format_percent

Hashes = NDArray[np.uint64]

WARNING_DUPLICATE_FRACTION = 0.03  # of the rows
MIN_DUPLICATE_FRACTION = 0.001
SAMPLE_ROWS = 20_000
SCREENING_FEATURE_COUNT = 3  # a few continuous features usually make every row unique
MIN_PAIR_COUNT = 100  # pairs of equal rows needed to estimate how often their labels differ
MAX_TESTED_COLUMNS = 4
MIN_DISTINCT_VALUES = 20  # in at least one column; with fewer, equal rows are expected


def check_duplicates(dataset: Dataset, test_rows: Ints) -> Iterator[Finding]:
    """Yield findings on duplicate rows in `dataset`, and on equal rows with different labels.

    Rows are compared on all columns except identifiers, as the `drop_duplicates` setting does.
    `test_rows` holds the test set's indices, to count the test rows that duplicate training rows.
    """
    if dataset.has_frequency_weights:  # the cases of one row are equal by construction
        return
    if not _count_duplicates(_hash_rows(dataset.features.iloc[:, :SCREENING_FEATURE_COUNT])):
        return
    frame = dataset.table.frame.take(dataset.table_rows)
    used = [*dataset.features.columns, *dataset.column_settings.split_by]
    keys = frame[select_duplicate_key_columns(dataset.table, used)]
    keys = keys.drop(columns=dataset.target, errors="ignore")
    hashes = _hash_rows(keys)
    if not (count := _count_duplicates(hashes)) or not _exceeds_chance(keys, hashes):
        return
    cardinalities = keys.iloc[:SAMPLE_ROWS].nunique()
    tested = keys[cardinalities.nlargest(MAX_TESTED_COLUMNS).index]
    if _has_independent_labels(hashes, dataset.y) or _has_many_near_matches(tested, hashes):
        return
    is_categorical = not pd.api.types.is_numeric_dtype(keys[cardinalities.idxmax()])
    if count < WARNING_DUPLICATE_FRACTION * len(hashes) or is_categorical:
        # Equal rows with different identifiers are separate cases if they are rare, or if they
        # only share a category and its attributes.
        hashes += _hash_rows(frame.drop(columns=[*keys, dataset.target]))
    # The raw target is hashed, because rows of one class of a binarized target may differ in it.
    labelled_hashes = hashes + _hash_cells(frame[dataset.target])
    yield from _check_exact_duplicates(pd.factorize(labelled_hashes)[0], dataset, test_rows)
    yield from _check_label_conflicts(pd.factorize(hashes)[0], dataset)


def _count_duplicates(hashes: Hashes) -> int:
    """Return how many of `hashes` repeat an earlier one, or 0 if the number is negligible."""
    count = int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))
    return count if count >= max(2, MIN_DUPLICATE_FRACTION * len(hashes)) else 0


def _hash_rows(frame: pd.DataFrame) -> Hashes:
    """Return each row's sum of cell hashes, so that a column can be added or subtracted later."""
    return sum((_hash_cells(cells) for _, cells in frame.items()), np.zeros(len(frame), np.uint64))


def _hash_cells(column: pd.Series) -> Hashes:
    """Return hashes salted with the name of `column`, so that swapped cells change a row's sum."""
    hashes = np.asarray(pd.util.hash_pandas_object(column, index=False))
    return hashes * (pd.util.hash_array(np.array([column.name], dtype=object)) | np.uint64(1))


def _check_exact_duplicates(row_codes: Ints, dataset: Dataset, test: Ints) -> Iterator[Finding]:
    """Yield a finding if `row_codes`, which are equal for equal rows, contain duplicates."""
    if not (count := len(row_codes) - int(row_codes.max()) - 1):
        return
    overlap = int(np.isin(row_codes[test], np.delete(row_codes, test)).sum())
    summary = f"{format_count(count, 'row repeats', 'rows repeat')} an earlier row"
    explanation = "Each copy counts as fresh evidence."
    if overlap:
        summary += (
            f", and the training rows hold copies of {overlap:,} of the {len(test):,} test rows"
        )
        explanation = "The model is tested on rows that it has seen, which flatters it."
    elif dataset.column_settings.split == "group":
        return  # equal rows are normal within a group, which already counts as one unit
    yield Finding(
        "duplicates",
        "serious" if 2 * overlap > len(test) else _choose_severity(count / len(row_codes)),
        f"{summary}.",
        explanation,
        "Drop the copies, unless they are separate cases.",
        Fix("Drop the copies", {"drop_duplicates": True}),
    )


def _check_label_conflicts(row_codes: Ints, dataset: Dataset) -> Iterator[Finding]:
    """Yield a finding if rows with equal `row_codes` belong to different classes."""
    last_class = np.empty(len(row_codes), dtype=np.intp)
    last_class[row_codes] = dataset.y
    if count := int(np.isin(row_codes, row_codes[dataset.y != last_class[row_codes]]).sum()):
        fraction = count / len(row_codes)
        yield Finding(
            "duplicates",
            _choose_severity(fraction),
            f"{format_count(count, 'row')} ({format_percent(fraction)}) match another row in "
            f"everything but “{dataset.target}”.",
            "No model can get both right.",
            "Check their labels.",
        )


def _choose_severity(fraction: float) -> Severity:
    """Return "warning" or "note" for the `fraction` of rows that are affected."""
    return "warning" if fraction >= WARNING_DUPLICATE_FRACTION else "note"


def _exceeds_chance(columns: pd.DataFrame, hashes: Hashes) -> bool:
    """Return whether equal `hashes` are far more frequent than independent `columns` would give.

    Coincidences concentrate among the most probable rows, so improbable ones must repeat too.
    """
    sample = np.arange(len(hashes))
    if len(hashes) > SAMPLE_ROWS:  # sampling by hash keeps equal rows together
        sample = np.flatnonzero(hashes <= np.uint64(2**64 * SAMPLE_ROWS // len(hashes)))
    _, first_rows, sizes = np.unique(hashes[sample], return_index=True, return_counts=True)
    if len(sizes) < 2:
        return False
    log_probability, max_cardinality = np.zeros(len(sizes)), 0
    for _, column in columns.items():
        codes = pd.factorize(column.take(sample[first_rows]), use_na_sentinel=False)[0]
        counts = np.bincount(codes)
        log_probability += np.log(counts[codes] / len(sizes))
        max_cardinality = max(max_cardinality, len(counts))
    expected_count = sizes @ np.minimum(1, len(hashes) * np.exp(log_probability))
    is_improbable = log_probability <= np.median(log_probability) + 1e-9
    return bool(
        max_cardinality >= min(MIN_DISTINCT_VALUES, len(hashes) // 4)
        and (sizes - 1).sum() > 3 * expected_count
        and is_improbable[sizes > 1].mean() >= 0.25
    )


def _has_independent_labels(hashes: Hashes, y: Ints) -> bool:
    """Return whether rows with equal `hashes` differ in `y` about as often as random pairs do."""
    order = np.argsort(hashes, kind="stable")
    differs = (np.diff(y[order]) != 0)[np.diff(hashes[order]) == 0]
    prevalences = np.bincount(y) / len(y)
    expected_rate = 1 - prevalences @ prevalences
    return len(differs) >= MIN_PAIR_COUNT and bool(0.4 < differs.mean() / expected_rate < 1.4)


def _has_many_near_matches(columns: pd.DataFrame, hashes: Hashes) -> bool:
    """Return whether rows that differ in just one of `columns` explain the exact matches.

    Correlated columns, as in surveys, give both kinds of match; duplication gives only exact ones.
    """

    def count_equal_pairs(keys: Hashes) -> float:
        sizes = np.unique_counts(keys).counts
        return float(sizes @ (sizes - 1)) / 2

    exact_count, pair_count = count_equal_pairs(hashes), len(hashes) * (len(hashes) - 1) / 2
    for name in columns if columns.shape[1] > 1 else ():
        cell_hashes = _hash_cells(columns[name])
        near_count = count_equal_pairs(hashes - cell_hashes) - exact_count
        match_rate = count_equal_pairs(cell_hashes) / pair_count
        if exact_count * (1 - match_rate) < 3 * near_count * match_rate:
            return True
    return False
