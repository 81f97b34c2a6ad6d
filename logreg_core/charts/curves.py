"""The ROC and precision-recall curves, with those of a pinned run or of compared scores."""

from collections.abc import Sequence

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.sweep import Sweep
from logreg_core.charts import figures
from logreg_core.charts.figures import Spec, build_line, build_unit_axis
from logreg_core.charts.scene import Panel
from logreg_core.charts.text import format_fixed_percent, format_metric, truncate_unique
from logreg_core.charts.theme import FAINT_COLOR, PALETTE, get_positive_color

PINNED_LINE_STYLE: Spec = {"color": FAINT_COLOR, "width": 3.5}
# Blue and orange are reserved for the classes. Dashes distinguish the lines without color.
COMPARISON_COLORS = [PALETTE[index] for index in (5, 2, 3, 7, 4, 6)]
COMPARISON_DASH_STYLES = ("dash", "solid", "dashdot", "longdash")


def downsample_curve(x: Floats, y: Floats, max_points: int = 400) -> tuple[Floats, Floats]:
    """Return (`x`, `y`) rounded, and reduced to `max_points` evenly spaced segments if longer."""
    if len(x) > max_points:
        distances = np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y)))
        segments = np.searchsorted(distances, np.linspace(0, distances[-1], max_points))
        # Both ends of each sampled segment are kept, so that a long one keeps its corners.
        indices = np.unique(np.concatenate([segments, segments + 1, [len(x) - 1]]))
        x, y = x[indices], y[indices]
    return x.round(4), y.round(4)


def compute_roc_points(sweep: Sweep) -> tuple[Floats, Floats]:
    """Return the false and true positive rates of `sweep`, or empty arrays if it has one class."""
    if sweep.auc is None:
        return np.empty(0), np.empty(0)
    return downsample_curve(sweep.counts.false_positive_rate, sweep.counts.recall)


def _compute_precision_recall_points(sweep: Sweep) -> tuple[Floats, Floats]:
    """Return the downsampled (recall, precision) arrays; empty if the curve is undefined."""
    if sweep.average_precision is None:
        return np.empty(0), np.empty(0)
    precision = sweep.counts.precision
    precision[0] = precision[1]  # extends the first step to the left edge
    return downsample_curve(sweep.counts.recall, precision)


def build_roc_figure(traces: list[Spec]) -> Spec:
    """Return a figure of the ROC `traces` over the chance diagonal."""
    axes = build_unit_axis("False-positive rate"), build_unit_axis("Recall")
    return figures.build_figure([figures.build_reference_line([0, 1], [0, 1]), *traces], *axes)


def build_roc_panel(
    predictions: Predictions, pinned: Predictions | None = None, others: Sequence[Predictions] = ()
) -> Panel:
    """Return the ROC panel of `predictions`, with curves for `pinned` (grey) and for `others`."""
    legend = f"grey: pinned, {format_metric(pinned.sweep.auc)}" if pinned else "dotted: chance"
    figure = build_roc_figure(_build_curves("auc", [predictions, *others], pinned))
    mark = {"kind": "dot", "x": "false_positive_rate_value", "y": "recall_value"}
    title = f"ROC: AUC {format_metric(predictions.sweep.auc)}"
    return Panel("roc", title, f"{predictions.rows_label}; {legend}", figure, [mark])


def build_precision_recall_panel(
    predictions: Predictions, pinned: Predictions | None = None, others: Sequence[Predictions] = ()
) -> Panel:
    """Return the precision-recall panel of `predictions`, with curves for `pinned` and `others`."""
    prevalence = float(predictions.actual.mean())
    traces = _build_curves("average_precision", [predictions, *others], pinned, shape="vh")
    traces.insert(0, figures.build_reference_line([0, 1], [prevalence] * 2))
    baseline = f"chance {format_fixed_percent(prevalence)}"
    if pinned:
        baseline = f"pinned {format_metric(pinned.sweep.average_precision)}"
    return Panel(
        "precision-recall",
        f"Precision-recall: AP {format_metric(predictions.sweep.average_precision)}",
        f"average precision, {predictions.rows_label}; {baseline}",
        figures.build_figure(traces, build_unit_axis("Recall"), build_unit_axis("Precision")),
        [{"kind": "dot", "x": "recall_value", "y": "precision_value"}],
    )


def _build_curves(
    metric: str, compared: Sequence[Predictions], pinned: Predictions | None, **style: str
) -> list[Spec]:
    """Return ROC traces of `compared` and `pinned` if `metric` is "auc", else precision-recall."""
    compute_points = compute_roc_points if metric == "auc" else _compute_precision_recall_points
    lines = (
        [build_line(*compute_points(pinned.sweep), **PINNED_LINE_STYLE | style)] if pinned else []
    )
    names = truncate_unique([predictions.label for predictions in compared], 22)
    for index, predictions in enumerate(compared):
        line: Spec = {"color": get_positive_color(predictions)}
        if index:
            color = COMPARISON_COLORS[(index - 1) % len(COMPARISON_COLORS)]
            dash = COMPARISON_DASH_STYLES[(index - 1) % len(COMPARISON_DASH_STYLES)]
            line = {"color": color, "dash": dash, "width": 1.8}
        area = format_metric(getattr(predictions.sweep, metric))
        label = f"{names[index]} {area}" if len(compared) > 1 else ""
        lines.append(build_line(*compute_points(predictions.sweep), label, **line | style))
    return lines
