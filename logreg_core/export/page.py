"""Render boards and HTML fragments as one self-contained page."""

import base64
import gzip
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from logreg_core.charts import assets
from logreg_core.charts.board import ThresholdBoard, build_board_payload
from logreg_core.charts.figures import Spec

_TEMPLATE_PATH = Path(__file__).with_name("page.html.jinja")
_STYLESHEET_PATH = Path(__file__).with_name("page.css")


@dataclass(frozen=True)
class BoardBlock:
    """A board, or the JSON of a scene, with its initial threshold."""

    content: str | ThresholdBoard
    threshold: float | None = None


@dataclass(frozen=True)
class ComponentBlock:
    """The file name of a module in charts/static/, and the data for its `mount` function."""

    script: str
    data: Spec


Block = Markup | BoardBlock | ComponentBlock
PageLayout = Literal["report", "view", "compact", "lesson"]  # "compact" is for an iframe


def render_page(
    title: str, blocks: Iterable[Block], *, layout: PageLayout = "report", link_plotly: bool = False
) -> str:
    """Return an HTML document of `blocks`, with `title` and `layout`, that works offline.

    With `link_plotly`, it loads plotly.min.js from its own directory instead of embedding it.
    """
    from jinja2 import Template  # not needed at startup

    fragments, components = [], []
    for block in blocks:
        if isinstance(block, BoardBlock):
            payload = build_board_payload(block.content, block.threshold)
            block = ComponentBlock("static-board.js", payload)
        if isinstance(block, ComponentBlock):
            components.append({"script": block.script, "data": block.data})
            block = Markup('<div class="lab-placeholder"></div>')
        fragments.append(block)
    return Template(assets.read_text_files(_TEMPLATE_PATH), autoescape=True).render(
        title=title,
        layout=layout,
        fragments=fragments,
        components=components,
        styles=Markup(assets.read_text_files(*assets.STYLESHEET_PATHS, _STYLESHEET_PATH)),
        plotly=None if link_plotly else _compress_plotly(),
        import_map={"imports": _build_module_urls()},
    )


def compress_to_base64(content: bytes) -> str:
    """Return `content` gzipped and base64-encoded, for `decompressText` in loading.js."""
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


@cache
def _compress_plotly() -> str:
    """Return the Plotly JavaScript bundle, gzipped and base64-encoded."""
    # This more than halves its size, and every notebook cell stores a copy.
    return compress_to_base64(assets.find_plotly_bundle().read_bytes())


@cache
def _build_module_urls() -> dict[str, str]:
    """Return each script's data URL by file name, since a file:// page cannot import files."""
    urls = {}
    for path in assets.SCRIPT_PATHS:
        source = assets.read_text_files(path).replace('from "./', 'from "').encode()
        urls[path.name] = f"data:text/javascript;base64,{base64.b64encode(source).decode()}"
    return urls
