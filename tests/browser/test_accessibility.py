"""WCAG rules, keyboard and touch input, and layout on small screens."""

from contextlib import contextmanager
from functools import partial

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PAGE_URLS = [
    "/?max_epochs=5&pin.source=moons",
    "/data?source=penguins",
    "/training",
    "/threshold",
    "/model?source=election",
    "/lessons?lesson=05-precision-and-recall",
]
PHONE_OPTIONS = {"size": (390, 844), "has_touch": True, "is_mobile": True}
AXE_OPTIONS = {
    "runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"],
    "resultTypes": ["violations"],
}
CLIPPED_TEXTS_JS = """() => [...document.querySelectorAll(".lab-title, .lab-tile > *, .lab-board, [data-testid=stMain]")]
  .filter((node) => node.scrollWidth > node.clientWidth + 1 && node.clientWidth)
  .map((node) => node.textContent.slice(0, 60))"""
OVERFLOWING_LABELS_JS = """() => [...document.querySelectorAll(".lab-plot text")].filter((text) => {
  const box = text.getBoundingClientRect(), plot = text.closest(".lab-plot").getBoundingClientRect();
  return box.width && (box.left < plot.left - 1 || box.right > plot.right + 1);
})"""


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
@pytest.mark.parametrize("url", PAGE_URLS)
def test_axe_reports_no_wcag_violations(open_app, url, color_scheme):
    app = open_app(url, color_scheme=color_scheme)
    if url == PAGE_URLS[0]:
        app.click("Draw")
        app.page.get_by_role("button", name="Share").first.hover()
        app.page.get_by_role("button", name="Done").first.hover()
        app.page.get_by_role("tooltip").get_by_text("Add and erase points").wait_for()
        app.wait_until_idle()
    violations = Axe().run(app.page, options=AXE_OPTIONS).response["violations"]
    failing_nodes = [
        (violation["id"], node["html"][:200])
        for violation in violations
        for node in violation["nodes"]
    ]
    assert failing_nodes == []


@pytest.mark.parametrize("size", [(1280, 720), (820, 1180)])
@pytest.mark.parametrize(
    "url",
    ["/", "/threshold", "/threshold?threshold_view=measures", "/training?training_view=models"],
)
def test_no_text_is_clipped_on_small_screens(open_app, url, size):
    assert open_app(url, size=size).page.evaluate(CLIPPED_TEXTS_JS) == []


def test_matrix_and_threshold_slider_are_keyboard_accessible(open_app):
    app = open_app("/threshold")
    app.page.locator('[data-cell="tn"]').focus()
    app.page.keyboard.press("Tab")
    expect(app.page.get_by_label("Exact threshold")).to_be_focused()
    app.page.keyboard.press("Tab")
    expect(app.threshold_slider).to_be_focused()
    app.page.keyboard.press("Shift+ArrowLeft")
    assert app.threshold_slider.input_value() == "0.49"
    app.page.locator('[data-cell="fp"]').press("Enter")
    app.expect_text("the most confident first")


@contextmanager
def hold_swipe(app, start_points, delta_x=0, delta_y=0):
    """Swipe from each of `start_points` by (`delta_x`, `delta_y`); end the touch on exit."""
    dispatch_touch = partial(app.context.new_cdp_session(app.page).send, "Input.dispatchTouchEvent")
    for step in range(9):
        touch_points = [
            {"x": x + delta_x * step / 8, "y": y + delta_y * step / 8} for x, y in start_points
        ]
        dispatch_touch({"type": "touchMove" if step else "touchStart", "touchPoints": touch_points})
    yield
    dispatch_touch({"type": "touchEnd", "touchPoints": []})
    app.wait_until_idle()


def swipe_and_get_scroll_top(app, *start_points):
    with hold_swipe(app, start_points, delta_y=-160):
        pass
    return app.main.evaluate("(main) => main.scrollTop")


def test_phone_scrolls_with_two_fingers_or_outside_the_plot_while_drawing(open_app):
    app = open_app(**PHONE_OPTIONS).click("Draw")
    (x, y), (plot_left, _) = app.get_plot_point(0.5, 0.8), app.get_plot_point(0, 0)
    assert swipe_and_get_scroll_top(app, (x, y)) == 0
    drawn_points = app.get_drawn_points()
    scroll_top = swipe_and_get_scroll_top(app, (x, y), (x + 60, y))
    assert (
        0
        < scroll_top
        < swipe_and_get_scroll_top(app, (plot_left - 20, app.get_plot_point(0, 0.9)[1]))
    )
    assert app.get_drawn_points() == drawn_points != []


def test_phone_sidebar_hides_other_controls_during_a_slider_drag(open_app):
    app = open_app(**PHONE_OPTIONS)
    app.page.get_by_test_id("stExpandSidebarButton").click()
    app.locate_slider("Noise").hover()
    initial_counts, other_control = (
        app.get_counts(),
        app.sidebar.get_by_text("Model", exact=True).last,
    )
    with hold_swipe(app, [app.get_slider_point("Noise", 0.6)], delta_x=70):
        expect(other_control).to_be_hidden()
        expect(app.locate_slider("Noise")).to_be_visible()
    expect(other_control).to_be_visible()
    assert app.get_counts() != initial_counts


def test_long_labels_stay_inside_the_chart_and_remain_distinct(open_app):
    levels = [
        f"R&D <{name}> of the northern and the eastern region" for name in ("lab", "shop", "depot")
    ]
    header = (
        "How satisfied are you with our service overall? (0-6),Department that holds the contract,y"
    )
    rows = "".join(f"{i % 7},{levels[i % 11 % 3]},{'ab'[i % 5 % 2]}\n" for i in range(200))
    app = open_app("/model").upload_file("t.csv", f"{header}\n{rows}".encode())
    app.page.set_viewport_size({"width": 390, "height": 844})
    app.page.wait_for_function(
        f"!({OVERFLOWING_LABELS_JS})().length && document.querySelector('.lab-plot .main-svg').clientWidth < 390"
    )
    names = app.locate_panel("forest").locator(".ytick text").all_text_contents()
    assert len(set(names)) == 3
    assert not any("amp" in name or "&l" in name for name in names)


def test_phone_swipe_scrolls_and_keeps_slider_and_summary_in_the_viewport(open_app):
    app = open_app("/?source=fraud&max_epochs=5", **PHONE_OPTIONS)
    assert app.page.locator(".lab-finding").bounding_box()["width"] > 300
    assert swipe_and_get_scroll_top(app, app.get_plot_point(0.5, 0.2)) > 100
    assert "threshold" not in app.wait_until_idle().query
    for element in (app.threshold_slider, app.locate_metric("sentence")):
        expect(element).to_be_in_viewport(ratio=1)


def test_accessible_names_contain_no_markdown_escapes(open_app):
    rows = "".join(f"{i % 7},{i * 3 % 11},{'ab'[i % 3 % 2]}\n" for i in range(60))
    app = open_app("/model?model_view=case").upload_file(
        "t.csv", f"column_1,column_2,y\n{rows}".encode()
    )
    expect(app.page.get_by_role("spinbutton", name="column_2", exact=True)).to_be_visible()
    expect(app.page.locator('[aria-label*="\\\\"]')).to_have_count(0)
