"""Align predictions with other columns and a pinned run, or split them into groups."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.groups import GroupedPredictions, partition_predictions
from logreg_core.assess.predictions import Predictions
from logreg_core.datasets.levels import bin_into_groups, get_column
from logreg_core.datasets.scores import MAX_SCORE_COLUMNS, find_score_column
from logreg_core.errors import Fix, InputError
from logreg_core.evaluation import evaluate_compared_column
from logreg_core.formatting import format_list
from logreg_core.results import find_run

_REMOVE_COMPARISON = Fix("Compare with no column", {"compare": ()})


def align_predictions(
    predictions: Predictions, columns: Sequence[str] = (), pinned: Predictions | None = None
) -> list[Predictions]:
    """Return a list of `predictions` and those it is compared with, restricted to shared rows.

    A model is compared with the prediction columns named in `columns`; a prediction column, with
    the dataset's other prediction columns. `pinned`, the run saved for comparison, comes last,
    and is omitted if it cannot be paired row by row.
    """
    values = _read_compared_columns(predictions, columns)
    pinned_scores = _align_scores(pinned, predictions) if pinned else None
    arrays = [predictions.scores, *values.values()]
    if pinned_scores is not None:
        arrays.append(pinned_scores)
    shared = np.flatnonzero(~np.isnan(arrays).any(axis=0))
    first = predictions if len(shared) == len(predictions.rows) else predictions.take(shared)
    if len(arrays) > 1 and first.sweep.auc is None:
        others = format_list(values) or "the pinned run"
        message = f"The {first.rows_label} shared with {others} lack a class."
        raise InputError(message, _REMOVE_COMPARISON)

    aligned = [first]
    for name, column in values.items():
        if np.ptp(column[shared]) == 0:
            message = f"“{name}” is the same in all the {first.rows_label}."
            raise InputError(message, _REMOVE_COMPARISON)
        aligned.append(evaluate_compared_column(first, predictions.source, name, column[shared]))
    if pinned and pinned_scores is not None:
        name, scores = f"pinned {pinned.source.name}", pinned_scores[shared]
        aligned.append(first.with_scores(scores, pinned.scale, f"the {name}", name.capitalize()))
        if find_run(predictions):
            aligned[0] = replace(first, name="the present run", label="Present run")
    return aligned


def group_predictions(
    predictions: Predictions, column_name: str, max_groups: int
) -> GroupedPredictions:
    """Return `predictions` split by the values of `column_name`, into at most `max_groups`."""
    dataset = predictions.dataset
    column = get_column(dataset.table, column_name, Fix("Choose another column", {"by": None}))
    levels = bin_into_groups(column, dataset.table_rows[predictions.rows], max_groups)
    return partition_predictions(predictions, column.name, levels)


def _read_compared_columns(predictions: Predictions, names: Sequence[str]) -> dict[str, Floats]:
    """Return each compared column's values on the evaluated rows, by name; NaN if missing."""
    dataset = predictions.dataset
    if dataset.prediction_columns:
        return dict(list(dataset.prediction_columns.items())[1:])
    values = {}
    for requested in names[:MAX_SCORE_COLUMNS]:
        name = find_score_column(dataset.table, requested, _REMOVE_COMPARISON).name
        if name == dataset.target:
            raise InputError(f"“{name}” is the target, so it can't be a score.", _REMOVE_COMPARISON)
        values[name] = dataset.get_numeric_column(name)[dataset.table_rows[predictions.rows]]
    return values


def _align_scores(other: Predictions, base: Predictions) -> Floats | None:
    """Return the scores of `other` on the rows of `base`, with NaN for rows not in `other`.

    Return None if their data or labels differ, or if the shared rows lack a class.
    """
    has_same_size = len(base.dataset.table.frame) == len(other.dataset.table.frame)
    if base.source.run_config.data != other.source.run_config.data or not has_same_size:
        return None
    _, base_indices, other_indices = np.intersect1d(
        _compute_case_ids(base), _compute_case_ids(other), assume_unique=True, return_indices=True
    )
    actual = base.actual[base_indices]
    if not np.array_equal(actual, other.actual[other_indices]) or actual.all() or not actual.any():
        return None
    scores = np.full(len(base.rows), np.nan)
    scores[base_indices] = other.scores[other_indices]
    return scores


def _compute_case_ids(predictions: Predictions) -> np.ndarray:
    """Return an ID per evaluated case: its table row, and its offset among that row's cases."""
    rows = predictions.dataset.table_rows
    offsets = np.arange(len(rows)) - np.searchsorted(rows, rows)
    return (rows.astype(np.int64) << 32 | offsets)[predictions.rows]
