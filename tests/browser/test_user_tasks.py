"""End-to-end tests of the twelve main user tasks, each starting from the home page."""

import io
from dataclasses import asdict

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.helpers import make_customer_frame, to_csv_bytes


def get_title_metric(app, panel):
    """Return the number that ends the title of `panel`."""
    return float(app.locate_panel(panel).locator(".lab-title").inner_text().split()[-1])


def test_threshold_is_draggable_in_presentation_mode(open_app):
    app = open_app()
    initial_height = app.locate_metric("precision").bounding_box()["height"]
    app.click("Present")
    expect(app.sidebar).to_be_hidden()
    assert app.query["presenting"] == ["true"]
    assert app.locate_metric("precision").bounding_box()["height"] > 1.25 * initial_height
    assert app.main.evaluate("(main) => main.scrollHeight - main.clientHeight") == 0
    app.start_threshold_drag()
    threshold = app.drag_threshold(0.8)
    assert app.get_counts() == asdict(app.compute_predictions().get_counts(threshold))


def test_imbalanced_data_has_high_accuracy_and_zero_recall(open_app):
    app = open_app().select_option("Data", "Imbalanced")
    expect(app.locate_metric("accuracy")).to_have_text("99.0%")
    expect(app.locate_metric("recall")).to_have_text("0.0%")
    expect(app.locate_metric("precision")).to_have_text("undefined")


def test_lower_prevalence_keeps_auc_and_lowers_average_precision(open_app):
    app = open_app().set_slider("Rows", 10_000).click("Pin")
    auc, average_precision = (get_title_metric(app, name) for name in ("roc", "precision-recall"))
    app.set_slider("Share of positives", 0.02)
    assert abs(get_title_metric(app, "roc") - auc) < 0.04
    assert get_title_metric(app, "precision-recall") < average_precision - 0.3
    for name in ("roc", "precision-recall", "cost"):
        assert app.locate_panel(name).locator(".js-line, .lab-line").count() == 3
    expect(app.main.locator(".lab-pinned")).to_contain_text("Share of positives 20% → 2%")


def test_error_costs_shift_the_optimal_threshold(open_app):
    app = (
        open_app()
        .go_to_page("Threshold")
        .select_option("Goal", "Lowest cost")
        .enter_number("Price of a miss", 20)
    )
    apply_button = app.page.get_by_role("button", name="Use threshold")
    apply_button.click()
    assert float(app.wait_until_idle().threshold_slider.input_value()) < 0.3
    app.enter_number("Price of a miss", 1).enter_number("Price of a false alarm", 20)
    apply_button.click()
    assert (
        float(app.wait_until_idle().go_to_page("Playground").threshold_slider.input_value()) > 0.7
    )


def test_gradient_descent_replays_diverges_and_converges_slowly_unscaled(open_app):
    app = open_app().go_to_page("Training")
    final_step_text = app.locate_metric("step").inner_text()
    app.page.get_by_role("button", name="Play", exact=True).click()
    expect(app.locate_metric("step")).not_to_have_text(final_step_text)
    app.page.get_by_role("button", name="Pause").click()
    app.page.get_by_label("Training step").fill("0")
    expect(app.locate_metric("step")).to_contain_text("cost 0.6931")
    expect(app.click("Step").locate_metric("step")).to_contain_text("Epoch 1 of")

    app.set_slider("Learning rate", 1000).expect_text("The run diverged")
    app.click("Use the automatic rate").click_text("Scale the features").expect_text(
        "Not converged"
    )
    app.click("Finish with Newton's method").expect_text("converged in")


def test_outliers_rotate_the_adaline_boundary_but_not_the_logistic_one(open_app):
    app = (
        open_app()
        .select_option("Data", "Overlapping blobs")
        .go_to_page("Training")
        .select_view("Three models")
        .click("Draw")
    )

    def get_boundary_angles():
        lines = app.page.locator('[data-mark="boundary"]')
        endpoints = (line.get_attribute("d")[1:].replace("L", " ").split() for line in lines.all())
        return np.array(
            [
                np.arctan((float(y1) - float(y0)) / (float(x1) - float(x0)))
                for x0, y0, x1, y1 in endpoints
            ]
        )

    initial_angles = get_boundary_angles()
    for _ in range(2):
        app.draw_stroke((0.92, 0.45), (0.92, 0.85))
    logistic, adaline, _ = np.degrees(abs(get_boundary_angles() - initial_angles))
    assert logistic < 1 < 4 < adaline


def test_nonlinear_boundaries_overfitting_and_five_classes(open_app):
    app = open_app()
    for shape in ("XOR", "Circles"):
        assert get_title_metric(app.select_option("Data", shape), "roc") > 0.95
    app.go_to_page("Training").select_view("Overfitting").click("Remove the penalty")
    test_costs_js = "(plot) => plot.data[1].y"
    unpenalized = app.locate_panel("degrees").locator(".lab-plot").evaluate(test_costs_js)
    app.set_slider("L2 penalty", 0.01)
    penalized = app.locate_panel("degrees").locator(".lab-plot").evaluate(test_costs_js)
    assert unpenalized[-1] > 1.3 * min(unpenalized)
    assert penalized[-1] < unpenalized[-1]

    app.select_view("Many classes").click("Generate five classes")
    app.expect_text("One-vs-all: 5 models")
    app.expect_text("One-vs-one: 10 models")
    assert app.select_option("Strategy", "One-vs-one").locate_panel("boundary").count() == 10


def test_link_is_shared_and_chart_is_downloaded(open_app):
    app = (
        open_app()
        .select_option("Data", "Spirals")
        .enter_number("Exact threshold", 0.35)
        .click("Share")
    )
    link = app.page.get_by_test_id("stCode").inner_text().strip()
    assert open_app(link).get_counts() == app.get_counts()
    app.page.keyboard.press("Escape")
    chart = app.locate_panel("boundary")
    chart.hover()
    assert app.download_file("PNG", chart).startswith(b"\x89PNG")
    svg = app.download_file("SVG", chart).decode()
    assert chart.locator('[data-mark="boundary"]').get_attribute("d") in svg
    assert "threshold 0.35" in svg


def test_upload_shows_a_verdict_without_further_input(open_app):
    frame = make_customer_frame()
    frame.loc[::5, "Spend"] = np.nan
    export = "Kundenliste März\n\n" + frame.to_csv(index=False, sep=";", decimal=",")
    app = open_app().upload_file("export.csv", export.encode("cp1252"))
    app.expect_text("signal: AUC")
    app.go_to_page("Data").expect_text("“Customer ID”: an identifier")
    app.expect_text("decimal comma")
    app.expect_text("1,200 rows used")
    app.click("Leave these rows out").expect_text("960 rows used")


def test_minimum_recall_and_review_capacity_goals(open_app):
    app = (
        open_app()
        .upload_file("churn.csv", to_csv_bytes(make_customer_frame()))
        .go_to_page("Threshold")
    )
    app.select_option("Goal", "Catch at least").expect_text("recall of at least 90%")
    app.page.get_by_role("button", name="Use threshold").click()
    counts = app.wait_until_idle().get_counts()
    recall = counts["tp"] / (counts["tp"] + counts["fn"])
    app.expect_text(f"Expected recall{recall:.1%}")
    assert recall > 0.85
    app.select_option("Goal", "Flag at most").expect_text("At most 50 of 1,200 cases")


def test_perfect_auc_is_reported_as_leakage(open_app):
    frame = make_customer_frame()
    frame.insert(1, "Exit fee", np.where(frame.Churn == "yes", 40 + frame.Years, 0))
    app = open_app().upload_file("churn.csv", to_csv_bytes(frame))
    assert get_title_metric(app, "roc") == 1
    app.expect_text("Not to be trusted")
    app.go_to_page("Model").expect_text("Leak")
    app.go_to_page("Data").page.get_by_role("button", name="Leave out “Exit fee”").click()
    assert "Not to be trusted" not in app.wait_until_idle().main.inner_text()


def test_errors_are_listed_a_file_is_scored_and_a_report_is_exported(open_app, tmp_path):
    frame = make_customer_frame()
    app = open_app().upload_file("churn.csv", to_csv_bytes(frame)).go_to_page("Threshold")
    false_negative_count, predictions = (
        app.get_counts()["fn"],
        app.compute_predictions(to_csv_bytes(frame)),
    )
    app.page.locator('[data-cell="fn"]').click()
    downloaded = pd.read_csv(io.BytesIO(app.wait_until_idle().download_file("Download these rows")))
    assert (len(downloaded), set(downloaded.Churn)) == (false_negative_count, {"yes"})
    app.click("Close")

    new_rows = frame.drop(columns="Churn").head(40)
    app.go_to_page("Model").select_view("Score a file").upload_file(
        "new.csv", to_csv_bytes(new_rows), app.main
    )
    scored = pd.read_csv(io.BytesIO(app.download_file("Download the scored file")))
    assert scored["Customer ID"].tolist() == new_rows["Customer ID"].tolist()

    report_path = tmp_path / "report.html"
    report_path.write_bytes(app.click("Export").download_file("Report"))
    report = open_app(report_path.as_uri(), offline=True)
    report.threshold_slider.scroll_into_view_if_needed()
    report.start_threshold_drag()
    threshold = report.drag_threshold(0.2)
    assert report.get_counts() == asdict(predictions.get_counts(threshold))
    report.expect_text("Odds ratio")
