"""Scoring a new file or a single case on the Model page."""

import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.fitted_runs import make_patient_frame


def test_new_file_is_scored_evaluated_downloaded_in_full_and_removed(open_app):
    content = make_patient_frame().to_csv(index=False).encode()
    app = (
        open_app("/model")
        .upload_file("trial.csv", content)
        .go_to_page("Model")
        .select_view("Score a file")
    )
    new_rows, workbook = make_patient_frame(row_count=1200, seed=1), io.BytesIO()
    with pd.ExcelWriter(workbook) as writer:
        new_rows.head(5).drop(columns="state").to_excel(writer, sheet_name="May", index=False)
        new_rows.to_excel(writer, sheet_name="June", index=False)
    app.upload_file("new.xlsx", workbook.getvalue(), app.main).expect_text("Scored 1,200 rows")
    app.wait_until_idle()

    from_csv = pd.read_csv(io.BytesIO(app.download_file("Download the scored file")))
    from_excel = pd.read_excel(io.BytesIO(app.download_file("Excel")), engine="openpyxl")
    pd.testing.assert_frame_equal(from_excel, from_csv)
    true_positives = (from_csv["predicted class"] == "ill") & (new_rows.state == "ill")
    assert (len(from_csv), app.get_counts()["tp"]) == (1200, true_positives.sum())
    app.page.get_by_test_id("stDataFrame").hover()
    expect(app.page.get_by_role("button", name="Download as CSV")).to_be_hidden()

    sheet_select = app.main.get_by_role("combobox")
    sheet_select.scroll_into_view_if_needed()
    app.wait_until_idle()
    sheet_select.click()
    sheet_select.fill("May")
    app.click("May", "option").expect_text("Scored 5 rows")
    app.click("Remove").expect_text("New rows to score")
    app.upload_file("new.csv", content, app.main).expect_text("Scored 240 rows")
    app.upload_file("other.csv", content + b"50,0,east,ill\n").go_to_page("Model").select_view(
        "Score a file"
    )
    app.expect_text("New rows to score")


def test_case_result_stays_in_the_viewport_at_the_last_field(open_app):
    frame = pd.DataFrame(np.random.RandomState(0).normal(size=(240, 20))).add_prefix("x")
    content = frame.assign(state=make_patient_frame().state).to_csv(index=False).encode()
    app = (
        open_app("/model")
        .upload_file("wide.csv", content)
        .go_to_page("Model")
        .select_view("Try one case")
    )
    for size in (1440, 900), (390, 800):
        app.page.set_viewport_size({"width": size[0], "height": size[1]})
        app.wait_until_idle().main.get_by_role(
            "spinbutton", name="x19"
        ).scroll_into_view_if_needed()
        expect(app.main.locator(".lab-stats")).to_be_in_viewport()
