"""Caching and pagination of a view's charts."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import streamlit as st

from logreg_core.charts.board import ThresholdBoard
from pages.ui import boards, cache, session_state

Item = TypeVar("Item")


def render_cached_board(
    key: str, build: Callable[[], str | ThresholdBoard], *dependencies: Hashable
) -> None:
    """Render the board `key`, calling `build` only if the run or `dependencies` changed."""
    experiment = session_state.get_experiment()
    content = cache.get_or_build_view(key, experiment, lambda _: build(), *dependencies)
    boards.render_board(key, content)


def paginate(items: Sequence[Item], page_size: int) -> tuple[Item, ...]:
    """Return the selected page of `items`, rendering a page selector if they exceed `page_size`."""
    page_count = math.ceil(len(items) / page_size)
    start = page_size * (st.pagination(page_count) - 1) if page_count > 1 else 0
    return tuple(items[start : start + page_size])
