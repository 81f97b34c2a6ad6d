"""An uploaded prediction column in the Threshold page."""

from playwright.sync_api import expect

from tests.prediction_columns import make_score_frame


def test_group_recall_updates_during_drag_on_a_reversed_rating(open_app):
    frame = make_score_frame().assign(score=lambda df: (10 - 9 * df.prob_new).round())[
        ["label", "score", "site"]
    ]
    app = open_app().upload_file("ratings.csv", frame.to_csv(index=False).encode())
    app.expect_text("The score runs backwards")
    app.click("Flag lower values").go_to_page("Threshold").select_view("By group")
    app.start_threshold_drag()
    threshold = app.drag_threshold(0.3)
    assert threshold == 3
    for index, (_, group) in enumerate(frame[frame.label == 1].groupby("site")):
        expect(app.locate_metric(f"recall_{index}")).to_have_text(
            f"{(group.score <= 3).mean():.1%}"
        )
    assert app.release_mouse().query["threshold"] == ["3"]
