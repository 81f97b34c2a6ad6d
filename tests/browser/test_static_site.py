"""The published lessons and the exported HTML files, opened offline."""

import base64
import gzip
import json

import pytest
from playwright.sync_api import expect

from logreg_core.cli import main
from logreg_core.lessons.files import list_lesson_names
from logreg_core.pipeline import read_sample_bytes
from tests.lessons.helpers import expand_snapshots

CUSTOM_LESSON = """+++
title = "<b>Mine</b> & more"
chart = "trade-off"
controls = ["flipped"]
+++
<img src=x> {{ here.counts.accuracy | percent }} right.

## Predict
Q?

## Answer
The answer.
"""


def decompress_json(text):
    return json.loads(gzip.decompress(base64.b64decode(text)))


def open_offline(open_app, path):
    exported = open_app(path.as_uri(), offline=True)
    assert {url.split(":")[0] for url in exported.request_urls} <= {"file", "data", "blob"}
    return exported


def save_and_open(open_app, tmp_path, content):
    (tmp_path / "saved.html").write_bytes(content)
    return open_offline(open_app, tmp_path / "saved.html")


def test_site_has_every_lesson_with_matching_counts_and_a_reachable_goal(open_app, tmp_path):
    site_directory, lesson_directory = tmp_path / "a site", tmp_path / "own"
    lesson_directory.mkdir()
    (lesson_directory / "12 mine #1.md").write_text(CUSTOM_LESSON)
    assert main(["publish", str(site_directory), "--lessons", str(lesson_directory)]) == 0
    assert sum(path.stat().st_size for path in site_directory.rglob("*")) < 25_000_000
    for name in list_lesson_names():
        results = json.loads(
            (site_directory / "results" / f"{name}.js").read_text().split("=", 1)[1][:-1]
        )
        payloads = (decompress_json(text) for _, text in results)
        assert any(
            snapshot["lesson_reached"] for data in payloads for snapshot in expand_snapshots(data)
        ), name

    exported = open_offline(open_app, site_directory / "index.html")
    assert len([url for url in exported.request_urls if "/results/" in url]) == 1
    exported.expect_text("10.24432/C5DW2B")
    exported.click_text("Lesson 1 of 12").click("ROC, AUC and rare positives", "link")
    app = open_app("/lessons?lesson=07-roc-and-auc")
    for tab in exported, app:
        tab.threshold_slider.wait_for()
        tab.enter_number("Exact threshold", 0.2)
        tab.page.get_by_label("Exact value of Share of positives").fill("1%")
        tab.press_keys("Enter")
        expect(tab.locate_metric("goal")).to_have_text("Reached")
    selector = ".lab-lesson-text, .lab-goal, .lab-readouts, .lab-sentence"
    assert (
        exported.page.locator(selector).all_inner_texts()
        == app.page.locator(selector).all_inner_texts()
    )
    exported.click("Both").reload().expect_text("You said “Both”")
    assert (
        exported.page.locator(".lab-readouts").inner_text()
        == app.page.locator(".lab-readouts").inner_text()
    )
    expect(exported.click("Reset").locate_metric("goal")).to_have_text("Goal")

    last_lesson = open_offline(open_app, site_directory / "11-many-classes.html").click(
        "Next lesson"
    )
    expect(last_lesson.page.locator("h1")).to_have_text("<b>Mine</b> & more")
    last_lesson.expect_text("<img src=x>")
    assert last_lesson.page.locator("img, b").count() == 0
    last_lesson.page.get_by_label("Your prediction").fill("<i>none</i>")
    last_lesson.press_keys("Enter").expect_text("You said “<i>none</i>”.The answer.")


def test_exported_lesson_keeps_its_current_settings(open_app, tmp_path):
    app = open_app("/lessons?lesson=11-many-classes&lesson.classes=3").click("Share")
    app.expect_text("only on this machine")
    exported = save_and_open(open_app, tmp_path, app.download_file("This lesson"))
    exported.expect_text("With 3 classes")
    exported.page.get_by_role("slider", name="Classes").press("End")
    exported.expect_text("With 8 classes")


def test_exported_view_keeps_its_goal_and_discloses_embedded_rows(open_app, tmp_path):
    app = open_app("/threshold").upload_file("votes.csv", read_sample_bytes("election"))
    app.select_option("Goal", "Catch at least").click("Export").expect_text(
        "holds no rows of “votes.csv”"
    )
    exported = save_and_open(open_app, tmp_path, app.download_file("This view"))
    assert exported.get_counts() == app.get_counts()
    exported.expect_text("at least 90%")
    for tab in exported, app.press_keys("Escape"):
        tab.enter_number("Exact threshold", 0.8)
    assert exported.get_counts() == app.get_counts()

    app.go_to_page("Playground").click("Pin").select_option("Model", "Adaline").click("Export")
    exported = save_and_open(open_app, tmp_path, app.download_file("This view"))
    exported.expect_text("It holds rows of “votes.csv”")
    exported.expect_text("Pinned")
    assert exported.get_counts() == app.get_counts()


@pytest.mark.parametrize("url", ["/data?source=wine", "/training", "/model?source=wine"])
def test_exported_view_has_the_same_charts_and_tables_as_the_app(open_app, tmp_path, url):
    app = open_app(url).click("Export")
    exported = save_and_open(open_app, tmp_path, app.download_file("This view"))
    for selector in "[data-panel] .lab-title", ".lab-verdict", ".lab-equation":
        assert (
            exported.page.locator(selector).all_inner_texts()
            == app.page.locator(selector).all_inner_texts()
        )
    assert exported.page.locator("[data-panel]").count()
    exported.expect_text("10.24432/C5PC7J" if "wine" in url else "made up")
