"""File uploads, pasted cells and parser options."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from logreg_core.pipeline import read_sample_bytes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (bytes(range(256)) * 9, "not opened"),
        (b"x,y\n1,a\n2,a\n3,a\n", "not opened"),
    ],
    ids=["empty", "binary", "one class"],
)
def test_rejected_upload_keeps_the_previous_file(open_app, content, message):
    app = open_app().upload_file("votes.csv", read_sample_bytes("election"))
    initial_counts = app.get_counts()
    app.upload_file("bad.csv", content).expect_text(message)
    assert app.query["file_name"] == ["votes.csv"]
    assert app.get_counts() == initial_counts


def test_pasted_cells_are_parsed_and_parser_options_can_be_overridden(open_app):
    app = open_app("/data").click("Paste cells")
    rows = [f"{hours},5\t{'yes' if hours % 5 > 1 else 'no'}" for hours in range(30)]
    app.page.get_by_label("Cells copied from a spreadsheet").fill(
        "\n".join(["hours\tpassed", *rows])
    )
    app.click("Use these cells").expect_text("tab-separated UTF-8 text, decimal comma: 30 rows")
    app.page.get_by_text("Read as").click()
    app.wait_until_idle().click_text("First row is a header").expect_text("no header: 31 rows")


def test_another_sheet_can_be_selected_after_one_without_a_usable_table(open_app):
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook) as writer:
        pd.read_csv(io.BytesIO(read_sample_bytes("iris"))).to_excel(
            writer, sheet_name="Rows", index=False
        )
        pd.DataFrame({"Notes": ["one", "two"]}).to_excel(writer, sheet_name="About", index=False)
    app = open_app("/data").upload_file("iris.xlsx", workbook.getvalue())
    app.page.get_by_text("Read as").click()
    app.wait_until_idle().select_option("Sheet", "About").expect_text("No model yet")
    expect(app.page.get_by_role("combobox", name="Sheet")).to_have_value("About")
    app.select_option("Sheet", "Rows").expect_text("150 rows, 5 columns")


def test_file_survives_a_reload_immediately_after_upload(open_app):
    app = open_app("/data").upload_file("votes.csv", read_sample_bytes("election"))
    app.reload().expect_text("Strong signal")
