"""Every use of Streamlit's private Python API. None of these has a public form.

tests/pages/test_streamlit_internals.py checks each use against the installed Streamlit. Run it
before widening the version range in requirements.txt.
"""

import gc
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from streamlit import config, net_util

_IP_FAMILIES = (socket.AF_INET, socket.AF_INET6)


def disable_ip_lookups() -> None:
    """Stop Streamlit from looking up this machine's IP addresses to check a foreign origin.

    Raises AttributeError if a lookup was renamed, since the patch would then have no effect.
    """
    for name in ("get_external_ip", "get_internal_ip"):
        if not hasattr(net_util, name):
            raise AttributeError(f"streamlit.net_util has no function {name!r} to disable")
        setattr(net_util, name, lambda: None)


def is_option_from_file(key: str, path: Path) -> bool:
    """Return whether the config option `key` has its current value from the file at `path`."""
    return config.get_where_defined(key) == str(path)


def override_option(key: str, value: object) -> None:
    """Set the config option `key` until the next config reload. `st.set_option` refuses most."""
    config.set_option(key, value)


def add_config_reload_listener(callback: Callable[[], None]) -> None:
    """Register `callback` to run each time Streamlit parses its config files again."""
    config.on_config_parsed(callback, force_connect=True)


def enable_tcp_nodelay(port: int) -> None:
    """Set TCP_NODELAY on the socket that listens on `port`; its connections inherit the option.

    Without it, a response body waits 40 ms for the ACK of its headers. Streamlit creates the socket
    so that asyncio doesn't set the option, and exposes no reference to it, hence the `gc` search.
    """
    for candidate in gc.get_referrers(socket.socket):
        if type(candidate) is socket.socket and candidate.family in _IP_FAMILIES:
            with suppress(OSError):  # the socket is closed
                if candidate.getsockname()[1] == port:
                    candidate.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
