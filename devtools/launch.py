"""Launches the app's server and a browser, for tests, benchmarks and documentation scripts."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Playwright

from logreg_core import paths

PROJECT_ROOT = paths.APP_ROOT
APP_COMMAND = [sys.executable, "-m", "streamlit", "run", str(PROJECT_ROOT / "app.py")]
STARTUP_TIMEOUT_SECONDS = 60
SHUTDOWN_TIMEOUT_SECONDS = 10
BROWSER_EXECUTABLES = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
]
# In a new profile, the address bar's popups take longer to load than the app. Chromium reads only
# one `--disable-features` list, so the rest of this one repeats what matters of Playwright's.
DISABLED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,DestroyProfileOnBrowserClose,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PaintHolding,PreconnectToSearch"
)
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    f"--disable-features={DISABLED_FEATURES}",
]


def find_browser() -> str | None:
    """Return the path of Chrome or Chromium, preferring the CHROME variable; None if not found."""
    candidates = [os.environ.get("CHROME", ""), *BROWSER_EXECUTABLES]
    return next(filter(None, map(shutil.which, candidates)), None)


def launch_browser(playwright: Playwright) -> Browser:
    """Start the installed browser through `playwright`, headless, and return it."""
    return playwright.chromium.launch(executable_path=find_browser(), args=BROWSER_FLAGS)


@dataclass
class Server:
    """A running server process, and the file that receives its stdout and stderr."""

    url: str
    process: subprocess.Popen[bytes]
    log_path: Path


def find_free_port() -> int:
    """Return a TCP port that is currently unused on loopback."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def run_server(
    command: Sequence[str] = APP_COMMAND,
    cwd: Path = PROJECT_ROOT,
    port: int | None = None,
    environment: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    """Run `command` in `cwd`, with the extra variables in `environment`, until the block exits.

    Yields the `Server` once `port` (by default a free one) is open, before any HTTP request.
    """
    port = port or find_free_port()
    with tempfile.TemporaryDirectory() as log_directory:
        log_path = Path(log_directory) / "server.log"
        with log_path.open("w") as log_file:
            process = subprocess.Popen(
                [*command, f"--server.port={port}", "--server.headless=true"],
                cwd=cwd,
                env=os.environ | dict(environment or {}),
                stdout=log_file,
                stderr=log_file,
            )
        try:
            wait_for_port(port, process, log_path)
            yield Server(f"http://localhost:{port}", process, log_path)
        finally:
            process.terminate()
            try:
                process.wait(SHUTDOWN_TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def wait_for_port(port: int, process: subprocess.Popen[bytes], log_path: Path) -> None:
    """Block until `port` accepts a connection on localhost.

    Raises RuntimeError with the text of `log_path` if `process` exits or the timeout passes first.
    """
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("localhost", port), 1).close()
            return
        except OSError:
            time.sleep(0.02)
    raise RuntimeError(f"The server did not open port {port}:\n{log_path.read_text()}")
