"""Threshold boards: panels under the threshold slider, with a snapshot per slider position."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.confusion import Counts
from logreg_core.assess.predictions import Predictions
from logreg_core.charts import strip
from logreg_core.charts.boundary import BoundaryChart
from logreg_core.charts.figures import Spec
from logreg_core.charts.readouts import build_default_tiles, build_error_styles, build_readouts
from logreg_core.charts.scene import Panel, build_scene, serialize_json


@dataclass(frozen=True, eq=False)
class ThresholdBoard:
    """A scene with a threshold slider. Its snapshots are computed on demand."""

    scene_factory: Callable[[list[Spec] | None], str]  # snapshot tables -> scene JSON
    compute_snapshots: Callable[[Floats], list[Spec]]  # thresholds -> snapshot tables
    predictions: Predictions
    has_row_data: bool

    @cached_property
    def scene(self) -> str:
        """The scene's JSON, with the snapshots of all slider positions."""
        thresholds = self.predictions.scale.get_slider_thresholds()
        return self.scene_factory(self.compute_snapshots(thresholds))


def build_board_payload(
    content: str | ThresholdBoard, threshold: float | None, preview: bool = False
) -> Spec:
    """Return the data for the browser's `Board.update` that displays `content` at `threshold`.

    `content` is a scene's JSON or a board. A `threshold` of None is the default. A `preview` is
    shown while another slider is dragged, so it omits the other thresholds.
    """
    if isinstance(content, str):
        return {"scene": content, "is_preview": preview}
    scene = content.scene_factory(None) if preview else content.scene
    # The current threshold can lie between two slider positions, so it has its own snapshot.
    thresholds = np.array([content.predictions.scale.resolve_threshold(threshold)])
    snapshot = serialize_json(content.compute_snapshots(thresholds))
    return {"scene": scene, "current_snapshot": snapshot, "is_preview": preview}


def build_threshold_board(
    predictions: Predictions,
    panels: Sequence[Panel],
    *,
    boundary_chart: BoundaryChart | None = None,
    tiles: list[Spec] | None = None,
    table: Spec | None = None,
    extra_readouts: Callable[[Counts[Ints]], Spec] = lambda _: {},
    extra_columns: Callable[[Floats], Spec] | None = None,
    per_cutoff: bool = False,
    row_height: int = 300,
    fill_viewport: bool = False,
) -> ThresholdBoard:
    """Return a board of `predictions`, whose `panels`, `tiles` and `table` follow the threshold.

    `boundary_chart` is required if its panel is among `panels`. A `table` row has "texts" and
    "metric_names" (snapshot columns). `extra_readouts` computes more snapshot columns from counts,
    and `extra_columns` from cutoffs: once per distinct counts, or per cutoff if `per_cutoff`.
    `tiles` default to `build_default_tiles`. `row_height` and `fill_viewport` go to `build_scene`.
    """
    scale, sweep = predictions.scale, predictions.sweep

    def compute_snapshots(thresholds: Floats) -> list[Spec]:
        cutoffs = scale.to_cutoffs(thresholds)
        sweep_indices = sweep.find_indices(cutoffs)
        # Many thresholds have the same counts, so each distinct row is formatted once.
        distinct_indices, rows = np.unique(sweep_indices, return_inverse=True)
        counts = sweep.take(distinct_indices)
        readouts = build_readouts(predictions, counts) | extra_readouts(counts)
        columns: Spec = {"threshold": thresholds}
        if boundary_chart:
            columns = boundary_chart.compute_snapshot_columns(thresholds)
        if units := predictions.feature_units:
            sentences = readouts.pop("sentence")
            columns["sentence"] = [
                f"{sentences[row]} Flagged: {units.describe_rule(cutoff)}."
                for row, cutoff in zip(rows, cutoffs, strict=True)
            ]
        tables: list[Spec] = [{"columns": columns}, {"rows": rows, "columns": readouts}]
        if extra_columns:
            keys = cutoffs if per_cutoff else sweep_indices
            _, first_indices, rows = np.unique(keys, return_index=True, return_inverse=True)
            tables.append({"rows": rows, "columns": extra_columns(cutoffs[first_indices])})
        return tables

    thresholds = scale.get_slider_thresholds()
    low, high = float(thresholds[0]), float(thresholds[-1])
    has_tradeoff_panel = any(panel.name == "trade-off" for panel in panels)
    control = {
        "kind": "threshold",
        **{"low": low, "high": high, "step": float(f"{(high - low) / (len(thresholds) - 1):.6g}")},
        "input_range": [min(low, scale.low), max(high, scale.high)],  # for a typed threshold
        "is_positive_below": scale.is_reversed,
        "scale": scale.name,
        "ticks": strip.build_ticks(thresholds),
        "curves": []
        if has_tradeoff_panel
        else strip.build_tradeoff_curves(predictions, thresholds),
        "lanes": strip.build_class_lanes(predictions, thresholds),
        "error_styles": build_error_styles(predictions),
        "tiles": build_default_tiles(predictions) if tiles is None else tiles,
        "table": table,
        "sentence": "sentence",
    }

    def build_board_scene(snapshots: list[Spec] | None) -> str:
        spec = control | {"snapshots": snapshots}
        return build_scene(panels, spec, row_height=row_height, fill_viewport=fill_viewport)

    has_row_data = any(panel.has_row_data for panel in panels)
    return ThresholdBoard(build_board_scene, compute_snapshots, predictions, has_row_data)
