"""The Playground's threshold controls, charts and readouts."""

from dataclasses import asdict

import pandas as pd
import pytest
from playwright.sync_api import expect

from devtools.launch import run_server
from logreg_core.pipeline import read_sample_bytes
from logreg_core.results import get_run
from tests.shared_cases import CASES_DIRECTORY, needs_cases

MARK_STATES_JS = """() => [...document.querySelectorAll("[data-mark]")].map(
  (mark) => mark.getAttribute("d") ?? mark.getAttribute("cx") + mark.getAttribute("cy") + mark.style.transform + mark.innerHTML)"""
PATH_MIDPOINT_JS = """(path) => {
  const { x, y } = path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM());
  return [x, y];
}"""
# For each point: the parity of boundary crossings from the first point, and its pixel distance
# to the boundary.
BOUNDARY_SIDES_JS = """(points) => {
  const plot = document.querySelector('[data-panel="boundary"] .lab-plot')._fullLayout;
  const pixels = points.map(([x, y]) => [plot.xaxis.l2p(x) + plot.xaxis._offset, plot.yaxis.l2p(y) + plot.yaxis._offset]);
  const segments = document.querySelector('[data-mark="boundary"]').getAttribute("d")
    .split("M").slice(1).map((piece) => piece.split(/[L ]/).map(Number));
  const isLeftTurn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]) > 0;
  return pixels.map((point) => {
    let crossings = 0, nearest = Infinity;
    for (const [x1, y1, x2, y2] of segments) {
      const a = [x1, y1], b = [x2, y2], from = pixels[0];
      crossings += isLeftTurn(a, b, from) !== isLeftTurn(a, b, point) && isLeftTurn(from, point, a) !== isLeftTurn(from, point, b);
      const length = (x2 - x1) ** 2 + (y2 - y1) ** 2 || 1;
      const t = Math.max(0, Math.min(1, ((point[0] - x1) * (x2 - x1) + (point[1] - y1) * (y2 - y1)) / length));
      nearest = Math.min(nearest, Math.hypot(x1 + t * (x2 - x1) - point[0], y1 + t * (y2 - y1) - point[1]));
    }
    return [crossings % 2, nearest];
  });
}"""


def test_deep_link_works_as_the_first_request_to_a_new_server(open_app):
    with run_server() as new_server:
        app = open_app(f"{new_server.url}/data?source=wine")
        app.expect_text("Wine")
        app.expect_text("signal")
        expect(app.locate_panel("scatter").locator(".point").first).to_be_visible()
        expect(app.sidebar).to_contain_text("Positive class")


@pytest.mark.parametrize(
    "query", ["", "source=imbalanced", "loss=adaline", "classes=4&multiclass=ovo", "size=100000"]
)
def test_readouts_during_drag_match_python_without_network_traffic(open_app, query):
    app = open_app(f"/?{query}")
    predictions = app.compute_predictions()
    app.start_threshold_drag()
    traffic, distinct_counts = (len(app.sent_frame_sizes), len(app.request_urls)), set()
    for fraction in (0, 0.012, 0.2, 0.45, 0.8, 1):
        threshold = app.drag_threshold(fraction)
        counts = predictions.get_counts(threshold)
        assert app.get_counts() == asdict(counts)
        expect(app.locate_metric("precision_detail")).to_have_text(
            f"{counts.tp:,} of {counts.flagged:,} flagged"
        )
        distinct_counts.add(counts)
    assert len(distinct_counts) >= 3
    assert (len(app.sent_frame_sizes), len(app.request_urls)) == traffic
    app.release_mouse()
    assert float(app.query["threshold"][0]) == threshold


def test_threshold_drag_updates_every_mark_and_outlines_misclassified_points(open_app):
    app = open_app()
    before = app.page.evaluate(MARK_STATES_JS)
    app.start_threshold_drag()
    app.drag_threshold(0.85)
    after, counts = app.page.evaluate(MARK_STATES_JS), app.get_counts()
    assert len(before) == 5  # boundary, outlines, two curve markers and the histogram's cursor
    assert all(old != new for old, new in zip(before, after, strict=True))
    outlines = app.page.locator('[data-mark="outlines"]')
    expect(outlines).to_have_attribute("data-count", str(counts["fp"] + counts["fn"]))
    app.release_mouse()
    app.page.locator('[data-cell="tn"]').hover()
    expect(outlines).to_have_attribute("data-count", str(counts["tn"]))


def test_threshold_accepts_arrow_keys_without_traffic_and_typed_values(open_app):
    app = open_app()
    app.threshold_slider.focus()
    frame_count = len(app.sent_frame_sizes)
    for _ in range(30):
        app.page.keyboard.down("ArrowRight")
    assert app.get_counts() == asdict(app.compute_predictions().get_counts(0.53))
    assert len(app.sent_frame_sizes) == frame_count
    app.page.keyboard.up("ArrowRight")
    app.page.wait_for_url("**threshold=0.53")

    app.enter_number("Exact threshold", 0.123456)
    assert app.query["threshold"] == ["0.123456"]
    expect(app.page.get_by_label("Exact threshold")).to_have_value("0.123456")
    app.select_view("Training rows")
    assert sum(app.get_counts().values()) == 450
    assert app.get_counts() == asdict(app.compute_predictions().get_counts(0.123456))


@pytest.mark.parametrize(
    "query", ["", "source=spirals", "source=moons&degree=10&l2=0.00001&solver=newton"]
)
def test_every_point_is_drawn_on_its_predicted_side_of_the_boundary(open_app, query):
    app = open_app(f"/?threshold=0.3&{query}")
    predictions = app.compute_predictions()
    order = abs(predictions.source.all_scores).argsort()[::-1]
    points = predictions.dataset.features.to_numpy()[order]
    predicted_positive = predictions.source.all_scores[order] >= predictions.scale.to_cutoff(0.3)
    sides = app.page.evaluate(BOUNDARY_SIDES_JS, points.tolist())
    unambiguous = [
        (parity, is_positive)
        for (parity, distance), is_positive in zip(sides, predicted_positive, strict=True)
        if distance > 1
    ]
    assert len(unambiguous) > 550
    assert all(
        parity == (is_positive != predicted_positive[0]) for parity, is_positive in unambiguous
    )


@pytest.mark.parametrize(
    "query",
    ["", "source=breast-cancer&threshold=0.2", "max_epochs=3", "source=screening&rows=train"],
)
def test_playground_fits_the_viewport_without_scrolling(open_app, query):
    app = open_app(f"/?{query}")
    assert app.main.evaluate("(main) => main.scrollHeight - main.clientHeight") == 0
    assert app.page.locator(".lab-panel").count() == 5


@needs_cases
def test_titanic_counts_match_python_with_age_and_fare(open_app):
    content = (CASES_DIRECTORY / "wild" / "titanic_train.csv").read_bytes()
    app = (
        open_app()
        .upload_file("titanic_train.csv", content)
        .set_multiselect("Features", ["Age", "Fare"])
    )
    app.expect_text("891 rows used, 0 left out")
    expect(app.locate_panel("boundary")).to_contain_text("Age")
    app.start_threshold_drag()
    threshold = app.drag_threshold(0.35)
    assert app.get_counts() == asdict(app.compute_predictions(content).get_counts(threshold))


def test_upload_and_threshold_survive_page_navigation(open_app):
    app = (
        open_app()
        .upload_file("votes.csv", read_sample_bytes("election"))
        .enter_number("Exact threshold", 0.3)
    )
    before, history_length = app.get_counts(), app.page.evaluate("history.length")
    app.go_to_page("Data").go_to_page("Model").go_to_page("Playground")
    app.expect_text("votes.csv")
    assert app.threshold_slider.input_value() == "0.3"
    assert app.get_counts() == before
    assert app.page.evaluate("history.length") == history_length + 3  # one entry per page


def test_threshold_set_just_before_navigation_is_kept(open_app):
    app = open_app()
    app.threshold_slider.press("PageUp")
    assert app.go_to_page("Threshold").threshold_slider.input_value() == "0.6"


def test_dragging_the_boundary_or_a_curve_marker_sets_the_threshold(open_app):
    app = open_app()
    mouse, predictions = app.page.mouse, app.compute_predictions()
    traffic = len(app.sent_frame_sizes), len(app.request_urls)
    mouse.move(*app.locate_panel("boundary").locator(".lab-drag-target").evaluate(PATH_MIDPOINT_JS))
    mouse.down()
    point = app.get_plot_point(0.4, 0.6)
    mouse.move(*point, steps=3)
    assert (len(app.sent_frame_sizes), len(app.request_urls)) == traffic
    app.release_mouse()
    features = pd.DataFrame(
        [app.to_data_coordinates(*point)], columns=predictions.dataset.features.columns
    )
    expected = predictions.scale.to_outputs(get_run(predictions).compute_scores(features)).item()
    assert expected < 0.3
    assert float(app.query["threshold"][0]) == pytest.approx(expected, abs=0.003)

    recalls = []
    for name, delta_x, delta_y in ("roc", -30, 60), ("precision-recall", 50, 0):
        app.locate_panel(name).locator(".lab-drag-target").hover()
        box = app.locate_panel(name).locator('[data-mark="dot"]').bounding_box()
        recalls.append(app.get_counts()["tp"])
        mouse.down()
        mouse.move(box["x"] + delta_x, box["y"] + delta_y, steps=3)
        threshold = float(app.release_mouse().query["threshold"][0])
        assert app.get_counts() == asdict(predictions.get_counts(threshold))
    assert recalls[0] > recalls[1] < app.get_counts()["tp"]


def test_error_types_have_consistent_colors_and_ratio_hover_highlights_cells(open_app):
    app = open_app()
    counts, page = app.get_counts(), app.page
    app.expect_text(
        f"Catches {counts['tp']} of 30 frauds in the test rows, and raises {counts['fp']} "
    )
    colors = set()
    for cell in ("fn", "fp"):
        elements = page.locator(f'[data-outlines="{cell}"], [data-cell="{cell}"] rect')
        strokes = [element.get_attribute("stroke") for element in elements.all()]
        assert strokes == strokes[:1] * 3
        colors.add(strokes[0])
        strip_outlines = page.locator(f'.lab-strip [data-outlines="{cell}"]')
        expect(strip_outlines).to_have_attribute("data-count", str(counts[cell]))
    assert len(colors) == 2
    for ratio, error_cell in ("precision", "fp"), ("recall", "fn"):
        page.locator(f'[data-tile="{ratio}"]').hover()
        highlights = {
            cell: page.locator(f'[data-cell="{cell}"]').get_attribute("data-highlight")
            for cell in counts
        }
        assert highlights == dict.fromkeys(counts, "none") | {
            "tp": "numerator",
            error_cell: "denominator",
        }
        outlines = page.locator('[data-mark="outlines"]')
        expect(outlines).to_have_attribute("data-count", str(counts["tp"] + counts[error_cell]))


def test_drag_hint_appears_once_and_escape_exits_presentation_mode(open_app):
    app = open_app()
    expect(app.page.locator(".lab-hint")).to_be_visible()
    expect(app.reload().page.locator(".lab-hint")).to_have_count(0)
    assert app.click("Present").query["presenting"] == ["true"]
    assert "presenting" not in app.press_keys("Escape").query
