"""The chart builders that a lesson selects with its `chart` key."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from logreg_core.assess.predictions import Predictions
from logreg_core.charts import study_charts
from logreg_core.charts.board import ThresholdBoard, build_threshold_board
from logreg_core.charts.boundary import BoundaryChart, build_boundary_chart
from logreg_core.charts.cost import find_submodel_index
from logreg_core.charts.curves import build_precision_recall_panel, build_roc_panel
from logreg_core.charts.matrix import build_matrix_panel
from logreg_core.charts.playground import build_playground_board, build_run_boundary_chart
from logreg_core.charts.readouts import build_default_tiles
from logreg_core.charts.replay import build_replay_scene
from logreg_core.charts.scene import Panel, build_scene
from logreg_core.charts.surface import build_surface_scene
from logreg_core.charts.tradeoff import build_misclassification_cost_panel
from logreg_core.experiment.settings import SETTINGS, ViewSettings
from logreg_core.explain import studies
from logreg_core.explain.projection import make_class_decision, project_rows
from logreg_core.export import markup, study_tables
from logreg_core.formatting import format_number
from logreg_core.learn.losses import LOSSES
from logreg_core.lessons.files import PROBE
from logreg_core.lessons.runs import LessonRun
from logreg_core.results import Run

EPOCH = "epoch"  # the key in `chart_values` of the epoch that the replay's Step button requested
_build_surface_scene = lru_cache(4)(build_surface_scene)


class LessonCharts(NamedTuple):
    boards: Sequence[str | ThresholdBoard]  # a string is a scene as JSON
    footer_html: str = ""


def _build_playground_charts(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts with the Playground page's board for `lesson_run`."""
    axis = lesson_run.experiment.view.axis
    return LessonCharts([build_playground_board(lesson_run.predictions, None, axis)])


def _build_lesson_board(
    predictions: Predictions, panels: list[Panel], boundary: BoundaryChart | None = None
) -> ThresholdBoard:
    """Return a threshold board of `panels` with the default metric tiles except F1."""
    tiles = [tile for tile in build_default_tiles(predictions) if tile["name"] != "f1"]
    return build_threshold_board(
        predictions,
        panels,
        boundary_chart=boundary,
        tiles=tiles,
        row_height=210,
        fill_viewport=True,
    )


def _build_boundary_and_matrix(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts of the decision boundary and the confusion matrix."""
    predictions = lesson_run.predictions
    boundary = build_run_boundary_chart(predictions, lesson_run.experiment.view.axis)
    panels = [boundary.panel.with_size(7), build_matrix_panel(predictions).with_size(5)]
    return LessonCharts([_build_lesson_board(predictions, panels, boundary)])


def _build_roc_and_precision_recall(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts of the ROC curve and the precision-recall curve."""
    predictions = lesson_run.predictions
    panels = build_roc_panel(predictions), build_precision_recall_panel(predictions)
    return LessonCharts(
        [_build_lesson_board(predictions, [panel.with_size(6) for panel in panels])]
    )


def _build_goal_charts(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts for the threshold goal: a cost curve, or precision-recall and matrix."""
    predictions, choice = lesson_run.predictions, lesson_run.threshold_choice
    goal_settings = lesson_run.experiment.aim
    if goal_settings.goal == "cost":  # no confusion matrix: the curve is on other rows
        panel = build_misclassification_cost_panel(predictions, choice, goal_settings)
        return LessonCharts([_build_lesson_board(predictions, [panel])])
    curve, matrix = build_precision_recall_panel(predictions), build_matrix_panel(predictions)
    board = _build_lesson_board(predictions, [curve.with_size(7), matrix.with_size(5)])
    heading = markup.render_strong(f"{choice.goal_description}: ")
    result = f"the threshold is {choice.threshold:g}." if choice.selected else choice.warning
    return LessonCharts([board], markup.render_paragraph(heading, result))


def _add_probe(panel: Panel, x: float | None, compute_y: Callable[[float], float]) -> Panel:
    """Return `panel` with a dot at (`x`, `compute_y(x)`), or unchanged if `x` is None."""
    if x is None:
        return panel
    marks = [*panel.marks, {"kind": "dot", "x": "probe_x", "y": "probe_y"}]
    snapshot = {**(panel.snapshot or {}), "probe_x": x, "probe_y": compute_y(x)}
    return replace(panel, marks=marks, snapshot=snapshot)


def _build_linear_and_logistic_curves(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts of a linear fit and a logistic fit to the same points."""
    panels = []
    for loss, title in ("adaline", "A straight line"), ("logistic", "A line through the sigmoid"):
        variant = lesson_run.with_settings(loss=loss)
        rows, decision = project_rows(variant.fitted_run), make_class_decision(variant.predictions)
        panel = build_boundary_chart(rows, decision, None, compact=True).panel
        # Only the points are plotted, because later lessons introduce the threshold.
        points = [mark for mark in panel.marks if mark["kind"] == "points"]
        panel = replace(panel, title=title, marks=points)
        if loss == "adaline":  # a later lesson introduces this name
            panel.figure["layout"]["yaxis"]["title"]["text"] = "Height of the line"
        panels.append(_add_probe(panel, lesson_run.chart_values.get(PROBE), variant.predict_output))
    return LessonCharts([build_scene(panels, row_height=220, fill_viewport=True)])


def _build_loss_panel(lesson_run: LessonRun, loss: str, title: str) -> Panel:
    """Return a panel of one row's `loss` by logit, with a dot at the probe slider's value."""
    return _add_probe(
        study_charts.build_loss_panel(loss, lesson_run.predictions, title),
        lesson_run.chart_values.get(PROBE),
        lambda z: float(LOSSES[loss].value(np.array(z), np.array(1))),
    )


def _build_loss_curves_and_surface(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts of log loss and sigmoid squared error, and the cost surface."""
    titles = {"logistic": "Log loss", "sigmoid-squared": "Squared error on a sigmoid"}
    panels = [_build_loss_panel(lesson_run, *item).with_size(6) for item in titles.items()]
    surface = _build_surface_scene(lesson_run.predictions, 0, (0, 1))
    return LessonCharts([build_scene(panels, row_height=215), surface])


def _build_manual_weights_boundary(lesson_run: LessonRun) -> LessonCharts:
    """Return a lesson chart of the user-set weights' boundary, noting their loss and the fit's."""
    manual_loss, fitted_loss = (
        format_number(studies.compute_run_loss(run, run.train_rows), 4)
        for run in (lesson_run.fitted_run, LessonRun(lesson_run.experiment).fitted_run)
    )
    note = f"on the training rows it costs {manual_loss}, and the optimiser's {fitted_loss}"
    boundary = build_run_boundary_chart(lesson_run.predictions)
    panel = boundary.build_static_panel(None, "Your boundary", note)
    return LessonCharts([build_scene([panel], row_height=380, fill_viewport=True)])


def _build_training_replay(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts that replay the selected submodel's training, step by step."""
    predictions, view = lesson_run.predictions, lesson_run.experiment.view
    submodel_index = min(view.part, len(lesson_run.fitted_run.model.submodels) - 1)
    epoch = int(lesson_run.chart_values[EPOCH]) if EPOCH in lesson_run.chart_values else None
    return LessonCharts([build_replay_scene(predictions, submodel_index, view.axis, None, epoch)])


def _build_learning_rate_comparison(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts and a table that compare training at several learning rates."""
    run = lesson_run.fitted_run
    index = find_submodel_index(run.model, lesson_run.predictions.positive_class)
    runs = studies.compare_learning_rates(run, index)
    scene = study_charts.build_learning_rate_scene(runs, index)
    return LessonCharts([scene], study_tables.render_learning_rate_table(runs, index))


def _build_degree_comparison(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts and a summary that compare fits of each polynomial degree."""
    fits, view = lesson_run.degree_fits, lesson_run.experiment.view
    footer = markup.render_paragraph(study_tables.describe_degree_fits(fits), muted=True)
    return LessonCharts([study_charts.build_degree_scene(fits, view)], footer)


def _build_strategy_comparison(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts that compare the multiclass strategies; one boundary for 2 classes."""
    predictions = lesson_run.predictions
    if len(predictions.class_names) == 2:
        panel = study_charts.build_model_boundary_panel(predictions, None)
        panel = replace(panel, title="Every strategy: the same single model")
        return LessonCharts([build_scene([panel.with_size(12)], row_height=350)])
    runs = studies.compare_strategies(studies.subsample_run(lesson_run.fitted_run), lambda _: None)
    refits = study_charts.evaluate_runs(lesson_run.experiment.view, runs)
    scene = study_charts.build_strategy_scene(refits)
    return LessonCharts([scene], study_tables.render_strategy_table(refits))


def _build_loss_comparison(lesson_run: LessonRun) -> LessonCharts:
    """Return lesson charts of the boundary fitted with each loss, plus loss curves or a table."""
    refits, boundaries = _compare_losses(lesson_run.fitted_run, lesson_run.experiment.view)
    if PROBE not in lesson_run.chart_values:
        return LessonCharts([boundaries], study_tables.render_loss_comparison_table(refits))
    panels = [_build_loss_panel(lesson_run, *item) for item in SETTINGS["loss"].options.items()]
    return LessonCharts([build_scene(panels, row_height=205), boundaries])


@lru_cache(4)
def _compare_losses(run: Run, view: ViewSettings) -> tuple[list[Predictions], str]:
    """Refit `run` with each loss, and return the predictions and a scene of their boundaries."""
    runs = studies.compare_losses(studies.subsample_run(run), lambda _: None)
    refits = study_charts.evaluate_runs(view, runs)
    return refits, study_charts.build_model_boundaries_scene(refits, view.axis)


CHARTS: dict[str, Callable[[LessonRun], LessonCharts]] = {
    "playground": _build_playground_charts,
    "trade-off": _build_boundary_and_matrix,
    "curves": _build_roc_and_precision_recall,
    "goal": _build_goal_charts,
    "line-and-sigmoid": _build_linear_and_logistic_curves,
    "by-hand": _build_manual_weights_boundary,
    "losses": _build_loss_curves_and_surface,
    "replay": _build_training_replay,
    "rates": _build_learning_rate_comparison,
    "degrees": _build_degree_comparison,
    "strategies": _build_strategy_comparison,
    "models": _build_loss_comparison,
}
