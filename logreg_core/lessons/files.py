"""Parse a lesson file into its front matter, initial experiment and text templates."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from logreg_core.errors import InputError
from logreg_core.experiment.settings import SETTINGS, Experiment
from logreg_core.experiment.sources import get_initial_settings
from logreg_core.formatting import format_list
from logreg_core.paths import APP_ROOT

LESSON_DIRECTORY = APP_ROOT / "pages" / "lesson_texts"
PROBE = "probe"  # the control that moves one example along a chart; it is not a setting
_FILE_PATTERN = re.compile(
    r"\s*\+\+\+\s*\n(?P<toml>.*?)\n\+\+\+\s*\n(?P<text>.*?)\n## Predict\s*\n(?P<question>.*?)"
    r"\n## Answer\s*\n(?P<answer>.*?)(?:\n## Then\s*\n(?P<then>.*))?",
    re.DOTALL,
)


class LessonError(InputError):
    """The file of the lesson `name` is invalid."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"The lesson {name}.md can't be read: {reason}.")


class FrontMatter(BaseModel):
    """The TOML block of a lesson file. The field names are its documented keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str
    chart: str = "playground"
    controls: tuple[str, ...] = ()
    goal: str = ""
    reached: str = ""
    choices: tuple[str, ...] = ()
    correct: str = ""
    claims: tuple[str, ...] = ()
    stops: dict[str, tuple[Any, ...]] = {}
    settings: dict[str, Any] = {}


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    front_matter: FrontMatter
    experiment: Experiment  # the initial one
    templates: Mapping[str, str]  # Markdown, by section: text, question, answer, then, goal


def list_lesson_names(directory: Path = LESSON_DIRECTORY) -> list[str]:
    """Return the sorted stems of the Markdown files in `directory`."""
    return sorted(path.stem for path in directory.glob("*.md"))


def read_lesson(name: str, directory: Path = LESSON_DIRECTORY) -> Lesson:
    """Return the lesson in the file `name`.md of `directory`."""
    return parse_lesson(name, (directory / f"{name}.md").read_text("utf-8-sig", errors="replace"))


@lru_cache(100)  # equal sources give the same object, whose identity keys the result caches
def parse_lesson(name: str, source: str) -> Lesson:
    """Return the lesson `name` from the file content `source`, or raise `LessonError`."""
    if not (match := _FILE_PATTERN.fullmatch(source)):
        raise LessonError(
            name, "it needs a +++ block, a text, “## Predict” and “## Answer”, in order"
        )
    sections = {section: text.strip() for section, text in match.groupdict("").items()}
    try:
        front_matter = FrontMatter(**tomllib.loads(sections.pop("toml")))
        _validate_front_matter(name, front_matter)
        initial_settings = get_initial_settings(str(front_matter.settings.get("source", "blobs")))
        experiment = Experiment().replace_settings(**initial_settings | front_matter.settings)
    except tomllib.TOMLDecodeError as error:
        raise LessonError(name, str(error)) from None
    except ValidationError as error:
        first_error = error.errors()[0]
        raise LessonError(name, f"{first_error['loc'][-1]}: {first_error['msg']}") from None
    return Lesson(name, front_matter, experiment, sections | {"goal": front_matter.goal})


def _validate_front_matter(name: str, front_matter: FrontMatter) -> None:
    """Raise LessonError for the lesson `name` if `front_matter` is invalid or inconsistent."""
    setting_names = {*front_matter.settings, *set(front_matter.controls) - {PROBE}}
    if unknown := setting_names - SETTINGS.keys():
        raise LessonError(name, f"there is no setting {format_list(sorted(unknown))}")
    if bool(front_matter.goal) != bool(front_matter.reached):
        raise LessonError(name, "“goal” and “reached” go together")
    if front_matter.correct and front_matter.correct not in front_matter.choices:
        raise LessonError(name, "“correct” must be one of the “choices”")
    if front_matter.settings.get("source") == "file":
        raise LessonError(name, "its source must be generated data or a sample")
