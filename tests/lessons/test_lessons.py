import json
import re
from dataclasses import replace

import pytest

from logreg_core.errors import InputError
from logreg_core.lessons.charts import CHARTS
from logreg_core.lessons.controls import build_controls
from logreg_core.lessons.files import list_lesson_names, parse_lesson, read_lesson
from logreg_core.lessons.runs import LessonRun
from logreg_core.lessons.state import LessonState
from logreg_core.lessons.text import TextRenderer
from logreg_core.paths import APP_ROOT
from tests.lessons.helpers import build_lesson, expand_snapshots, extract_text, render_text

LESSON_NAMES = list_lesson_names()
SECTIONS = ("text", "question", "answer", "then", "goal")


def find_false_claims(lesson):
    """Return the `claims` of `lesson` that are false in its initial state."""

    def evaluate_claim(claim):
        front_matter = lesson.front_matter.model_copy(update={"reached": claim})
        variant = replace(lesson, front_matter=front_matter, templates={})
        renderer = TextRenderer(variant, LessonRun(lesson.experiment))
        return renderer.render_snapshot(lesson.experiment.view.threshold)["lesson_reached"]

    return [claim for claim in lesson.front_matter.claims if not evaluate_claim(claim)]


def build_payload(lesson_number, **changes):
    return LessonState(read_lesson(LESSON_NAMES[lesson_number - 1]), changes).build_payload()


def extract_panels(payload):
    return [panel for board in payload["boards"] for panel in json.loads(board["scene"])["panels"]]


@pytest.mark.parametrize("name", LESSON_NAMES)
def test_claims_hold_and_goal_is_initially_unmet(name):
    lesson = read_lesson(name)
    assert lesson.front_matter.claims and lesson.front_matter.goal and lesson.front_matter.correct
    assert find_false_claims(lesson) == []
    assert LessonState(lesson, {}).build_payload()["text_values"]["lesson_reached"] is False


@pytest.mark.parametrize("name", LESSON_NAMES)
def test_controls_render_at_min_and_max_and_return_to_default(name):
    initial = state = LessonState(read_lesson(name), {})
    for control in build_controls(initial.lesson).values():
        for value in (control.declaration.steps[0], control.declaration.steps[-1]):
            state = state.apply_event({"name": control.name, "value": value})
            payload = state.build_payload()
            assert state.control_values[control.name] == value
            assert "pause_message" not in payload
            for section in SECTIONS:
                assert not re.search(
                    r"\{\{|\\|7357|\bnan\b|\bNone\b", extract_text(payload["text_values"], section)
                )
            for section in ("question", "answer"):  # these quote only fixed settings
                assert extract_text(payload["text_values"], section) == extract_text(
                    initial.build_payload()["text_values"], section
                )
        state = state.apply_event({"name": control.name, "value": control.declaration.default})
        assert (state.changes, state.experiment) == ({}, initial.experiment)


def test_trade_off_text_matches_board_counts_at_every_threshold():
    for snapshot in expand_snapshots(build_payload(5)):
        text = extract_text(snapshot)
        quoted = re.findall(r"^(\d+) (?:caught|missed|false alarm|cleared)", text, re.MULTILINE)
        assert quoted == [snapshot[cell] for cell in ("tp", "fn", "fp", "tn")]
        assert f"At {snapshot['threshold']}," in text
        recall, precision = re.findall(r"=([\d.]+%|undefined)\s", text)
        for quoted_value, tile_value in (
            (recall, snapshot["recall"]),
            (precision, snapshot["precision"]),
        ):
            assert quoted_value == tile_value or float(quoted_value[:-1]) == float(tile_value[:-1])
        assert snapshot["lesson_reached"] == (
            int(snapshot["tp"]) >= 0.95 * 53 and int(snapshot["fp"]) < 10
        )


def test_conditional_text_appears_only_with_no_predicted_positives():
    for snapshot in expand_snapshots(build_payload(6)):
        assert ("nothing is flagged" in extract_text(snapshot)) == (
            snapshot["tp"] == snapshot["fp"] == "0"
        )


@pytest.mark.parametrize("prevalence", [0.005, 0.01, 0.9])
def test_quoted_areas_match_chart_titles(prevalence):
    payload = build_payload(7, positive_share=prevalence)
    areas = [panel["title"].split()[-1] for panel in extract_panels(payload)]
    assert "the AUC is {} and average precision is {}.".format(*areas) in extract_text(
        payload["text_values"]
    )


@pytest.mark.parametrize(("fn_cost", "fp_cost"), [(10, 1), (1, 10), (20, 20)])
def test_quoted_thresholds_match_cost_chart(fn_cost, fp_cost):
    payload = build_payload(8, miss_cost=fn_cost, alarm_cost=fp_cost)
    empirical, theoretical = (
        trace["name"].split()[-1] for trace in extract_panels(payload)[0]["figure"]["data"][1:]
    )
    assert float(theoretical) == pytest.approx(fp_cost / (fp_cost + fn_cost), abs=1e-3)
    assert f"={theoretical}" in extract_text(payload["text_values"])
    assert f"gives {empirical}." in extract_text(payload["text_values"])


@pytest.mark.parametrize("rate", [0.001, 10, 30, 1000])
def test_quoted_training_outcome_matches_replay(rate):
    payload = build_payload(4, learning_rate=rate)
    control = json.loads(payload["boards"][0]["scene"])["control"]
    final_status = control["snapshots"][0]["columns"]["status"][-1]
    assert f"at a cost of {final_status.split()[-1]}." in extract_text(payload["text_values"])
    assert (
        bool(payload["warning"])
        == (": converged" not in extract_text(payload["text_values"]))
        == (rate != 10)
    )


@pytest.mark.parametrize("classes", [2, 3, 8])
def test_quoted_accuracies_match_strategy_panels(classes):
    payload = build_payload(11, classes=classes)
    quoted = [
        float(text) for text in re.findall(r"([\d.]+)%", extract_text(payload["text_values"]))
    ]
    plotted = [
        float(re.search(r"([\d.]+)%", panel["note"])[1]) for panel in extract_panels(payload)
    ]
    assert quoted == plotted[:2]


@pytest.mark.parametrize("chart", CHARTS)
def test_minimal_lesson_renders_each_chart(chart):
    lesson = build_lesson(f'title = "T"\nchart = "{chart}"\ncontrols = ["noise", "scale", "seed"]')
    assert extract_panels(LessonState(lesson, {"noise": 0.2}).build_payload())


def test_false_claim_is_reported():
    claims = 'claims = ["run.counts.total == 150", "run.sweep.auc < 0.5"]'
    assert find_false_claims(build_lesson(f'title = "T"\n{claims}')) == ["run.sweep.auc < 0.5"]


def test_here_follows_controls_and_run_is_constant():
    text = "{{ here.counts.total }}, {{ run.counts.total }}, {{ run.but(size=200).counts.total }}"
    lesson = build_lesson('title = "T"\ncontrols = ["size"]', text)
    assert render_text(lesson, size="400") == "100, 150, 50"


def test_text_quoting_only_initial_run_gets_note_after_change():
    lesson = build_lesson('title = "T"\ncontrols = ["size"]', "{{ run.counts.total }} rows.")
    assert render_text(lesson) == "150 rows."
    assert "opens with" in render_text(lesson, size=400)
    assert "opens with" in render_text(lesson, threshold=0.2)


@pytest.mark.parametrize("value", ["x", "nan", "1e999", -1, [1], None])
def test_invalid_control_value_is_ignored(value):
    state = LessonState(build_lesson('title = "T"\ncontrols = ["size"]'), {})
    assert state.apply_event({"name": "size", "value": value}).changes == {}
    assert state.apply_event({"name": "degree", "value": 3}).changes == {}


def test_html_in_lesson_is_escaped():
    text = (
        "<img src=x> ![](x) [a](javascript:b) {{ '<b>' }} "
        r"$\text{<img src=x>}$ $\text{&#60;img&#62;}$ $\href{javascript:b}{a}$ $\frac{$"
    )
    html = LessonState(build_lesson(text=text), {}).build_payload()["text_values"]["lesson_text"]
    assert not re.search(r'<img|<b>|href="javascript', html)
    assert "&lt;img src=x&gt;" in html


def test_documented_example_lesson_works():
    source = (APP_ROOT / "docs" / "teaching.md").read_text("utf-8").split("```markdown\n")[1]
    example = parse_lesson("example", source.split("```")[0])
    assert find_false_claims(example) == []
    assert render_text(example, flipped=0.3) != render_text(example)
    assert LessonState(example, {"flipped": 0.5}).build_payload()["text_values"]["lesson_reached"]


@pytest.mark.parametrize(
    ("front_matter", "text", "reason"),
    [
        ("title = T", "x", "line 1"),
        ('title = "T"\n[settings]\ncolour = 1', "x", "no setting “colour”"),
        ('title = "T"\n[settings]\ndegree = 11', "x", "degree"),
        ('title = "T"\nchart = "pie"', "x", "its chart must be"),
        ('title = "T"\ngoal = "Win."', "x", "go together"),
        ('title = "T"\ncontrols = ["features"]', "x", "can't be a control"),
        ('title = "T"\ncontrols = ["probe"]', "x", "a probe is for"),
        ('title = "T"\ncontrols = ["degree"]\n[stops]\ndegree = [1, 99]', "x", "two or more stops"),
        ('title = "T"', "{{ run.nothing }}", "nothing"),
        ('title = "T"', "{{ run.__class__.__name__ }}", "unsafe"),
    ],
)
def test_invalid_lesson_raises_with_file_name_and_reason(front_matter, text, reason):
    with pytest.raises(InputError, match=f"custom.md.*{reason}"):
        LessonState(build_lesson(front_matter, text), {}).build_payload()


def test_precision_goal_is_unmet_where_precision_is_undefined():
    lesson = build_lesson(
        'title = "T"\ngoal = "Be right."\nreached = "here.counts.precision > 0.85"'
    )
    reached = [
        snapshot["lesson_reached"]
        for snapshot in expand_snapshots(LessonState(lesson, {}).build_payload())
    ]
    assert any(reached) and not reached[-1]
