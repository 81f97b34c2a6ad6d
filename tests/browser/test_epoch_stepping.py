"""The epoch controls of the training replay."""

from playwright.sync_api import expect


def test_step_and_back_move_one_epoch_anywhere_in_a_long_run(open_app):
    app = open_app("/training?learning_rate=30")
    for button, epoch in [("Back", "1,999"), ("Back", "1,998"), ("Step", "1,999")]:
        expect(app.click(button).locate_metric("step")).to_contain_text(f"Epoch {epoch} of 2,000")
    app.page.get_by_label("Training step").fill("0")
    click_70_times_js = "(button) => { for (let i = 0; i < 70; i++) button.click(); }"
    app.page.get_by_role("button", name="Step", exact=True).evaluate(click_70_times_js)
    expect(app.locate_metric("step")).to_contain_text("Epoch 70 of")
