"""Shared links, saved experiments, drawing, and the isolation of lessons from user data."""

import json

from devtools.launch import run_server
from logreg_core.pipeline import read_sample_bytes


def test_link_restores_the_same_page_on_a_new_server(open_app):
    sender = open_app().select_option("Data", "Moons").set_slider("Noise", 0.8).click("Pin")
    sender.select_option("Model", "Adaline").enter_number("Exact threshold", 0.4321).select_view(
        "Training rows"
    )
    sender.go_to_page("Threshold")
    with run_server() as new_server:
        recipient = open_app(new_server.url + "/" + sender.page.url.split("/", 3)[3])
        assert recipient.query == sender.query
        assert recipient.get_counts() == sender.get_counts()
        assert recipient.main.inner_text() == sender.main.inner_text()
        recipient.select_view("Compare").expect_text("pinned run")


def test_link_prompts_for_the_missing_file_and_restores_settings(open_app):
    content = read_sample_bytes("election")
    sender = open_app().upload_file("votes.csv", content).select_option("Positive class", "Clinton")
    sender.set_slider("Polynomial degree", 2).enter_number("Exact threshold", 0.7)
    recipient = open_app(sender.page.url)
    recipient.expect_text("votes.csv")
    recipient.upload_file("votes.csv", content)
    assert recipient.query == sender.query
    assert recipient.get_counts() == sender.get_counts()


def test_saved_experiment_restores_settings_and_data(open_app):
    sender = open_app().upload_file("wine.csv", read_sample_bytes("wine")).go_to_page("Threshold")
    sender.enter_number("Exact threshold", 0.25).click("Share")
    assert json.loads(sender.download_file("Save the experiment"))["files"] == []
    saved_file = sender.click_text("Include my data in the file").download_file(
        "Save the experiment"
    )
    recipient = open_app().upload_file("experiment.json", saved_file).wait_until_idle()
    assert recipient.page.url == sender.page.url
    assert recipient.get_counts() == sender.get_counts()


def test_invalid_link_value_falls_back_to_default_with_a_notice(open_app):
    app = open_app("/?v=1&source=xor&degree=99&size=1e99&threshold=0.2")
    app.expect_text("“degree” and “size” can't be used")
    assert (app.query["source"], app.query["threshold"]) == (["xor"], ["0.2"])
    assert not {"degree", "size"} & app.query.keys()


def test_drawing_supports_undo_erase_reload_and_clear(open_app):
    app = open_app().select_option("Data", "Blank")
    app.draw_stroke((0.6, 0.2), (0.9, 0.5))
    orange_points = app.get_drawn_points()
    assert len(orange_points) > 10
    app.click("Blue").draw_stroke((0.1, 0.5), (0.4, 0.9))
    all_points, counts = app.get_drawn_points(), app.get_counts()
    assert counts["tp"] and counts["tn"]

    app.click("Point").draw_stroke((0.8, 0.1), (0.8, 0.1))
    assert app.get_drawn_points()[:-1] == all_points
    assert app.get_drawn_points()[-1].endswith("_0")
    assert app.click("Undo").get_drawn_points() == all_points

    app.click("Erase").draw_stroke((0.6, 0.2), (0.75, 0.35))
    assert 0 < len(app.query["erased"][0].split("~")) < len(orange_points)
    counts_after_erase = app.get_counts()
    assert app.reload().get_counts() == counts_after_erase
    assert app.click("Clear").get_drawn_points() == []
    app.expect_text("Draw at least two points")


def test_touch_draws_a_point(open_app):
    app = open_app(has_touch=True).click("Draw").click("Point")
    app.page.touchscreen.tap(*app.get_plot_point(0.9, 0.9))
    assert len(app.wait_until_idle().get_drawn_points()) == 1


def test_lesson_does_not_modify_uploaded_data(open_app):
    app = (
        open_app()
        .upload_file("votes.csv", read_sample_bytes("election"))
        .enter_number("Exact threshold", 0.3)
    )
    initial_counts = app.get_counts()
    app.go_to_page("Lessons").click_text("6. 99% accurate and useless").enter_number(
        "Exact threshold", 0.02
    )
    assert app.go_to_page("Playground").get_counts() == initial_counts
    app.go_to_page("Lessons").click("Open in the Playground").expect_text("Imbalanced")
    assert app.threshold_slider.input_value() == "0.02"
    assert app.select_option("Data", "Your file").get_counts() == initial_counts
