"""The metric tiles and the summary sentence of a threshold board, and their snapshot columns."""

from collections.abc import Callable
from dataclasses import astuple
from math import isnan

import numpy as np

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.confusion import Counts
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.tuning import compute_precision_at_prevalence, rescale_to_prevalence
from logreg_core.charts.figures import Spec
from logreg_core.charts.matrix import build_matrix_columns
from logreg_core.charts.text import UNDEFINED, format_fixed_percent, format_metric, truncate_middle
from logreg_core.charts.theme import ERROR_STYLES

PRECISION_HELP = "Of the flagged rows, the share that is positive."
RECALL_HELP = "Of the positive rows, the share that is flagged."
POSITIVE_RATE_HELP = "The share of all rows that is flagged."


def _build_tile(name: str, label: str, help_text: str, error_cell: str = "") -> Spec:
    """Return a tile. With `error_cell`, it highlights the cells of tp / (tp + `error_cell`)."""
    highlight = {"numerator": ["tp"], "denominator": ["tp", error_cell]} if error_cell else None
    return {"name": name, "label": label, "help": help_text, "highlight": highlight}


PRECISION_TILE = _build_tile("precision", "Precision", PRECISION_HELP, "fp")
RECALL_TILE = _build_tile("recall", "Recall", RECALL_HELP, "fn")
PREVALENCE_TILES = [
    PRECISION_TILE,
    _build_tile("use_precision", "In real use", "Precision at the share of positives given above."),
    RECALL_TILE,
    _build_tile(
        "use_flagged", "Flagged in 1,000", "How many of 1,000 real cases would be flagged."
    ),
]


def build_default_tiles(predictions: Predictions) -> list[Spec]:
    """Return the precision, recall, F1 and accuracy tiles for `predictions`."""
    accuracy_label = "Accuracy vs the rest" if len(predictions.class_names) > 2 else "Accuracy"
    return [
        PRECISION_TILE,
        RECALL_TILE,
        _build_tile("f1", "F1", "The harmonic mean of precision and recall."),
        _build_tile("accuracy", accuracy_label, "The share of all rows that the model gets right."),
    ]


def build_error_styles(predictions: Predictions) -> dict[str, Spec]:
    """Return `ERROR_STYLES`, naming each error's consequence if `predictions` has a `Story`."""
    if not (story := predictions.story):
        return ERROR_STYLES
    effects = {"fn": story.false_negative_effect, "fp": story.false_positive_effect}
    return {
        cell: style | {"name": f"{style['name']}: {effects[cell]}"}
        for cell, style in ERROR_STYLES.items()
    }


def build_readouts(predictions: Predictions, counts: Counts[Ints]) -> Spec:
    """Return snapshot columns for the matrix, tiles and sentence of `predictions` at `counts`."""
    positive = truncate_middle(predictions.positive_name, 30)
    totals = predictions.sweep.get_counts_by_index(0)
    majority = positive if totals.positives > totals.negatives else predictions.negative_name
    baseline = f"{format_fixed_percent(totals.baseline)} if always {truncate_middle(majority, 30)}"
    cells, positives = build_matrix_columns(counts), f"{totals.positives:,} {positive}"
    predicted = [f"{count:,}" for count in counts.flagged.tolist()]
    format_sentence = _make_sentence_formatter(predictions, positive)
    return {
        **cells,
        "precision": format_column(format_fixed_percent, counts.precision),
        "precision_detail": list(map("{} of {} flagged".format, cells["tp"], predicted)),
        "recall": format_column(format_fixed_percent, counts.recall),
        "recall_detail": [f"{tp} of {positives}" for tp in cells["tp"]],
        "f1": format_column(format_metric, counts.f1),
        "f1_detail": ["balances precision and recall"] * len(predicted),
        "accuracy": format_column(format_fixed_percent, counts.accuracy),
        "accuracy_detail": [baseline] * len(predicted),
        "sentence": list(map(format_sentence, predicted, cells["tp"], cells["fp"], cells["fn"])),
        "positive_lane_count": counts.tp,
        "negative_lane_count": counts.fp,
        "precision_value": counts.precision.round(4),
        "recall_value": counts.recall.round(4),
        "false_positive_rate_value": counts.false_positive_rate.round(4),
    }


def build_prevalence_readouts(counts: Counts[Ints], prevalence: float) -> Spec:
    """Return the snapshot columns of `counts` rescaled to 1,000 rows at `prevalence`."""
    percent, observed = f"{100 * prevalence:g}%", counts.to_list()
    rescaled = [rescale_to_prevalence(row, prevalence) for row in observed]
    precisions = [compute_precision_at_prevalence(row, prevalence) for row in observed]
    return {
        **build_matrix_columns(Counts(*np.array([astuple(row) for row in rescaled]).T), "use_"),
        "use_precision": list(map(format_fixed_percent, precisions)),
        "use_precision_detail": [f"precision with {percent} positives"] * len(observed),
        "use_flagged": [f"{row.flagged:,}" for row in rescaled],
        "use_flagged_detail": [f"{row.tp:,} rightly, {row.fp:,} wrongly" for row in rescaled],
        "sentence": [
            f"With {percent} positives, 1,000 cases would hold {row.positives:,}: the model would "
            f"catch {row.tp:,}, miss {row.fn:,} and falsely flag {row.fp:,} others."
            for row in rescaled
        ],
    }


def format_column(format_value: Callable[[float], str], values: Floats) -> list[str]:
    """Return `format_value` of each of the (n,) `values`, with `UNDEFINED` for NaN."""
    return [UNDEFINED if isnan(value) else format_value(value) for value in values.tolist()]


def _make_sentence_formatter(predictions: Predictions, positive_name: str) -> Callable[..., str]:
    """Return a function from formatted counts to the board's summary sentence."""
    totals, rows_label = predictions.sweep.get_counts_by_index(0), predictions.rows_label
    prefix, suffix = f"Of {totals.total:,} {rows_label}, {predictions.name} flags", ""
    positives = f"{totals.positives:,}"
    if predictions.multiclass_accuracy is not None:  # the one-vs-rest tiles overstate it
        accuracy = format_fixed_percent(predictions.multiclass_accuracy)
        suffix = f" Among all {len(predictions.class_names)} classes, its accuracy is {accuracy}."

    def format_sentence(predicted: str, tp: str, fp: str, fn: str) -> str:
        if story := predictions.story:
            fp_text = f"{'no' if fp == '0' else fp} false alarm{'s' * (fp not in ('0', '1'))}"
            tp_text = f"{tp} of {positives} {story.positive_noun} in the {rows_label}"
            return f"Catches {tp_text}, and raises {fp_text}."
        if predicted == "0":
            return f"{prefix} none as {positive_name}, so it catches 0 of {positives}.{suffix}"
        return (
            f"{prefix} {predicted} as {positive_name}: {tp} rightly and {fp} wrongly. "
            f"It misses {'none' if fn == '0' else fn}.{suffix}"
        )

    return format_sentence
