"""A student's state in a lesson, and the payload that the browser renders for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from markupsafe import Markup

from logreg_core.charts.board import ThresholdBoard, build_board_payload
from logreg_core.charts.figures import Spec
from logreg_core.errors import InputError
from logreg_core.experiment.conflicts import find_conflicts
from logreg_core.experiment.links import apply_valid_settings
from logreg_core.experiment.settings import SETTINGS, Experiment
from logreg_core.export import markup
from logreg_core.export.attribution import render_attribution
from logreg_core.formatting import format_list
from logreg_core.lessons.charts import CHARTS, EPOCH
from logreg_core.lessons.controls import build_controls
from logreg_core.lessons.files import Lesson, LessonError
from logreg_core.lessons.runs import MAX_CACHED_ROWS, LessonRun, estimate_cache_size
from logreg_core.lessons.text import TextRenderer
from logreg_core.verdict.training import FIT_FINDING_CODES, list_training_findings

PREDICTION_KEY = "predicted"  # the student's answer to the lesson's question, in `changes`
MAX_PREDICTION_LENGTH = 200


@dataclass(frozen=True, eq=False)
class LessonState:
    lesson: Lesson
    changes: dict[str, Any]  # unvalidated: control values, the threshold and the prediction
    replay_epoch: int | None = None  # the epoch that the replay's Step button requested

    @cached_property
    def control_values(self) -> dict[str, Any]:
        """Each control's valid value. No dependent setting is reset, so a change is reversible."""
        return {
            name: control.parse_value(self.changes[name])
            if name in self.changes
            else control.declaration.default
            for name, control in build_controls(self.lesson).items()
        }

    @cached_property
    def experiment(self) -> Experiment:
        """The lesson's experiment with the current control values and threshold."""
        threshold = self.changes.get("threshold", self.lesson.experiment.view.threshold)
        experiment = _apply_controls(self.lesson, self.control_values)
        return apply_valid_settings(experiment, {"threshold": threshold})[0]

    def apply_event(self, event: Mapping[str, Any]) -> LessonState:
        """Return the state after the browser's `event`; `changes` omits values left at default."""
        if event.get("kind") == "reset":
            return LessonState(self.lesson, {})
        key = str(event.get("name", "threshold"))
        updated = LessonState(self.lesson, self.changes | {key: event.get("value", event.get(key))})
        controls, threshold = build_controls(self.lesson), updated.experiment.view.threshold
        changes = {
            name: value
            for name, value in updated.control_values.items()
            if value != controls[name].declaration.default
        }
        if threshold != self.lesson.experiment.view.threshold:
            changes["threshold"] = threshold
        if prediction := updated.changes.get(PREDICTION_KEY):
            changes[PREDICTION_KEY] = str(prediction)[:MAX_PREDICTION_LENGTH]
        return LessonState(self.lesson, changes)

    def build_payload(
        self, *, preview: bool = False, steps: Mapping[str, Sequence[Any]] | None = None
    ) -> Spec:
        """Return the argument of the browser's `LessonView.update`: controls, text and boards.

        `preview` marks a response during a drag. `steps` restricts each control to those values.
        """
        front_matter, values = self.lesson.front_matter, self.control_values
        if front_matter.chart not in CHARTS:
            reason = f"its chart must be {format_list(CHARTS, 20, 'or')}"
            raise LessonError(self.lesson.name, reason)
        specs = {
            name: control.build_spec(values[name], steps[name] if steps else None)
            for name, control in build_controls(self.lesson).items()
        }
        metadata = {
            "name": self.lesson.name,
            **front_matter.model_dump(include={"title", "choices", "correct"}),
            "credit": render_attribution(self.experiment.data),
        }
        payload = {"lesson": metadata, "controls": [*specs.values()], "is_preview": preview}
        try:
            content = _build_content(self.lesson, (*values.items(),), self.replay_epoch)
        except InputError as error:
            if not self.changes.keys() & values.keys():
                raise
            initial_payload = LessonState(self.lesson, {}).build_payload()
            return initial_payload | payload | {"pause_message": str(error)}
        class_count = len(content.text.run.predictions.class_names)
        for name, conflict in find_conflicts(self.experiment.model, class_count).items():
            if name in specs:
                specs[name] |= {"help": conflict.reason, "disabled": conflict.option is None}
        threshold = self.experiment.view.threshold
        return payload | {
            "text_values": content.text.render_snapshot(threshold),
            "boards": [build_board_payload(board, threshold, preview) for board in content.boards],
            "warning": content.warning_html,
            "details": content.footer_html,
        }


def _apply_controls(lesson: Lesson, values: Mapping[str, Any]) -> Experiment:
    """Return the experiment of `lesson`, updated with those control `values` that are settings."""
    settings = {name: value for name, value in values.items() if name in SETTINGS}
    return lesson.experiment.replace_settings(**settings)


class _Content(NamedTuple):
    """The part of a payload that does not depend on the threshold."""

    text: TextRenderer
    boards: list[str | ThresholdBoard]
    footer_html: str
    warning_html: str


def _estimate_content_size(content: _Content) -> int:
    """Return the size of `content` as a cache entry, in rows: twice that of its run."""
    return 2 * estimate_cache_size(content.text.run.fitted_run)


@cached(LRUCache(MAX_CACHED_ROWS, _estimate_content_size), lock=Lock())
def _build_content(
    lesson: Lesson, values: tuple[tuple[str, Any], ...], replay_epoch: int | None
) -> _Content:
    """Return the text and boards of `lesson` at `values`, which are (control name, value) pairs."""
    chart_values = {name: value for name, value in values if name not in SETTINGS}
    if replay_epoch is not None:
        chart_values[EPOCH] = replay_epoch
    run = LessonRun(_apply_controls(lesson, dict(values)), chart_values)
    text, charts = TextRenderer(lesson, run), CHARTS[lesson.front_matter.chart](run)
    boards = [
        _attach_text(board, text) if isinstance(board, ThresholdBoard) else board
        for board in charts.boards
    ]
    # No fixes are offered, because finding one is the student's task.
    findings = list_training_findings(run.fitted_run, allowed=())
    warnings = (markup.render_finding(item) for item in findings if item.code in FIT_FINDING_CODES)
    return _Content(text, boards, charts.footer_html, Markup().join(warnings))


def _attach_text(board: ThresholdBoard, text: TextRenderer) -> ThresholdBoard:
    """Return `board` with the lesson's text as additional snapshot tables."""
    compute = board.compute_snapshots
    return replace(
        board, compute_snapshots=lambda steps: [*compute(steps), *text.render_tables(steps)]
    )


def omit_prediction(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return `changes` without the student's answer, which a link must not reveal."""
    return {name: value for name, value in changes.items() if name != PREDICTION_KEY}
