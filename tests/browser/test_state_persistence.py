"""State stays complete and consistent across reloads, restarts, disconnections and undo."""

import json
from dataclasses import asdict

from playwright.sync_api import expect

from logreg_core.experiment.links import write_link
from logreg_core.experiment.saved_files import write_saved_experiment
from logreg_core.experiment.settings import Experiment
from logreg_core.pipeline import read_sample_bytes
from tests.browser.helpers import make_customer_frame, to_csv_bytes

ELECTION_CSV = read_sample_bytes("election")


def get_threshold_text(app):
    return app.page.get_by_label("Exact threshold").input_value()


def test_state_survives_server_restart_and_session_expiry(open_app, restartable_server):
    app = open_app(f"{restartable_server.url}/?v=1&degree=3").set_slider("Polynomial degree", 5)
    app.upload_file("votes.csv", ELECTION_CSV).enter_number("Exact threshold", 0.7)
    state_before_restart = app.query, app.get_counts()
    restartable_server.restart()
    app.reconnect().expect_text("needs “votes.csv”")
    app.upload_file("votes.csv", ELECTION_CSV)
    assert (app.query, app.get_counts()) == state_before_restart

    app.select_option("Data", "Overlapping blobs").disconnect()
    app.start_threshold_drag()
    threshold = app.drag_threshold(0.8)
    app.page.mouse.up()
    app.reconnect()
    assert float(get_threshold_text(app)) == float(app.query["threshold"][0]) == threshold
    assert app.count_exported_predictions() == app.get_counts()

    restartable_server.restart()
    app.page.wait_for_selector("[data-test-connection-state=CONNECTED]")
    app.select_view("Training rows")  # while the restarted server is still loading
    assert (app.query["degree"], app.query["rows"]) == (["5"], ["train"])
    assert app.get_slider_text("Polynomial degree") == "5"
    assert app.get_counts() == asdict(app.compute_predictions().get_counts(threshold))

    one_vs_one = Experiment().replace_settings(classes=4, multiclass="ovo", l2=0.01, threshold=1.25)
    app.upload_file("experiment.json", write_saved_experiment(one_vs_one, "", {}))
    assert (app.get_selected_option("Strategy"), get_threshold_text(app)) == ("One-vs-one", "1.25")


def test_click_is_not_lost_while_a_restarted_server_is_training(open_app, restartable_server):
    app = open_app(f"{restartable_server.url}/?source=moons&degree=6&size=40000")
    restartable_server.restart()
    for state in ("connecting", "ready"):
        app.page.wait_for_selector(f"[data-tab={state}]", state="attached")
    assert app.select_view("Training rows").query["rows"] == ["train"]


def test_threshold_field_parses_decimal_commas_and_percentages(open_app):
    app = open_app()
    field = app.page.get_by_label("Exact threshold")
    for text, expected in ("0,3", "0.3"), ("50%", "0.5"), (" 7,1 %", "0.071"), ("50", "0.071"):
        assert app.enter_number("Exact threshold", text).query["threshold"] == [expected]
    assert "from 0 to 1" in field.evaluate("(field) => field.validationMessage")
    assert get_threshold_text(app.press_keys("Escape")) == "0.071"

    field.fill("0.")
    # A scripted click leaves the focus in the field.
    app.page.evaluate("document.querySelector('.st-key-pin button').click()")
    app.wait_until_idle().expect_text("Unpin")
    app.page.keyboard.type("75")
    assert app.press_keys("Enter").query["threshold"] == ["0.75"]
    assert get_threshold_text(app.press_keys("Control+z")) == "0.071"


def test_strokes_survive_reruns_reloads_and_undo(open_app):
    app = (
        open_app().select_option("Data", "Blank").draw_stroke((0.6, 0.2), (0.9, 0.5)).click("Blue")
    )
    mouse = app.page.mouse
    points = [app.get_plot_point(x, y) for y in (0.6, 0.8) for x in (0.1, 0.4)]
    for start, end in points[:2], points[2:]:
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=3)
        if end == points[1]:
            mouse.up()
    # The first stroke's fit arrives while the second stroke is in progress.
    first_stroke = app.wait_until_idle().get_drawn_points()
    both_strokes = app.release_mouse().get_drawn_points()
    assert first_stroke[-1].endswith("_0")
    assert len(both_strokes) > len(first_stroke) + 20
    assert app.get_counts()["tn"]

    app.select_option("Data", "Moons").reload().select_option("Data", "Blank")
    app.draw_stroke((0.2, 0.2), (0.3, 0.2))
    assert app.get_drawn_points()[: len(both_strokes)] == both_strokes
    app.page.get_by_role("button", name="Undo").dblclick()
    assert app.wait_until_idle().get_selected_option("Data") == "Moons"
    assert app.press_keys("Control+Shift+z").get_drawn_points() == both_strokes

    app.select_option("Data", "Overlapping blobs").click("Draw").click("Erase")
    erased = app.draw_stroke((0.4, 0.5), (0.6, 0.5)).query["erased"]
    assert "erased" not in app.set_slider("Rows", 200).query
    assert (app.click("Undo").query["erased"], app.get_slider_text("Rows")) == (erased, "600")


def test_uploaded_files_survive_reload_and_later_uploads(open_app):
    frame = make_customer_frame()
    frame.loc[frame.index % 5 == 4, "Spend"] = None
    app = (
        open_app()
        .upload_file("churn.csv", to_csv_bytes(frame))
        .enter_number("Exact threshold", 0.3)
    )
    initial_state = app.query, app.get_counts()
    assert (app.reload().query, app.get_counts()) == initial_state
    browser_storage = app.page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    assert str(frame.Spend[0]) not in browser_storage
    secret = app.page.evaluate("labTab.sessionState.secret")
    assert secret not in app.page.url

    assert get_threshold_text(app.upload_file("votes.csv", ELECTION_CSV)) == "0.5"
    app.enter_number("Exact threshold", 0.6).select_option("Positive class", "Clinton")
    assert get_threshold_text(app) == "0.5"
    assert (
        app.select_option("Data", "Your file: churn.csv").query,
        app.get_counts(),
    ) == initial_state
    app.upload_file("bad.csv", b"x,y\n1,a\n2,a\n").click("Choose how to read it").expect_text(
        "No model"
    )
    assert (app.click("Undo").query, app.get_counts()) == initial_state

    app.go_to_page("Data").reload().expect_text("1,200 rows used")


def test_case_inputs_reset_when_the_positive_class_changes(open_app):
    app = open_app("/model?source=election&model_view=case")
    field = app.page.get_by_role("spinbutton", name="age", exact=True)
    default_age = field.input_value()
    app.enter_number("age", 91).select_option("Positive class", "Clinton")
    assert field.input_value() == default_age


def test_uncommitted_goal_value_is_applied_on_click(open_app):
    app = open_app("/threshold?goal=recall")
    apply_button = app.page.locator(".st-key-use-threshold button").first
    for text, expected in ("99", "0.99"), ("60,5", "0.605"):
        previous_threshold = get_threshold_text(app)
        app.page.get_by_role("spinbutton", name="Recall of at least").select_text()
        app.page.keyboard.type(text)
        apply_button.click()
        assert app.wait_until_idle().query["min_recall"] == [expected]
        assert get_threshold_text(app) != previous_threshold
        expect(apply_button).to_have_text(f"{get_threshold_text(app)} is in use")


def test_pinned_run_is_unaffected_by_later_changes(open_app):
    app = open_app("/?source=iris&one_vs_rest=false&focus=setosa").click("Pin")
    auc_readout = app.main.locator(".lab-pinned > span", has_text="AUC")
    pinned_text = auc_readout.inner_text().split("→")[0]
    app.select_option("Threshold class", "versicolor")
    assert auc_readout.inner_text().startswith(pinned_text)
    app.select_option("Data", "Moons").reload()
    assert auc_readout.inner_text().startswith(pinned_text)


def test_lesson_state_and_playground_state_persist_independently(open_app):
    app = open_app("/?source=moons&degree=4&noise=0.2&l2=0.1&threshold=0.4")
    initial_query = app.query
    app.go_to_page("Lessons").click_text("9. Curves, overfitting and regularisation")
    app.set_slider("L2 penalty", 0.3).click_text("2. Weights, bias and the boundary")
    app.main.get_by_role("slider").first.press("ArrowRight")
    app.page.wait_for_url("**weight_0=0.1**")
    assert app.go_to_page("Data").go_to_page("Lessons").reload().get_slider_text("Bias") == "0.1"
    assert (
        app.click_text("9. Curves, overfitting and regularisation").get_slider_text("L2 penalty")
        == "0.3"
    )
    assert open_app(app.page.url).get_slider_text("L2 penalty") == "0.3"

    app.click("Open in the Playground")
    assert app.get_selected_option("Data").startswith("From a lesson")
    assert app.select_option("Data", "Moons").query == initial_query | {
        "lesson": ["09-overfitting"]
    }
    # The third undo opens the lesson that it changes.
    app.click("Undo").click("Undo").click("Undo")
    assert app.get_slider_text("Bias") == "0"


def test_link_with_1000_points_or_500_features_opens_in_a_new_session(open_app):
    points = [(round(i * 0.37 % 9, 2), round(i * 1.93 % 40, 2), i % 3 % 2) for i in range(1000)]
    drawing = Experiment().replace_settings(source="blank", drawn=points, drawing=True)
    sender = open_app().upload_file("drawing.json", write_saved_experiment(drawing, "", {}))
    link = sender.click("Share").page.get_by_test_id("stCode").inner_text().strip()
    recipient = open_app(link)
    assert (len(recipient.get_drawn_points()), recipient.get_counts()) == (
        1000,
        sender.get_counts(),
    )
    expect(recipient.page.get_by_role("button", name="Brush")).to_have_count(0)

    names = [f"a rather long name for column number {index}" for index in range(500)]
    wide_experiment = Experiment(pinned=drawing.run_config).replace_settings(
        source="file", file_name="w.csv", features=names
    )
    recipient.open_url(
        link.partition("?")[0] + write_link(wide_experiment).relative_url
    ).expect_text("needs “w.csv”")
    saved = json.loads(recipient.click("Share").download_file("Save the experiment"))
    assert saved["settings"]["features"] == names
    assert len(recipient.click("Undo").get_drawn_points()) == 1000


def test_expensive_fit_needs_confirmation_shows_progress_and_can_be_cancelled(open_app):
    app = open_app("/?v=1&source=spirals&size=100000&degree=8&max_epochs=100000&l2=0")
    app.reload().expect_text("waits until you start it")
    app.page.get_by_role("button", name="Run it").click()
    expect(app.page.get_by_role("progressbar")).to_be_visible()
    app.click("Cancel").expect_text("Cancelled")
    assert app.query["size"] == ["100000"]
    assert sum(app.set_slider("Rows", 200).get_counts().values()) == 50
