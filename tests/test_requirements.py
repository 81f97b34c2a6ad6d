"""requirements.txt declares every package that the product imports."""

import ast
import re
import sys
from importlib.metadata import packages_distributions

from logreg_core.paths import APP_ROOT

PRODUCT_PACKAGES = {"logreg_core", "pages"}


def normalize_name(distribution):
    return re.sub(r"[-_.]+", "-", distribution).lower()


def find_imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    requirements = (APP_ROOT / "requirements.txt").read_text("utf-8")
    declared = set(map(normalize_name, re.findall(r"^[\w.-]+", requirements, re.MULTILINE)))
    paths = [path for package in PRODUCT_PACKAGES for path in (APP_ROOT / package).rglob("*.py")]
    imported = {
        name for path in [APP_ROOT / "app.py", *paths] for name in find_imported_packages(path)
    }
    third_party = imported - PRODUCT_PACKAGES - sys.stdlib_module_names
    distributions = packages_distributions()
    assert "streamlit" in third_party
    assert [
        name
        for name in third_party
        if declared.isdisjoint(map(normalize_name, distributions[name]))
    ] == []
