"""Navigation, live text, goals and warnings on the Lessons page."""

from playwright.sync_api import expect

from logreg_core.lessons.files import list_lesson_names


def test_next_button_opens_every_lesson_scrolled_to_the_top_on_a_phone(open_app):
    app = open_app("/lessons", size=(390, 800))
    for name in list_lesson_names()[1:]:
        app.click("Next lesson")
        assert app.query["lesson"] == [name]
        expect(app.page.locator(".lab-lesson h1")).to_be_in_viewport()
        expect(app.page.locator(".lab-plot .main-svg").first).to_be_attached()
        expect(app.page.locator(".lab-lesson math").first).to_be_visible()
        assert app.main.evaluate("(node) => node.scrollWidth <= node.clientWidth")


def test_text_and_goal_update_during_drag_and_answer_requires_a_prediction(open_app):
    app = open_app("/lessons?lesson=05-precision-and-recall")
    expect(app.main).not_to_contain_text("can never lower recall")
    app.start_threshold_drag()
    app.drag_threshold(0.28)
    app.expect_text(f"{app.get_counts()['tp']} caught")
    expect(app.locate_metric("goal")).to_have_text("Reached")
    app.release_mouse().click("Both rise").reload().expect_text("can never lower recall")
    assert [key for key in app.query if key.startswith("lesson.")] == ["lesson.threshold"]
    app.click("Reset")
    expect(app.locate_metric("goal")).to_have_text("Goal")
    expect(app.main).not_to_contain_text("can never lower recall")


def test_divergence_warning_is_in_the_viewport_before_release(open_app):
    app = open_app("/lessons?lesson=04-gradient-descent", size=(1280, 720))
    box = app.page.get_by_role("slider", name="Learning rate").bounding_box()
    app.page.mouse.move(box["x"] + 8, box["y"] + 12)
    app.page.mouse.down()
    app.page.mouse.move(box["x"] + box["width"], box["y"] + 12, steps=3)
    app.expect_text("At a rate of 1,000, the outcome is: diverged")
    expect(app.page.locator(".lab-lesson-warning .lab-finding")).to_be_in_viewport()
    assert app.release_mouse().query["lesson.learning_rate"] == ["1000"]
