"""Charts over the threshold axis, and the boards for a goal and for another prevalence."""

from dataclasses import replace
from functools import partial

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.confusion import Counts
from logreg_core.assess.goals import ThresholdChoice
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.sweep import Sweep
from logreg_core.assess.tuning import compute_mean_cost
from logreg_core.charts import figures, theme
from logreg_core.charts.board import ThresholdBoard, build_threshold_board
from logreg_core.charts.figures import Spec, build_axis, build_figure, build_line, build_scatter
from logreg_core.charts.matrix import build_matrix_panel
from logreg_core.charts.readouts import PREVALENCE_TILES, build_prevalence_readouts
from logreg_core.charts.scene import Panel
from logreg_core.charts.theme import FAINT_COLOR, GREEN, MUTED_COLOR
from logreg_core.experiment.settings import GoalSettings
from logreg_core.formatting import format_number

THRESHOLD_CURSOR = {"kind": "vertical_line", "x": "threshold"}


def _sample_sweep(predictions: Predictions, sweep: Sweep) -> tuple[Floats, Counts[Ints], Spec]:
    """Return the slider's thresholds, the counts of `sweep` at them, and their x axis."""
    scale, thresholds = predictions.scale, predictions.scale.get_slider_thresholds()
    counts = sweep.take(sweep.find_indices(scale.to_cutoffs(thresholds)))
    title = f"Threshold on {scale.name if scale.is_prediction_column else f'the {scale.name}'}"
    return thresholds, counts, build_axis(title, thresholds[[0, -1]])


def _build_tradeoff_panel(predictions: Predictions, goal_threshold: float | None = None) -> Panel:
    """Return a panel of precision, recall, F1 and the predicted-positive rate by threshold."""
    x, counts, x_axis = _sample_sweep(predictions, predictions.sweep)
    positive_rate = counts.share_flagged.round(4)
    traces = [
        build_line(x, counts.precision.round(4), "Precision", theme.PRECISION_COLOR),
        build_line(x, counts.recall.round(4), "Recall", theme.RECALL_COLOR, dash="dash"),
        build_line(x, counts.f1.round(4), "F1", MUTED_COLOR, width=1.2),
        build_line(x, positive_rate, "Share flagged", FAINT_COLOR, dash="dash", width=1.2),
    ]
    if goal_threshold is not None:
        style: Spec = {"color": MUTED_COLOR, "dash": "dot", "width": 1.5}
        traces.append(build_line([goal_threshold] * 2, [-1, 2], "For the goal", **style))
    dots = [{"kind": "dot", "x": "threshold", "y": y} for y in ("precision_value", "recall_value")]
    figure = build_figure(traces, x_axis, figures.build_unit_axis("Value"))
    marks = [THRESHOLD_CURSOR, *dots]
    return Panel("trade-off", "The trade-off", predictions.rows_label, figure, marks)


def build_goal_board(
    predictions: Predictions, choice: ThresholdChoice | None, settings: GoalSettings
) -> ThresholdBoard:
    """Return a board of the trade-off and confusion matrix of `predictions`, with `choice` marked.

    If the goal in `settings` is the lowest cost, the board also has the cost curve.
    """
    goal_threshold = choice.threshold if choice and choice.recommended else None
    tradeoff = _build_tradeoff_panel(predictions, goal_threshold)
    matrix = build_matrix_panel(predictions, clickable=True)

    def build_summary(counts: Counts[Ints]) -> Spec:
        sentences = [
            f"The threshold in use flags {row.flagged:,} of {row.total:,} "
            f"{predictions.rows_label}: {row.tp:,} rightly and {row.fp:,} wrongly."
            for row in counts.to_list()
        ]
        return {"sentence": sentences}

    panels = [tradeoff.with_size(8, narrow_columns=12), matrix.with_size(4)]
    if choice and settings.goal == "cost":
        cost = build_misclassification_cost_panel(predictions, choice, settings)
        panels = [tradeoff.with_size(5, narrow_columns=12), cost.with_size(4), matrix.with_size(3)]
    return build_threshold_board(
        predictions,
        panels,
        tiles=[],
        extra_readouts=build_summary,
        row_height=170,
        fill_viewport=True,
    )


def build_misclassification_cost_panel(
    predictions: Predictions, choice: ThresholdChoice, settings: GoalSettings
) -> Panel:
    """Return a panel of the mean cost per row by threshold, on the rows that `choice` was made on.

    `settings` gives the cost of each error type, and `predictions` the threshold scale.
    """
    thresholds, counts, x_axis = _sample_sweep(predictions, choice.sweep)
    error_costs = settings.miss_cost, settings.alarm_cost
    costs = compute_mean_cost(counts, *error_costs)
    y_range = [0, 1.05 * costs.max() or 1]
    traces = [build_line(thresholds, costs)]
    if choice.selected:
        min_cost = compute_mean_cost(choice.selected.selection_counts, *error_costs)
        label = f"lowest: {choice.threshold:g}"
        style = {"symbol": "star", "size": 14, "color": GREEN}
        traces.append(build_scatter([choice.threshold], [min_cost], label, **style))
    if choice.theoretical is not None:
        label = f"theory: {format_number(choice.theoretical)}"
        traces.append(build_line([choice.theoretical] * 2, y_range, label, GREEN, dash="dot"))
    figure = build_figure(traces, x_axis, build_axis("Cost a case", y_range))
    note = f"out-of-fold training {predictions.row_noun}s"
    if predictions.scale.is_prediction_column:
        note = predictions.rows_label
    return Panel("price", "What the mistakes cost", note, figure, [THRESHOLD_CURSOR])


def build_prevalence_board(predictions: Predictions, prevalence: float) -> ThresholdBoard:
    """Return a board of `predictions`' confusion matrix, as observed and at `prevalence`."""
    rescaled = build_matrix_panel(predictions, prefix="use_").with_size(4)
    note = f"if {100 * prevalence:g}% were {predictions.positive_name}"
    panels = [
        _build_tradeoff_panel(predictions).with_size(4, narrow_columns=12),
        build_matrix_panel(predictions, clickable=True).with_size(4),
        replace(rescaled, name="real-use", title="Among 1,000 real cases", note=note),
    ]
    return build_threshold_board(
        predictions,
        panels,
        tiles=PREVALENCE_TILES,
        extra_readouts=partial(build_prevalence_readouts, prevalence=prevalence),
        row_height=210,
        fill_viewport=True,
    )
