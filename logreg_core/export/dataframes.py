"""Build the downloadable DataFrames: predictions, thresholds and confusion-matrix rows."""

from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.predictions import Predictions
from logreg_core.datasets.labels import drop_unused_categories
from logreg_core.io.read import read_raw_cells
from logreg_core.results import find_run, get_run

MAX_OUTPUT_COLUMNS = 10  # with more classes, only the positive class gets an output column


def build_output_columns(
    predictions: Predictions, scores: Floats, threshold: float | None, rows: Ints, row_count: int
) -> dict[str, Any]:
    """Return output and predicted-class columns of length `row_count`, missing except at `rows`.

    `scores` has shape (rows, score columns) and comes from the model behind `predictions`. The
    positive class is predicted at `threshold`. The keys are the column names.
    """
    model, classes = get_run(predictions).model, predictions.dataset.classes
    scale, positive = predictions.scale, predictions.positive_class

    def scatter_values(values: np.ndarray, fill_value: float) -> np.ndarray:
        column = np.full(row_count, fill_value)
        column[rows] = values
        return column

    columns: dict[str, Any] = {}
    for code in range(len(classes)) if 2 < len(classes) <= MAX_OUTPUT_COLUMNS else [positive]:
        outputs = scale.to_outputs(model.compute_class_scores(scores, code))
        columns[f"{scale.name} of {predictions.class_names[code]}"] = scatter_values(
            outputs, np.nan
        )
    cutoff = predictions.get_cutoff(threshold)
    decisions = scatter_values(model.compute_class_scores(scores, positive) >= cutoff, -1)
    if len(classes) == 2:
        return columns | {"predicted class": decode_labels(decisions, classes)}
    # The threshold is one-vs-rest, and does not change the predicted class.
    return columns | {
        "predicted class": decode_labels(scatter_values(model.predict(scores), -1), classes),
        f"flagged as {predictions.positive_name}": decode_labels(decisions, ["no", "yes"]),
    }


def decode_labels(codes: np.ndarray, labels: Iterable[str]) -> "pd.Categorical[str]":
    """Return the categorical of `labels` at the indices `codes`, where -1 is a missing value."""
    return pd.Categorical.from_codes(codes, pd.Index(list(labels)))


def append_columns(frame: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Return a copy of `frame` with `columns` appended. A duplicate name gets a suffix: "x (2)"."""
    renamed: dict[str, Any] = {}
    for name, values in columns.items():
        used = {other.casefold() for other in [*frame.columns, *renamed]}
        candidates = chain([name], (f"{name} ({number})" for number in count(2)))
        renamed[next(each for each in candidates if each.casefold() not in used)] = values
    return pd.concat([frame.reset_index(drop=True), pd.DataFrame(renamed)], axis=1)


def select_confusion_cell_rows(
    predictions: Predictions, threshold: float | None, cell: str, max_rows: int = 1000
) -> pd.DataFrame:
    """Return up to `max_rows` raw table rows in `predictions`' confusion `cell` at `threshold`.

    `cell` is "tp", "fp", "fn" or "tn". The most confident predictions come first.
    """
    predicted, actual, scale = cell in ("tp", "fp"), cell in ("tp", "fn"), predictions.scale
    decisions = predictions.scores >= predictions.get_cutoff(threshold)
    mask = (decisions == predicted) & (predictions.actual == actual)
    scores = predictions.scores[mask]
    order = np.argsort(-scores if predicted else scores, kind="stable")[:max_rows]
    table_rows = predictions.dataset.table_rows[predictions.rows[mask][order]]
    added: dict[str, np.ndarray] = {"row": table_rows + 1}
    if not scale.is_prediction_column:
        added[f"{scale.name} of {predictions.positive_name}"] = scale.to_outputs(scores[order])
    frame = append_columns(read_raw_cells(predictions.dataset.table).take(table_rows), added)
    return frame[np.roll(frame.columns, len(added))]


def build_predictions_frame(predictions: Predictions, threshold: float | None) -> pd.DataFrame:
    """Return the raw table behind `predictions`, plus each row's prediction at `threshold`."""
    dataset, scale = predictions.dataset, predictions.scale
    frame, rows = read_raw_cells(dataset.table), dataset.table_rows
    if not (run := find_run(predictions)):
        # A row with a score is classified even if its label is missing.
        values = dataset.get_numeric_column(scale.name)
        decisions = scale.to_cutoffs(values) >= predictions.get_cutoff(threshold)
        codes = np.where(np.isnan(values), -1, decisions)
        return append_columns(frame, {"predicted class": decode_labels(codes, dataset.classes)})
    # With frequency weights, one table row can be in both sets.
    codes = np.zeros(len(frame), dtype=np.int8)
    codes[rows[run.train_rows]] = 1
    codes[rows[run.test_rows]] |= 2
    split = decode_labels(codes, ["left out", "train", "test", "train and test"])
    outputs = build_output_columns(predictions, run.scores, threshold, rows, len(frame))
    return append_columns(frame, {"split": drop_unused_categories(split), **outputs})


def build_threshold_frame(predictions: Predictions) -> pd.DataFrame:
    """Return the metrics of `predictions` at each distinct threshold; NaN where undefined."""
    sweep, scale, counts = predictions.sweep, predictions.scale, predictions.sweep.counts
    metrics = {
        "true positives": counts.tp,
        "false positives": counts.fp,
        "false negatives": counts.fn,
        "true negatives": counts.tn,
        "precision": counts.precision,
        "recall": counts.recall,
        "false-positive rate": counts.false_positive_rate,
        "F1": counts.f1,
        "accuracy": counts.accuracy,
        "share flagged": counts.share_flagged,
    }
    thresholds = scale.to_outputs(sweep.cuts)
    if not scale.is_prediction_column:
        thresholds = _round_thresholds(predictions, np.clip(thresholds, scale.low, scale.high))
    # The counts are looked up from the rounded thresholds, so the two are always consistent.
    indices, first = np.unique(sweep.find_indices(scale.to_cutoffs(thresholds)), return_index=True)
    indices, thresholds = indices[indices > 0], thresholds[first][indices > 0]
    columns = {f"threshold ({scale.name}{', flagged at or below' * scale.is_reversed})": thresholds}
    if scale.is_sigmoid:
        columns["score z"] = sweep.cuts[indices - 1]
    return pd.DataFrame(columns | {name: values[indices] for name, values in metrics.items()})


def _round_thresholds(predictions: Predictions, outputs: Floats) -> Floats:
    """Round `outputs`, one per cutoff, down to the fewest decimals that give the same counts."""
    sweep, scale = predictions.sweep, predictions.scale
    thresholds, pending = outputs.copy(), np.arange(len(outputs))
    for decimals in range(3, 300):
        # The tolerance allows for the rounding error of the inverse sigmoid.
        mantissas = np.floor(outputs[pending] * 10.0**decimals * (1 - 4e-16 * scale.is_sigmoid))
        rounded = mantissas / 10.0**decimals
        if decimals > 22:  # larger powers of 10 are inexact in float64
            rounded = np.array([float(f"{mantissa:.0f}e-{decimals}") for mantissa in mantissas])
        thresholds[pending] = rounded
        is_exact = sweep.find_indices(scale.to_cutoffs(rounded)) == pending + 1
        pending = pending[~is_exact & (np.abs(mantissas) < 1e14)]  # a spreadsheet keeps 15 digits
        if not len(pending):
            break
    return thresholds
