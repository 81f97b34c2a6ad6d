"""The charts of the Data page, and the drawing panel that is shown until a model can be fitted."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.profile import FeatureRank
from logreg_core.charts import canvas, figures, theme
from logreg_core.charts.figures import Spec, build_axis, build_category_axis, build_figure
from logreg_core.charts.scene import Panel
from logreg_core.charts.text import format_metric, join_clauses
from logreg_core.datasets.synthetic import build_edited_points, get_class_names, get_column_names
from logreg_core.experiment.settings import DataSettings
from logreg_core.explain.projection import (
    MAX_PLOTTED_POINTS,
    compute_drawing_extent,
    generate_jitter,
)

MAX_PLOTTED_LEVELS = 12
MAX_RANKED_FEATURES = 30
HISTOGRAM_BIN_COUNT = 24


def build_scatter_panel(predictions: Predictions, x_column: str, y_column: str) -> Panel:
    """Return a scatter plot of `y_column` against `x_column` in the dataset of `predictions`."""
    dataset, is_test = predictions.dataset, predictions.source.is_held_out
    rows = dataset.sample_rows(MAX_PLOTTED_POINTS, is_test)
    frame = dataset.table.frame.take(dataset.table_rows[rows])
    x, x_axis = _compute_coordinates(frame[x_column], "x")
    y, y_axis = _compute_coordinates(frame[y_column], "y")
    # Plotly traces replace the marks here, because only they have tooltips.
    traces = [
        figures.build_scatter(mark["x"], mark["y"], **mark["style"]) | {"hoverinfo": "x+y"}
        for mark in canvas.build_point_marks(
            x, y, dataset.y[rows], predictions.class_names, is_test[rows]
        )
    ]
    traces += canvas.build_point_legend(predictions.class_names, bool(is_test.any()))
    zoom = {"fixedrange": False}
    figure = build_figure(traces, x_axis | zoom, y_axis | zoom, hover=True)
    note = canvas.format_subsample_note(len(rows), len(dataset.y), predictions.row_noun)
    note = note or f"all {len(rows):,} {predictions.row_noun}s in use"
    return Panel("scatter", f"{y_column} against {x_column}", note, figure, has_row_data=True)


def _compute_coordinates(column: pd.Series, direction: Literal["x", "y"]) -> tuple[Floats, Spec]:
    """Return the coordinates and axis of `column`, with jitter if discrete values would overlap."""
    name = str(column.name)
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        distinct = np.unique(values[~np.isnan(values)])
        if not 1 < len(distinct) <= MAX_PLOTTED_LEVELS:
            return values, build_axis(name)
        jitter = generate_jitter(len(values), 0.25 * np.diff(distinct).min(), direction)
        return values + jitter, build_axis(f"{name} (jittered)", tickvals=distinct)
    codes, levels = pd.factorize(column, sort=True)
    values = np.where(codes < 0, np.nan, codes) + generate_jitter(len(codes), 0.3, direction)
    return values, build_category_axis(name, [str(level) for level in levels], 40)


def build_drawing_panel(settings: DataSettings, note: str) -> Panel:
    """Return a panel to draw points on, with the points of `settings` and the subtitle `note`."""
    points, codes, is_present = build_edited_points(settings)
    rows = np.flatnonzero(is_present)[-MAX_PLOTTED_POINTS:]
    points, codes = points[rows], codes[rows]
    (x, y), is_test = points.T[:2], np.zeros(len(codes), bool)
    marks = canvas.build_point_marks(x, y, codes, get_class_names(settings), is_test)
    axes = map(build_axis, get_column_names(settings), compute_drawing_extent(settings, points).T)
    figure = figures.build_empty_figure(*axes)
    return Panel("boundary", "Your drawing", note, figure, marks, drawable=True, columns=6)


def build_distribution_panel(predictions: Predictions, column_name: str) -> Panel:
    """Return a panel of `column_name`'s normalized histogram in each class of `predictions`."""
    dataset, rows = predictions.dataset, predictions.source.profile_rows
    column, class_codes = dataset.predictors[column_name].take(rows), dataset.y[rows]
    is_present = column.notna().to_numpy()
    column, class_codes = column[is_present], class_codes[is_present]
    is_numeric = pd.api.types.is_numeric_dtype(column)
    is_continuous = is_numeric and column.iloc[:5000].nunique() > MAX_PLOTTED_LEVELS
    if is_continuous:
        bin_count, x_axis = HISTOGRAM_BIN_COUNT, build_axis(column_name, showgrid=False)
        values = column.to_numpy(dtype=float)
        edges = np.linspace(values.min(), values.max(), bin_count + 1)
        bins = np.searchsorted(edges[1:-1], values, side="right")
    else:
        bins, labels = _bin_levels(column)
        bin_count, x_axis = len(labels), build_category_axis(column_name, labels, 48)
    has_legend = len(predictions.class_names) <= canvas.MAX_LEGEND_ENTRIES // 2
    traces = []
    for code, color in enumerate(theme.get_class_colors(predictions.class_names)):
        counts = np.bincount(bins[class_codes == code], minlength=bin_count)
        y, label = counts / max(counts.sum(), 1), predictions.class_names[code] * has_legend
        if is_continuous:
            line = figures.build_line(
                edges, np.append(y, y[-1]), label, color, shape="hv", width=1.5
            )
            traces.append(line | {"fill": "tozeroy", "fillcolor": theme.to_rgba(color, 0.2)})
        else:
            traces.append(figures.build_trace("bar", label, y=y, marker={"color": color}))
    y_axis = build_axis("Share of its class", tickformat=".0%", nticks=5)
    figure = build_figure(traces, x_axis, y_axis)
    return Panel("distribution", column_name, predictions.source.profile_rows_label, figure)


def _bin_levels(column: pd.Series) -> tuple[Ints, list[str]]:
    """Return each row's bin and the bin labels: one per frequent level, and one for the rest."""
    codes, levels = pd.factorize(column, sort=True)
    frequent = figures.find_largest_indices(np.bincount(codes), MAX_PLOTTED_LEVELS)
    bin_by_code = np.full(len(levels), len(frequent))
    bin_by_code[frequent] = np.arange(len(frequent))
    labels = [
        f"{level:g}" if isinstance(level, float) else str(level) for level in levels[frequent]
    ]
    return bin_by_code[codes], labels + ["(others)"] * (len(frequent) < len(levels))


def build_ranking_panel(predictions: Predictions, ranks: Sequence[FeatureRank]) -> Panel:
    """Return a bar chart of the top `ranks`: feature AUCs for `predictions`' positive class."""
    top, positive_name = ranks[:MAX_RANKED_FEATURES], predictions.positive_name
    bars = {
        **{"type": "bar", "orientation": "h", "base": 0.5, "width": 0.7},
        "x": [rank.auc - 0.5 for rank in top],
        "marker": {"color": theme.get_positive_color(predictions)},
        "text": [f"{format_metric(rank.auc)}, {rank.direction or 'a category'}" for rank in top],
        **figures.BAR_LABEL_STYLE,
        "textposition": "auto",
        "insidetextfont": {"color": theme.CONTRAST_TEXT_COLOR},
        "textangle": 0,
    }
    x_axis = build_axis("AUC of the feature alone", [0.5, 1], tickvals=np.arange(5, 11) / 10)
    figure = build_figure([bars], x_axis, figures.build_row_label_axis([rank.name for rank in top]))
    truncation = f"the best {len(top)} of {len(ranks)}" * (len(top) < len(ranks))
    legend = f"0.5 is chance; higher or lower in {positive_name}"
    note = join_clauses(predictions.source.profile_rows_label, truncation, legend)
    return Panel("ranking", f"What tells {positive_name} apart", note, figure)


def build_correlation_panel(matrix: pd.DataFrame, rows_label: str) -> Panel:
    """Return a heatmap of the correlation `matrix`, which was computed on `rows_label`."""
    names = [str(name) for name in matrix.columns[: 2 * MAX_RANKED_FEATURES]]
    size = len(names)
    heatmap = figures.build_heatmap(matrix.to_numpy()[:size, :size].round(2), -1, 1) | {
        "colorscale": theme.build_diverging_colorscale(theme.PURPLE, theme.GREEN, 0.85),
        "colorbar": figures.COLORBAR_STYLE,
        "texttemplate": "%{z:.2f}" if size <= 14 and matrix.notna().all(axis=None) else "",
        "hovertemplate": "%{x} and %{y}: %{z}<extra></extra>",
        "hoverongaps": False,
    }
    axes = build_category_axis("", names, 40), figures.build_row_label_axis(names)
    figure = build_figure([heatmap], *axes, hover=True)
    figure["layout"]["margin"]["r"] = 60  # for the colorbar
    note = f"Pearson's, on {rows_label}"
    note += f"; the first {size} of {len(matrix)} features" * (size < len(matrix))
    return Panel("correlations", "Correlations", note, figure, columns=min(12, 4 + size))
