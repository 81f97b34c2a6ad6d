"""Server startup, network restrictions and periodic memory cleanup."""

import asyncio
import ctypes
import gc
import os
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from threading import Thread

import streamlit as st

from logreg_core.paths import APP_ROOT
from pages.ui import assets, file_store, streamlit_internals

CLEANUP_INTERVAL_SECONDS = 10
BUNDLED_CONFIG_PATH = APP_ROOT / ".streamlit" / "config.toml"


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """Configure the server as it starts, and run the memory cleanup until it stops."""
    # Set before NumPy loads: each session has a thread, and a limit set in one misses the others.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    streamlit_internals.enable_tcp_nodelay(st.get_option("server.port"))
    Thread(target=_preload_pages, daemon=True).start()
    streamlit_internals.disable_ip_lookups()
    configure_allowed_hosts()
    _announce_url()
    cleanup_task = asyncio.create_task(_release_memory_periodically())
    yield
    cleanup_task.cancel()


def configure_allowed_hosts() -> None:
    """Accept any Host header if `server.address` is not loopback and the user listed no hosts.

    Otherwise `server.allowedHosts` stays as it is. The rule is applied again after a config reload.
    """

    def apply_rule() -> None:
        key = "server.allowedHosts"
        is_default = streamlit_internals.is_option_from_file(key, BUNDLED_CONFIG_PATH)
        if is_default and st.get_option("server.address") not in assets.LOOPBACK_HOSTS:
            streamlit_internals.override_option(key, ["*"])

    streamlit_internals.add_config_reload_listener(apply_rule)
    apply_rule()


def _announce_url() -> None:
    """Print the app's URL and, unless the server is headless, open it in a browser."""
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host, port = st.get_option("browser.serverAddress"), st.get_option("server.port")
    path = st.get_option("server.baseUrlPath").strip("/")
    url = f"{scheme}://{host}:{port}/{path}".rstrip("/")
    print(f"\n  Logreg Lab is running. Press Ctrl+C to stop it.\n\n  URL: {url}\n", flush=True)
    # Streamlit opens a browser for a plain script, but not for an `st.App`.
    if not st.get_option("server.headless"):
        Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _preload_pages() -> None:
    """Import the page layout and its dependencies, and exempt them from garbage collection."""
    import_module("pages.ui.layout")
    gc.freeze()  # modules are never freed, so later collections can skip them


async def _release_memory_periodically() -> None:
    """Delete expired uploads, and call `malloc_trim`: glibc retains the memory of threads."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
    while True:
        await asyncio.sleep(CLEANUP_INTERVAL_SECONDS)
        file_store.shared_store.evict_expired()
        if trim:
            trim(0)
