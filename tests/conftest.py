"""Skips the tests marked `needs_cases` when their files are absent; in CI they fail."""

import os

import pytest

from tests.shared_cases import CASES_DIRECTORY


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_cases") and not CASES_DIRECTORY.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/cases is absent")
