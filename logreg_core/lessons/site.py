"""Export lessons as static HTML, with a precomputed payload for each combination of controls."""

import json
import math
import shutil
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from markupsafe import Markup

from logreg_core.charts.assets import find_plotly_bundle
from logreg_core.charts.figures import Spec
from logreg_core.charts.scene import serialize_json
from logreg_core.errors import InputError
from logreg_core.experiment.links import exceeds_link_work_limit
from logreg_core.export import markup
from logreg_core.export.page import ComponentBlock, compress_to_base64, render_page
from logreg_core.lessons.controls import build_controls
from logreg_core.lessons.files import LESSON_DIRECTORY, Lesson, list_lesson_names, read_lesson
from logreg_core.lessons.state import LessonState

MAX_LESSON_BYTES = 3_000_000
MAX_SITE_BYTES = 17_000_000  # of payloads; with Plotly and the pages, the site is under 25 MB
MAX_COMBINATIONS = 300
StepsByControl = dict[str, Sequence[Any]]


class _SizedLesson(NamedTuple):
    state: LessonState
    payload_bytes: int  # for one combination of control values
    steps: StepsByControl  # all that are cheap enough to precompute


def export_lesson_html(state: LessonState) -> str:
    """Return a self-contained HTML file of the lesson, which opens in `state`."""
    steps = _select_steps(_measure_lesson(state), MAX_LESSON_BYTES)
    data = _build_mount_data(state, steps) | {"results": _precompute_payloads(state.lesson, steps)}
    note = "This file works offline, and holds none of your data."
    blocks = ComponentBlock("site.js", data), markup.render_paragraph(note, muted=True)
    return render_page(state.lesson.front_matter.title, blocks, layout="lesson")


def publish_site(
    output_directory: Path,
    custom_directory: Path | None = None,
    report_progress: Callable[[str], None] = lambda _: None,
) -> None:
    """Write all lessons as a static site in `output_directory`; `report_progress` gets each title.

    Lessons in `custom_directory` are added, and replace built-in lessons of the same name.
    """
    directories = dict.fromkeys(list_lesson_names(), LESSON_DIRECTORY)
    if custom_directory:
        if not (custom_names := list_lesson_names(custom_directory)):
            raise InputError(f"“{custom_directory}” holds no lessons, which are .md files.")
        directories |= dict.fromkeys(custom_names, custom_directory)
    lessons = [read_lesson(name, directories[name]) for name in sorted(directories)]
    # Nothing is written until all is computed, so that an invalid lesson leaves the site intact.
    files: dict[str, str] = {}
    sized_lessons = [_measure_lesson(LessonState(lesson, {})) for lesson in lessons]
    byte_budgets = _allocate_bytes(sized_lessons)
    for index, sized in enumerate(sized_lessons):
        lesson, steps = lessons[index], _select_steps(sized, byte_budgets[index])
        title, script_path = lesson.front_matter.title, f"results/{lesson.name}.js"
        payloads = json.dumps(_precompute_payloads(lesson, steps))
        files[script_path] = f"window.labResults = {payloads};"
        next_url = _build_url(lessons[index + 1]) if index + 1 < len(lessons) else None
        data = _build_mount_data(sized.state, steps)
        data |= {"results_url": quote(script_path), "next_lesson": next_url}
        blocks = _render_navigation(lessons, index), ComponentBlock("site.js", data)
        files[f"{lesson.name}.html"] = render_page(title, blocks, layout="lesson", link_plotly=True)
        count, total = _count_combinations(steps), _count_combinations(sized.steps)
        note = f" (with {count} of the {total:,} positions of its controls)"
        report_progress(title + note if count < total else title)
    files.setdefault("index.html", files[f"{lessons[0].name}.html"])
    _write_site(output_directory, files)


def _write_site(directory: Path, files: dict[str, str]) -> None:
    """Write `files` (text by path) and Plotly to `directory`; raise InputError on failure."""
    try:
        if (directory / "index.html").exists() and not (directory / "results").is_dir():
            raise InputError(f"“{directory}” holds another site. Give a new or an empty directory.")
        (directory / "results").mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (directory / name).write_text(text, encoding="utf-8")
        shutil.copyfile(find_plotly_bundle(), directory / find_plotly_bundle().name)
        # Without this file, GitHub Pages omits names that start with an underscore.
        (directory / ".nojekyll").touch()
    except OSError as error:
        raise InputError(f"“{directory}” can't be written: {error.strerror}.") from error


def _build_url(lesson: Lesson) -> str:
    """Return the relative, percent-encoded URL of the HTML page for `lesson`."""
    return quote(f"{lesson.name}.html")


def _render_navigation(lessons: Sequence[Lesson], current_index: int) -> Markup:
    """Return an HTML menu of links to `lessons`, with the one at `current_index` marked."""
    items = (
        Markup('<li><a href="{}" aria-current="{}">{}</a></li>').format(
            _build_url(lesson),
            "page" if index == current_index else "false",
            lesson.front_matter.title,
        )
        for index, lesson in enumerate(lessons)
    )
    summary = markup.render_tag("summary", "", f"Lesson {current_index + 1} of {len(lessons)}")
    details = markup.render_tag("details", "", summary, markup.render_tag("ol", "", *items))
    return markup.render_tag("nav", "lab-contents", markup.render_strong("Logreg Lab"), details)


def _pack_payload(state: LessonState, steps: StepsByControl | None = None) -> str:
    """Return the payload of `state` as gzipped, base64-encoded JSON."""
    return compress_to_base64(serialize_json(state.build_payload(steps=steps)).encode())


def _build_mount_data(state: LessonState, steps: StepsByControl) -> Spec:
    """Return what site.js displays first, and the values that its Reset button restores."""
    initial_values = LessonState(state.lesson, {}).control_values
    return {
        "initial_data": _pack_payload(state, steps),
        "threshold": state.experiment.view.threshold,
        "default_state": initial_values | {"threshold": state.lesson.experiment.view.threshold},
    }


def _allocate_bytes(lessons: Sequence[_SizedLesson]) -> list[int]:
    """Return each lesson's byte budget: what it requires, scaled to fit `MAX_SITE_BYTES`."""
    required = [
        min(MAX_LESSON_BYTES, lesson.payload_bytes * _count_combinations(lesson.steps))
        for lesson in lessons
    ]
    return [int(size * min(1, MAX_SITE_BYTES / sum(required))) for size in required]


def _measure_lesson(state: LessonState) -> _SizedLesson:
    """Return `state` with its payload's size, and each control's steps within the work limit."""
    steps: StepsByControl = {
        name: [
            step
            for step in control.declaration.steps
            if not exceeds_link_work_limit(LessonState(state.lesson, {name: step}).experiment)
        ]
        for name, control in build_controls(state.lesson).items()
    }
    return _SizedLesson(state, len(_pack_payload(state)), steps)


def _count_combinations(steps: StepsByControl) -> int:
    """Return the number of value combinations: the product of the controls' step counts."""
    return math.prod(map(len, steps.values()))


def _select_steps(lesson: _SizedLesson, max_bytes: int) -> StepsByControl:
    """Return the control values to precompute in `max_bytes`, with the initial and current ones."""
    initial_values = LessonState(lesson.state.lesson, {}).control_values
    step_counts = {name: len(steps) for name, steps in lesson.steps.items()}

    def subsample_steps(name: str) -> list[Any]:
        steps = lesson.steps[name]
        indices = np.linspace(0, len(steps) - 1, step_counts[name]).round().astype(int)
        required = initial_values[name], lesson.state.control_values[name]
        return list(dict.fromkeys([*(steps[index] for index in indices), *required]))

    max_combinations = min(MAX_COMBINATIONS, max_bytes // lesson.payload_bytes)
    while True:
        selected: StepsByControl = {name: subsample_steps(name) for name in step_counts}
        if _count_combinations(selected) <= max_combinations or not any(step_counts.values()):
            return selected
        step_counts[max(step_counts, key=step_counts.__getitem__)] -= 1


def _precompute_payloads(lesson: Lesson, steps: StepsByControl) -> list[tuple[list[Any], str]]:
    """Return the control values and the packed payload for each combination of `steps`."""
    combinations = (dict(zip(steps, values, strict=True)) for values in product(*steps.values()))
    states = (LessonState(lesson, changes) for changes in combinations)
    return [([*state.control_values.values()], _pack_payload(state, steps)) for state in states]
