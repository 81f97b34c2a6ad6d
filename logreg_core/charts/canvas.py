"""The layers under a decision boundary: axes, data points, legend and background shading."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.charts import figures, theme
from logreg_core.charts.figures import Spec, build_axis, build_legend_entry
from logreg_core.explain.projection import (
    DecisionFunction,
    Projection,
    compute_padded_range,
    evaluate_on_grid,
    generate_jitter,
)

MAX_LEGEND_ENTRIES = 12
TIE_COLOR = "#808080"


def choose_marker_size(point_count: int) -> float:
    """Return a marker size in pixels that decreases with `point_count`."""
    return 8.5 if point_count <= 250 else 7 if point_count <= 800 else 5.5


def build_point_marks(
    x: Floats,
    y: Floats,
    class_codes: Ints,
    class_names: Sequence[str],
    is_test: Bools,
    *,
    highlighted: Bools | None = None,
    size: float | None = None,
    rows: Ints | None = None,
) -> list[Spec]:
    """Return the points at (`x`, `y`) as one mark per class and split. All arrays are (n,).

    `class_codes` index `class_names`. Points outside the mask `is_test` are hollow, unless it is
    all False. A mark with no point in the mask `highlighted` is faint. `size` is in pixels, and
    the row indices `rows` identify the points across animations.
    """
    # As Plotly traces, points would be one SVG element each, which doubles refit and drag time.
    markers, marks = theme.get_class_markers(class_names), []
    size = size or choose_marker_size(len(x))
    for is_test_mark in (False, True):
        for code in np.argsort(-np.bincount(class_codes), kind="stable"):  # rare classes on top
            if (mask := (class_codes == code) & (is_test == is_test_mark)).any():
                is_faint = highlighted is not None and not highlighted[mask].any()
                style = {"size": size, "opacity": 0.4 if is_faint else 0.9, **markers[code]}
                if is_test.any() and not is_test_mark:
                    style["symbol"] += "-open"
                mark = {"kind": "points", "x": x[mask], "y": y[mask], "style": style}
                marks.append(mark if rows is None else mark | {"rows": rows[mask]})
    return marks


def build_point_legend(class_names: Sequence[str], has_test_rows: bool = False) -> list[Spec]:
    """Return legend entries for `class_names`, if few, and for the splits if `has_test_rows`."""
    markers = zip(class_names, theme.get_class_markers(class_names), strict=True)
    classes = [build_legend_entry(name, **marker) for name, marker in markers]
    splits = [build_legend_entry("test"), build_legend_entry("training", symbol="circle-open")]
    return classes * (len(classes) <= MAX_LEGEND_ENTRIES) + splits * has_test_rows


def format_subsample_note(plotted_count: int, total_count: int, noun: str) -> str:
    """Return a note that `plotted_count` of `total_count` `noun`s are plotted; "" if all are."""
    note = f"{plotted_count:,} of {total_count:,} {noun}s drawn; all are counted"
    return note if plotted_count < total_count else ""


@dataclass(frozen=True, eq=False)
class Canvas:
    """The axes and point coordinates of a projection, under one decision function."""

    projection: Projection
    decision: DecisionFunction
    y: Floats  # (plotted rows,)
    x_axis: Spec
    y_axis: Spec

    @property
    def subsample_note(self) -> str:
        """A note that states how many of the rows are plotted; "" if all are."""
        view = self.projection
        return format_subsample_note(len(view.rows), view.total_row_count, view.run.row_noun)

    def build_points(self, **options: Any) -> list[Spec]:
        """Return the marks of the plotted rows. `options` go to `build_point_marks`."""
        view, class_names = self.projection, self.projection.run.class_names
        return build_point_marks(
            view.x, self.y, view.class_codes, class_names, view.is_test, rows=view.rows, **options
        )

    def build_legend(self) -> list[Spec]:
        """Return the legend entries of the plotted classes and splits."""
        has_test_rows = bool(self.projection.is_test.any())
        return build_point_legend(self.projection.run.class_names, has_test_rows)

    def build_figure(self, traces: list[Spec], *, zoomable: bool = False) -> Spec:
        """Return a figure of `traces` on these axes, with zoom and tooltips if `zoomable`."""
        zoom = {"fixedrange": not zoomable}
        return figures.build_figure(traces, self.x_axis | zoom, self.y_axis | zoom, hover=zoomable)

    def build_output_heatmap(self) -> Spec:
        """Return a heatmap in the predicted class's color, whose opacity shows the confidence."""
        projection, decision, scale = self.projection, self.decision, self.decision.scale
        class_names, codes = projection.run.class_names, decision.model.submodels[0].classes
        if projection.kind == "scores":
            low, high = self.y_axis["range"]
            scores = np.linspace(low, high, 200)[:, None].repeat(2, axis=1)
        else:
            scores = evaluate_on_grid(projection.make_uniform_grid(110), decision.compute_scores)
        fractions = np.clip(scale.to_outputs(scores) / (2 * scale.default_threshold), 0, 1)
        negative_color, positive_color = theme.get_binary_colors(class_names, decision.positive)
        if len(codes) == decision.model.class_count == 2:
            negative_color = theme.get_class_colors(class_names)[codes[0]]
        colorscale = theme.build_diverging_colorscale(negative_color, positive_color, 0.3)
        return self._build_heatmap(np.rint(250 * fractions), 250, colorscale)

    def build_class_regions(self) -> list[Spec]:
        """Return traces that color the plane by predicted class, striped where votes tie."""
        model, tie_code = self.decision.model, self.decision.model.class_count

        def predict_with_ties(inputs: Floats) -> Floats:
            scores = self.decision.compute_all_scores(inputs)
            return model.predict(scores) + tie_code * model.find_tied_votes(scores)

        codes = evaluate_on_grid(self.projection.make_uniform_grid(220), predict_with_ties)
        # Ties are striped because a solid color could be mistaken for a class.
        is_stripe = np.indices(codes.shape).sum(axis=0) % 6 < 2
        codes = np.where((codes >= tie_code) & is_stripe, tie_code, codes % tie_code)
        class_colors = theme.get_class_colors(self.projection.run.class_names)
        colors = [theme.to_rgba(color, 0.2) for color in class_colors]
        colors.append(theme.to_rgba(TIE_COLOR, 0.65))
        colorscale = [[code / tie_code, color] for code, color in enumerate(colors)]
        traces = [self._build_heatmap(codes, tie_code, colorscale)]
        if (codes == tie_code).any():
            style = {"symbol": "square-open", "size": 10, "color": colors[-1]}
            traces.append(build_legend_entry("striped: votes tie", **style))
        return traces

    def _build_heatmap(self, grid: Floats | Ints, max_value: int, colorscale: list[Any]) -> Spec:
        """Return a heatmap that spans both axes, from a `grid` of integers up to `max_value`."""
        (left, right), (bottom, top) = self.x_axis["range"], self.y_axis["range"]
        row_count, column_count = grid.shape
        return {
            "type": "heatmap",
            "z": figures.encode_typed_array(grid, "u1"),
            **{"x0": left, "dx": (right - left) / (column_count - 1)},
            **{"y0": bottom, "dy": (top - bottom) / (row_count - 1)},
            **{"zmin": 0, "zmax": max_value, "zsmooth": "fast", "colorscale": colorscale},
            **{"showscale": False, "hoverinfo": "skip"},
        }


def build_canvas(projection: Projection, decision: DecisionFunction) -> Canvas:
    """Return the `Canvas` of `projection`; y is a feature, or `decision`'s output or score."""
    scale = decision.scale
    if projection.x_levels:
        x_axis = figures.build_category_axis(projection.x_name, projection.x_levels)
    elif projection.kind == "scores":
        x_axis = build_axis(projection.x_name, projection.extent[:, 0], showgrid=False)
    else:
        x_axis = _build_input_axis(projection, 0)

    if projection.kind == "plane":
        y_axis = _build_input_axis(projection, 1)
        return Canvas(projection, decision, projection.inputs[:, 1], x_axis, y_axis)
    positive_name = projection.run.class_names[decision.positive]
    preposition = "of" if scale.is_probability else "for"
    title = f"{scale.name[0].upper()}{scale.name[1:]} {preposition} {positive_name}"
    if projection.kind == "curve":
        top = 1 if scale.default_threshold == 0.5 else scale.high - 0.5
        # The prediction depends on x alone, so rows with few distinct x can be jittered in y.
        amplitude = 0.025 if len(np.unique(projection.x)) > 12 else 0.15
        inset = generate_jitter(len(projection.x), amplitude, "y") + amplitude - 0.025
        y = top * np.where(projection.class_codes == decision.positive, 1 - inset, inset)
        y_range = compute_padded_range(np.array([scale.low, scale.high]), 0.06)
    else:
        y = decision.compute_scores(projection.inputs, projection.features)
        title = ("Score z" if scale.is_sigmoid else title) + " (log-odds)" * scale.is_probability
        y_range = compute_padded_range(np.append(y, scale.to_cutoff(scale.default_threshold)))
    if projection.fixed_extent is not None:
        y_range = projection.fixed_extent[:, 1]
    return Canvas(projection, decision, y, x_axis, build_axis(title, y_range, showgrid=False))


def _build_input_axis(projection: Projection, index: int) -> Spec:
    """Return the axis of input `index`. A binary category shows its levels in place of 0 and 1."""
    feature = projection.run.encoder.sources[index]
    levels = projection.run.encoder.levels.get(feature)
    ticks = figures.build_category_ticks(levels, 16) if levels else {}
    return build_axis(feature, projection.extent[:, index], showgrid=False, **ticks)
