"""Seeded random sequences of user actions. Set WALKS=200 to run more of them."""

import os
import random
import re

import pytest

from logreg_core.datasets.drawing import compute_stroke_changes
from logreg_core.experiment.links import read_link
from logreg_core.experiment.transitions import SettingEvent
from logreg_core.pipeline import read_sample_bytes
from pages.ui.navigation import PAGE_NAMES_BY_PATH
from tests.pages import driver
from tests.pages.driver import get_session

UPLOADS = {
    "penguins.csv": read_sample_bytes("penguins"),
    "tiny.csv": b"x,y\n1,0\n2,0\n3,1\n4,0\n5,1\n6,1\n",
    "separated.csv": b"x;kind;y\n1,5;a;no\n2;b;no\n3;a;no\n4;b;yes\n5;;yes\n6;a;yes\n",
    "scores.csv": b"hours,sleep,mark\n"
    + b"".join(b"%d,%d,%d\n" % (i % 9, i % 5, i * 7 % 60) for i in range(90)),
    "empty.csv": b"",
    "one-class.csv": b"x,y\n1,a\n2,a\n",
    "broken.json": b"{",
}
SLOW_VALUE = 5000  # a row or epoch count from which a fit is too slow for this test


def perform_random_action(app, rng):
    """Perform one random user action, and return `app` after its rerun."""
    kind = rng.choice(["page", "file", "stroke", "threshold", *["control"] * 6, *["widget"] * 9])
    if kind == "page":
        return driver.open_page(app, rng.choice(list(PAGE_NAMES_BY_PATH)))
    if kind == "file":
        previous = get_session(app).experiment
        driver.upload_file(app, *rng.choice(list(UPLOADS.items())))
        if get_session(app).rejected_upload:
            assert get_session(app).experiment == previous
        return app
    if kind == "threshold":
        get_session(app).update_settings(threshold=rng.choice([0, 1, rng.random()]))
    elif kind == "control":
        change_random_control(app, rng)
    elif kind == "stroke":
        points = [(rng.uniform(2, 8), rng.uniform(8, 32)) for _ in range(rng.randint(1, 6))]
        event = {"points": points, "colour": rng.randrange(3), "reach": (2, 8)}
        event["kind"] = rng.choice(["add", "add", "erase", "undo"])
        if event["kind"] == "undo":
            get_session(app).undo()
        elif (data := get_session(app).experiment.data).is_generated:
            get_session(app).update_settings(**compute_stroke_changes(data, event))
    else:
        change_random_widget(app, rng)
    return driver.assert_no_exception(app.run())


def change_random_control(app, rng):
    if enabled := [spec for spec in driver.get_controls(app).values() if not spec["disabled"]]:
        control = rng.choice(enabled)
        values = {"switch": [False, True], "counter": [0, 3, 99]}.get(control["kind"])
        values = values or [step for step in control["values"] if not is_slow(step)]
        event = SettingEvent(kind="setting", name=control["name"], value=rng.choice(values))
        get_session(app).update_settings(**event.changes)


def is_slow(value):
    return isinstance(value, int) and value >= SLOW_VALUE


def change_random_widget(app, rng):
    kinds = ["selectbox", "multiselect", "toggle", "number_input", "radio", "button"]
    widgets = [widget for kind in [*kinds, *["button_group"] * 4] for widget in app.get(kind)]
    widget = rng.choice([widget for widget in widgets if not widget.disabled])
    if widget.type == "button":
        widget.click()
    elif widget.type == "toggle":
        widget.set_value(not widget.value)
    elif widget.type == "number_input":
        values = [
            value for value in (0, 1, 3, 50, 99) if (widget.min or 0) <= value <= (widget.max or 99)
        ]
        widget.set_value(type(widget.value)(rng.choice(values)))
    elif widget.type == "multiselect":
        widget.set_value(rng.sample(widget.options, rng.randint(0, min(3, len(widget.options)))))
    else:
        driver.select_option(widget, rng.choice(widget.options))


def assert_consistent(app):
    """Assert that the readouts agree with each other, and the link with the session."""
    page_text = driver.get_text(app)
    assert not re.search(r"\b(nan|inf)\b", page_text), page_text
    if any("current_snapshot" in data for data in driver.get_component_data(app)):
        snapshot = driver.get_readouts(app)
        tp, fp, fn, tn = driver.get_confusion_counts(app)
        assert snapshot["precision_detail"] == f"{tp:,} of {tp + fp:,} flagged"
        matrices = [panel for panel in driver.get_panels(app) if panel["name"] == "matrix"]
        assert all(panel["note"].startswith(f"{tp + fp + fn + tn:,} ") for panel in matrices)
        if "predicted_positive_count" in snapshot and "rows drawn" not in page_text:
            assert snapshot["predicted_positive_count"] == tp + fp
    actual, notices = read_link(driver.get_link_query(app))
    expected = get_session(app).experiment.replace_settings(drawing=False)
    assert not notices
    for section in ("data", "model", "view", "aim"):
        assert getattr(actual, section) == getattr(expected, section)


@pytest.mark.parametrize("seed", range(int(os.environ.get("WALKS", 6))))
def test_random_actions_keep_pages_consistent(seed):
    rng = random.Random(seed)
    app = driver.open_app(rng.choice(list(PAGE_NAMES_BY_PATH)[:-1]), "size=100")
    for _ in range(40):
        assert_consistent(perform_random_action(app, rng))
