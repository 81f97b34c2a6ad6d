"""All access to `st.session_state`: the server's copy of the tab's state, and widget bindings."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any

import streamlit as st

from logreg_core.errors import InputError
from logreg_core.experiment.settings import DataSettings, Experiment
from logreg_core.experiment.sources import get_required_files
from logreg_core.experiment.transitions import POSITIVE_CLASS_SETTINGS
from logreg_core.experiment.workspace import Workspace
from pages.ui import file_store


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


@dataclass
class FileToScore:
    name: str
    content: bytes
    training_data: DataSettings  # the file is discarded when the experiment's data differs
    sheet: str | None = None
    cache_key: str = field(default_factory=token_hex)  # identifies `content` without hashing it


@dataclass
class Session(Workspace):
    """A workspace, plus transient state between reruns. The server may lose it at any time."""

    tab_id: str = field(default_factory=token_hex)  # the secret key of the tab's stored files
    token: str = field(default_factory=token_hex)  # unique, so that the tab detects a new session
    handshake_id: str | None = None  # of the last handshake that was handled
    last_event_id: int = 0  # the ID of the last event that was applied
    notices: list[str] = field(default_factory=list)
    pending_upload: Upload | None = None
    rejected_upload: tuple[Upload, InputError] | None = None
    upload_count: int = 0  # in the uploaders' keys: a new key frees the widget's copy of the file
    file_to_score: FileToScore | None = None
    requested_epoch: dict[Hashable, int] = field(default_factory=dict)  # of one replay, by its key
    clicked_cell: str | None = None  # of the confusion matrix
    pending_clicks: set[str] = field(default_factory=set)
    next_page: str | None = None  # the URL path of a pending redirect
    cancelled_work: tuple[str, Experiment] | None = None  # the URL path and experiment at Cancel
    progress_placeholder: Any = None
    start_cpu_time: float = 0  # `time.thread_time()` at the start of this rerun

    def make_click_callback(self, name: str) -> Callable[[], None]:
        """Return a button callback that records a click on `name` for `consume_click`.

        The action is deferred to the script, since a value typed before the click is applied later.
        """
        return lambda: self.pending_clicks.add(name)

    def consume_click(self, name: str) -> bool:
        """Return whether a click on the button `name` is pending, and clear it."""
        was_clicked = name in self.pending_clicks
        self.pending_clicks.discard(name)
        return was_clicked

    def build_event_context(self) -> dict[str, Any]:
        """Return the component data that acknowledges events and tags new ones with the dataset."""
        return {
            "acknowledged_id": self.last_event_id,
            "event_context": {"data_set": self.state.shown},
        }

    def retain_files(self) -> None:
        """Save `files` to the shared store, then reload only those that the experiment needs.

        The session's own references keep those files available if the store evicts them.
        """
        stored = file_store.shared_store.refresh_files(self.tab_id, self.files)
        self.files = select_required_files(self.experiment, stored)


def select_required_files(experiment: Experiment, files: dict[str, bytes]) -> dict[str, bytes]:
    """Return the entries of `files`, by SHA-256, that `experiment` or its pinned run needs."""
    configs = filter(None, [experiment, experiment.pinned])
    hashes = [file_hash for config in configs for file_hash in get_required_files(config)]
    return {file_hash: files[file_hash] for file_hash in hashes if file_hash in files}


def find_session() -> Session | None:
    """Return this client's session, or None if it has not been created yet."""
    return st.session_state.get("session")


def get_session() -> Session:
    """Return this client's session, which must exist."""
    return st.session_state["session"]


def set_session(session: Session) -> None:
    """Replace this client's session with `session`."""
    st.session_state["session"] = session


def get_experiment() -> Experiment:
    """Return the session's current experiment."""
    return get_session().experiment


def get_widget_key_suffix() -> str:
    """Return a hash of the dataset and positive class, to key a widget that resets with them."""
    values = [get_experiment()[name] for name in POSITIVE_CLASS_SETTINGS]
    return hashlib.sha256(repr(values).encode()).hexdigest()[:8]


def bind_widget(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Set the widget `key` to `value`, and return `bind_callback(key, on_change)`.

    A widget loses its value on a page switch, so call this on every rerun.
    """
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return bind_callback(key, on_change)


def bind_callback(key: str, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Return the keyword arguments that make the widget `key` pass a new value to `on_change`."""
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}
