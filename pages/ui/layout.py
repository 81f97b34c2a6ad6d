"""One rerun of the app: synchronize the session, then render the sidebar, toolbar and page."""

import time
from contextlib import suppress

import streamlit as st

from logreg_core.assess.scale import OutputScale
from logreg_core.datasets.dataset import Dataset
from logreg_core.errors import InputError
from logreg_core.experiment.links import write_link
from logreg_core.experiment.settings import Experiment
from logreg_core.lessons.files import list_lesson_names
from logreg_core.lessons.state import omit_prediction
from pages.ui import alerts, assets, cache, navigation, sidebar, sync, toolbar, uploads
from pages.ui.session_state import Session, get_session

CANCEL_BUTTON_HTML = '<button type="button" class="lab-cancel" data-event="cancel">Cancel</button>'
PRESENTING_MARKER_HTML = '<span class="lab-presenting"></span>'  # read by the CSS and tab.js


def render_app(page: st.Page) -> None:
    """Apply the tab's pending input to the session, send the new state back, and render `page`."""
    path, hidden_container = page.url_path, st.container(key="hidden")
    with hidden_container:
        if not sync.sync_session(path):
            return
        session = get_session()
        with st.container(key="progress", horizontal=True, vertical_alignment="center"):
            session.progress_placeholder, session.start_cpu_time = st.empty(), time.thread_time()
            # The marker shares an element, so that toggling it doesn't move the later components.
            marker = PRESENTING_MARKER_HTML if session.experiment.view.presenting else ""
            st.html(CANCEL_BUTTON_HTML + marker, width="content")
    logo, icon = assets.read_static_file("logo.svg"), assets.read_static_file("icon.svg")
    st.logo(logo, size="large", icon_image=icon)

    render_state = cache.get_render_state()
    render_state.previous_blocks, render_state.blocks = render_state.blocks, []
    _apply_pending_actions(session, path)
    is_lesson = path == "lessons"
    dataset = None if is_lesson and session.experiment.data.is_generated else _find_dataset(session)
    if session.consume_click("pin"):
        config = _resolve_inferred_settings(session.experiment, dataset).run_config
        session.pin_run(None if session.experiment.pinned else config)
    resolved = _resolve_inferred_settings(session.experiment, dataset)
    lesson_changes = session.state.lessons.get(resolved.view.lesson or list_lesson_names()[0], {})
    link = write_link(resolved, omit_prediction(lesson_changes) if is_lesson else None)
    with hidden_container:
        sync.send_state(link, path)
    try:
        if is_lesson:
            with st.container(key="alerts"):
                alerts.render_notices()
            _run_page(page)
        else:
            _render_experiment_page(page, dataset, resolved)
        session.needs_confirmation = False
    except cache.ConfirmationRequired:
        alerts.render_run_confirmation()


def _apply_pending_actions(session: Session, path: str) -> None:
    """Apply a pending reset, upload and redirect, and discard the state that they make stale."""
    if session.consume_click("reset"):
        session.reset_settings()
    if session.cancelled_work != (path, session.experiment):
        session.cancelled_work = None
    session.retain_files()
    if session.pending_upload:
        uploads.open_upload(session.pending_upload)
        session.retain_files()  # stores the new file now, since a reload may precede the next rerun
    if session.file_to_score and session.file_to_score.training_data != session.experiment.data:
        session.file_to_score = None
    navigation.apply_pending_redirect(path)


def _render_experiment_page(page: st.Page, dataset: Dataset | None, resolved: Experiment) -> None:
    """Render the sidebar, toolbar and alerts, then run `page`, or show why it cannot run."""
    session, path = get_session(), page.url_path
    if not session.experiment.view.presenting:
        with st.sidebar:
            sidebar.render_sidebar(dataset, expand_training=path == "training")
    toolbar_container, alert_container = st.container(), st.container(key="alerts", gap="xsmall")
    with alert_container:
        alerts.render_notices()
        uploads.render_upload_error()
    predictions = None
    try:
        if not session.has_missing_files:
            predictions = cache.get_predictions(session.experiment)
            _reset_out_of_range_threshold(session, predictions.scale)
    except (InputError, cache.ConfirmationRequired) as error:
        with toolbar_container:
            toolbar.render_toolbar(None, resolved, path)
        if isinstance(error, cache.ConfirmationRequired):
            raise
        # The Playground renders the error itself, so its board stays mounted for the first fit.
        return _run_page(page) if path == "" else alerts.render_error_recovery(error)
    with toolbar_container:
        toolbar.render_toolbar(predictions, resolved, path)
    if not predictions:
        return alerts.render_missing_file_prompt()
    if path != "data":
        with alert_container:
            alerts.render_run_alerts(predictions, with_verdict=path == "")
    return _run_page(page)


def _run_page(page: st.Page) -> None:
    """Run the Streamlit `page`, and display any InputError that it raises."""
    try:
        page.run()
    except InputError as error:
        alerts.render_input_error(error)


def _reset_out_of_range_threshold(session: Session, scale: OutputScale) -> None:
    """Reset the threshold and rerun if it is outside `scale`, as after a link or a data change."""
    threshold, default = session.experiment.view.threshold, scale.default_threshold
    if threshold is not None and scale.resolve_threshold(threshold) != threshold:
        session.amend_settings(threshold=None)
        session.notices.append(
            f"A threshold of {threshold:g} is outside the model's range, so {default:g} applies."
        )
        st.rerun()


def _find_dataset(session: Session) -> Dataset | None:
    """Return the session's dataset, or None if it can't be loaded; the page reports why."""
    if not session.has_missing_files:
        with suppress(InputError, cache.ConfirmationRequired):
            return cache.get_dataset(session.experiment.run_config)
    return None


def _resolve_inferred_settings(experiment: Experiment, dataset: Dataset | None) -> Experiment:
    """Return `experiment` with `dataset`'s inferred settings explicit, to keep links stable."""
    if dataset is None or experiment.data.is_generated:
        return experiment
    reading = dataset.table.reading if experiment.data.source == "file" else experiment.reading
    return experiment.model_copy(update={"columns": dataset.column_settings, "reading": reading})
