"""Scenes that compare refits of one run by learning rate, degree, multiclass strategy or loss."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.predictions import Predictions
from logreg_core.charts import cost, figures
from logreg_core.charts.figures import build_axis, build_figure, build_line, build_scatter
from logreg_core.charts.multiclass import build_predicted_class_panel, format_accuracy_note
from logreg_core.charts.playground import build_run_boundary_chart
from logreg_core.charts.scene import Panel, build_scene
from logreg_core.charts.theme import GREEN, PURPLE, RED, TEXT_COLOR, get_binary_colors
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.settings import SETTINGS, ViewSettings
from logreg_core.explain.studies import DegreeFit, select_best_degree
from logreg_core.fit_descriptions import format_submodel_name
from logreg_core.formatting import format_count, format_number
from logreg_core.learn.losses import LOSSES
from logreg_core.results import Run, get_run

LEARNING_RATE_STYLES = {
    "Too small": (PURPLE, "dash", 2.5),
    "Small": (PURPLE, "dash", 2.5),
    "Large": (RED, "solid", 1.3),
    "Automatic": (GREEN, "solid", 3),
    "Too large": (RED, "solid", 1.3),
    "Yours": (TEXT_COLOR, "dot", 2),
}
MAX_DEGREE_COST_RATIO = 2  # the y axis limit, relative to the cost at degree 1
# Each loss's activation and per-row formula.
LOSS_FORMULAS = {
    "logistic": ("σ(z)", "−ln p, for the right class's p"),
    "adaline": ("z itself", "½(z − y)²"),
    "sigmoid-squared": ("σ(z)", "½(σ(z) − y)²"),
}


def evaluate_runs(view: ViewSettings, runs: Iterable[Run]) -> list[Predictions]:
    """Return the predictions of each of `runs`, for the rows and class that `view` selects."""
    return [evaluate_run(run, view.rows, view.focus) for run in runs]


def _set_panel_widths(panels: Iterable[Panel], columns: int) -> list[Panel]:
    """Return `panels`, each `columns` layout columns wide on both wide and narrow screens."""
    return [panel.with_size(columns, narrow_columns=columns) for panel in panels]


def build_learning_rate_scene(runs: Mapping[str, Run], submodel_index: int) -> str:
    """Return scene JSON of submodel `submodel_index`'s cost curve in `runs`, keyed by label."""
    traces = []
    for name, run in runs.items():
        history = cost.get_training_history(run, submodel_index)
        color, dash, width = LEARNING_RATE_STYLES[name]
        label = f"{name}: {format_number(run.model.submodels[submodel_index].learning_rate or 0)}"
        traces.append(
            build_line(history.steps, history.train_cost, label, color, dash=dash, width=width)
        )
    reference, initial_cost = runs["Automatic"], traces[0]["y"][0]
    model, max_epochs = reference.model, reference.model.params.max_epochs
    # The user's run can be far longer than the others.
    step_count = max(run.model.submodels[submodel_index].step_count for run in runs.values())
    x_range = [0, max(1, min(step_count, max_epochs))]
    # The y axis fits the converging runs; a diverging one is clipped.
    y_range = [0, 1.05 * min(max(trace["y"].max() for trace in traces), 3 * initial_cost)]
    for trace in traces:
        trace["y"] = np.minimum(trace["y"], 1000 * initial_cost)
    x_axis = build_axis(cost.get_step_label(model), nticks=6, range=x_range)
    y_axis = build_axis("Cost", rangemode="tozero", nticks=5, range=y_range)
    title = f"{cost.COST_NAMES[model.params.loss]} at each learning rate"
    title += f", in the first {max_epochs} epochs" * (step_count > max_epochs)
    note = f"batch gradient descent on {len(reference.train_rows):,} training {reference.row_noun}s"
    if len(model.submodels) > 1:
        name = format_submodel_name(model, model.submodels[submodel_index], reference.class_names)
        note = f"{name}; {note}"
    if "Yours" in runs and (batch_size := runs["Yours"].model.params.batch_size):
        note += f"; yours takes {format_count(batch_size, reference.row_noun)} a step"
    figure = build_figure(traces, x_axis, y_axis, hover=True)
    return build_scene([Panel("rates", title, note, figure)], row_height=430)


def build_degree_scene(fits: Sequence[DegreeFit], view: ViewSettings) -> str:
    """Return scene JSON of the costs of `fits`, and the first, best and last fit's boundaries.

    `view` selects the evaluated rows, the positive class and the x axis.
    """
    selected = dict.fromkeys([fits[0], select_best_degree(fits), fits[-1]])
    titles = [f"Degree {fit.run.model.params.degree}" for fit in selected]
    comparisons = zip(evaluate_runs(view, (fit.run for fit in selected)), titles, strict=True)
    boundaries = [_build_boundary_panel(each, view.axis, title) for each, title in comparisons]
    boundaries = _set_panel_widths(boundaries, 12 // max(2, len(boundaries)))
    return build_scene([_build_cost_by_degree_panel(fits), *boundaries], row_height=285)


def _build_cost_by_degree_panel(fits: Sequence[DegreeFit]) -> Panel:
    """Return a panel of the training and test costs of `fits`, with high test costs clipped."""
    degrees, mode = [fit.degree for fit in fits], {"mode": "lines+markers"}
    train = [fit.train_cost for fit in fits]
    test = [fit.test_cost for fit in fits if fit.test_cost is not None]
    y_max = min(max(train + test), MAX_DEGREE_COST_RATIO * max(train[:1] + test[:1]))
    traces = [build_line(degrees, train, "training") | mode]
    if test:
        line = build_line(degrees, np.minimum(test, y_max), "test", RED, dash="dot") | mode
        traces.append(line | {"customdata": test, "hovertemplate": "(%{x}, %{customdata:.4g})"})
        best, style = select_best_degree(fits), {"symbol": "star", "size": 15, "color": GREEN}
        traces.append(build_scatter([best.degree], [best.test_cost], "lowest test cost", **style))
    if clipped := {x: y for x, y in zip(degrees, test, strict=False) if y > y_max}:
        # Only the highest is labelled, since labels would overlap on a phone.
        texts = [format_number(y, 2) * (y == max(test)) for y in clipped.values()]
        style = {"symbol": "triangle-up", "size": 13, "color": RED}
        arrows = build_scatter(list(clipped), [y_max] * len(clipped), "above the scale", **style)
        arrows |= {"mode": "markers+text", "textposition": "top center", "hoverinfo": "skip"}
        traces.append(arrows | {"text": texts, **figures.TEXT_FONT})
    y_axis = build_axis("Cost", [-0.03 * y_max, (1.18 if clipped else 1.08) * y_max], nticks=5)
    figure = build_figure(traces, build_axis("Polynomial degree", dtick=1), y_axis, hover=True)
    run = fits[0].run
    rows = format_count(len(run.train_rows), run.row_noun)
    note = f"without the penalty term; each degree is fitted on {rows}"
    return Panel("degrees", f"{cost.COST_NAMES[run.model.params.loss]} by degree", note, figure)


def build_strategy_scene(comparisons: Sequence[Predictions]) -> str:
    """Return scene JSON of the decision regions of `comparisons`, one per multiclass strategy."""
    panels = []
    for predictions in comparisons:
        model = get_run(predictions).model
        strategy = SETTINGS["multiclass"].format_value(model.strategy)
        title = f"{strategy}: {format_count(len(model.submodels), 'model')}"
        panels.append(build_predicted_class_panel(predictions, title))
    return build_scene(_set_panel_widths(panels, 12 // len(panels)), row_height=350)


def build_model_boundaries_scene(
    comparisons: Sequence[Predictions], feature: str | None, drawing_mode: bool = False
) -> str:
    """Return scene JSON of `build_model_boundary_panel` for each of `comparisons`, side by side."""
    panels = (build_model_boundary_panel(each, feature, drawing_mode) for each in comparisons)
    return build_scene(_set_panel_widths(panels, 4), row_height=340)


def build_model_boundary_panel(
    predictions: Predictions, feature: str | None, drawing_mode: bool = False
) -> Panel:
    """Return the boundary panel of `predictions` at the default threshold, titled by its loss.

    `feature` and `drawing_mode` are as in `build_run_boundary_chart`.
    """
    title = SETTINGS["loss"].options[get_run(predictions).model.params.loss]
    return _build_boundary_panel(predictions, feature, title, drawing_mode)


def _build_boundary_panel(
    predictions: Predictions, feature: str | None, title: str, drawing_mode: bool = False
) -> Panel:
    """Return a static decision boundary panel, at the default threshold if there are 2 classes."""
    if len(predictions.class_names) > 2:
        return build_predicted_class_panel(predictions, title, drawing_mode)
    threshold = predictions.scale.default_threshold
    accuracy = predictions.get_counts(threshold).accuracy
    note = format_accuracy_note(predictions, accuracy, f", at {threshold:g}")
    chart = build_run_boundary_chart(predictions, feature, drawing_mode=drawing_mode, compact=True)
    return chart.build_static_panel(threshold, title, note)


def build_model_details_scene(comparisons: Sequence[Predictions]) -> str:
    """Return scene JSON with a column for each of `comparisons`: activation, loss and cost."""
    activations, losses, costs = [], [], []
    for predictions in comparisons:
        run = get_run(predictions)
        loss, name = run.model.params.loss, SETTINGS["loss"].options[run.model.params.loss]
        activations.append(_build_activation_panel(loss, f"{name}: output"))
        losses.append(build_loss_panel(loss, predictions, f"{name}: loss"))
        submodel_index = cost.find_submodel_index(run.model, predictions.positive_class)
        costs.append(replace(cost.build_cost_panel(run, submodel_index), title=f"{name}: cost"))
    return build_scene(_set_panel_widths(activations + losses + costs, 4), row_height=215)


def _build_activation_panel(loss: str, title: str) -> Panel:
    """Return a panel that plots the activation function of the loss named `loss` by logit z."""
    z = _make_logit_grid(loss)
    traces = [figures.build_reference_line(z[[0, -1]], [y, y]) for y in (0, 1)]
    traces.append(build_line(z, LOSSES[loss].activation(z)))
    axes = build_axis("Score z"), build_axis("Output", [-0.6, 1.6], dtick=0.5)
    return Panel("activation", title, LOSS_FORMULAS[loss][0], build_figure(traces, *axes))


def build_loss_panel(loss: str, predictions: Predictions, title: str) -> Panel:
    """Return a panel with `title` of one row's `loss` by logit, for `predictions`' classes."""
    z, names = _make_logit_grid(loss), (predictions.negative_name, predictions.positive_name)
    colors = get_binary_colors(predictions.class_names, predictions.positive_class)
    traces = [
        build_line(z, LOSSES[loss].value(z, np.full_like(z, y)), names[y], colors[y], dash=dash)
        for y, dash in enumerate(["dash", "solid"])
    ]
    figure = build_figure(traces, build_axis("Score z"), build_axis("Loss", rangemode="tozero"))
    return Panel("loss", title, LOSS_FORMULAS[loss][1], figure).with_size(4, narrow_columns=4)


def _make_logit_grid(loss: str) -> Floats:
    """Return 121 evenly spaced logits, the x values of the plots for the loss named `loss`."""
    return np.linspace(-1.5, 2.5, 121) if loss == "adaline" else np.linspace(-6, 6, 121)
