"""Translation of pointer strokes into changes of the settings `drawn`, `erased` and `moved`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PositiveFloat

from logreg_core.datasets.synthetic import build_edited_points
from logreg_core.errors import InputError
from logreg_core.experiment.settings import DataSettings
from logreg_core.limits import MAX_DRAWN_POINTS

Point = Sequence[float]


class Stroke(BaseModel):
    """The browser's message for a stroke. A move has two points: its start and its end.

    The tab stores unacknowledged strokes across upgrades, so the field names must not change.
    """

    kind: Literal["add", "erase", "move", "clear"]
    points: list[tuple[FiniteFloat, FiniteFloat]] = Field([], max_length=MAX_DRAWN_POINTS)
    colour: int = 0  # the class index of added points
    reach: tuple[PositiveFloat, PositiveFloat] = (1, 1)  # the brush's x and y radii, in data units
    at: int | None = None  # its sequence number among the tab's events, once released


def compute_stroke_changes(data: DataSettings, stroke: Mapping[str, Any]) -> dict[str, Any]:
    """Return new setting values, by name, that apply `stroke` (a `Stroke` as a dict) to `data`."""
    if stroke["kind"] == "add":
        return compute_add_changes(data, stroke["points"], stroke["colour"])
    if stroke["kind"] == "erase":
        return compute_erase_changes(data, stroke["points"], stroke["reach"])
    if stroke["kind"] == "move":
        start, end = stroke["points"]
        return compute_move_changes(data, start, end, stroke["reach"])
    return {"drawn": (), "erased": (), "moved": ()}


def compute_move_changes(
    data: DataSettings, start: Point, end: Point, radii: Point
) -> dict[str, Any]:
    """Return the setting changes to `data` that move the point nearest to `start` to `end`.

    The dict is empty if no point is within the (x, y) `radii` of `start`. The point stays in its
    training or test set.
    """
    points, _, is_present = build_edited_points(data)
    distances = np.where(is_present, np.hypot(*((points - start) / radii).T), np.inf)
    if not len(distances) or distances.min() > 1:
        return {}
    index, (x, y) = int(distances.argmin()), (round(value, 2) for value in end)
    if (drawn_index := index - len(points) + len(data.drawn)) >= 0:
        drawn = list(data.drawn)
        drawn[drawn_index] = x, y, drawn[drawn_index][2]
        return {"drawn": tuple(drawn)}
    return {"moved": (*(move for move in data.moved if move[0] != index), (index, x, y))}


def compute_add_changes(
    data: DataSettings, points: Sequence[Point], class_index: int
) -> dict[str, Any]:
    """Return the setting changes to `data` that add the (x, y) `points` to class `class_index`."""
    if len(data.drawn) + len(points) > MAX_DRAWN_POINTS:
        raise InputError(f"A drawing holds up to {MAX_DRAWN_POINTS:,} points. Clear it to go on.")
    return {"drawn": (*data.drawn, *((round(x, 2), round(y, 2), class_index) for x, y in points))}


def compute_erase_changes(
    data: DataSettings, path: Sequence[Point], radii: Point
) -> dict[str, Any]:
    """Return the setting changes to `data` that erase the points within (x, y) `radii` of `path`.

    Distances are to the vertices of `path`, not its segments. Unplotted points are erased too.
    """
    points, _, is_present = build_edited_points(data)
    scale, vertices = np.array(radii), np.array(path).reshape(-1, 2)
    in_bounds = (points >= vertices.min(axis=0) - scale) & (points <= vertices.max(axis=0) + scale)
    candidates = np.flatnonzero(is_present & in_bounds.all(axis=1))
    scaled, is_erased = points[candidates] / scale, np.zeros(len(candidates), dtype=bool)
    for vertex in vertices / scale:
        is_erased |= np.hypot(*(scaled - vertex).T) <= 1
    if len(data.erased) + is_erased.sum() > MAX_DRAWN_POINTS:
        raise InputError(f"Up to {MAX_DRAWN_POINTS:,} points can be erased. Use fewer rows.")
    return {"erased": (*data.erased, *candidates[is_erased].tolist())}
