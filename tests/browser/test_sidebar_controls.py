"""The sidebar's custom controls, whose changes update the charts before the page reruns."""

from functools import partial

from playwright.sync_api import expect

from tests.browser.helpers import compute_expected_counts

SLOW_DESCENT_QUERY = "source=moons&size=20000&degree=6&scale=false&batch_size=1&solver=newton"


def test_changed_setting_updates_charts_before_the_rerun(open_app):
    app = (
        open_app("/?source=blobs&max_epochs=100")
        .click_text("More on the data")
        .click_text("More on training")
    )
    page, changes = app.page, {}
    page.evaluate("() => { labTab.flush = () => {} }")
    for perform_action, change in [
        (page.get_by_role("button", name="Next seed").click, {"seed": 2}),
        (partial(app.locate_menu("Model").select_option, "Adaline"), {"loss": "adaline"}),
        (partial(page.get_by_label("Split seed", exact=True).press, "ArrowUp"), {"split_seed": 1}),
        (page.get_by_role("switch", name="Scale the features").click, {"scale": False}),
    ]:
        board_version = page.locator(".lab-board").get_attribute("data-drawn")
        perform_action()
        expect(page.locator(".lab-board")).not_to_have_attribute("data-drawn", board_version)
        changes |= change
        assert app.get_counts() == compute_expected_counts(app, **changes)
    assert not changes.keys() & app.query.keys()
    preview_version = page.locator(".lab-board").get_attribute("data-drawn")
    page.evaluate("delete labTab.flush, labTab.flush()")
    assert changes.keys() <= app.wait_until_idle().query.keys()
    expect(page.locator(".lab-board")).to_have_attribute("data-drawn", preview_version)
    app.click("Undo").click("Undo").click("Undo")
    assert app.get_selected_option("Model") == "Logistic regression"
    expect(page.get_by_role("switch", name="Scale the features")).to_be_checked()


def test_seed_accepts_only_integers_and_inapplicable_options_are_disabled(open_app):
    app = open_app().click_text("More on the data").click_text("More on training")
    seed_field = app.page.get_by_role("spinbutton", name="Seed", exact=True)
    assert app.enter_number("Seed", "1,234").query["seed"] == ["1234"]
    for text in ("-1", "2.5", "many", ""):
        assert app.enter_number("Seed", text).query["seed"] == ["1234"]
        assert "whole number from 0" in seed_field.evaluate("(field) => field.validationMessage")
    expect(app.press_keys("Escape").page.get_by_label("Seed", exact=True)).to_have_value("1234")
    expect(app.page.get_by_role("button", name="Previous split seed")).to_be_disabled()
    assert (
        app.select_option("Solver", "Newton's method").locate_slider("Learning rate").is_disabled()
    )
    app.select_option("Model", "Sigmoid with squared error")
    expect(app.locate_menu("Solver").locator("option:enabled")).to_have_text(["Gradient descent"])
    expect(app.locate_menu("Solver").locator("option:disabled")).to_contain_text("convex cost")


def test_streamlit_widget_event_is_ordered_after_a_pending_refit_request(open_app):
    app = open_app("/?source=blobs&noise=0.6").click_text("More on the data")
    page, pending_routes = app.page, []
    page.route("**/refit", lambda route: pending_routes.append(route))
    page.get_by_label("Seed", exact=True).press("ArrowUp")
    assert not {"seed", "noise"} & app.click("Reset").query.keys()
    for route in pending_routes:
        route.abort()
    page.unroute("**/refit")
    page.get_by_label("Seed", exact=True).fill("77")
    query = app.click("Pin").query
    assert query["seed"] == query["pin.seed"] == ["77"]


def test_new_selection_interrupts_a_long_fit(open_app):
    app = open_app(f"/?{SLOW_DESCENT_QUERY}")
    app.click_text("More on training").locate_menu("Solver").select_option("Gradient descent")
    app.page.get_by_role("progressbar").wait_for()
    app.page.locator(".lab-board").evaluate(
        """(board) => {
          window.boardVersions = new Set([board.dataset.drawn]);
          new MutationObserver(() => boardVersions.add(board.dataset.drawn)).observe(board, { attributes: true });
        }"""
    )
    app.locate_menu("Solver").select_option("Newton's method")
    assert app.wait_until_idle().query["solver"] == ["newton"]
    assert app.page.evaluate("boardVersions.size") == 1  # the interrupted fit was never rendered


def test_preview_request_includes_unacknowledged_changes(open_app):
    app = open_app(f"/?{SLOW_DESCENT_QUERY}").click_text("More on training")
    app.locate_menu("Solver").select_option("Gradient descent")
    app.page.get_by_role("progressbar").wait_for()
    app.locate_slider("Noise").scroll_into_view_if_needed()
    with app.page.expect_request("**/refit") as request_info:
        app.drag_slider("Noise", 0.1)
    assert [event["name"] for event in request_info.value.post_data_json["events"]] == [
        "solver",
        "noise",
    ]
    app.page.mouse.up()
    app.select_option("Solver", "Newton's method")
