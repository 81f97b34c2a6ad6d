"""Render a lesson's templates to HTML, for each step of the threshold slider.

An expression that reads `here` becomes a slot: an empty element whose value is sent separately,
so that the Markdown around it is converted once and the browser updates only the numbers.
"""

import html
import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree.ElementTree import tostring

import numpy as np
from pydantic import ValidationError

from logreg_core.arrays import Floats
from logreg_core.charts.figures import Spec
from logreg_core.charts.text import UNDEFINED, format_metric
from logreg_core.formatting import format_number, format_percent
from logreg_core.lessons.context import ARRAY_METHODS, TemplateContext
from logreg_core.lessons.files import Lesson, LessonError
from logreg_core.lessons.runs import LessonRun, get_initial_run

if TYPE_CHECKING:  # imported on first use, to keep them out of the app's startup
    from jinja2 import Environment, Template
    from markdown_it import MarkdownIt

_EXPRESSION = re.compile(r"\{\{(-?)((?:(?!-?\}\}).)*)(-?)\}\}", re.DOTALL)
_HERE = re.compile(r"\bhere\b")
# A slot's placeholder is all digits, which Markdown and LaTeX both pass through as one token.
_SLOT_FORMAT = "7357{:03}7357"
_SLOT = re.compile(r"7357(\d{3})7357")
_INITIAL_RUN_NOTE = "*These numbers are for the settings that the lesson opens with.*"


class RenderedText(NamedTuple):
    markdown: str  # with slot placeholders
    slot_values: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class TextRenderer:
    lesson: Lesson
    run: LessonRun  # at the current control values

    def render_snapshot(self, threshold: float | None) -> Spec:
        """Return the snapshot columns that static/lesson.js reads, at one `threshold`."""
        thresholds = np.array([self.run.predictions.scale.resolve_threshold(threshold)])
        return {
            name: values[0]
            for table in self.render_tables(thresholds)
            for name, values in table["columns"].items()
        }

    def render_tables(self, thresholds: Floats) -> Iterator[Spec]:
        """Yield snapshot tables over `thresholds`: section HTML, slot values and goal status."""
        for section, template in self._templates.items():
            texts = self._render_at_thresholds(template, thresholds)
            markdowns, slot_values = zip(*texts, strict=True)
            yield _build_table(f"lesson_{section}", markdowns, _convert_markdown)
            yield _build_table(f"lesson_{section}_values", slot_values, list)
        condition = f"{{% if {self.lesson.front_matter.reached or 'false'} %}}yes{{% endif %}}"
        results = self._render_at_thresholds(condition, thresholds)
        yield _build_table("lesson_reached", [text.markdown == "yes" for text in results], bool)

    @property
    def _templates(self) -> dict[str, str]:
        """The templates by section, with a note for when the quoted numbers are out of date."""
        templates = dict(self.lesson.templates)
        quoted = [match[2] for text in templates.values() for match in _EXPRESSION.finditer(text)]
        if quoted and not any(map(_HERE.search, quoted)):
            is_modified = self.run.experiment != self.lesson.experiment
            condition = "true" if is_modified else "here.threshold != run.threshold"
            templates["text"] += f"\n\n{{% if {condition} %}}{_INITIAL_RUN_NOTE}{{% endif %}}"
        return templates

    def _render_at_thresholds(self, template: str, thresholds: Floats) -> list[RenderedText]:
        """Return `template` at each threshold, rendering it only where a dependency changes."""
        predictions = self.run.predictions
        sweep_rows = predictions.sweep.find_indices(predictions.scale.to_cutoffs(thresholds))
        text_by_row: dict[int, RenderedText] = {}
        texts = []
        for threshold, row in zip(thresholds.tolist(), sweep_rows.tolist(), strict=True):
            if (text := text_by_row.get(row)) is None:
                text, dependencies = self._render_template(template, threshold)
                if not dependencies:
                    return [text] * len(thresholds)
                if "threshold" not in dependencies:
                    text_by_row[row] = text
            texts.append(text)
        return texts

    def _render_template(self, template: str, threshold: float) -> tuple[RenderedText, set[str]]:
        """Return `template` at `threshold`, and the threshold-dependent values that it read."""
        from jinja2 import TemplateError

        slot_values: list[str] = []
        dependencies: set[str] = set()

        def add_slot(value: object) -> str:
            slot_values.append(str(value))
            return _SLOT_FORMAT.format(len(slot_values) - 1)

        here = TemplateContext(self.run, threshold, dependencies)
        run = TemplateContext(get_initial_run(self.lesson), self.lesson.experiment.view.threshold)
        try:
            markdown = _compile_template(template).render(here=here, run=run, add_slot=add_slot)
        except (TemplateError, TypeError, LookupError, ArithmeticError, ValidationError) as error:
            raise LessonError(self.lesson.name, " ".join(str(error).split())) from None
        return RenderedText(markdown, tuple(slot_values)), dependencies


def _build_table(name: str, values: Iterable[Hashable], convert: Callable[[Any], Any]) -> Spec:
    """Return `values` as a dictionary-encoded column, with `convert` applied to distinct values."""
    indices: dict[Hashable, int] = {}
    rows = [indices.setdefault(value, len(indices)) for value in values]
    return {"rows": rows, "columns": {name: [*map(convert, indices)]}}


@lru_cache(500)
def _compile_template(template: str) -> "Template":
    """Compile `template`, with each expression that reads `here` wrapped in `add_slot`."""

    def wrap_expression(match: re.Match[str]) -> str:
        wrapped = f"{{{{{match[1]} add_slot({match[2]}) {match[3]}}}}}"
        return wrapped if _HERE.search(match[2]) else match[0]

    return _create_environment().from_string(_EXPRESSION.sub(wrap_expression, template))


@cache
def _create_environment() -> "Environment":
    """Return the sandboxed Jinja environment for lesson templates, with the number filters."""
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    class LessonSandbox(SandboxedEnvironment):
        """Lesson files are shared between users, so a template is untrusted input."""

        def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
            if isinstance(obj, np.ndarray | np.generic):
                return attr in ARRAY_METHODS
            return super().is_safe_attribute(obj, attr, value)

    environment = LessonSandbox(undefined=StrictUndefined)
    environment.filters |= {
        "number": partial(_format_if_defined, format_number),
        "percent": partial(_format_if_defined, format_percent),
        "decimal": partial(_format_if_defined, format_metric),
    }
    return environment


def _format_if_defined(formatter: Callable[..., str], value: float | None, *digits: int) -> str:
    """Return `formatter(value, *digits)`, or `UNDEFINED` if `value` is None or NaN."""
    return UNDEFINED if value is None or math.isnan(value) else formatter(value, *digits)


@lru_cache(1000)
def _convert_markdown(markdown: str) -> str:
    """Return `markdown` as HTML. Raw HTML is escaped, and the result makes no network request."""
    markup = _create_markdown_parser().render(markdown)
    return _SLOT.sub(lambda match: f"<span data-slot='{int(match[1])}'></span>", markup)


@cache
def _create_markdown_parser() -> "MarkdownIt":
    """Return the lessons' Markdown parser, with $…$ math enabled and images disabled."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    parser = MarkdownIt("js-default").disable("image")
    return parser.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, renderer=_convert_latex
    )


def _convert_latex(latex: str, options: dict[str, Any]) -> str:
    """Return `latex` as MathML, or as escaped code if it is invalid."""
    from latex2mathml.converter import convert_to_element

    display = "block" if options["display_mode"] else "inline"
    try:
        formula = convert_to_element(_SLOT.sub(r"{\g<0>}", latex), display=display)
    except Exception:  # the converter's exception classes have no common base
        return f"<code>{html.escape(latex)}</code>"
    # The converter's own serializer does not escape markup.
    for element in formula.iter():
        element.text = element.text and html.unescape(element.text)
        for name in ("href", "style", "class", "id"):
            element.attrib.pop(name, None)
    return tostring(formula, encoding="unicode", short_empty_elements=False)
