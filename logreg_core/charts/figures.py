"""Builders of axes, traces and figures, as plain dicts in Plotly's schema.

Plotly's Python classes take longer to validate a figure than the model takes to train.
"""

import base64
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from logreg_core.arrays import Floats, Ints
from logreg_core.charts import theme
from logreg_core.charts.text import escape_for_plotly, truncate_unique
from logreg_core.charts.theme import FAINT_COLOR, TEXT_COLOR, TRANSPARENT
from logreg_core.formatting import format_number

Spec = dict[str, Any]  # a JSON object for the browser

TEXT_FONT = {"textfont": {"color": TEXT_COLOR}}
BAR_LABEL_STYLE = {"textposition": "outside", "cliponaxis": False, **TEXT_FONT}
COLORBAR_STYLE = {"thickness": 8, "outlinecolor": TRANSPARENT}
MIN_AXIS_WIDTH_CHARS = 26  # of the narrowest plot: beside a table, or on a phone
MIN_RATIO_TICKS = 4
# Groups of candidate tick values for a ratio axis, roundest first.
_RATIO_TICK_GROUPS = [
    [mantissa * 10.0**exponent for exponent in range(-6, 7) for mantissa in mantissas]
    for mantissas in ([1], [2, 5], [1.5, 3, 7])
] + [
    [1 + count * step / 10**exponent for count in range(-9, 10)]
    for exponent in range(1, 6)
    for step in (1, 0.5, 0.2)
]


def find_largest_indices(values: Floats | Ints, max_count: int) -> Ints:
    """Return the indices of the `max_count` largest absolute `values`, in index order."""
    return np.sort(np.argsort(-abs(values), kind="stable")[:max_count])


def encode_typed_array(values: ArrayLike, dtype: str) -> Spec:
    """Return `values` as a base64 Plotly typed array of `dtype`, such as "f4"."""
    array = np.ascontiguousarray(values, dtype=f"<{dtype}")
    shape = ",".join(map(str, array.shape))
    return {"dtype": dtype, "bdata": base64.b64encode(array.data).decode(), "shape": shape}


def build_axis(title: str, axis_range: Any = None, **attributes: Any) -> Spec:
    """Return a linear axis with a plain-text `title`, over `axis_range` (None for automatic).

    Plotly `attributes` override the defaults.
    """
    return {
        "title": {"text": escape_for_plotly(title, 90), "standoff": 4, "font": {"weight": 500}},
        "type": "linear",
        **({} if axis_range is None else {"range": axis_range}),
        "gridcolor": theme.GRID_COLOR,
        "linecolor": FAINT_COLOR,
        "zeroline": False,
        "fixedrange": True,
        **attributes,
    }


def build_unit_axis(title: str) -> Spec:
    """Return an axis from 0 to 1 with `title`."""
    labels = ["0", "", "0.5", "", "1"]
    return build_axis(title, [-0.02, 1.02], tickvals=[0, 0.25, 0.5, 0.75, 1], ticktext=labels)


def build_category_ticks(names: Sequence[str], max_length: int) -> Spec:
    """Return axis attributes that label 0, 1, 2… with `names`, truncated to `max_length`."""
    # Plotly's own category axis would merge names that are equal after truncation.
    labels = [escape_for_plotly(name, max_length) for name in truncate_unique(names, max_length)]
    return {"tickvals": list(range(len(names))), "ticktext": labels, "automargin": True}


def build_category_axis(
    title: str, names: Sequence[str], max_length: int = 14, *, reverse: bool = False
) -> Spec:
    """Return an axis with `title` that labels 0, 1, 2… with `names`, truncated to `max_length`.

    With `reverse`, a y axis starts at the top.
    """
    axis_range = [len(names) - 0.5, -0.5] if reverse else [-0.5, len(names) - 0.5]
    ticks = build_category_ticks(names, max_length)
    return build_axis(title, axis_range, showgrid=False, ticklabeloverflow="allow", **ticks)


def build_row_label_axis(names: Sequence[str]) -> Spec:
    """Return an untitled y axis that lists `names` from top to bottom."""
    return build_category_axis("", names, 64, reverse=True) | {"ticksuffix": " "}


def build_ratio_ticks(log_range: Floats) -> Spec:
    """Return log-axis ticks at 1 and the roundest ratios whose labels do not overlap.

    `log_range` is the axis range in log10 units. Plotly's own ticks crowd at the upper end.
    """
    low, high = log_range
    labels = {0.0: "1"}  # by log10 position

    def has_clearance(position: float, label: str) -> bool:
        return all(
            abs(position - other_position) / (high - low) * MIN_AXIS_WIDTH_CHARS
            >= (len(label) + len(other_label)) / 2 + 1.5
            for other_position, other_label in labels.items()
        )

    for ratios in _RATIO_TICK_GROUPS:
        for position in sorted(map(math.log10, ratios), key=abs):
            if low <= position <= high:
                label = format_number(10**position, 7)
                if has_clearance(position, label):
                    labels[position] = label
        if len(labels) >= MIN_RATIO_TICKS:
            break
    positions = sorted(labels)
    return {
        "tickvals": [10**position for position in positions],
        "ticktext": [labels[position] for position in positions],
        "tickangle": 0,
    }


def build_trace(trace_type: str, name: str = "", **attributes: Any) -> Spec:
    """Return a Plotly trace of `trace_type` with `attributes`, and a legend entry if `name`."""
    return {"type": trace_type, "name": escape_for_plotly(name), "legend_label": name, **attributes}


def build_line(x: Any, y: Any, name: str = "", color: str = TEXT_COLOR, **style: Any) -> Spec:
    """Return a line trace `name` through (`x`, `y`), in `color` and the Plotly line `style`."""
    line = {"color": color, "width": 2.2, **style}
    return build_trace("scatter", name, mode="lines", x=x, y=y, line=line)


def build_reference_line(x: Any, y: Any, name: str = "") -> Spec:
    """Return a faint dotted line trace `name` through (`x`, `y`), without a tooltip."""
    return build_line(x, y, name, FAINT_COLOR, width=1.2, dash="dot") | {"hoverinfo": "skip"}


def build_scatter(x: Any, y: Any, name: str = "", **style: Any) -> Spec:
    """Return a trace `name` of markers at (`x`, `y`). `style` holds Plotly marker attributes."""
    marker = {"color": TEXT_COLOR, "size": 8, **style}
    return build_trace("scatter", name, mode="markers", x=x, y=y, marker=marker)


def build_legend_entry(name: str, **style: Any) -> Spec:
    """Return a trace that plots nothing and adds `name` to the legend with a marker in `style`."""
    return build_scatter(None, None, name, **{"color": theme.MUTED_COLOR, **style})


def build_error_bars(values: Floats, low: Floats, high: Floats, color: str) -> Spec:
    """Return a trace's error_x or error_y: bars in `color` from `low` to `high` around `values`."""
    lengths = {"array": high - values, "arrayminus": values - low}
    return {"color": color, "thickness": 1.2, "width": 0, **lengths}


def build_heatmap(matrix: Any, min_value: float, spacing: int) -> Spec:
    """Return a heatmap of `matrix`, colored from `min_value` to 1, with `spacing`-pixel gaps."""
    cells = {"z": matrix, "zmin": min_value, "zmax": 1, "xgap": spacing, "ygap": spacing}
    return {"type": "heatmap", **TEXT_FONT, **cells}


def build_figure(traces: list[Spec], x_axis: Spec, y_axis: Spec, *, hover: bool = False) -> Spec:
    """Return a dict of Plotly's "data" (`traces`) and "layout" (`x_axis`, `y_axis`), and "legend".

    A trace whose x is None appears only in the legend. `hover` enables tooltips.
    """
    named = [trace for trace in traces if trace.get("legend_label")]
    labels = truncate_unique([trace["legend_label"] for trace in named], 34)
    return {
        "data": [
            {key: value for key, value in trace.items() if key != "legend_label"}
            for trace in traces
            if trace.get("x", ()) is not None
        ],
        "legend": list(map(_build_swatch, labels, named)),
        "layout": {
            "xaxis": x_axis,
            "yaxis": y_axis,
            "margin": {"l": 46, "r": 10, "t": 6, "b": 35},
            "font": {"color": theme.MUTED_COLOR},
            "paper_bgcolor": TRANSPARENT,
            "plot_bgcolor": TRANSPARENT,
            "showlegend": False,
            "hovermode": "closest" if hover else False,
            "hoverlabel": {
                "bgcolor": theme.BACKGROUND_COLOR,
                "bordercolor": FAINT_COLOR,
                "font": {"color": TEXT_COLOR},
            },
        },
    }


def build_empty_figure(x_axis: Spec, y_axis: Spec) -> Spec:
    """Return a figure with only `x_axis` and `y_axis`, for a panel that consists of marks."""
    return build_figure([build_reference_line([], [])], x_axis, y_axis)


def _build_swatch(label: str, trace: Spec) -> Spec:
    """Return the legend entry named `label`, with the line or marker style of `trace`."""
    if "line" in trace:
        return {"name": label, **trace["line"]}
    symbol = "square" if trace["type"] == "bar" else "circle"
    return {"name": label, "symbol": symbol, "size": 10, **trace["marker"]}
