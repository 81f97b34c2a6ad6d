"""The server's side of the protocol with static/tab.js, which owns the workspace.

The tab sends a handshake, with its stored state and its URL, and numbered events. The server
restores the session if needed, applies each event once, and responds with the new state.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import streamlit as st
from pydantic import ValidationError

from logreg_core.datasets.drawing import compute_stroke_changes
from logreg_core.errors import InputError
from logreg_core.experiment import links
from logreg_core.experiment.sources import build_file_settings
from logreg_core.experiment.transitions import SettingEvent
from logreg_core.lessons.files import list_lesson_names, read_lesson
from logreg_core.lessons.state import LessonState
from logreg_core.paths import START_FILE_VARIABLE
from pages.ui import assets
from pages.ui.session_state import Session, Upload, find_session, get_session, set_session


def sync_session(page: str) -> bool:
    """Create or update the session from the tab's last message, on the page with URL path `page`.

    Returns whether a session exists: False while the tab has yet to send a link's URL fragment.
    """
    # This component carries the CSS, since `st.html` would scan it on every rerun.
    mount = assets.register_component("tab-client", "tab.js", assets.read_stylesheets())
    # Read as a value, since a new session has no callback registered yet.
    component_state = mount(key="tab", on_client_message_change=lambda: None)
    client_message = component_state.get("client_message") or {}
    session, handshake = find_session(), client_message.get("handshake")
    if handshake and not (session and session.handshake_id == handshake["id"]):
        session = _handle_handshake(session, handshake)
    elif not session:
        # Most tabs are new and have no stored state, so the first page doesn't await a handshake.
        query = {key: st.query_params.get_all(key) for key in st.query_params}
        if links.CHECKSUM_KEY in query:
            return False
        session = _create_session(None, query, is_link_opened=True)
    for event in client_message.get("events", []):
        if event["at"] > session.last_event_id:
            session.last_event_id = event["at"]
            _apply_event(session, event, page)
    return True


def send_state(link: links.Link, page: str) -> None:
    """Send the tab the state to store, and `link` for the address bar of the URL path `page`."""
    session = get_session()
    # The tab stores these keys across upgrades, so renaming one would discard its work.
    state = {
        "secret": session.tab_id,
        "token": session.token,
        "seen": session.last_event_id,
        "workspace": session.to_json(),
        "version": links.FORMAT_VERSION,
    }
    # A page switch clears the URL's query, and the component runs only if its data changes.
    data = {
        "session_state": state,
        "address": link.relative_url,
        "handshake_id": session.handshake_id,
    }
    assets.register_component("tab", "tab.js")(key="address", data=data | {"page": page})


def _handle_handshake(session: Session | None, handshake: dict[str, Any]) -> Session:
    """Return `session` if the tab's stored state came from it, or else a new session."""
    stored, query = handshake.get("session_state"), links.parse_link_url(handshake["address"])
    if not (stored and session and stored["token"] == session.token):
        session = _create_session(stored, query, is_link_opened=handshake["is_link_opened"])
    elif handshake["is_link_opened"]:
        _open_link(session, query)
    session.handshake_id = handshake["id"]
    return session


def _create_session(
    stored: dict[str, Any] | None, query: links.Query, *, is_link_opened: bool
) -> Session:
    """Create a `Session`, make it the current one, and return it.

    It is restored from `stored`, the browser tab's saved state. The experiment in the URL
    parameters `query` is opened if `is_link_opened`, or if `stored` is None or unreadable.
    """
    session = None
    if stored and stored["version"] == links.FORMAT_VERSION:
        with suppress(ValueError, KeyError):  # another release wrote it
            session = Session.from_json(stored["workspace"])
    if session is None:
        session, is_link_opened = Session(links.read_link(query)[0]), True
    if stored:
        session.tab_id, session.last_event_id = stored["secret"], stored["seen"]
    if is_link_opened:
        _open_link(session, query)
    if path := os.environ.get(START_FILE_VARIABLE):
        _add_start_file(session, Path(path), activate=is_link_opened and "source" not in query)
    set_session(session)
    return session


def _open_link(session: Session, query: links.Query) -> None:
    """Load the experiment and lesson changes in the URL parameters `query` into `session`."""
    experiment, session.notices = links.read_link(query)
    session.open_experiment(experiment)
    session.needs_confirmation = True
    if changes := links.read_lesson_changes(query):
        session.set_lesson_changes(experiment.view.lesson or list_lesson_names()[0], changes)


def _add_start_file(session: Session, path: Path, activate: bool) -> None:
    """Add the command line's file at `path` to the Data menu, and open it if `activate`."""
    try:
        content = path.read_bytes()
    except OSError as error:
        session.notices.append(f"“{path.name}” can't be opened: {error.strerror}.")
        return
    settings = build_file_settings(path.name, content)
    session.files[settings["file_hash"]] = content
    if activate:
        session.pending_upload = Upload(path.name, content)
    else:
        session.add_dataset(session.create_experiment("file").replace_settings(**settings))


def _apply_event(session: Session, event: dict[str, Any], page: str) -> None:
    """Apply one of the tab's events to `session`. `page` is the current URL path."""
    kind, lesson = event["kind"], event.get("lesson")
    if kind in ("undo", "redo"):
        _step_history(session, kind == "undo", page)
    elif kind == "cancel":
        session.cancelled_work, session.pending_upload = (page, session.experiment), None
    elif kind == "cell":
        session.clicked_cell = event["cell"]
    elif kind == "leave":
        session.update_settings(presenting=False)
    elif kind == "lesson":
        session.update_settings(lesson=str(event["name"])[:100])
    elif lesson in list_lesson_names():
        with suppress(InputError):  # the lesson's file is now invalid, which its page reports
            state = LessonState(read_lesson(lesson), session.state.lessons.get(lesson, {}))
            session.set_lesson_changes(lesson, state.apply_event(event).changes)
    elif event.get("data_set") == session.state.shown:  # an event for another dataset is stale
        _apply_experiment_event(session, event)


def _apply_experiment_event(session: Session, event: dict[str, Any]) -> None:
    """Apply a threshold, setting or stroke `event` to `session`; an invalid one sets a notice."""
    try:
        if event["kind"] == "threshold":
            session.update_settings(threshold=event["threshold"])
        elif event["kind"] == "setting":
            session.update_settings(**SettingEvent(**event).changes)
        else:
            session.update_settings(**compute_stroke_changes(session.experiment.data, event))
    except InputError as error:
        session.notices = [str(error)]
    except ValidationError:
        session.notices = ["That value is out of range, so nothing was changed."]


def _step_history(session: Session, is_undo: bool, page: str) -> None:
    """Undo or redo one step, and redirect from `page` to a page where the change is visible."""
    if not (session.history.past if is_undo else session.history.future):
        return
    session.notices, session.rejected_upload = [], None
    before = session.state.lessons
    (session.undo if is_undo else session.redo)()
    after = session.state.lessons
    if changed_lessons := [name for name in before | after if before.get(name) != after.get(name)]:
        session.update_settings(lesson=changed_lessons[0])
        session.next_page = "lessons"
    else:
        session.next_page = "" if page == "lessons" else page
