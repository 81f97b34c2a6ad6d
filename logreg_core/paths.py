"""The location of the app's files, and of the file to open at startup."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# Contains app.py and data/: inside the package when installed, its parent in a checkout.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent

# `logreg-lab FILE` passes the path to the server in this environment variable.
START_FILE_VARIABLE = "LOGREG_LAB_FILE"
