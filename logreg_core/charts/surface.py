"""The cost surface over two parameters, with the optimizer's path."""

import numpy as np

from logreg_core.assess.predictions import Predictions
from logreg_core.charts import figures, replay
from logreg_core.charts.figures import build_axis, build_figure, build_line, build_scatter
from logreg_core.charts.scene import Panel, build_scene
from logreg_core.charts.text import join_clauses
from logreg_core.charts.theme import FAINT_COLOR, PURPLE, to_rgba
from logreg_core.explain.replay_frames import select_replay_frames
from logreg_core.explain.surface import compute_cost_surface
from logreg_core.formatting import format_number
from logreg_core.results import get_run


def build_surface_scene(
    predictions: Predictions,
    submodel_index: int,
    parameter_indices: tuple[int, int],
    focus_epoch: int | None = None,
) -> str:
    """Return scene JSON that replays training on the cost surface over two `parameter_indices`.

    `submodel_index` selects a submodel of the run behind `predictions`. A long run is subsampled,
    except around `focus_epoch`.
    """
    run = get_run(predictions)
    frames = select_replay_frames(run, submodel_index, focus_epoch)
    surface, row_count = compute_cost_surface(
        run, submodel_index, parameter_indices, predictions.positive_class
    )
    names, units = replay.get_parameter_names(run), " (standardised)" * run.model.params.scale
    titles = [f"Weight of {names[i]}{units}" if i else "Bias" for i in parameter_indices]
    min_cost, cost_range = surface.cost.min(), np.ptp(surface.cost) or 1.0
    # The square root spaces a quadratic's contours evenly, so that its minimum is visible.
    z, ticks = np.sqrt((surface.cost - min_cost) / cost_range), np.linspace(0, 1, 5)
    contours = {
        **{"type": "contour", "x": surface.x, "y": surface.y, "z": z.round(4)},
        "contours": {"start": 0.04, "end": 1, "size": 0.06, "coloring": "heatmap"},
        "colorscale": [[0, to_rgba(PURPLE, 0.02)], [1, to_rgba(PURPLE, 0.7)]],
        "line": {"color": FAINT_COLOR, "width": 0.7},
        "colorbar": {
            **figures.COLORBAR_STYLE,
            "title": {"text": "Cost", "side": "top", "font": {"size": 12}},
            "tickvals": ticks,
            "ticktext": [format_number(min_cost + cost_range * tick**2) for tick in ticks],
        },
    }
    x, y = surface.path.T
    path = build_line(x, y, "path", width=1.6) | {"mode": "lines+markers", "marker": {"size": 4}}
    start = build_scatter(x[:1], y[:1], "start", symbol="circle-open", size=12, line={"width": 2})
    note = join_clauses(
        "a slice: the other parameters are held at their final values" * surface.is_slice,
        f"on {row_count:,} of the training {run.row_noun}s" * (row_count < len(run.train_rows)),
    )
    x_axis = build_axis(titles[0], surface.x[[0, -1]], showgrid=False)
    y_axis = build_axis(titles[1], surface.y[[0, -1]], showgrid=False)
    figure = build_figure([contours, path, start], x_axis, y_axis)
    mark = {"kind": "dot", "x": "parameter_x", "y": "parameter_y"}
    panels = [
        Panel("surface", "Cost surface", note or "training rows", figure, [mark]).with_size(7),
        replay.build_animated_cost_panel(run, submodel_index).with_size(5),
    ]
    x, y = frames.thetas[:, *surface.index].T
    control = replay.build_player_control(
        run, submodel_index, frames, {"parameter_x": x, "parameter_y": y}
    )
    return build_scene(panels, control, row_height=340, fill_viewport=True)
