"""Mounts the board component, which renders every chart. Its events arrive through sync.py."""

from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from logreg_core.charts.board import ThresholdBoard, build_board_payload
from logreg_core.charts.theme import PALETTE
from logreg_core.datasets.synthetic import get_class_names
from logreg_core.experiment.settings import DataSettings
from logreg_core.export.page import BoardBlock
from pages.ui import assets, cache, preview_route
from pages.ui.preview import BoardBuilder, PrecomputedBoard, PreviewContext
from pages.ui.session_state import get_experiment, get_session


def render_live_board(
    key: str, build: BoardBuilder, *dependencies: Hashable, drawable: bool = False
) -> None:
    """Render under `key` the board that `build` returns, and rebuild it during slider drags.

    At most one per page. The preview route calls `build` too, so `build` must not use Streamlit,
    the session or the cache. `dependencies` extend the cache key; `drawable` is for `render_board`.
    """
    experiment, latest = get_experiment(), cache.get_render_state().precomputed
    predictions = cache.get_model_predictions(experiment)
    precomputed = cache.find_precomputed(experiment.run_config)
    latest.clear()

    def build_content(_: object) -> str | ThresholdBoard:
        return precomputed.content if precomputed else build(experiment, predictions)

    content = cache.get_or_build_view(key, experiment, build_content, *dependencies)
    render_board(key, content, drawable=drawable, build_preview=build, on_precomputed=latest.append)


def render_board(
    key: str,
    content: str | ThresholdBoard,
    *,
    drawable: bool = False,
    build_preview: BoardBuilder | None = None,
    on_precomputed: Callable[[PrecomputedBoard], None] | None = None,
) -> None:
    """Mount `content`, a scene's JSON or a threshold board, under `key`, and add it to the export.

    A `drawable` board has drawing tools in drawing mode. `build_preview` rebuilds the board during
    a drag, and `on_precomputed` receives the final board that it builds on release.
    """
    session = get_session()
    experiment, view = session.experiment, session.experiment.view
    cache.get_render_state().blocks.append(BoardBlock(content, view.threshold))
    tools = _build_drawing_tools(experiment.data) if drawable and is_drawing() else None
    data: dict[str, Any] = {
        "assets": assets.get_url_prefix(),
        "is_presenting": view.presenting,
        "drawing_tools": tools,
        **build_board_payload(content, view.threshold),
    }
    if build_preview:
        run = cache.get_trained_run(experiment.run_config)
        context = PreviewContext(
            experiment, run, build_preview, session.last_event_id, on_precomputed
        )
        address = register_preview_handler(key, context.handle_request)
        data["live"] = address | {"has_final_board": bool(on_precomputed)}
    if tools or "current_snapshot" in data or build_preview:
        data |= session.build_event_context()
    assets.register_component("board", "mount.js")(key=key, data=data)


def register_preview_handler(key: str, handler: preview_route.PreviewHandler) -> dict[str, str]:
    """Register `handler` for the board `key`. Return the request fields that route to it."""
    token, handlers = get_session().token, cache.get_render_state().preview_handlers
    handlers.by_board[key] = handler
    preview_route.register_handlers(token, handlers)
    return {"board": key, "token": token}


def is_drawing() -> bool:
    """Return whether drawing mode is on and the data is synthetic, so that points can be edited."""
    return get_experiment().view.drawing and get_experiment().data.is_generated


def _build_drawing_tools(data: DataSettings) -> dict[str, Any]:
    """Return the drawing toolbar's spec: class names and colors, and whether Clear is enabled."""
    class_names = get_class_names(data)[: data.classes if data.story else None]
    return {
        "classes": [{"name": n, "color": c} for n, c in zip(class_names, PALETTE, strict=False)],
        "class_count": max([data.classes, *(class_index + 1 for *_, class_index in data.drawn)]),
        "can_clear": bool(data.drawn or data.erased or data.moved),
    }


def get_requested_epoch(replay_key: Hashable) -> int | None:
    """Return the epoch that the player last requested for the replay `replay_key`, or None.

    A replay contains only a sample of a long run's epochs, so Step and Back request the others.
    """
    session, mount = get_session(), assets.register_component("epoch-request", "epoch-request.js")
    # The trailing space makes the key unique, but leaves the CSS class of layout.py's container.
    with st.container(key="hidden "):
        new_epoch = mount(key="epoch-request", on_epoch_change=lambda: None).get("epoch")
    if isinstance(new_epoch, int):
        session.requested_epoch = {replay_key: new_epoch}
    return session.requested_epoch.get(replay_key)
