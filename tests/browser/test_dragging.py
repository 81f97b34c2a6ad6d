"""Live previews while a slider or a data point is dragged."""

import pytest
from playwright.sync_api import expect

from devtools.launch import APP_COMMAND, run_server
from logreg_core.experiment.links import read_link
from tests.browser.helpers import compute_expected_counts

AXIS_RANGES_JS = """() => [...document.querySelectorAll(".lab-plot")].map(
  ({ _fullLayout: { xaxis, yaxis } }) => [xaxis.range, yaxis.range])"""
SVG_PATHS_JS = """() => [...document.querySelectorAll(".lab-board :is(.lab-points, .lab-line, [data-mark=boundary], [data-curve])")]
  .map((path) => path.getAttribute("d"))"""
IS_TRANSITION_ANIMATED_JS = """async () => {
  const script = performance.getEntriesByType("resource").find(({ name }) => name.includes("/transition.js"));
  const transition = new (await import(script.name)).PointTransition(() => {}), axes = { x: Number, y: Number };
  const getInitialX = (x) => {
    transition.start({ row_set_id: "same", marks: [{ rows: [0], x: [x], y: [0] }] }, axes);
    return transition.locatePoint(axes, x, 0, 0)[0];
  };
  return getInitialX(0) === 0 && getInitialX(500) < 500;
}"""


def test_slider_drag_refits_with_fixed_axes_and_matches_the_link_on_release(open_app):
    app = open_app("/?source=fraud&threshold=0.3")
    for label, name in ("Noise", "noise"), ("Rows", "size"), ("L2 penalty", "l2"):
        axes, query, distinct_counts = app.page.evaluate(AXIS_RANGES_JS), app.query, set()
        for fraction in (0.4, 0.55):
            value = float(app.drag_slider(label, fraction).replace(",", ""))
            assert app.get_counts() == compute_expected_counts(app, **{name: value})
            assert (app.page.evaluate(AXIS_RANGES_JS), app.query) == (axes, query)
            distinct_counts.add(str(app.get_counts()))
        assert len(distinct_counts) == 2
        expect(app.page.locator(".lab-stale")).to_have_count(0)  # the cost curve updates too
        assert float(app.release_mouse().query[name][0]) == value
    new_session = open_app(app.page.url)
    assert new_session.page.evaluate(SVG_PATHS_JS) == app.page.evaluate(SVG_PATHS_JS)
    assert "l2" not in app.click("Undo").query  # a drag is one undo step


def test_late_preview_is_discarded_and_failed_preview_is_harmless(open_app):
    app, pending_routes = open_app(), []
    app.page.route("**/refit", lambda route: pending_routes.append(route))
    mouse = app.page.mouse
    mouse.move(*app.get_slider_point("Noise", 0.1))
    mouse.down()
    mouse.move(*app.get_slider_point("Noise", 0.9), steps=4)
    final_counts = app.release_mouse().get_counts()
    assert len(pending_routes) == 1
    pending_routes.pop().continue_()
    app.page.wait_for_selector("html:not([data-refitting])", state="attached")
    assert app.wait_until_idle().get_counts() == final_counts == compute_expected_counts(app)
    assert not pending_routes

    app.page.unroute("**/refit")
    app.page.route("**/refit", lambda route: route.abort())
    app.drag_slider("Noise", 0.2)
    assert app.release_mouse().get_counts() == compute_expected_counts(app) != final_counts
    app.page.unroute("**/refit")


def test_slider_accepts_keys_and_typed_values_and_defers_large_refits(open_app):
    app = open_app()
    app.locate_slider("Polynomial degree").press("ArrowRight")
    app.page.wait_for_url("**degree=2**")
    for label, text, name, expected in [
        ("Share of positives", "12,5", "positive_share", "0.125"),
        ("Rows", "1,234", "size", "1234"),
        ("L2 penalty", "2e-3", "l2", "0.002"),
        ("Rows", "5", "size", "1234"),
    ]:
        field = app.page.get_by_label(f"Exact value of {label}")
        field.fill(text)
        assert app.press_keys("Enter").query[name] == [expected]
    assert "from 20 to 1,000,000" in field.evaluate("(field) => field.validationMessage")
    expect(app.press_keys("Escape").page.get_by_label("Exact value of Rows")).to_have_value("1,234")

    app.drag_slider("Rows", 1)
    app.expect_text("the charts change when you let go")
    app.drag_slider("Rows", 0)
    assert sum(app.get_counts().values()) == 5
    expect(app.release_mouse().page.locator(".lab-notice")).to_be_hidden()


def test_model_refits_while_a_point_is_dragged(open_app):
    app = open_app("/?source=blobs&size=20&test_size=0&loss=adaline").click("Draw").click("Move")
    mouse, boundary = app.page.mouse, app.page.locator('[data-mark="boundary"]')
    (left, top), (right, bottom) = app.get_plot_point(0, 0), app.get_plot_point(1, 1)
    (x0, y0), (x1, y1) = app.to_data_coordinates(left, top), app.to_data_coordinates(right, bottom)
    x, y = app.compute_predictions().dataset.features.to_numpy()[3]
    initial_path = boundary.get_attribute("d")
    mouse.move(*app.get_plot_point((x - x0) / (x1 - x0), (y - y0) / (y1 - y0)))
    mouse.down()
    mouse.move(*app.get_plot_point(0.95, 0.9), steps=3)
    expect(boundary).not_to_have_attribute("d", initial_path)
    assert "moved" not in app.query
    ((row_index, *coordinates),) = read_link(app.release_mouse().query)[0].data.moved
    assert (row_index, coordinates) == (
        3,
        pytest.approx(app.to_data_coordinates(*app.get_plot_point(0.95, 0.9)), abs=0.1),
    )


def test_routes_respect_base_url_path_and_script_load_failure_is_reported(open_app):
    with run_server([*APP_COMMAND, "--server.baseUrlPath=course/week1"]) as server:
        app = open_app(f"{server.url}/course/week1/model").go_to_page("Playground")
        initial_counts = app.get_counts()
        app.drag_slider("Noise", 0.1)
        assert app.get_counts() != initial_counts
        app.release_mouse().page.route("**/plotly.min.js", lambda route: route.abort())
        app.page.reload()
        app.expect_text("The charts could not be loaded")
        app.page.unroute("**/plotly.min.js")


def test_replay_previews_the_learning_rate_and_plays_the_full_run_on_release(open_app):
    app = open_app("/training")
    app.locate_slider("Learning rate").scroll_into_view_if_needed()
    app.drag_slider("Learning rate", 0.2)
    expect(app.locate_panel("cost")).to_contain_text("not converged")
    assert "learning_rate" not in app.query
    expect(app.release_mouse().click("Step").locate_metric("step")).to_contain_text(
        "Epoch 0 of 2,000"
    )


def test_animations_respect_prefers_reduced_motion(open_app):
    app = open_app()
    for preference, is_animated in ("no-preference", True), ("reduce", False):
        app.page.emulate_media(reduced_motion=preference)
        animation_name = app.page.locator(".lab-handle").evaluate(
            "(handle) => getComputedStyle(handle).animationName"
        )
        assert (animation_name != "none") == is_animated
        assert app.page.evaluate(IS_TRANSITION_ANIMATED_JS) == is_animated
