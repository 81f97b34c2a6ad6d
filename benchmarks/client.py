"""A client for Streamlit's WebSocket protocol, to load a server without a browser."""

import gzip
import json
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cached_property
from http.client import HTTPConnection
from typing import Any, NamedTuple

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from devtools.launch import Server, run_server
from logreg_core.experiment.settings import SETTINGS

APP_SCRIPTS = {"ours": "app.py", "baseline": "benchmarks/plain_page.py"}
BASELINE_NAME = "plain Streamlit page"
SEED_LABEL = SETTINGS["seed"].label
SEED_EXPANDER_LABEL = "More on the data"
TIMEOUT_SECONDS = 120
# The component through which the browser sends events, and the key of its state that holds them.
SYNC_COMPONENT, SYNC_STATE_KEY = "tab-client", "client_message"


def start_app(app_name: str, *options: str) -> AbstractContextManager[Server]:
    """Serve `APP_SCRIPTS[app_name]` with the project's Streamlit config and the flags `options`."""
    return run_server([sys.executable, "-m", "streamlit", "run", APP_SCRIPTS[app_name], *options])


class PageError(Exception):
    """The page showed an error, or responded with the wrong content."""


class Latency(NamedTuple):
    """The seconds until the charts have updated, and until the whole page has."""

    charts: float
    page: float


class StreamlitClient:
    """One session, which sends the messages that a browser would."""

    def __init__(self, websocket: ClientConnection, query: str) -> None:
        self.websocket, self.query, self.page, self.session_id = websocket, query, "", ""
        self.messages: dict[str, ForwardMsg] = {}  # by hash, which the server may send instead
        self.expanded_states: list[dict[str, Any]] = []
        self.event_count = 0
        self.http = HTTPConnection(*websocket.remote_address[:2], timeout=TIMEOUT_SECONDS)

    def open_page(self, page: str = "") -> float:
        """Load `page`, confirming a large run if asked; return the seconds taken."""
        self.page, self.expanded_states = page, []
        seconds = self._rerun([])
        if any(button.label == "Run it" for button in self.find_elements("button")):
            seconds += self.set_widget("button", "Run it", trigger_value=True)
        return seconds

    def set_widget(self, kind: str, label: str, **value: Any) -> float:
        """Set the protobuf field `value` of the `kind` widget `label`; return the rerun time."""
        (widget,) = (element for element in self.find_elements(kind) if element.label == label)
        return self._rerun([{"id": widget.id, **value}])

    def change_setting(self, name: str, value: Any) -> Latency:
        """Set `name` to `value` as our controls do, by a refit and a rerun; return the latency."""
        self.event_count += 1
        event = {"kind": "setting", "name": name, "value": value, "at": self.event_count}
        event |= self._board["event_context"]
        start = time.perf_counter()
        response = self.post_refit(events=[event], is_final=True)
        refit_seconds = time.perf_counter() - start
        self.http.close()  # the server's keep-alive would expire before the next change
        (component,) = self._find_components(SYNC_COMPONENT)
        state = json.dumps({SYNC_STATE_KEY: {"events": [event]}})
        total_seconds = refit_seconds + self._rerun([{"id": component.id, "json_value": state}])
        if response == b"null":
            return Latency(total_seconds, total_seconds)
        if json.loads(response)["scene"] != self._board["scene"]:
            raise PageError(f"The refit and the rerun gave different scenes for {name}={value!r}.")
        return Latency(refit_seconds, total_seconds)

    def post_refit(self, **fields: Any) -> bytes:
        """POST `fields` to the refit route for the first board; return the response's JSON."""
        # The server compresses a response only if the Host header is not a loopback name.
        headers = {"Host": "classroom", "Accept-Encoding": "gzip"}
        body = json.dumps(self._board["live"] | fields).encode()
        self.http.request("POST", f"/{self._board['assets']}/refit", body, headers)
        response = self.http.getresponse()
        if response.status != 200:
            raise PageError(f"The refit route returned HTTP {response.status}.")
        return gzip.decompress(response.read())

    def expand_container(self, label: str) -> None:
        """Open the expander or popover named `label`, if the page has one."""
        blocks = (message.delta.add_block for message in self.messages.values())
        containers = [c for block in blocks for c in (block.expandable, block.popover)]
        ids = [container.id for container in containers if container.label == label]
        self.expanded_states = [{"id": id_, "bool_value": True} for id_ in ids]
        self._rerun([])

    def request_download(self, button: Any) -> float:
        """Return the seconds that the server takes to build the file of the download `button`."""
        file = {"file_id": button.deferred_file_id}
        request = {"request_id": "1", "session_id": self.session_id, "deferred_file": file}
        seconds, messages = self._send_request(
            BackMsg(backend_operation_request=request), "backend_operation_response"
        )
        if error := messages[-1].backend_operation_response.error_msg:
            raise PageError(error)
        return seconds

    def find_elements(self, kind: str) -> list[Any]:
        """Return the protobuf messages of the page's elements of `kind`, such as "button"."""
        elements = (message.delta.new_element for message in self.messages.values())
        return [getattr(element, kind) for element in elements if element.HasField(kind)]

    def find_charts(self) -> list[Any]:
        """Return the protobuf messages of the page's boards and `st.plotly_chart` elements."""
        return [*self._find_components("board"), *self.find_elements("plotly_chart")]

    def _find_components(self, name: str) -> list[Any]:
        components = self.find_elements("bidi_component")
        return [component for component in components if component.component_name == name]

    @cached_property
    def _board(self) -> dict[str, Any]:
        return json.loads(self.find_charts()[0].json)

    def _rerun(self, widget_states: list[dict[str, Any]]) -> float:
        cached_hashes = [
            key for key, message in self.messages.items() if message.metadata.cacheable
        ]
        state = {
            "query_string": self.query,
            "page_name": self.page,
            "widget_states": {"widgets": self.expanded_states + widget_states},
            "cached_message_hashes": cached_hashes,
        }
        seconds, messages = self._send_request(BackMsg(rerun_script=state), "script_finished")
        for message in messages:
            self.session_id = message.new_session.initialize.session_id or self.session_id
        resolved = (self.messages[m.ref_hash] if m.ref_hash else m for m in messages)
        self.messages = {message.hash: message for message in resolved}
        vars(self).pop("_board", None)
        errors = [
            alert.body for alert in self.find_elements("alert") if alert.format == Alert.ERROR
        ]
        errors += [exception.message for exception in self.find_elements("exception")]
        if errors:
            raise PageError(errors[0])
        return seconds

    def _send_request(self, request: BackMsg, final_field: str) -> tuple[float, list[ForwardMsg]]:
        """Send `request`; return the seconds and the messages up to the one with `final_field`."""
        start, messages = time.perf_counter(), []
        self.websocket.send(request.SerializeToString())
        # Linux delays its ACKs between rapid requests, which would add 40 ms to each.
        if hasattr(socket, "TCP_QUICKACK"):
            self.websocket.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        while True:
            messages.append(message := ForwardMsg.FromString(self.websocket.recv(TIMEOUT_SECONDS)))
            will_rerun = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if message.HasField(final_field) and not will_rerun:
                return time.perf_counter() - start, messages


@contextmanager
def open_session(server: Server, query: str = "") -> Iterator[StreamlitClient]:
    """Yield a client of `server` whose URL has the query string `query`. No page is loaded yet."""
    with connect(
        f"{server.url.replace('http', 'ws')}/_stcore/stream",
        subprotocols=["streamlit"],
        max_size=None,
        ping_interval=None,
        open_timeout=TIMEOUT_SECONDS,
        proxy=None,
    ) as websocket:
        client = StreamlitClient(websocket, query)
        with closing(client.http):
            yield client


def change_seed(client: StreamlitClient, app_name: str, seed: int) -> Latency:
    """Set `seed` in `client`'s session of the app `app_name`, and return the latency."""
    previous_charts = client.find_charts()
    if app_name == "ours":
        latency = client.change_setting("seed", seed)
    else:
        seconds = client.set_widget("number_input", SEED_LABEL, double_value=seed)
        latency = Latency(seconds, seconds)
    if client.find_charts() == previous_charts:
        raise PageError(f"The charts did not change for seed={seed}.")
    return latency
