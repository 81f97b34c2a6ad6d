"""Specs of the browser controls that edit one setting each."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import inf
from typing import Any

from logreg_core.charts.figures import Spec
from logreg_core.experiment.declaration import Declaration
from logreg_core.experiment.settings import SETTINGS

SUBDIVISION_COUNT = 5  # slider intervals between two declared steps


def build_control_spec(name: str, value: Any, options: Sequence[Any] = ()) -> Spec:
    """Return the spec of setting `name` at `value`: a slider, `options` menu, switch or counter."""
    declaration = SETTINGS[name]
    if declaration.steps:
        return build_slider_spec(name, value) | {"kind": "slider"}
    spec = _build_base_spec(name, value, declaration)
    if options:
        labels = [declaration.format_value(option) for option in options]
        return spec | {"kind": "menu", "values": list(options), "labels": labels}
    if isinstance(value, bool):
        return spec | {"kind": "switch"}
    counter = {"kind": "counter", "values": [], "labels": [], "is_integer": True}
    return spec | _get_bounds(declaration) | counter


def build_slider_spec(
    name: str,
    value: Any,
    positions: Sequence[Any] | None = None,
    declaration: Declaration | None = None,
) -> Spec:
    """Return a slider for setting `name` (or `declaration`), with `value` among its positions.

    Typed input snaps to explicit `positions`, since a static page has scenes for those only.
    """
    declaration = declaration or SETTINGS[name]
    distinct = {*(positions or _subdivide_steps(tuple(declaration.steps))), value}
    ascending = sorted(distinct, key=lambda position: -inf if position is None else position)
    return {
        **_build_base_spec(name, value, declaration),
        **_get_bounds(declaration),
        "values": ascending,
        "labels": [declaration.format_value(position) for position in ascending],
        "snaps": positions is not None,
        "percent": declaration.is_percent,
        "is_integer": isinstance(declaration.steps[-1], int),
    }


def _build_base_spec(name: str, value: Any, declaration: Declaration) -> Spec:
    """Return the fields that every control's spec shares: name, label, help text and value."""
    return {"name": name, "label": declaration.label, "help": declaration.help, "value": value}


def _get_bounds(declaration: Declaration) -> Spec:
    """Return the control spec's "low", "excludes_low" and "high"; a missing bound is None."""
    bounds = declaration.bounds
    low = bounds.get("ge", bounds.get("gt"))
    return {"low": low, "excludes_low": "gt" in bounds, "high": bounds.get("le")}


@lru_cache
def _subdivide_steps(steps: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return `steps` and round values between them, so that a drag moves the charts smoothly."""
    numbers = [step for step in steps if step is not None]
    number_type = type(numbers[-1])
    interpolated = (
        number_type(float(f"{low + (high - low) * index / SUBDIVISION_COUNT:.2g}"))
        for low, high in pairwise(numbers)
        for index in range(1, SUBDIVISION_COUNT)
    )
    return *steps, *interpolated
