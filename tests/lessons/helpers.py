"""Build test lessons, and read their payloads as the browser does."""

import json
import re
from html import unescape

from logreg_core.lessons.files import Lesson, parse_lesson
from logreg_core.lessons.state import LessonState


def build_lesson(front_matter='title = "T"', text="Text.") -> Lesson:
    source = f"+++\n{front_matter}\n+++\n{text}\n\n## Predict\nQ?\n\n## Answer\nA.\n"
    return parse_lesson("custom", source)


def extract_text(snapshot, section="text"):
    """Return the plain text of `section` in `snapshot`, with its slots filled."""
    values, html = snapshot[f"lesson_{section}_values"], snapshot[f"lesson_{section}"]
    filled = re.sub(r"<span data-slot='(\d+)'>", lambda match: values[int(match[1])], html)
    return unescape(re.sub("<[^>]*>", "", filled)).strip()


def render_text(lesson, **changes):
    return extract_text(LessonState(lesson, changes).build_payload()["text_values"])


def expand_snapshots(payload):
    """Return the snapshot at each threshold step, or only the text's if there is no slider."""
    control = json.loads(payload["boards"][0]["scene"])["control"] or {}
    if control.get("kind") != "threshold":
        return [payload["text_values"]]
    tables = control["snapshots"]
    return [
        {
            name: values[table["rows"][step] if "rows" in table else step]
            for table in tables
            for name, values in table["columns"].items()
        }
        for step in range(len(tables[0]["columns"]["threshold"]))
    ]
