"""Fixtures for the browser, the app servers and the pages under test."""

import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from devtools.launch import APP_COMMAND, find_browser, find_free_port, launch_browser, run_server
from tests.browser.app_page import AppPage


@pytest.fixture(scope="session")
def browser():
    if not find_browser():
        reason = "no Chrome or Chromium was found; set the CHROME environment variable to its path"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright, launch_browser(playwright) as instance:
        yield instance


@pytest.fixture(scope="session")
def server(browser):
    with run_server() as app_server:
        yield app_server
        assert_log_is_clean(app_server)


def assert_log_is_clean(server):
    log = server.log_path.read_text()
    assert "Traceback" not in log
    assert "deprecat" not in log.lower()


@pytest.fixture(scope="session")
def tab_pool():
    """Browser tabs that finished tests have released for reuse."""
    return []


@pytest.fixture
def open_app(browser, server, tab_pool):
    """Return a function that opens a URL in a new session.

    On teardown, each page is checked for JavaScript errors and requests to other hosts.
    """
    app_pages = []

    def open_session(url="/", **options):
        app_pages.append(AppPage(browser, tab_pool=tab_pool, **options))
        return app_pages[-1].open_url(url if "://" in url else server.url + url)

    yield open_session
    for page in app_pages:
        page.close()


@pytest.fixture(scope="session")
def restartable_server(browser):
    """Yield the `url` and `restart` of a server that drops a session when it disconnects."""
    port, command = find_free_port(), [*APP_COMMAND, "--server.disconnectedSessionTTL=0"]
    with ExitStack() as stack:

        def restart():
            stack.close()
            app_server = stack.enter_context(run_server(command, port=port))
            stack.callback(assert_log_is_clean, app_server)
            return app_server.url

        yield SimpleNamespace(url=restart(), restart=restart)
