"""The training replay: a player control that animates the boundary, the cost and the weights."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from contourpy import contour_generator

from logreg_core.arrays import Floats
from logreg_core.assess.predictions import Predictions
from logreg_core.charts import figures
from logreg_core.charts.canvas import build_canvas, build_point_legend
from logreg_core.charts.cost import build_cost_panel, get_step_label
from logreg_core.charts.figures import Spec, build_axis, build_figure, build_line
from logreg_core.charts.scene import Panel, build_scene
from logreg_core.charts.text import join_clauses
from logreg_core.charts.theme import get_class_colors, get_class_markers
from logreg_core.explain import projection as projections
from logreg_core.explain.projection import DecisionFunction, Projection, make_submodel_decision
from logreg_core.explain.replay_frames import select_replay_frames
from logreg_core.explain.studies import replace_model_weights
from logreg_core.formatting import format_number
from logreg_core.learn.history import FitStatus, History
from logreg_core.learn.schedule import FirstEpochSchedule
from logreg_core.results import Run, get_run

MAX_PLOTTED_WEIGHTS = 12
MAX_ANIMATED_POINTS = 400


def get_parameter_names(run: Run) -> list[str]:
    """Return the display names of `run`'s parameters: the bias, then each term."""
    return ["bias", *run.term_names]


def build_player_control(run: Run, submodel_index: int, frames: History, columns: Spec) -> Spec:
    """Return the spec of the control that plays `frames` of `run`'s submodel at `submodel_index`.

    `columns` are additional snapshot columns, with one value per frame.
    """
    submodel, steps, costs = run.model.submodels[submodel_index], frames.steps, frames.train_cost
    if isinstance(submodel.schedule, FirstEpochSchedule):
        batch_count = submodel.schedule.batches_per_epoch
        labels = [f"Epoch 1, batch {step * batch_count:,.0f} of {batch_count:,}" for step in steps]
    else:
        step_label = get_step_label(run.model)
        labels = [f"{step_label} {step:,} of {submodel.step_count:,}" for step in steps]
    statuses = [
        f"{label}: cost {format_number(cost, 4)}" for label, cost in zip(labels, costs, strict=True)
    ]
    if not steps[-1] and submodel.status is FitStatus.DIVERGED:
        statuses = ["The first step is too long to draw"]
    return {
        "kind": "player",
        "last_position": len(statuses) - 1,
        "can_fetch_epochs": submodel.schedule is not None,  # those that the replay skips
        "snapshots": [{"columns": {"step": steps, "cost": costs, "status": statuses, **columns}}],
    }


def build_animated_cost_panel(run: Run, submodel_index: int, pinned: Run | None = None) -> Panel:
    """Return `build_cost_panel(run, submodel_index, pinned)` with a dot at the player's step."""
    mark = {"kind": "dot", "x": "step", "y": "cost"}
    return replace(build_cost_panel(run, submodel_index, pinned), marks=[mark])


def build_replay_scene(
    predictions: Predictions,
    submodel_index: int,
    feature: str | None,
    pinned: Run | None,
    focus_epoch: int | None = None,
    *,
    preview: bool = False,
) -> str:
    """Return the scene JSON that replays the training of `predictions`' submodel `submodel_index`.

    `feature` is the x axis if scores are plotted. The `pinned` run's cost curve is grey. A long run
    is subsampled, except around `focus_epoch`. A `preview` contains only the last frame.
    """
    run = get_run(predictions)
    frames = select_replay_frames(run, submodel_index, focus_epoch)
    if preview:
        frames = History(frames.steps[-1:], frames.train_cost[-1:], None, frames.thetas[-1:])
    if run.model.strategy == "softmax":
        final = projections.make_class_decision(predictions)
        class_thetas = frames.thetas[..., final.positive]
    else:
        final, class_thetas = make_submodel_decision(run, submodel_index), frames.thetas
    decisions = [
        replace(final, model=replace_model_weights(final.model, theta)) for theta in frames.thetas
    ]
    boundary, columns = _build_animated_boundary(run, decisions, feature)
    weights, columns["weights"] = _build_animated_weights(run, class_thetas, final.positive)
    cost = build_animated_cost_panel(run, submodel_index, pinned)
    panels = [boundary.with_size(7, 2), cost.with_size(5), weights.with_size(5)]
    control = build_player_control(run, submodel_index, frames, columns)
    return build_scene(panels, control, row_height=200, fill_viewport=True)


def _build_animated_boundary(
    run: Run, decisions: list[DecisionFunction], feature: str | None
) -> tuple[Panel, Spec]:
    """Return the boundary panel and its snapshot columns, with a frame for each of `decisions`."""
    final, classes = decisions[-1], decisions[-1].model.submodels[0].classes
    has_static_points = projections.can_plot_features(run)
    max_points = projections.MAX_PLOTTED_POINTS if has_static_points else MAX_ANIMATED_POINTS
    view = projections.project_rows(run, feature, submodel_classes=classes, max_points=max_points)
    canvas, title = build_canvas(view, final), "Decision boundary"
    traces = [figures.build_reference_line([], []), *canvas.build_legend()]
    marks = [*canvas.build_points(), {"kind": "lines", "name": "boundary", "lines": "boundary"}]
    columns: Spec = {}
    if view.kind == "plane":
        tracers = [_make_contour_tracer(view, decision) for decision in decisions]
        columns["boundary"] = [trace_contours(0.5) for trace_contours in tracers]
        if len(classes) <= 2:  # the boundary often converges long before the confidence does
            columns["margins"] = [tracer(0.1) + tracer(0.9) for tracer in tracers]
            marks.append({"kind": "lines", "lines": "margins", "dashed": True, "width": 1.2})
    elif view.kind == "curve":
        title, (x,) = "Output curve", view.make_uniform_grid(120)
        outputs = (decision.compute_output(x[:, None]) for decision in decisions)
        columns["boundary"] = [[np.column_stack([x, output.round(4)])] for output in outputs]
    else:  # the points move and the boundary is fixed
        title, cutoff, marks = "Each row's score", final.scale.to_cutoff(0.5), []
        traces = build_point_legend(run.class_names)
        traces.append(build_line(canvas.x_axis["range"], [cutoff, cutoff], "boundary"))
        scores = np.array([each.compute_scores(view.inputs, view.features) for each in decisions])
        for code, marker in enumerate(get_class_markers(run.class_names)):
            mask, style = view.class_codes == code, marker | {"size": 6, "opacity": 0.7}
            columns[f"scores_{code}"] = scores[:, mask].round(3)
            marks.append(
                {"kind": "points", "x": view.x[mask], "y": f"scores_{code}", "style": style}
            )
    note = "between the predicted classes" if len(classes) > 2 else "at an output of 0.5"
    note = join_clauses(note, "dashed: 0.1 and 0.9" * ("margins" in columns), canvas.subsample_note)
    figure = canvas.build_figure(traces)
    panel = Panel(
        "boundary", title, note, figure, marks, has_row_data=True, row_set_id=view.row_set_key
    )
    return panel, columns


def _make_contour_tracer(
    projection: Projection, decision: DecisionFunction
) -> Callable[[float], list[Floats]]:
    """Return a function that maps an output level to its contour lines, each (points, 2)."""
    is_binary = decision.model.class_count == 2
    x, y = projection.make_uniform_grid(2 if is_binary and decision.is_linear else 70)
    scores = np.moveaxis(projections.evaluate_on_grid([x, y], decision.compute_all_scores), -1, 0)
    if not is_binary:  # each class's margin over the best of the others
        second, first = np.sort(scores, axis=0)[-2:]
        scores = scores - np.where(scores == first, second, first)
    decimals = 4 - int(np.log10(np.ptp(projection.extent, axis=0).min()))
    generators = [contour_generator(x, y, class_scores) for class_scores in scores]
    return lambda output: [
        np.asarray(line, float).round(decimals)
        for generator in generators
        for line in generator.lines(decision.scale.to_cutoff(output))
    ]


def _build_animated_weights(run: Run, thetas: Floats, class_code: int) -> tuple[Panel, Floats]:
    """Return a bar panel and its (frames, bars) values: the `thetas` that end largest in size."""
    names = get_parameter_names(run)
    indices = figures.find_largest_indices(thetas[-1], MAX_PLOTTED_WEIGHTS)
    weights, count = thetas[:, indices], len(indices)
    units = "standardised" if run.model.params.scale else "original"
    note = f"the {count} largest of {len(names)}" if count < len(names) else "and the bias"
    figure = build_figure(
        [figures.build_reference_line([0, 0], [-0.5, count])],
        build_axis(
            f"Weight, in {units} units", projections.compute_padded_range(np.append(weights, 0))
        ),
        figures.build_row_label_axis([names[index] for index in indices]),
    )
    color = get_class_colors(run.class_names)[class_code]
    marks = [{"kind": "bars", "values": "weights", "color": color}]
    title = f"Weights for {run.class_names[class_code]}"
    return Panel("weights", title, note, figure, marks), weights
