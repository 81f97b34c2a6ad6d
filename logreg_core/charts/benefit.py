"""The board of the gain, lift and decision curves."""

from functools import partial

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.predictions import Predictions
from logreg_core.charts import figures
from logreg_core.charts.board import ThresholdBoard, build_threshold_board
from logreg_core.charts.curves import downsample_curve
from logreg_core.charts.figures import Spec, build_axis, build_line, build_reference_line
from logreg_core.charts.readouts import POSITIVE_RATE_HELP, RECALL_HELP
from logreg_core.charts.scene import Panel
from logreg_core.charts.text import UNDEFINED, format_fixed_percent, truncate_middle
from logreg_core.charts.theme import MUTED_COLOR, get_positive_color
from logreg_core.charts.tradeoff import THRESHOLD_CURSOR

BENEFIT_TILES = {
    "share_flagged": ("Flagged", POSITIVE_RATE_HELP),
    "recall": ("Gain (recall)", RECALL_HELP),
    "lift": ("Lift", "How many times as many positives the flagged rows hold as random ones."),
    "net_benefit": ("Net benefit", "Hits, less false alarms at the odds of the threshold."),
}


def build_benefit_board(predictions: Predictions) -> ThresholdBoard:
    """Return a board of the gain, lift and (for probabilities) decision curves of `predictions`."""
    panels = _build_gain_and_lift_panels(predictions)
    tiles = [
        {"name": name, "label": label, "help": help_text}
        for name, (label, help_text) in BENEFIT_TILES.items()
    ]
    if predictions.scale.is_probability:  # net benefit converts the threshold to odds
        panels.append(_build_decision_curve_panel(predictions))
    else:
        tiles.pop()
    return build_threshold_board(
        predictions,
        [panel.with_size(12 // len(panels)) for panel in panels],
        tiles=tiles,
        extra_columns=partial(_compute_benefit_columns, predictions),
        per_cutoff=True,
        row_height=240,
        fill_viewport=True,
    )


def _build_gain_and_lift_panels(predictions: Predictions) -> list[Panel]:
    """Return two panels that plot recall and lift against the fraction predicted positive."""
    counts, color = predictions.sweep.counts, get_positive_color(predictions)
    prevalence, note = float(predictions.actual.mean()), predictions.rows_label
    positive_rate, recall = counts.share_flagged, np.nan_to_num(counts.recall)
    gain_traces = [
        build_reference_line([0, 1], [0, 1], "at random"),
        build_line([0, prevalence, 1], [0, 1, 1], "perfect", MUTED_COLOR, width=1, dash="dash"),
        build_line(*downsample_curve(positive_rate, recall), color=color),
    ]
    lifts = recall[1:] / positive_rate[1:]
    max_lift = max(float(lifts.max()), 1)
    x, y = downsample_curve(positive_rate[1:], lifts / max_lift)
    baseline = build_reference_line([0, 1], [1, 1], "at random")
    lift_traces = [baseline, build_line(x, y * max_lift, color=color)]
    x_axis, y_axis = map(figures.build_unit_axis, ("Share flagged", "Share of positives caught"))
    gain = figures.build_figure(gain_traces, x_axis, y_axis)
    lift = figures.build_figure(lift_traces, x_axis, build_axis("Lift", [0, 1.05 * max_lift]))
    dot = {"kind": "dot", "x": "predicted_positive_rate_value"}
    return [
        Panel("gain", "Gain curve", note, gain, [dot | {"y": "recall_value"}]),
        Panel("lift", "Lift curve", note, lift, [dot | {"y": "lift_value"}]),
    ]


def _build_decision_curve_panel(predictions: Predictions) -> Panel:
    """Return a panel of net benefit by threshold, with the flag-all and flag-none baselines."""
    sweep, prevalence = predictions.sweep, float(predictions.actual.mean())
    x = predictions.scale.get_slider_thresholds()
    x = x[x < 1]
    benefit = sweep.take(sweep.find_indices(predictions.scale.to_cutoffs(x))).net_benefit(x)
    all_positive_benefit = sweep.get_counts_by_index(-1).net_benefit(x).round(5)
    traces = [
        build_reference_line(x[[0, -1]], [0, 0], "flag none"),
        build_line(x, all_positive_benefit, "flag all", MUTED_COLOR, width=1.2, dash="dash"),
        build_line(x, benefit.round(5), color=get_positive_color(predictions)),
    ]
    y_axis = build_axis("Net benefit a case", [-0.15 * prevalence, 1.05 * prevalence or 1])
    figure = figures.build_figure(traces, build_axis("Threshold probability", x[[0, -1]]), y_axis)
    return Panel("decision", "Decision curve", predictions.rows_label, figure, [THRESHOLD_CURSOR])


def _compute_benefit_columns(predictions: Predictions, cutoffs: Floats) -> Spec:
    """Return snapshot columns of the positive rate, lift and net benefit at each of `cutoffs`."""
    sweep, scale, rows_label = predictions.sweep, predictions.scale, predictions.rows_label
    positive_name, snapshots = truncate_middle(predictions.positive_name, 30), []
    thresholds = scale.to_outputs(cutoffs).tolist()
    for index, threshold in zip(sweep.find_indices(cutoffs), thresholds, strict=True):
        counts = sweep.get_counts_by_index(index)
        lift = counts.recall / counts.share_flagged if counts.flagged and counts.positives else None
        snapshot: Spec = {
            "predicted_positive_rate_value": round(counts.share_flagged, 4),
            "share_flagged": format_fixed_percent(counts.share_flagged),
            "share_flagged_detail": f"{counts.flagged:,} of {counts.total:,} {rows_label}",
            "lift_value": lift and round(lift, 3),
            "lift": UNDEFINED if lift is None else f"{lift:.2f}×",
            "lift_detail": f"as many {positive_name} as at random",
        }
        if scale.is_probability:
            snapshot["net_benefit"], baseline = (
                f"{row.net_benefit(threshold):z.3f}".replace("-", "−")
                if threshold < 1
                else UNDEFINED
                for row in (counts, sweep.get_counts_by_index(-1))
            )
            snapshot["net_benefit_detail"] = f"{baseline} if all are flagged"
        snapshots.append(snapshot)
    return {name: [snapshot[name] for snapshot in snapshots] for name in snapshots[0]}
