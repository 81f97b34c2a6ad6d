"""The template context has exactly the expressions that docs/teaching.md lists."""

import re

import pytest

from logreg_core.errors import InputError
from logreg_core.lessons.context import ARRAY_METHODS, TemplateContext
from logreg_core.lessons.runs import LessonRun
from logreg_core.paths import APP_ROOT
from tests.lessons.helpers import build_lesson, render_text

FRONT_MATTER = """title = "T"
chart = "line-and-sigmoid"
controls = ["probe"]
[settings]
source = "breast-cancer"
features = ["mean radius"]
solver = "gradient-descent"
goal = "cost"
"""
REFERENCE = (APP_ROOT / "docs" / "teaching.md").read_text("utf-8").split("| Expression |")[1]
# Each expression in the table's first column, with the attributes that its second column lists.
ATTRIBUTES = {
    expression: re.findall(r"`\.(\w+)`", description)
    for cell, description in re.findall(r"^\| (`.*?) \| (.*) \|$", REFERENCE, re.MULTILINE)
    for expression in re.findall(r"`(.+?)`", cell)
}
DOCUMENTED_METHODS = re.findall(r"`(\w+)\(\)`", REFERENCE)
EXPRESSIONS = [
    *(f"{base}.{name}" for base, names in ATTRIBUTES.items() for name in names),
    *(base for base, names in ATTRIBUTES.items() if not names),
    *(f"run.sweep.counts.{name}" for name in ATTRIBUTES["run.counts"]),
    *(f"run.model.parts[0].{name}" for name in ATTRIBUTES["run.fit"]),
    *(f"run.outputs.{name}()" for name in DOCUMENTED_METHODS),
]


def render_expression(expression):
    template = "{% set x, y, z = 15, 1, -2 %}{{ " + expression + " }}"
    return render_text(build_lesson(FRONT_MATTER, template))


def list_public_names(value):
    return {name for name in dir(value) if not name.startswith("_")}


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_documented_expression_evaluates(expression):
    assert render_expression(f"({expression}) is defined and ({expression}) is not none") == "True"


def test_context_exposes_only_documented_names():
    context = TemplateContext(LessonRun(build_lesson(FRONT_MATTER).experiment), None)
    documented = set(re.findall(r"(?:run|here)\.(\w+)", " ".join(ATTRIBUTES)))
    assert list_public_names(context) == documented - {"degree"}  # an example of a setting
    assert list_public_names(context.classes) == {"accuracy"}
    assert set(DOCUMENTED_METHODS) == ARRAY_METHODS
    for expression, names in ATTRIBUTES.items():
        if names:
            assert list_public_names(eval(expression, {"run": context})) == set(names)


@pytest.mark.parametrize(
    "expression",
    [
        "run.fit.history",
        "run.model.params",
        "run.model.parts[0].diagnosis",
        "run.degrees[3].run",
        "run.choice.sweep",
        "run.sweep._sweep",
        "run._run",
        "run.fit.theta.fill",
        "run.outputs.tofile",
        "run.outputs.max().tofile",
    ],
)
def test_undocumented_attribute_is_rejected(expression):
    with pytest.raises(InputError, match=expression.rpartition(".")[2]):
        render_expression(expression)
