"""The app's pages, and redirects between them."""

import streamlit as st

from logreg_core.paths import APP_ROOT
from pages.ui.session_state import get_session

PAGE_NAMES_BY_PATH = {"": "playground"} | {
    name: name for name in ("data", "training", "threshold", "model", "lessons")
}


def build_page(url_path: str) -> st.Page:
    """Return the page at `url_path`. The empty path is the Playground."""
    name = PAGE_NAMES_BY_PATH[url_path]
    return st.Page(APP_ROOT / "pages" / f"{name}.py", title=name.title(), default=not url_path)


def build_pages() -> list[st.Page]:
    """Return all pages, in menu order."""
    return [build_page(url_path) for url_path in PAGE_NAMES_BY_PATH]


def apply_pending_redirect(current_path: str) -> None:
    """Consume the session's `next_page`, and switch to it unless it is `current_path`."""
    session = get_session()
    next_path, session.next_page = session.next_page, None
    if next_path in PAGE_NAMES_BY_PATH and next_path != current_path:
        st.switch_page(build_page(next_path))
