"""The Playground's board: decision boundary, confusion matrix, curves and cost."""

from dataclasses import replace

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.board import ThresholdBoard, build_threshold_board
from logreg_core.charts.boundary import BoundaryChart, build_boundary_chart
from logreg_core.charts.cost import build_cost_panel, find_submodel_index
from logreg_core.charts.curves import build_precision_recall_panel, build_roc_panel
from logreg_core.charts.matrix import build_matrix_panel
from logreg_core.charts.text import join_clauses, truncate_middle
from logreg_core.explain.projection import MAX_PLOTTED_POINTS, make_class_decision, project_rows
from logreg_core.formatting import format_count
from logreg_core.results import get_run


def build_run_boundary_chart(
    predictions: Predictions,
    feature: str | None = None,
    *,
    drawing_mode: bool = False,
    compact: bool = False,
) -> BoundaryChart:
    """Return the boundary chart of the run behind `predictions`, with misclassified rows outlined.

    `feature` is the x axis if scores are plotted. `drawing_mode` leaves space for new points.
    `compact` plots fewer and smaller points, without legend or zoom.
    """
    run, max_points = get_run(predictions), MAX_PLOTTED_POINTS // (2 if compact else 1)
    projection = project_rows(run, feature, for_drawing=drawing_mode, max_points=max_points)
    is_evaluated = projection.is_test != predictions.is_in_sample
    decision = make_class_decision(predictions)
    chart = build_boundary_chart(projection, decision, is_evaluated, compact=compact)
    is_multiclass = len(predictions.class_names) > 2
    positive = truncate_middle(predictions.positive_name, 32) + ", against the rest" * is_multiclass
    detail = chart.panel.note or "deeper shade: surer" * (not is_multiclass)
    title, note = chart.panel.title, join_clauses(f"positive: {positive}", detail)
    if projection.kind == "scores":
        feature_count = predictions.dataset.features.shape[1]
        title += f" among the scores of {format_count(feature_count, 'feature')}"
    return replace(chart, panel=replace(chart.panel, title=title, note=note))


def build_playground_board(
    predictions: Predictions,
    pinned: Predictions | None,
    feature: str | None,
    drawing_mode: bool = False,
) -> ThresholdBoard:
    """Return the Playground's board for a run's `predictions`, with `pinned` in grey.

    `feature` and `drawing_mode` are as in `build_run_boundary_chart`.
    """
    run = get_run(predictions)
    chart = build_run_boundary_chart(predictions, feature, drawing_mode=drawing_mode)
    submodel_index = find_submodel_index(run.model, predictions.positive_class)
    panels = [
        chart.panel.with_size(6, 2, narrow_columns=12),
        build_matrix_panel(predictions).with_size(3),
        build_roc_panel(predictions, pinned).with_size(3),
        build_cost_panel(run, submodel_index, get_run(pinned) if pinned else None).with_size(3),
        build_precision_recall_panel(predictions, pinned).with_size(3),
    ]
    return build_threshold_board(
        predictions, panels, boundary_chart=chart, row_height=150, fill_viewport=True
    )
