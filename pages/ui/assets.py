"""The app's static files: Streamlit components, stylesheets, and the route that serves scripts."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from logreg_core.charts import assets as chart_assets

STATIC_DIRECTORY = Path(__file__).with_name("static")
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_SERVED_SCRIPTS = [
    *chart_assets.SCRIPT_PATHS,
    *(STATIC_DIRECTORY / f"{name}.js" for name in ("live", "controls", "streamlit")),
]
_RELATIVE_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";$', re.MULTILINE)


@cache
def read_static_file(name: str) -> str:
    """Return the text of the file `name` in pages/ui/static."""
    return chart_assets.read_text_files(STATIC_DIRECTORY / name)


def register_component(name: str, script: str, css: str | None = None) -> Callable[..., Any]:
    """Register component `name` with the static file `script` and `css`; return a mount function.

    Streamlit loads a component from a blob URL, so its relative imports are inlined.
    """
    code = _RELATIVE_IMPORT.sub(lambda match: read_static_file(match[1]), read_static_file(script))
    # Shadow DOM would break Plotly's layout, so the styles are global, with prefixed class names.
    return st.components.v2.component(name, js=code, css=css, isolate_styles=False)


@cache
def read_stylesheets() -> str:
    """Return all of the app's CSS, in cascade order."""
    app_paths = [STATIC_DIRECTORY / f"{name}.css" for name in ("streamlit", "app", "controls")]
    return chart_assets.read_text_files(*chart_assets.STYLESHEET_PATHS, *app_paths)


@cache
def get_url_prefix() -> str:
    """Return the URL prefix of the scripts, which includes their checksum for cache busting.

    It is relative to the page, because a proxy may strip a prefix that the server never sees.
    """
    checksum = zlib.crc32(chart_assets.read_text_files(*_SERVED_SCRIPTS).encode())
    return f"lab/{version('plotly')}-{checksum:x}"


def get_route_path(name: str) -> str:
    """Return the server's route path for `name` under the scripts' URL prefix."""
    base_path = st.get_option("server.baseUrlPath").strip("/")
    return f"{'/' * bool(base_path)}{base_path}/{get_url_prefix()}/{name}"


def get_encoding_headers(request: Request) -> dict[str, str]:
    """Return headers that disable compression for a loopback `request`, where it only adds time."""
    return {"Content-Encoding": "identity"} if request.url.hostname in LOOPBACK_HOSTS else {}


def build_route() -> Route:
    """Return the route that serves the scripts and plotly.js."""
    paths_by_name = {
        path.name: path for path in [*_SERVED_SCRIPTS, chart_assets.find_plotly_bundle()]
    }

    async def serve_script(request: Request) -> Response:
        if not (path := paths_by_name.get(request.path_params["name"])):
            return Response(status_code=404)
        headers = get_encoding_headers(request)
        headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return FileResponse(path, media_type="text/javascript", headers=headers)

    return Route(get_route_path("{name}"), serve_script)
