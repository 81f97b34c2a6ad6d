"""The exported predictions, confusion-matrix rows and thresholds."""

import numpy as np
import pandas as pd
import pytest

from logreg_core.evaluation import evaluate_run
from logreg_core.export.dataframes import (
    build_predictions_frame,
    build_threshold_frame,
    select_confusion_cell_rows,
)
from logreg_core.export.scoring import score_table
from tests.fitted_runs import RUN_SETTINGS, fit_frame, get_cached_run, make_patient_frame


@pytest.mark.parametrize("kind", RUN_SETTINGS)
def test_exported_rows_match_the_confusion_counts(kind):
    run = get_cached_run(kind)
    predictions, table = evaluate_run(run), run.dataset.table
    counts, name = predictions.get_counts(0.4), predictions.positive_name
    exported = build_predictions_frame(predictions, 0.4)
    pd.testing.assert_frame_equal(exported.iloc[:, :4], table.frame)
    assert exported.split.eq("left out").equals(exported["predicted class"].isna())
    assert any("probability" in column for column in exported) == predictions.scale.is_probability

    evaluated = exported[exported.split == ("test" if len(run.test_rows) else "train")]
    is_binary = len(run.dataset.classes) == 2
    predicted = (
        evaluated["predicted class"] == name
        if is_binary
        else evaluated[f"flagged as {name}"] == "yes"
    )
    actual = evaluated.state == name
    cells = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
    for cell, (is_actual, is_predicted) in cells.items():
        expected = evaluated.index[(actual == is_actual) & (predicted == is_predicted)]
        cell_rows = select_confusion_cell_rows(predictions, 0.4, cell)
        assert len(expected) == getattr(counts, cell)
        assert sorted(cell_rows.row - 1) == list(expected)
        assert (cell_rows.iloc[:, 1] * (-1 if is_predicted else 1)).is_monotonic_increasing

    result, used_rows = score_table(predictions, table, 0.4), run.dataset.table_rows
    outputs = list(result.added_columns[:-1])
    pd.testing.assert_frame_equal(
        result.frame[outputs].take(used_rows), exported[outputs].take(used_rows)
    )
    assert result.frame.notna()[outputs].all(axis=None)


def test_threshold_frame_has_a_row_per_distinct_score():
    predictions = evaluate_run(fit_frame(make_patient_frame()[["ward", "state"]]))
    table = build_threshold_frame(predictions)
    assert len(table) == 3
    for _, row in table.iterrows():
        predicted = predictions.scores >= row["score z"]
        assert row["true positives"] == (predicted & predictions.actual).sum()
        assert row["precision"] == predictions.actual[predicted].mean()
        assert 0 <= 1 / (1 + np.exp(-row["score z"])) - row["threshold (probability)"] < 0.0011


@pytest.mark.parametrize("kind", RUN_SETTINGS)
def test_exported_thresholds_reproduce_their_counts(kind):
    predictions = evaluate_run(get_cached_run(kind), "train")
    table = build_threshold_frame(predictions)
    for threshold, tp, fp in table.filter(regex="^threshold|positives$").to_numpy():
        counts = predictions.get_counts(float(f"{threshold:.15g}"))
        assert (counts.tp, counts.fp) == (tp, fp)
    if kind in ("binary", "adaline", "softmax"):
        assert len(table) == len(predictions.sweep.cuts)
