"""The charts of the Model page: effect curves, coefficients, odds ratios and contributions."""

from collections.abc import Sequence

import numpy as np

from logreg_core.assess.predictions import Predictions
from logreg_core.charts import figures, theme
from logreg_core.charts.figures import Spec, build_axis, build_error_bars, build_line, build_scatter
from logreg_core.charts.scene import Panel
from logreg_core.charts.text import truncate_middle
from logreg_core.charts.theme import FAINT_COLOR, MUTED_COLOR, TEXT_COLOR
from logreg_core.explain.coefficients import CoefficientTable
from logreg_core.explain.contributions import PredictionBreakdown
from logreg_core.explain.effect_curves import EffectCurve
from logreg_core.explain.interpretation import to_odds
from logreg_core.explain.odds import LogOdds, OddsRow, OddsTable
from logreg_core.explain.projection import compute_padded_range
from logreg_core.formatting import format_number

MAX_PLOTTED_TERMS = 25
MAX_ODDS_RATIO = 1e6
MAX_LABEL_LENGTH = 48


def build_effect_panel(predictions: Predictions, curve: EffectCurve) -> Panel:
    """Return one feature's effect `curve` and its observed rates, on the scale of `predictions`."""
    color, (low, rates, high) = theme.get_positive_color(predictions), curve.observed
    x, y, band, bin_x = curve.x, curve.output, curve.band, curve.bin_x
    x_axis = build_axis(curve.feature, showgrid=False)
    if curve.levels:
        x_axis, bin_x = figures.build_category_axis(curve.feature, curve.levels, 48), bin_x + 0.1
        traces = [build_scatter(x - 0.1, y, "model", color=color, symbol="square", size=9)]
        if band is not None:
            traces[0]["error_y"] = build_error_bars(y, band[0], band[1], color)
    else:
        traces = [build_line(x, y, "model", color, width=2.6)]
        if band is not None:
            outline = build_line(np.append(x, x[::-1]), np.append(band[0], band[1][::-1]), width=0)
            traces.insert(0, outline | {"fill": "toself", "fillcolor": theme.to_rgba(color, 0.2)})
    bars = build_error_bars(rates, low, high, FAINT_COLOR)
    traces.append(build_scatter(bin_x, rates, "observed", size=6) | {"error_y": bars})
    y_axis = build_axis(predictions.scale.name.capitalize(), rangemode="tozero", nticks=5)
    note = "a bend would fit clearly better" * curve.needs_spline
    return Panel("effect", curve.feature, note, figures.build_figure(traces, x_axis, y_axis))


def _build_row_figure(
    traces: list[Spec], x_axis: Spec, labels: list[str], null_value: int, *, hover: bool = True
) -> Spec:
    """Return a figure with one row per label and a vertical line at `null_value`."""
    null_line = figures.build_reference_line([null_value] * 2, [-1, len(labels)])
    y_axis = figures.build_row_label_axis(labels)
    return figures.build_figure([null_line, *traces], x_axis, y_axis, hover=hover)


def build_coefficient_panel(table: CoefficientTable, rows_label: str) -> Panel:
    """Return a chart of the largest standardized weights in `table`, fitted on `rows_label`."""
    indices = 1 + figures.find_largest_indices(table.standardised[1:], MAX_PLOTTED_TERMS)
    weights, note = table.standardised[indices], f"fitted on {rows_label}"
    if len(indices) < len(table.terms) - 1:
        note += f"; the {len(indices)} strongest of {len(table.terms) - 1} terms"
    points = build_scatter(weights, np.arange(len(indices)), symbol="square", size=9)
    x_range = compute_padded_range(np.append(weights, 0))
    x_axis = build_axis("Weight per standard deviation of the term", x_range)
    labels = [table.terms[index] for index in indices]
    figure = _build_row_figure([points | {"hoverinfo": "x"}], x_axis, labels, 0)
    return Panel("forest", "Weights", note, figure)


def build_odds_ratio_panel(table: OddsTable, rows_label: str) -> Panel:
    """Return a forest plot of the most significant odds ratios in `table`, fit on `rows_label`."""
    ratios = [row.adjusted for row in table.rows]
    strengths = np.array(
        [ratio.value if ratio.p_value is None else 1 - ratio.p_value for ratio in ratios]
    )
    rows = [table.rows[i] for i in figures.find_largest_indices(strengths, MAX_PLOTTED_TERMS)]
    crude, adjusted = [row.crude for row in rows], [row.adjusted for row in rows]
    if any(crude):
        traces = [
            _build_ratio_trace(crude, -0.16, "crude", MUTED_COLOR, "circle-open"),
            _build_ratio_trace(adjusted, 0.16, "adjusted", TEXT_COLOR, "square"),
        ]
    else:
        traces = [_build_ratio_trace(adjusted, 0.0, "", TEXT_COLOR, "square")]
    limits = [trace["x"] + trace["error_x"]["array"] for trace in traces]
    limits += [trace["x"] - trace["error_x"]["arrayminus"] for trace in traces]
    log_range = compute_padded_range(np.log10(np.concatenate([[1], *limits])), 0.08)
    x_axis = build_axis("Odds ratio (log scale)", log_range, type="log")
    x_axis |= figures.build_ratio_ticks(log_range)
    note = "with 95% intervals" if adjusted[0].interval else f"fitted on {rows_label}"
    note += "; 1 is no effect"
    if len(rows) < len(table.rows):
        note += f"; the {len(rows)} clearest of {len(table.rows)}"
    figure = _build_row_figure(traces, x_axis, list(map(_format_row_label, rows)), 1)
    return Panel("forest", "Odds ratios", note, figure)


def _format_row_label(row: OddsRow) -> str:
    """Return the axis label of `row`, without the reference level if the label is too long."""
    condition = f", where {row.condition}" * bool(row.condition)
    if len(label := f"{row.feature}: {row.label}{condition}") <= MAX_LABEL_LENGTH:
        return label
    return f"{truncate_middle(row.feature, 36)}: {row.short_label}{condition}"


def _build_ratio_trace(
    ratios: Sequence[LogOdds | None], y_offset: float, name: str, color: str, symbol: str
) -> Spec:
    """Return a trace of odds ratios with CI bars, at y = index + `y_offset`. None is skipped."""
    y = np.array([index for index, ratio in enumerate(ratios) if ratio]) + y_offset
    log_odds = [(ratio.value, *(ratio.interval or [ratio.value] * 2)) for ratio in ratios if ratio]
    x, low, high = np.clip(to_odds(np.array(log_odds)), 1 / MAX_ODDS_RATIO, MAX_ODDS_RATIO).T
    bars = build_error_bars(x, low, high, color) | {"thickness": 1.5}
    points = build_scatter(x, y, name, color=color, symbol=symbol)
    return points | {"hoverinfo": "x", "error_x": bars}


def build_contribution_panel(breakdown: PredictionBreakdown, colors: tuple[str, str]) -> Panel:
    """Return a waterfall chart of the terms of `breakdown`, in (negative, positive) `colors`."""
    contributions = breakdown.contributions
    order = 1 + np.argsort(-abs(contributions[1:]), kind="stable")
    order = order[contributions[order] != 0]  # drops the indicators of the other levels
    plotted, omitted = [0, *np.sort(order[:MAX_PLOTTED_TERMS])], order[MAX_PLOTTED_TERMS:]
    labels, values = [breakdown.terms[index] for index in plotted], list(contributions[plotted])
    if len(omitted):
        labels.append(f"{len(omitted)} other terms")
        values.append(contributions[omitted].sum())
    waterfall = {
        "type": "waterfall",
        "orientation": "h",
        "x": [*values, 0],
        "y": list(range(len(labels) + 1)),
        "measure": ["relative"] * len(values) + ["total"],
        "text": [format_number(value) for value in [*values, breakdown.z]],
        **figures.BAR_LABEL_STYLE,
        "decreasing": {"marker": {"color": colors[0]}},
        "increasing": {"marker": {"color": colors[1]}},
        "totals": {"marker": {"color": TEXT_COLOR}},
        "connector": {"visible": False},
    }
    x_axis = build_axis("Score z", compute_padded_range(np.cumsum([0, *values]), 0.15))
    figure = _build_row_figure([waterfall], x_axis, [*labels, "z"], 0, hover=False)
    return Panel("shares", "Each term's share of z", breakdown.note, figure)
