"""Scenes: the JSON that a browser board renders, with panels and a control that moves marks."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic_core import to_json

from logreg_core.charts.figures import Spec


@dataclass(frozen=True)
class Panel:
    """One chart in a scene's 12-column grid. The browser reads these field names."""

    name: str
    title: str  # plain text
    note: str  # plain text
    figure: Spec
    marks: Sequence[Spec] = ()  # overlays that read a snapshot; static/marks.js has the kinds
    snapshot: Spec | None = None  # fixed values for the marks, overriding the control's
    drawable: bool = False
    has_row_data: bool = False  # whether an export would disclose individual rows
    row_set_id: str = ""  # identifies the row set; points are animated only while it is unchanged
    columns: int = 12
    rows: int = 1
    narrow_columns: int = 12  # `columns` on a tablet, or beside a lesson's text

    def with_size(self, columns: int, rows: int = 1, narrow_columns: int | None = None) -> Self:
        """Return a copy that spans `columns` by `rows`, or `narrow_columns` in a narrow layout."""
        default = 6 if columns <= 4 else columns
        return replace(self, columns=columns, rows=rows, narrow_columns=narrow_columns or default)


class Scene(str):
    """A scene's JSON, and whether any of its panels plots individual rows."""

    has_row_data: bool


def build_scene(
    panels: Sequence[Panel],
    control: Spec | None = None,
    *,
    row_height: int = 300,
    fill_viewport: bool = False,
) -> Scene:
    """Return the JSON of `panels` and `control`, with a checksum as its revision.

    Grid rows are `row_height` pixels high; with `fill_viewport` they grow to fill the window.
    """
    layout = {"row_height": row_height, "fill": fill_viewport}
    content = serialize_json({"panels": panels, "control": control, **layout})
    scene = Scene(f'{content[:-1]},"revision":{zlib.crc32(content.encode())}}}')
    scene.has_row_data = any(panel.has_row_data for panel in panels)
    return scene


def build_auto_height_scene(panel: Panel) -> str:
    """Return the scene JSON of `panel` alone, tall enough for every label on its y axis."""
    label_count = len(panel.figure["layout"]["yaxis"]["tickvals"])
    return build_scene([panel], row_height=110 + 28 * label_count)


def serialize_json(value: Any) -> str:
    """Return `value` as JSON, with NumPy arrays as lists and non-finite numbers as null."""
    return to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()
