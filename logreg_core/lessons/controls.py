"""A lesson's controls: settings, and the probe and manual weights that affect only its chart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from logreg_core.assess.scale import MAX_SLIDER_STEPS, choose_step_size, compute_multiples
from logreg_core.charts.figures import Spec
from logreg_core.charts.replay import get_parameter_names
from logreg_core.charts.setting_controls import build_slider_spec
from logreg_core.experiment.declaration import Declaration
from logreg_core.experiment.settings import SETTINGS
from logreg_core.experiment.settings.goal import GOAL_SETTINGS
from logreg_core.formatting import format_list
from logreg_core.lessons.files import PROBE, Lesson, LessonError
from logreg_core.lessons.runs import WEIGHT_PREFIX, get_initial_run

_INITIAL_WEIGHTS = (0.0, -1.0, 1.0, 0.0)
_PROBE_RANGES = {"losses": (-6, 6), "models": (-1.5, 2.5)}  # the x-axis range of each chart


@dataclass(frozen=True)
class Control:
    name: str
    declaration: Declaration  # always has steps, and its default is the lesson's initial value

    @property
    def is_slider(self) -> bool:
        """Whether the control is a slider, which is the case if its steps are numbers."""
        return not isinstance(self.declaration.steps[-1], bool | str)

    def parse_value(self, raw_value: Any) -> Any:
        """Return `raw_value`, from a link or the browser, parsed; the default if it is invalid."""
        steps, bounds = self.declaration.steps, self.declaration.bounds
        default = self.declaration.default
        if not self.is_slider or raw_value is None:
            matches = (step for step in steps if str(step).lower() == str(raw_value).lower())
            return next(matches, default)
        try:
            value = type(steps[-1])(float(raw_value))
        except (ValueError, TypeError, OverflowError):
            return default
        meets_minimum = value > bounds["gt"] if "gt" in bounds else value >= bounds["ge"]
        return value if meets_minimum and value <= bounds["le"] else default

    def build_spec(self, value: Any, steps: Sequence[Any] | None = None) -> Spec:
        """Return the browser's spec of the control at `value`, restricted to `steps` if given."""
        declaration = self.declaration
        if self.name not in SETTINGS and not steps:  # the probe and weights take finer steps
            steps = _build_uniform_steps(declaration.steps[0], declaration.steps[-1], 100)
            return build_slider_spec(self.name, value, steps, declaration) | {"snaps": False}
        if self.is_slider:
            return build_slider_spec(self.name, value, steps, declaration)
        steps = steps or declaration.steps
        return {
            "name": self.name,
            "choice": True,
            "values": steps,
            "labels": [declaration.format_value(step) for step in steps],
            "label": declaration.label,
            "help": declaration.help,
            "value": value,
        }


@lru_cache(100)
def build_controls(lesson: Lesson) -> Mapping[str, Control]:
    """Return the controls that `lesson` lists and those that its chart adds, by name."""
    front_matter, names = lesson.front_matter, list(lesson.front_matter.controls)
    if front_matter.chart == "goal":
        names += GOAL_SETTINGS[lesson.experiment.aim.goal]
    declarations = {
        name: _declare_probe(lesson) if name == PROBE else _adapt_setting(lesson, name)
        for name in names
    }
    if front_matter.chart == "by-hand":
        declarations |= _declare_weights(lesson)
    if unknown := front_matter.stops.keys() - declarations.keys():
        raise LessonError(
            lesson.name, f"{format_list(sorted(unknown))} has stops, but is no control"
        )
    for name in front_matter.stops:
        declarations[name] = _restrict_steps(lesson, name, declarations[name])
    return {name: Control(name, declaration) for name, declaration in declarations.items()}


def _adapt_setting(lesson: Lesson, name: str) -> Declaration:
    """Return the declaration of setting `name`, with steps and the lesson's initial value."""
    declaration, value = SETTINGS[name], lesson.experiment[name]
    steps = declaration.steps or [option for option in declaration.options if option != "file"]
    if not steps and isinstance(declaration.default, bool):
        steps = (True, False)
    if not steps and declaration.bounds.keys() >= {"ge", "le"}:
        steps = _build_round_steps(declaration, value or 1)
    if not steps or name == "threshold":
        raise LessonError(lesson.name, f"“{name}” can't be a control")
    return replace(declaration, default=value, steps=steps)


def _build_round_steps(declaration: Declaration, initial_value: float) -> list[Any]:
    """Return multiples of 5% for a percentage, otherwise a 1-2-5 series around `initial_value`."""
    if declaration.is_percent:
        return [index / 20 for index in range(1, 20)]
    exponent = math.floor(math.log10(abs(initial_value)))
    series = [float(f"{digit}e{exponent + shift}") for shift in (-1, 0, 1) for digit in (1, 2, 5)]
    value_type = float if isinstance(declaration.default, float) else int
    steps = (value_type(step) for step in series if step <= declaration.bounds["le"])
    return sorted({step for step in steps if step >= declaration.bounds["ge"]})


def _restrict_steps(lesson: Lesson, name: str, declaration: Declaration) -> Declaration:
    """Return `declaration` with only the lesson's `[stops]` for `name` and the initial value."""
    try:
        steps = [
            lesson.experiment.replace_settings(**{name: value})[name]
            if name in SETTINGS
            else float(value)
            for value in lesson.front_matter.stops[name]
        ]
    except (ValueError, TypeError):  # pydantic's ValidationError is a ValueError
        steps = []
    if len(steps) < 2:
        raise LessonError(
            lesson.name, f"“{name}” needs two or more stops, each a value that it can take"
        )
    if not Control(name, declaration).is_slider:
        return replace(declaration, steps=list(dict.fromkeys([*steps, declaration.default])))
    numbers = sorted({*steps, declaration.default} - {None})
    steps = [None, *numbers] if declaration.default is None else numbers
    return replace(declaration, steps=steps, bounds={"ge": numbers[0], "le": numbers[-1]})


def _build_uniform_steps(low: float, high: float, max_count: int) -> list[float]:
    """Return slider values from `low` to `high` at a round spacing, about `max_count` at most."""
    spacing = choose_step_size((high - low) * MAX_SLIDER_STEPS / max_count)
    indices = np.arange(np.ceil(low / spacing), np.floor(high / spacing) + 1)
    return compute_multiples(indices, spacing).tolist()


def _declare_slider(default: float, label: str, help: str, steps: list[float]) -> Declaration:
    """Return the `Declaration` of a slider over `steps`, bounded by the first and last step."""
    return Declaration(default, label, help, {"ge": steps[0], "le": steps[-1]}, steps=steps)


def _declare_probe(lesson: Lesson) -> Declaration:
    """Return the declaration of the slider that moves one example along the chart's x axis."""
    initial, chart = get_initial_run(lesson), lesson.front_matter.chart
    if chart in _PROBE_RANGES:
        label = f"Score z of one {initial.predictions.positive_name} case"
        steps = _build_uniform_steps(*_PROBE_RANGES[chart], 25)
        return _declare_slider(1.0, label, "The dot shows what each model charges for it.", steps)
    features = initial.fitted_run.dataset.get_numeric_features()
    if chart != "line-and-sigmoid" or not len(features) == len(initial.fitted_run.term_names) == 1:
        raise LessonError(
            lesson.name, "a probe is for “losses”, “models”, or “line-and-sigmoid” on one number"
        )
    [(name, values)] = features.items()
    steps = _build_uniform_steps(values.min(), values.max(), 40)
    median_step = min(steps, key=lambda step: abs(step - np.median(values)))
    label = name[:1].upper() + name[1:]
    return _declare_slider(median_step, label, "The dot shows each model's output.", steps)


def _declare_weights(lesson: Lesson) -> dict[str, Declaration]:
    """Return a slider declaration for the bias and for each weight, by control name."""
    run = get_initial_run(lesson).fitted_run
    names = get_parameter_names(run)
    if len(names) > len(_INITIAL_WEIGHTS) or len(run.dataset.classes) > 2:
        raise LessonError(
            lesson.name, "weights are set by hand for two classes and up to three terms"
        )
    tooltip = "The features are standardised, so a weight is per standard deviation."
    steps = _build_uniform_steps(-5, 5, 10)
    return {
        f"{WEIGHT_PREFIX}{index}": _declare_slider(
            _INITIAL_WEIGHTS[index], f"Weight of {name}" if index else "Bias", tooltip, steps
        )
        for index, name in enumerate(names)
    }
