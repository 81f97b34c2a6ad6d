"""The decision boundary chart: on a feature plane, on an output curve, or among the scores."""

from dataclasses import dataclass, replace

import numpy as np

from logreg_core.arrays import Bools, Floats
from logreg_core.charts.canvas import Canvas, build_canvas, choose_marker_size
from logreg_core.charts.figures import Spec, build_legend_entry, build_line, encode_typed_array
from logreg_core.charts.scene import Panel
from logreg_core.charts.theme import ERROR_STYLES, get_class_colors
from logreg_core.explain.projection import (
    MAX_ABS_SCORE,
    DecisionFunction,
    Projection,
    evaluate_on_grid,
)


@dataclass(frozen=True, eq=False)
class BoundaryChart:
    """A decision boundary panel, with the data that positions its marks at any threshold."""

    panel: Panel
    decision: DecisionFunction
    evaluated_scores: Floats  # of the plotted rows that are evaluated, ascending

    def compute_snapshot_columns(self, thresholds: Floats) -> Spec:
        """Return columns of `thresholds`, their cutoffs and plotted predicted-positive counts."""
        cutoffs = self.decision.scale.to_cutoffs(thresholds)
        return {
            "threshold": thresholds,
            "cutoff": np.clip(cutoffs, -10 * MAX_ABS_SCORE, 10 * MAX_ABS_SCORE),
            "predicted_positive_count": len(self.evaluated_scores)
            - np.searchsorted(self.evaluated_scores, cutoffs),
        }

    def build_static_panel(self, threshold: float | None, title: str, note: str) -> Panel:
        """Return the panel with `title` and `note`, fixed at `threshold` (None for the default)."""
        thresholds = np.array([self.decision.scale.resolve_threshold(threshold)])
        columns = self.compute_snapshot_columns(thresholds)
        snapshot = {name: values[0] for name, values in columns.items()}
        return replace(self.panel, snapshot=snapshot, title=title, note=note)


def build_boundary_chart(
    projection: Projection, decision: DecisionFunction, is_evaluated: Bools | None, *, compact: bool
) -> BoundaryChart:
    """Return the chart of `decision`'s boundary over the rows of `projection`.

    `is_evaluated` masks the plotted rows that are outlined if misclassified; None outlines none.
    `compact` shrinks the markers, and omits the legend and zoom.
    """
    canvas = build_canvas(projection, decision)
    size = choose_marker_size(len(projection.x)) * (0.75 if compact else 1)
    has_regions = decision.model.class_count > 2 and projection.kind != "scores"
    traces = canvas.build_class_regions() if has_regions else [canvas.build_output_heatmap()]
    traces += [] if compact else canvas.build_legend()
    marks = canvas.build_points(highlighted=is_evaluated, size=size)
    ascending_scores = np.empty(0)
    if is_evaluated is not None:
        scores = decision.select_score(projection.run.scores[projection.rows[is_evaluated]])
        order = np.argsort(-scores, kind="stable")
        ascending_scores, ranked = scores[order][::-1], np.flatnonzero(is_evaluated)[order]
        actual = (projection.class_codes[ranked] == decision.positive).astype(int)
        points = {"x": projection.x[ranked], "y": canvas.y[ranked], "actual": actual}
        points["rows"] = projection.rows[ranked]
        marks.append({"kind": "outlines", "radius": size, "error_styles": ERROR_STYLES, **points})
        if not compact:
            traces += [build_legend_entry(size=13, **style) for style in ERROR_STYLES.values()]

    if projection.kind == "scores":
        marks.append({"kind": "horizontal_line", "name": "boundary", "y": "cutoff"})
    else:
        marks.append({"kind": "isoline", "name": "boundary", "grid": _build_score_grid(canvas)})
    if projection.kind == "curve":
        (x,) = projection.make_uniform_grid(300)
        color = get_class_colors(projection.run.class_names)[decision.positive]
        traces.append(build_line(x, decision.compute_output(x[:, None]), color=color, width=3))
        marks.append({"kind": "horizontal_line", "y": "threshold", "dashed": True, "width": 1})

    figure = canvas.build_figure(traces, zoomable=not compact)
    panel = Panel("boundary", "Decision boundary", canvas.subsample_note, figure, marks)
    panel = replace(panel, drawable=True, has_row_data=True, row_set_id=projection.row_set_key)
    return BoundaryChart(panel, decision, ascending_scores)


def _build_score_grid(canvas: Canvas) -> Spec:
    """Return the grid of scores on which the browser traces the boundary of any threshold."""
    projection, decision = canvas.projection, canvas.decision
    is_linear = decision.is_linear and decision.model.strategy in ("binary", "ova")
    # Vote counts are discontinuous, so their edges need a finer grid to look straight.
    size = 170 if decision.model.strategy == "ovo" else 90
    size = size if projection.kind == "plane" else len(projection.x) + 300
    grid = projection.make_uniform_grid(2) if is_linear else projection.make_refined_grid(size)
    y = grid[1] if projection.kind == "plane" else canvas.y_axis["range"]
    scores = encode_typed_array(evaluate_on_grid(grid, decision.compute_scores), "f4")
    return {"x": grid[0], "y": y, "scores": scores}
