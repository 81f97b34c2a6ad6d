"""Charts of multiclass models: confusion matrix, per-class ROC, class regions and submodels."""

from dataclasses import replace
from itertools import cycle

import numpy as np

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.boundary import build_boundary_chart
from logreg_core.charts.canvas import MAX_LEGEND_ENTRIES, build_canvas, build_point_legend
from logreg_core.charts.curves import build_roc_figure, compute_roc_points
from logreg_core.charts.figures import build_category_axis, build_figure, build_heatmap, build_line
from logreg_core.charts.scene import Panel
from logreg_core.charts.text import format_fixed_percent, format_metric, join_clauses
from logreg_core.charts.theme import NEUTRAL_COLOR, get_class_colors, to_rgba
from logreg_core.explain.projection import make_class_decision, make_submodel_decision, project_rows
from logreg_core.fit_descriptions import describe_outcome, format_status, format_submodel_name
from logreg_core.formatting import format_count
from logreg_core.learn.history import FitStatus
from logreg_core.results import Run, get_class_metrics, get_run

CLASS_DASH_STYLES = ("solid", "dash", "dot", "dashdot")


def build_class_matrix_panel(predictions: Predictions) -> Panel:
    """Return the K×K confusion matrix panel of `predictions`, with row-normalized shading."""
    results, dataset = get_class_metrics(predictions), predictions.dataset
    matrix, classes = results.matrix, dataset.classes
    heatmap = build_heatmap(matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1), 0, 2) | {
        "text": [[f"{count:,}" for count in row] for row in matrix.tolist()],
        "texttemplate": "%{text}" if len(classes) <= 15 else "",
        "hovertemplate": "%{x} predicted for %{y}: %{text}<extra></extra>",
        "colorscale": [[0, to_rgba(NEUTRAL_COLOR, 0.04)], [1, to_rgba(NEUTRAL_COLOR, 0.6)]],
        "showscale": False,
    }
    x_axis = build_category_axis(f"Predicted {dataset.target}", classes)
    y_axis = build_category_axis(f"Actual {dataset.target}", classes, reverse=True)
    title = f"All {len(classes)} classes: accuracy {format_fixed_percent(results.accuracy)}"
    note = f"{predictions.rows_label}; the threshold leaves this matrix as it is"
    return Panel("class-matrix", title, note, build_figure([heatmap], x_axis, y_axis, hover=True))


def build_class_roc_panel(predictions: Predictions) -> Panel:
    """Return the one-vs-rest ROC curve of each class of `predictions`."""
    results, names = get_class_metrics(predictions), predictions.class_names
    has_legend = len(names) <= MAX_LEGEND_ENTRIES
    classes = zip(results.sweeps, names, get_class_colors(names), cycle(CLASS_DASH_STYLES))
    traces = [
        build_line(*compute_roc_points(sweep), name * has_legend, color, dash=dash, width=2)
        for sweep, name, color, dash in classes
    ]
    title = f"ROC of each class: macro AUC {format_metric(results.compute_macro_average('auc'))}"
    note = f"each against the rest, {predictions.rows_label}"
    return Panel("class-roc", title, note, build_roc_figure(traces))


def format_accuracy_note(predictions: Predictions, accuracy: float | None, suffix: str = "") -> str:
    """Return a note of `accuracy` on `predictions`' rows plus `suffix`, or of divergence."""
    if (model := get_run(predictions).model).status is FitStatus.DIVERGED:
        return describe_outcome(model)
    return f"accuracy {format_fixed_percent(accuracy)} on {predictions.rows_label}{suffix}"


def build_predicted_class_panel(
    predictions: Predictions, title: str, drawing_mode: bool = False
) -> Panel:
    """Return a panel with `title` of the decision regions of the model behind `predictions`.

    With too many features, it is the confusion matrix. `drawing_mode` leaves space for new points.
    """
    projection = project_rows(get_run(predictions), max_points=600, for_drawing=drawing_mode)
    note = format_accuracy_note(predictions, predictions.multiclass_accuracy)
    if projection.kind == "scores":
        return replace(build_class_matrix_panel(predictions), title=title, note=note)
    canvas = build_canvas(projection, make_class_decision(predictions))
    traces = canvas.build_class_regions() + build_point_legend(predictions.class_names)
    figure, marks = canvas.build_figure(traces), canvas.build_points(size=5)
    return Panel("regions", title, note, figure, marks, drawable=True, has_row_data=True)


def build_submodel_panel(run: Run, submodel_index: int, feature: str | None) -> Panel:
    """Return the boundary panel of the submodel at `submodel_index`, with the rows of its classes.

    `feature` is the x axis if `run` has too many features for a plane.
    """
    submodel = run.model.submodels[submodel_index]
    projection = project_rows(run, feature, submodel_classes=submodel.classes, max_points=240)
    decision = make_submodel_decision(run, submodel_index)
    chart = build_boundary_chart(projection, decision, None, compact=True)
    title = format_submodel_name(run.model, submodel, run.class_names)
    status = "" if submodel.status is FitStatus.CONVERGED else format_status(submodel)
    note = join_clauses(f"trained on {format_count(submodel.row_count, run.row_noun)}", status)
    return chart.build_static_panel(None, title, note)
