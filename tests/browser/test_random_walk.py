"""Seeded random sequences of actions, reloads, restarts and disconnections. Set WALKS=20 for more."""

import os
import random
from dataclasses import asdict

import pytest

from logreg_core.experiment.links import read_link
from logreg_core.experiment.settings import SETTINGS
from logreg_core.pipeline import read_sample_bytes

FILES = {f"{name}.csv": read_sample_bytes(name) for name in ("election", "breast-cancer")}
ACTIONS = ["data", "data", "file", "setting", "setting", "threshold", "stroke", "pin"]
FAULTS = ["reload", "restart", "offline", "offline", "page"]


def perform_action(app, kind, rng):
    is_generated = read_link(app.query)[0].data.is_generated
    if kind == "data" or (kind == "stroke" and not is_generated):
        app.select_option("Data", rng.choice(["Overlapping blobs", "Moons", "XOR", "Iris"]))
    elif kind == "file":
        app.upload_file(*rng.choice(list(FILES.items())))
    elif kind == "setting":
        name, value = rng.choice([("l2", 0.01), ("l2", 0.3)] + [("degree", 2)] * is_generated)
        app.set_slider(SETTINGS[name].label, value)
    elif kind == "threshold":
        app.enter_number("Exact threshold", round(rng.random(), 4))
    elif kind == "pin":
        app.click("Unpin" if "pin.source" in app.query else "Pin")
    else:
        y_fraction = rng.uniform(0.3, 0.7)
        app.click("Draw").click(rng.choice(["Brush", "Erase"]))
        app.draw_stroke((0.4, y_fraction), (0.6, y_fraction)).click("Done")


def inject_fault(app, kind, rng, server):
    """Apply the fault `kind`, and assert that the state in `app`'s URL survives it."""
    expected_query = app.query
    if kind == "reload":
        app.reload()
    elif kind == "page":
        app.go_to_page(rng.choice(["Data", "Training", "Lessons"])).go_to_page("Playground")
    elif kind == "restart":
        server.restart()
        app.reconnect()
    else:
        app.disconnect().start_threshold_drag(rng.uniform(0.1, 0.9))
        app.page.mouse.up()
        expected_query["threshold"] = [app.threshold_slider.input_value()]
        app.reconnect()
    upload_if_requested(app)
    assert app.query == expected_query


def upload_if_requested(app):
    if "upload that file" in app.main.inner_text():
        (name,) = app.query["file_name"]
        app.upload_file(name, FILES[name])
    return app


def assert_state_is_consistent(app):
    """Assert that `app`'s URL, controls, counts and export agree with a fit in this process."""
    experiment, notices = read_link(app.query)
    assert not notices
    predictions = app.compute_predictions(FILES.get(experiment.data.file_name, b""))
    assert app.get_counts() == asdict(predictions.get_counts(experiment.view.threshold))
    assert app.count_exported_predictions() == app.get_counts()
    displayed_threshold = float(app.page.get_by_label("Exact threshold").input_value())
    assert displayed_threshold == predictions.scale.resolve_threshold(experiment.view.threshold)
    assert experiment.data.title.removesuffix(" (made-up data)") in app.get_selected_option("Data")
    for name in ("degree", "l2"):
        assert app.get_slider_text(SETTINGS[name].label) == SETTINGS[name].format_value(
            experiment[name]
        )


@pytest.mark.parametrize("seed", range(int(os.environ.get("WALKS", 1))))
def test_state_is_consistent_and_undoable_after_each_step(open_app, restartable_server, seed):
    rng, app = random.Random(seed), open_app(restartable_server.url)
    states = [app.query]
    for kind in rng.sample(ACTIONS + FAULTS, len(ACTIONS + FAULTS)):
        print(kind)
        if kind in ACTIONS:
            perform_action(app, kind, rng)
        else:
            inject_fault(app, kind, rng, restartable_server)
        assert_state_is_consistent(app)
        states += [app.query] * (app.query != states[-1])
        if len(states) > 1:
            assert upload_if_requested(app.press_keys("Control+z")).query == states[-2]
            assert upload_if_requested(app.click("Redo")).query == states[-1]
    for state in states[-2::-1]:
        assert upload_if_requested(app.click("Undo")).query == state
    assert_state_is_consistent(app)
