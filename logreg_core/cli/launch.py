"""Start the dashboard's Streamlit server."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from logreg_core.io.read import read_file_bytes
from logreg_core.paths import APP_ROOT, START_FILE_VARIABLE


def launch_server(path: Path | None, server_options: list[str]) -> int:
    """Run Streamlit with `server_options`, opening the table at `path` if given.

    Return the server's exit code on Windows. Elsewhere the server replaces this process.
    """
    # Without PYTHONSAFEPATH, a `random.py` in the working directory would shadow Python's.
    environment = {**os.environ, "PYTHONSAFEPATH": "1"}
    if path is not None:
        # Check only access and size: the app reports parse errors, with controls to fix them.
        read_file_bytes(path, max_bytes=1)
        environment[START_FILE_VARIABLE] = str(path.resolve())
    command = [sys.executable, "-m", "streamlit", "run", str(APP_ROOT / "app.py"), *server_options]
    if sys.platform != "win32":  # there, exec returns to the prompt and orphans the server
        os.execve(sys.executable, command, environment)
    return run_child_process(command, environment)


def run_child_process(command: list[str], environment: dict[str, str]) -> int:
    """Run `command` with `environment` and return its exit code. A stop signal terminates it."""
    with subprocess.Popen(command, env=environment) as process:
        for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
            if signal_number := getattr(signal, name, None):
                signal.signal(signal_number, lambda *_: process.terminate())
        while True:
            # On Windows, a wait without a timeout blocks signal handlers.
            with suppress(subprocess.TimeoutExpired):
                return process.wait(timeout=0.2)
