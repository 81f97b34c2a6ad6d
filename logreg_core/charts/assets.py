"""Paths of the board's scripts and stylesheets, and of plotly.js in the installed package."""

from importlib.util import find_spec
from pathlib import Path

_STATIC_DIRECTORY = Path(__file__).with_name("static")
SCRIPT_PATHS = sorted(_STATIC_DIRECTORY.glob("*.js"))
# In cascade order: later stylesheets override earlier ones.
STYLESHEET_PATHS = [
    _STATIC_DIRECTORY / f"{name}.css"
    for name in ("board", "threshold", "setting", "text", "goal", "lesson")
]


def find_plotly_bundle() -> Path:
    """Return the path of plotly.min.js, without importing plotly, which is slower than a fit."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def read_text_files(*paths: Path) -> str:
    """Return the concatenated contents of the UTF-8 files at `paths`."""
    return "".join(path.read_text(encoding="utf-8") for path in paths)
