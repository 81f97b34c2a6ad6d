"""Drive the app under AppTest, which runs a page's Python and none of its JavaScript.

A function that reruns the app asserts that it raised no exception, and returns it.
"""

import html
import json
import re
from pathlib import Path
from urllib.parse import parse_qs

from streamlit.runtime.state.common import TESTING_KEY
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from logreg_core.experiment.links import parse_link_url
from pages.ui.navigation import PAGE_NAMES_BY_PATH
from pages.ui.session_state import Session, Upload

ENTRY_SCRIPT = str(Path(__file__).with_name("entry.py"))


def open_app(page="", query=""):
    """Return a new session at the URL path `page`, with the query string `query`."""
    app = AppTest.from_file(ENTRY_SCRIPT, default_timeout=60)
    app.query_params.update(parse_qs(query))
    return open_page(app, page)


def open_page(app, page):
    """Rerun `app` at the URL path `page`, with its lazy expanders and menus open."""
    # AppTest.switch_page finds only the pages in the entry script's directory.
    app._page_hash = calc_hash(PAGE_NAMES_BY_PATH[page])
    for key in ("more-data", "more-training", "share", "export"):
        app.session_state[key] = True
    return assert_no_exception(app.run())


def assert_no_exception(app):
    assert not app.exception, "\n".join([app.exception[0].message, *app.exception[0].stack_trace])
    return app


def get_session(app) -> Session:
    return app.session_state["session"]


def upload_file(app, name, content):
    get_session(app).pending_upload = Upload(name, content)
    return assert_no_exception(app.run())


def update_settings(app, **changes):
    get_session(app).update_settings(**changes)
    return assert_no_exception(app.run())


def click_button(app, label):
    """Click the first button whose label contains `label`."""
    return assert_no_exception(
        next(button for button in app.button if label in button.label).click().run()
    )


def select_option(widget, label):
    """Select the option of `widget` that is displayed as `label`, without a rerun."""
    # AppTest requires an option's value, but exposes only the formatted labels.
    widget.root.session_state[TESTING_KEY][widget.id] = str
    widget.set_value(label)


def get_component_data(app):
    """Return the `data` of each mounted custom component."""
    return [json.loads(element.proto.json or "{}") for element in app.get("bidi_component")]


def get_controls(app):
    """Return the spec of each browser-side control, by setting name."""
    return {
        spec["name"]: spec for data in get_component_data(app) for spec in data.get("settings", [])
    }


def get_link_query(app):
    """Return the parsed query that the app sends to the address bar."""
    (response,) = (data for data in get_component_data(app) if "address" in data)
    return parse_link_url(response["address"])


def get_scenes(app):
    return [json.loads(data["scene"]) for data in get_component_data(app) if "scene" in data]


def get_panels(app):
    return [panel for scene in get_scenes(app) for panel in scene["panels"]]


def get_readouts(app):
    """Return the threshold board's snapshot at the current threshold."""
    (tables,) = (
        json.loads(data["current_snapshot"])
        for data in get_component_data(app)
        if "current_snapshot" in data
    )
    return {name: values[0] for table in tables for name, values in table["columns"].items()}


def get_confusion_counts(app):
    """Return the displayed (tp, fp, fn, tn) as integers."""
    return [int(get_readouts(app)[cell].replace(",", "")) for cell in ("tp", "fp", "fn", "tn")]


def get_text(app):
    """Return the page's plain text, with panel titles and notes but without the figures."""
    bodies = [element.proto.body for element in app.get("html")]
    fragments = [
        html.unescape(re.sub("<[^>]+>", " ", body))
        for body in bodies
        if not body.startswith("<style")
    ]
    for kind in ("markdown", "caption", "warning", "error", "info"):
        fragments += [re.sub("[\\\\\u2060]", "", element.value) for element in app.get(kind)]
    fragments += [f"{panel['title']} {panel['note']}" for panel in get_panels(app)]
    return " ".join(" ".join(fragments).split())
