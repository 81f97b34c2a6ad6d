"""Checks each use of Streamlit's private API against the installed version."""

import json
import socket
import sys
from contextlib import closing
from http.client import HTTPConnection
from unittest.mock import Mock

import pytest
import streamlit as st
from streamlit import config, net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from devtools.launch import run_server
from logreg_core.paths import APP_ROOT
from pages.ui import startup, streamlit_internals

IP_LOOKUPS = ("get_external_ip", "get_internal_ip")
FOREIGN_ORIGIN = "http://other.invalid"
# An app with the product's startup, and a route that reports the state of the server process.
PROBE_APP = """
import gc, socket
from contextlib import suppress
import streamlit as st
from starlette.responses import JSONResponse
from starlette.routing import Route
from streamlit import net_util
from pages.ui import startup

def get_peer(candidate):
    with suppress(OSError):
        return candidate.getpeername() if type(candidate) is socket.socket else None

async def report_state(request):
    gc.unfreeze()
    (connection,) = (s for s in gc.get_objects() if get_peer(s) == request.client)
    lookups = net_util.get_external_ip, net_util.get_internal_ip
    return JSONResponse({
        "nodelay": connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY),
        "lookup_modules": [lookup.__module__ for lookup in lookups],
    })

def main():
    pass

app = st.App(main, routes=[Route("/probe", report_state)], lifespan=startup.lifespan)
"""


@pytest.fixture
def reload_config(monkeypatch):
    """Return a function that reloads the app's config with flags. Teardown restores the config."""
    monkeypatch.setattr(config, "_config_options", config.get_config_options())
    monkeypatch.setattr(config, "_main_script_path", str(APP_ROOT / "app.py"))
    monkeypatch.setattr(config, "_on_config_parsed", type(config._on_config_parsed)())
    return lambda flags: config.get_config_options(force_reparse=True, options_from_flags=flags)


@pytest.fixture
def network_mock(monkeypatch, reload_config):
    """Replace the IP lookups, sockets and DNS by children of one mock, which records every call."""
    reload_config({})
    network = Mock()
    for name in IP_LOOKUPS:
        monkeypatch.setattr(net_util, name, getattr(network, name))
    for name in ("socket", "getaddrinfo", "gethostbyname"):
        getattr(network, name).side_effect = OSError("the network is mocked")
        monkeypatch.setattr(socket, name, getattr(network, name))
    return network


@pytest.fixture(scope="module")
def server_state(tmp_path_factory):
    """Start `PROBE_APP` on loopback and return its report."""
    script = tmp_path_factory.mktemp("probe") / "probe_app.py"
    script.write_text(PROBE_APP)
    command = [sys.executable, "-m", "streamlit", "run", str(script), "--server.address=127.0.0.1"]
    with (
        run_server(command, environment={"PYTHONPATH": str(APP_ROOT)}) as server,
        closing(HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as connection,
    ):
        # A connection that is queued before startup ends doesn't inherit TCP_NODELAY.
        connection.request("GET", "/_stcore/health")
        connection.getresponse().read()
        connection.close()
        connection.request("GET", "/probe")
        return json.load(connection.getresponse())


def test_streamlit_checks_a_foreign_origin_with_exactly_the_patched_lookups(network_mock):
    assert not is_url_from_allowed_origins(FOREIGN_ORIGIN)
    assert {name for name, _, _ in network_mock.method_calls} == set(IP_LOOKUPS)


def test_a_foreign_origin_causes_no_network_call_once_lookups_are_disabled(network_mock):
    streamlit_internals.disable_ip_lookups()
    assert not is_url_from_allowed_origins(FOREIGN_ORIGIN)
    assert network_mock.method_calls == []


@pytest.mark.parametrize("name", IP_LOOKUPS)
def test_a_renamed_lookup_raises(network_mock, monkeypatch, name):
    monkeypatch.delattr(net_util, name)
    with pytest.raises(AttributeError, match=name):
        streamlit_internals.disable_ip_lookups()


def test_startup_disables_the_lookups(server_state):
    assert server_state["lookup_modules"] == [streamlit_internals.__name__] * 2


def test_connections_to_the_server_have_tcp_nodelay(server_state):
    assert server_state["nodelay"]


def test_an_option_is_from_the_config_file_unless_a_flag_sets_it(reload_config):
    key, path = "server.allowedHosts", startup.BUNDLED_CONFIG_PATH
    reload_config({})
    assert streamlit_internals.is_option_from_file(key, path)
    reload_config({key: ["class.invalid"]})
    assert not streamlit_internals.is_option_from_file(key, path)


def test_a_server_option_can_be_overridden(reload_config):
    reload_config({})
    streamlit_internals.override_option("server.allowedHosts", ["class.invalid"])
    assert st.get_option("server.allowedHosts") == ["class.invalid"]


def test_a_listener_runs_on_each_config_reload(reload_config):
    listener = Mock()
    streamlit_internals.add_config_reload_listener(listener)
    reload_config({})
    reload_config({})
    assert listener.call_count == 2


@pytest.mark.parametrize(
    ("flags", "expected_hosts"),
    [
        ({}, ["localhost"]),
        ({"server.allowedHosts": ["class.invalid"]}, ["class.invalid"]),
        ({"server.address": "0.0.0.0"}, ["localhost", "class.invalid", "other.invalid"]),
        (
            {"server.address": "0.0.0.0", "server.allowedHosts": ["class.invalid"]},
            ["class.invalid"],
        ),
    ],
)
def test_the_allowed_hosts_persist_across_a_config_reload(reload_config, flags, expected_hosts):
    reload_config(flags)
    startup.configure_allowed_hosts()
    for _ in range(2):
        hosts = ["localhost", "class.invalid", "other.invalid"]
        assert [host for host in hosts if is_host_allowed(f"{host}:8501")] == expected_hosts
        reload_config(flags)
