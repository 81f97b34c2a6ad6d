"""The preview route: request validation, session isolation, and the page's reuse of its results."""

import asyncio
import gc
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from unittest.mock import Mock

import pytest
import streamlit as st
from starlette.requests import Request

from logreg_core import pipeline
from logreg_core.charts.playground import build_playground_board
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.links import parse_link_url, read_link
from pages.ui import preview_route
from pages.ui.preview import PreviewContext
from tests.pages.driver import (
    get_component_data,
    get_readouts,
    open_app,
    update_settings,
    upload_file,
)

LAST_EVENT_ID = 4
RELEASE_TIMEOUT_SECONDS = 5


@pytest.fixture(autouse=True)
def no_final_fit_timeout(monkeypatch):
    monkeypatch.setattr("logreg_core.explain.preview.FINAL_FIT_TIMEOUT_SECONDS", float("inf"))


def build_request(token, *changes, **fields):
    """Return a request with one setting event for each (name, value, event ID) in `changes`."""
    events = [
        {"kind": "setting", "name": name, "value": value, "at": event_id}
        for name, value, event_id in changes
    ]
    return {"token": token, "board": "playground", "events": events} | fields


def post_request(payload):
    """Call the route's endpoint in this process with `payload`, and return the response."""

    async def receive():
        return {"type": "http.request", "body": json.dumps(payload).encode()}

    request = Request({"type": "http", "path": "/", "headers": [(b"host", b"localhost")]}, receive)
    with ThreadPoolExecutor(1) as executor:  # Playwright may have a loop running in this thread
        return executor.submit(asyncio.run, preview_route.build_route().endpoint(request)).result()


def get_live_board(app):
    (data,) = (data for data in get_component_data(app) if "live" in data)
    return data


def request_final_board(app, name, value):
    token = get_live_board(app)["live"]["token"]
    return json.loads(post_request(build_request(token, (name, value, None), is_final=True)).body)


def train_run(config):
    return pipeline.split_and_train(config, pipeline.load_dataset(config), record=True)


def register_tab(token, query=""):
    """Register a board for the link `query` under `token`. Return its experiment and handlers."""

    def build_board(_, predictions):
        return build_playground_board(predictions, None, None)

    experiment = read_link(parse_link_url(f"?{query}"))[0]
    run = train_run(experiment.run_config)
    context = PreviewContext(experiment, run, build_board, LAST_EVENT_ID)
    handlers = preview_route.PreviewHandlers({"playground": context.handle_request})
    preview_route.register_handlers(token, handlers)
    return experiment, handlers


def test_route_uses_each_tabs_data_until_its_session_ends():
    tabs = {"first": register_tab("first"), "second": register_tab("second", "source=iris")}
    # The page has already applied the first event, so the route must skip it.
    changes = ("l1", 1.0, LAST_EVENT_ID), ("degree", 2, LAST_EVENT_ID + 1), ("l2", 0.1, None)
    for token in tabs:
        response = post_request(build_request(token, *changes))
        columns = json.loads(json.loads(response.body)["current_snapshot"])[1]["columns"]
        config = tabs[token][0].replace_settings(degree=2, l2=0.1).run_config
        expected = asdict(evaluate_run(train_run(config)).get_counts(None))
        assert {cell: int(columns[cell][0]) for cell in expected} == expected
    del tabs["second"]
    statuses = [post_request(build_request(token)).status_code for token in ("first", "second", "")]
    assert statuses == [200, 404, 404]


@pytest.mark.parametrize(
    "payload",
    [
        [],
        build_request("tab", ("noise", 7, None)),
        build_request("tab", ("source", "iris", None)),
        build_request("tab", ("loss", "hinge", None)),
        build_request("tab", *[("noise", 0.1, None)] * 21),
        build_request("tab", events=[{"kind": "move", "points": []}]),
        build_request("tab", ranges=[[0, 1]]),
        build_request("tab", padding="x" * preview_route.MAX_REQUEST_BYTES),
    ],
)
def test_route_rejects_invalid_request(payload):
    _, handlers = register_tab("tab")
    assert (post_request(payload).status_code, handlers.is_busy) == (400, False)


@pytest.mark.parametrize(
    ("query", "name", "value"),
    [
        ("", "seed", 2),
        ("threshold=0.3&pin.source=moons", "loss", "adaline"),
        ("loss=adaline&threshold=1.2", "loss", "logistic"),
        ("source=moons&drawing=true&drawn=5_20_1", "noise", 0.4),
        ("classes=3&threshold=0.4", "multiclass", "ovo"),
        ("source=penguins&rows=train", "split_seed", 3),
        ("source=election", "solver", "gradient-descent"),
        ("max_epochs=50", "scale", False),
    ],
)
def test_final_board_matches_the_page_which_does_not_train_again(query, name, value, monkeypatch):
    expected = get_live_board(update_settings(open_app(query=query), **{name: value}))
    app = open_app(query=query)
    final_board = request_final_board(app, name, value)
    assert final_board == {
        key: expected[key] for key in ("scene", "current_snapshot", "is_preview")
    }
    assert final_board["scene"] != get_live_board(app)["scene"]
    monkeypatch.setattr(pipeline, "split_and_train", spy := Mock(wraps=pipeline.split_and_train))
    assert get_live_board(update_settings(app, **{name: value}))["scene"] == expected["scene"]
    spy.assert_not_called()


@pytest.mark.parametrize("changes", [{"seed": 8}, {"seed": 2, "rows": "train"}])
def test_page_ignores_a_final_board_for_other_settings(changes):
    expected = get_readouts(update_settings(open_app(), **changes))
    app = open_app()
    assert request_final_board(app, "seed", 2)
    assert get_readouts(update_settings(app, **changes)) == expected


def test_route_returns_no_final_board_for_rejected_settings():
    app = upload_file(open_app(), "wine.csv", pipeline.read_sample_bytes("wine"))
    assert request_final_board(app, "degree", 10) is None


def test_handlers_are_freed_with_the_cache_without_garbage_collection():
    st.cache_resource.clear()  # all AppTest sessions share one cache, so discard earlier handlers
    app = open_app()
    gc.disable()
    try:
        assert request_final_board(app, "seed", 2)
        st.cache_resource.clear()
        request = build_request(get_live_board(app)["live"]["token"])
        deadline = time.monotonic() + RELEASE_TIMEOUT_SECONDS
        while (status_code := post_request(request).status_code) != 404:
            assert time.monotonic() < deadline, f"expected status 404, still got {status_code}"
            # Each served request references the handlers until just after its response.
            time.sleep(0.1)
    finally:
        gc.enable()
