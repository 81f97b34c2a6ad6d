"""The README and docs/: examples run, links resolve and generated tables are up to date."""

import doctest
import re
from collections import Counter
from itertools import pairwise
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from docs import tables
from logreg_core.experiment.links import read_link
from logreg_core.lessons.charts import CHARTS
from logreg_core.paths import APP_ROOT

DOCS_DIRECTORY = APP_ROOT / "docs"
PAGE_PATHS = [*sorted(APP_ROOT.glob("*.md")), *sorted(DOCS_DIRECTORY.glob("*.md"))]


def parse_markdown(path):
    return MarkdownIt().enable("table").parse(path.read_text("utf-8"))


def list_anchors(path):
    """Return the anchors that GitHub generates for the headings of the Markdown file `path`."""
    slug_counts = Counter()
    for opening, inline in pairwise(parse_markdown(path)):
        if opening.type == "heading_open":
            title = "".join(child.content for child in inline.children)
            slug_counts[re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")] += 1
    return {
        f"{slug}-{index}" if index else slug
        for slug, count in slug_counts.items()
        for index in range(count)
    }


def find_broken_links(path):
    """Yield each relative link or image in the Markdown file `path` with no such file or anchor."""
    children = (child for token in parse_markdown(path) for child in token.children or ())
    for link in filter(None, (child.attrGet("href") or child.attrGet("src") for child in children)):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = path.parent / unquote(url.path) if url.path else path
        anchor = unquote(url.fragment)
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            yield link


def test_the_python_examples_run():
    path = str(DOCS_DIRECTORY / "python.md")
    results = doctest.testfile(path, module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


@pytest.mark.parametrize("path", PAGE_PATHS, ids=lambda path: path.name)
def test_relative_links_and_anchors_resolve(path):
    assert list(find_broken_links(path)) == []


def test_the_link_check_reports_missing_files_and_anchors(tmp_path):
    (tmp_path / "other.md").write_text("# The `check` command, again\n# Twice\n# Twice\n")
    valid = ["#top", "other.md", "other.md#the-check-command-again", "other.md#twice-1"]
    broken = ["#comment", "absent.md", "other.md#top", "other.md#twice-2"]
    links = " ".join(f"[link]({link})" for link in valid + broken)
    (tmp_path / "page.md").write_text(f"# Top\n```sh\n# comment\n```\n{links} ![](absent.png)")
    assert list(find_broken_links(tmp_path / "page.md")) == [*broken, "absent.png"]


@pytest.mark.parametrize("file_name", tables.TABLE_GENERATORS)
def test_the_generated_tables_match_the_setting_declarations(file_name):
    text = (DOCS_DIRECTORY / file_name).read_text("utf-8")
    assert "l2" in text.partition("<!-- make docs -->")[2]
    assert text == tables.render_page(file_name), "run `make docs`"


def test_every_lesson_chart_is_documented():
    text = (DOCS_DIRECTORY / "teaching.md").read_text("utf-8")
    assert [name for name in CHARTS if f"`{name}`" not in text] == []


def test_the_example_link_parses():
    (query,) = re.findall(r"\?(v=2\S+)", (DOCS_DIRECTORY / "formats.md").read_text("utf-8"))
    experiment, notices = read_link(parse_qs(query))
    assert (experiment.view.threshold, notices) == (0.35, [])
