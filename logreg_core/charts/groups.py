"""The board of per-group metrics and their confidence intervals."""

from functools import partial

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.groups import GROUP_METRIC_LABELS, MIN_SAMPLE_SIZE, GroupedPredictions
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.proportions import ConfidenceBand
from logreg_core.charts.board import ThresholdBoard, build_threshold_board
from logreg_core.charts.figures import (
    Spec,
    build_empty_figure,
    build_row_label_axis,
    build_unit_axis,
)
from logreg_core.charts.metrics import format_confidence_band
from logreg_core.charts.scene import Panel
from logreg_core.charts.text import format_metric
from logreg_core.charts.theme import get_positive_color

MAX_GROUPS = 8
OFF_AXIS_VALUE = -1  # hides the mark of an undefined metric


def build_groups_board(predictions: Predictions, groups: GroupedPredictions) -> ThresholdBoard:
    """Return a board that tabulates and plots the metrics of `predictions` in each of `groups`."""
    color, y_axis = get_positive_color(predictions), build_row_label_axis(list(groups.by_level))
    note, panels, rows = f"{predictions.rows_label}; 95% intervals", [], []
    for metric, title in GROUP_METRIC_LABELS.items():
        figure = build_empty_figure(build_unit_axis(title) | {"range": [-0.05, 1.05]}, y_axis)
        marks = [
            {"kind": "lines", "lines": f"{metric}_{suffix}", "color": color, "width": width}
            for suffix, width in (("bars", 2), ("dots", 10))  # a dot is a zero-length line
        ]
        panel = Panel(f"group-{metric}", title, note, figure, marks)
        panels.append(panel.with_size(4, narrow_columns=4))
    for index, (level, group) in enumerate(groups.by_level.items()):
        auc = format_metric(group.sweep.auc)
        texts = [level, f"{len(group.actual):,}", f"{group.actual.sum():,}", auc]
        column_names = [f"{metric}_{index}" for metric in GROUP_METRIC_LABELS]
        rows.append({"texts": texts, "metric_names": column_names})
    header = [groups.column, "Rows", "Positives", "AUC", *GROUP_METRIC_LABELS.values()]
    return build_threshold_board(
        predictions,
        panels,
        tiles=[],
        table={"head": header, "rows": rows},
        extra_columns=partial(_compute_group_columns, groups),
        row_height=90 + 18 * len(rows),
        fill_viewport=True,
    )


def _compute_group_columns(groups: GroupedPredictions, cutoffs: Floats) -> Spec:
    """Return snapshot columns of each group's metrics and CIs at `cutoffs`, as text and marks."""
    estimates = groups.estimate_metrics(cutoffs)
    columns: Spec = {"sentence": groups.describe_differences(estimates)}
    for metric, estimate in estimates.items():
        band = estimate.confidence_band
        for index, group_band in enumerate(zip(*band, strict=True)):
            name = f"{metric}_{index}"
            columns[name], intervals = format_confidence_band(ConfidenceBand(*group_band))
            columns[f"{name}_detail"] = [
                interval and f"({'too few to tell' if size < MIN_SAMPLE_SIZE else interval})"
                for interval, size in zip(
                    intervals, estimate.effective_sample_size[index], strict=True
                )
            ]
        value, low, high = np.nan_to_num(band, nan=OFF_AXIS_VALUE).round(3)
        y = np.broadcast_to(np.arange(len(value))[:, None], value.shape)
        for suffix, endpoints in (("dots", (value, value)), ("bars", (low, high))):
            lines = np.array([[x, y] for x in endpoints])  # (endpoints, x and y, groups, cutoffs)
            columns[f"{metric}_{suffix}"] = lines.transpose(3, 2, 0, 1).tolist()
    return columns
