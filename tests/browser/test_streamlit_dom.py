"""Checks that each private Streamlit selector in the app matches the installed Streamlit."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.app_page import AppPage

ROOT = Path(__file__).resolve().parents[2]
ADAPTER_PATHS = [ROOT / "pages/ui/static" / name for name in ("streamlit.js", "streamlit.css")]
PRIVATE_NAME = re.compile(r"\bst[A-Z][\w-]+|\bdata-(?:test[\w-]*|stale|tag)\b")
PRIVATE_SELECTOR = re.compile(r"\[data-(?:test|stale|tag)[^\]]*\]|\.st[A-Z]\w+")
# Conditions on the app's own transient state, which say nothing about Streamlit's DOM.
APP_STATE = re.compile(
    r"\[data-(?:tab|first-run)[^\]]*\] |:has\(\[data-slider-active\]\)|:not\(:has\(\.lab-[^)]*\)\)"
    r"|body:has\(\.lab-presenting\) "
)
PAGE_URLS = [
    "/data?source=penguins",
    "/model?source=election",
    "/model?model_view=score",
    "/lessons",
    "/",
]
SLOW_FIT_URL = "/?v=1&source=spirals&size=100000&degree=8&max_epochs=100000&l2=0"
FILTER_MATCHING = "(selectors) => selectors.filter((selector) => document.querySelector(selector))"
IMPORT_ADAPTER_EXPORT = """async (name) => {
  const { name: url } = performance.getEntriesByType("resource").find(({ name }) => name.endsWith("/streamlit.js"));
  return (await import(url))[name];
}"""


def list_private_selectors():
    """Return each simple private selector, and each whole CSS selector that contains one."""
    selectors = set()
    for path in ADAPTER_PATHS:
        source = re.sub(r"/\*.*?\*/", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
        selectors.update(PRIVATE_SELECTOR.findall(source))
        if path.suffix == ".css":
            for prelude in re.findall(r"([^{}]+)\{", source):
                prelude = " ".join(prelude.split()).replace("( ", "(").replace(" )", ")")
                prelude = APP_STATE.sub("", prelude)
                selectors.update(filter(PRIVATE_NAME.search, split_selector_list(prelude)))
    return sorted(selectors)


def split_selector_list(selector_list):
    """Split `selector_list` at the commas that are outside parentheses."""
    selectors = []
    for fragment in selector_list.split(", "):
        if selectors and selectors[-1].count("(") > selectors[-1].count(")"):
            selectors[-1] += f", {fragment}"
        else:
            selectors.append(fragment)
    return selectors


SELECTORS = list_private_selectors()


def import_adapter_function(page, name):
    """Return a handle to the function `name` of streamlit.js in `page`."""
    return page.evaluate_handle(IMPORT_ADAPTER_EXPORT, name)


def call_adapter(page, name):
    return import_adapter_function(page, name).evaluate("(exported) => exported()")


@pytest.fixture(scope="module")
def matched_selectors(browser, server):
    """The selectors that match in at least one of the app's states that use them."""
    app_page, matched = AppPage(browser), set()

    def record_matches():
        matched.update(app_page.page.evaluate(FILTER_MATCHING, SELECTORS))

    for path in PAGE_URLS:
        app_page.open_url(server.url + path)
        record_matches()
    app_page.click("Share")
    record_matches()
    app_page.open_url(server.url + SLOW_FIT_URL)
    record_matches()
    app_page.page.get_by_role("button", name="Run it").click()
    app_page.page.get_by_role("progressbar").wait_for()
    record_matches()
    app_page.click("Cancel").close()
    return matched


@pytest.mark.parametrize("selector", SELECTORS)
def test_private_selector_matches_an_element(selector, matched_selectors):
    assert selector in matched_selectors


def test_private_names_occur_only_in_the_adapter_files():
    paths = [ROOT / "app.py", *(ROOT / "logreg_core").rglob("*"), *(ROOT / "pages").rglob("*")]
    paths_with_private_names = {
        path
        for path in paths
        if path.suffix in (".py", ".js", ".css", ".jinja")
        and PRIVATE_NAME.search(path.read_text(encoding="utf-8"))
    }
    assert paths_with_private_names <= set(ADAPTER_PATHS)


def test_script_state_and_progress_bar_are_detected(open_app):
    app_page = open_app(SLOW_FIT_URL)
    page = app_page.page
    import_adapter_function(page, "observeScriptState").evaluate(
        "(observe) => observe(() => (window.hasScriptStateChanged = true))"
    )
    assert not call_adapter(page, "isScriptRunning")
    assert not call_adapter(page, "hasProgressBar")
    page.get_by_role("button", name="Run it").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    assert call_adapter(page, "isScriptRunning")
    assert call_adapter(page, "hasProgressBar")
    assert page.evaluate("window.hasScriptStateChanged")
    app_page.click("Cancel")


def test_disconnection_is_detected(open_app):
    app_page = open_app()
    import_adapter_function(app_page.page, "observeConnectionState").evaluate(
        "(observe) => observe(() => (window.hasConnectionChanged = true))"
    )
    assert app_page.disconnect().page.evaluate("window.hasConnectionChanged")
    app_page.reconnect()


def test_open_popover_is_detected(open_app):
    app_page = open_app()
    assert not call_adapter(app_page.page, "hasOpenPopup")
    assert call_adapter(app_page.click("Share").page, "hasOpenPopup")


def test_page_containers_scroll_and_hold_the_board(open_app):
    page = open_app(size=(1280, 400)).page
    board_shift, holds_toolbar = import_adapter_function(page, "findPageContainers").evaluate(
        """(findPageContainers) => {
          const board = document.querySelector(".lab-board");
          const { scrollContainer, contentContainer } = findPageContainers(board);
          const initialTop = board.getBoundingClientRect().top;
          scrollContainer.scrollTo({ top: 50, behavior: "instant" });
          return [initialTop - board.getBoundingClientRect().top, contentContainer.contains(document.querySelector(".lab-status"))];
        }"""
    )
    assert board_shift == pytest.approx(50)
    assert holds_toolbar
