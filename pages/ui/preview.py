"""The preview route's handlers: they apply a drag's events to the displayed board and rebuild it.

They run outside the page's script, so they use neither the session nor the cache.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.board import ThresholdBoard, build_board_payload
from logreg_core.charts.figures import Spec
from logreg_core.charts.scene import serialize_json
from logreg_core.datasets.drawing import Stroke, compute_stroke_changes
from logreg_core.errors import InputError
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.links import exceeds_link_work_limit
from logreg_core.experiment.settings import Experiment
from logreg_core.experiment.transitions import SettingEvent, apply_setting_changes
from logreg_core.explain.preview import PreviewTooSlowError, fit_final, fit_preview
from logreg_core.explain.projection import can_plot_features, choose_axis_feature, freeze_axes
from logreg_core.lessons.state import LessonState
from logreg_core.results import Run

BoardBuilder = Callable[[Experiment, Predictions], str | ThresholdBoard]
AxisRange = tuple[FiniteFloat, FiniteFloat]

MAX_LESSON_PREVIEW_ROWS = 20_000
TOO_LARGE_MESSAGE = "Too large to refit as you drag: the charts change when you let go."


class _BoardRequest(BaseModel):
    events: list[SettingEvent | Stroke] = Field(max_length=20)
    ranges: tuple[AxisRange, AxisRange] | None = None  # of the displayed boundary chart
    is_pointer_idle: bool = False  # there is time for a slower solver
    allow_large_data: bool = False  # the drag has ended, on data too large to preview during it
    is_final: bool = False  # the drag has ended, and the client requests the final board


class _LessonRequest(BaseModel):
    events: list[dict[str, Any]] = Field(max_length=20)


class PrecomputedBoard(NamedTuple):
    """A final board from the preview route, which the page's rerun reuses instead of refitting."""

    experiment: Experiment
    predictions: Predictions
    content: str | ThresholdBoard


def _serialize_pause(message: str) -> str:
    """Return the JSON response that pauses the preview and displays `message`."""
    return serialize_json({"is_preview": True, "pause_message": message})


@dataclass(frozen=True, eq=False)
class LessonPreviewContext:
    """A displayed lesson. Its previews are exact fits, since its text quotes their numbers."""

    lesson_state: LessonState
    last_event_id: int  # `lesson_state` includes the events up to this one

    def handle_request(self, payload: dict[str, Any], is_congested: bool) -> str:
        """Return the lesson's JSON after the events in `payload`. `is_congested` has no effect."""
        state = self.lesson_state
        for event in _LessonRequest.model_validate(payload).events:
            if not (isinstance(event.get("at"), int) and event["at"] <= self.last_event_id):
                state = state.apply_event(event)
        data = state.experiment.data
        has_too_many_rows = data.is_generated and data.size > MAX_LESSON_PREVIEW_ROWS
        if has_too_many_rows or exceeds_link_work_limit(state.experiment):
            return _serialize_pause(TOO_LARGE_MESSAGE)
        try:
            return serialize_json(state.build_payload(preview=True))
        except InputError as error:
            return _serialize_pause(str(error))


@dataclass(frozen=True, eq=False)
class PreviewContext:
    """A displayed board, with the experiment and the run that it was built from."""

    experiment: Experiment
    run: Run
    build_board: BoardBuilder
    last_event_id: int  # `experiment` includes the events up to this one
    # Set only if `build_board` returns the same board as the page's rerun.
    on_precomputed: Callable[[PrecomputedBoard], None] | None = None

    def handle_request(self, payload: dict[str, Any], is_congested: bool) -> str:
        """Return the board's JSON after the events in `payload`. Raise ValueError on invalid input.

        With `is_congested`, a preview uses the fastest solver.
        """
        request = _BoardRequest.model_validate(payload)
        if request.is_final:
            return serialize_json(self._build_final_payload(request))
        try:
            experiment = self._apply_events(self._fixed_axis_experiment, request)
            run, is_newton_substitute = fit_preview(
                self.run,
                experiment.run_config,
                prefer_speed=is_congested or not request.is_pointer_idle,
                is_single=request.allow_large_data and not is_congested,
            )
            view = experiment.view
            with freeze_axes(request.ranges):
                content = self.build_board(experiment, evaluate_run(run, view.rows, view.focus))
        except PreviewTooSlowError:
            return _serialize_pause(TOO_LARGE_MESSAGE)
        except InputError as error:
            return _serialize_pause(str(error))
        data = build_board_payload(content, view.threshold, preview=True)
        return serialize_json(data | {"stale_panels": ["cost"] if is_newton_substitute else []})

    def _build_final_payload(self, request: _BoardRequest) -> Spec | None:
        """Return the board's data after a drag, or None to leave the fit to the page's rerun."""
        if not self.on_precomputed:
            return None
        try:
            experiment = self._apply_events(self.experiment, request)
            view, config = experiment.view, experiment.run_config
            run = self.run if config == self.run.run_config else fit_final(self.run, config)
            predictions = evaluate_run(run, view.rows, view.focus)
            content = self.build_board(experiment, predictions)
        except (PreviewTooSlowError, InputError):
            return None
        self.on_precomputed(PrecomputedBoard(experiment, predictions, content))
        return build_board_payload(content, view.threshold)

    @cached_property
    def _fixed_axis_experiment(self) -> Experiment:
        """The experiment with an explicit `axis`, so the feature can't change during a drag."""
        if can_plot_features(self.run):
            return self.experiment
        axis = choose_axis_feature(self.run, self.experiment.view.axis)
        return self.experiment.replace_settings(axis=axis)

    def _apply_events(self, experiment: Experiment, request: _BoardRequest) -> Experiment:
        """Return `experiment` after the events of `request` that it does not include yet."""
        for event in request.events:
            if event.at is not None and event.at <= self.last_event_id:
                continue
            if isinstance(event, SettingEvent):
                experiment = apply_setting_changes(experiment, **event.changes)
            elif experiment.data.is_generated:
                changes = compute_stroke_changes(experiment.data, dict(event))
                experiment = apply_setting_changes(experiment, **changes)
        return experiment
