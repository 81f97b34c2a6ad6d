"""The Lessons page. A lesson has its own settings, separate from the user's experiment."""

from dataclasses import replace

import streamlit as st

from logreg_core.errors import InputError
from logreg_core.experiment.links import exceeds_link_work_limit, write_link
from logreg_core.experiment.settings import SETTINGS, Experiment
from logreg_core.export import markup
from logreg_core.lessons.files import list_lesson_names, read_lesson
from logreg_core.lessons.site import export_lesson_html
from logreg_core.lessons.state import PREDICTION_KEY, LessonState, omit_prediction
from pages.ui import assets, boards, cache, session_state, toolbar
from pages.ui.downloads import ViewExport, render_export_menu
from pages.ui.preview import LessonPreviewContext
from pages.ui.widgets import escape_markdown


def render_page() -> None:
    """Render the selected lesson with its toolbar."""
    session, names = session_state.get_session(), list_lesson_names()
    name = _select_lesson(names)
    state = LessonState(read_lesson(name), session.state.lessons.get(name, {}))
    _render_toolbar(state, f"Lesson {names.index(name) + 1} of {len(names)}")
    if session.needs_confirmation and exceeds_link_work_limit(state.experiment):
        raise cache.ConfirmationRequired
    if (epoch := boards.get_requested_epoch(state.experiment.run_config)) is not None:
        state = replace(state, replay_epoch=epoch)

    handle_preview = LessonPreviewContext(state, session.last_event_id).handle_request
    data = state.build_payload() | {
        "prediction": state.changes.get(PREDICTION_KEY, ""),
        "next_lesson": next(iter(names[names.index(name) + 1 :]), None),
        "assets": assets.get_url_prefix(),
        "is_presenting": session.experiment.view.presenting,
        "live": boards.register_preview_handler("lesson", handle_preview),
        "acknowledged_id": session.last_event_id,
        "event_context": {"lesson": name},
    }
    assets.register_component("board", "mount.js")(key="lesson", data=data)


def _select_lesson(names: list[str]) -> str:
    """Render the sidebar's list of the lessons in `names`, and return the selected name."""
    session = session_state.get_session()
    current = session.experiment.view.lesson
    current = current if current in names else names[0]
    if not session.experiment.view.presenting:
        label, tooltip = SETTINGS["lesson"].label, SETTINGS["lesson"].help
        titles = {
            name: f"{index}\\. {_read_escaped_title(name)}" for index, name in enumerate(names, 1)
        }
        binding = session_state.bind_widget(
            "chosen-lesson", current, lambda name: session.update_settings(lesson=name)
        )
        st.sidebar.radio(label, names, format_func=titles.__getitem__, help=tooltip, **binding)
    return current


def _read_escaped_title(name: str) -> str:
    """Return the Markdown-escaped title of the lesson `name`, or `name` if it cannot be read."""
    try:
        return escape_markdown(read_lesson(name).front_matter.title)
    except InputError:  # the lesson's page displays the error
        return escape_markdown(name)


def _render_toolbar(state: LessonState, caption: str) -> None:
    """Render the lesson toolbar: `caption`, undo, redo, Playground, presentation and export."""
    session = session_state.get_session()

    def open_in_playground() -> None:
        session.open_lesson(state.experiment)
        session.next_page = ""

    with st.container(
        key="lesson-toolbar", horizontal=True, vertical_alignment="center", gap="xsmall"
    ):
        st.html(markup.render_paragraph(caption, muted=True))
        toolbar.render_history_buttons()
        tooltip = "Your own work stays in the Data menu."
        st.button("Open in the Playground", help=tooltip, on_click=open_in_playground)
        toolbar.render_presentation_toggle()
        if not session.experiment.view.presenting:
            name = state.lesson.name
            export = ViewExport(name, "lesson", lambda: export_lesson_html(state))
            experiment = Experiment().replace_settings(lesson=name)
            link = write_link(experiment, omit_prediction(state.changes))
            toolbar.render_share_menu(link, export)
            render_export_menu(state.experiment, export)


if __name__ == "__main__":
    render_page()
