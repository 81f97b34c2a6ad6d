"""The toolbar above every page: the status line, undo and redo, mode buttons and the Share menu."""

from collections.abc import Callable
from urllib.parse import urlsplit

import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.experiment.links import Link, write_link
from logreg_core.experiment.saved_files import MAX_EMBEDDED_BYTES, write_saved_experiment
from logreg_core.experiment.settings import Experiment
from logreg_core.export import markup
from pages.ui import assets, downloads
from pages.ui.session_state import get_session, select_required_files
from pages.ui.widgets import SettingWidgets

LOCAL_LINK_MESSAGE = "**A link works only on this machine.** To hand it to someone, send the file."


def render_toolbar(predictions: Predictions | None, resolved: Experiment, page: str) -> None:
    """Render the toolbar for the URL path `page`. `predictions` is None if there is no model.

    `resolved` is the experiment with its inferred settings explicit, for links and saved files.
    """
    session, widgets = get_session(), SettingWidgets()
    view, data = session.experiment.view, session.experiment.data
    source = predictions.source if predictions else None
    subview = {"training": view.training_view, "threshold": view.threshold_view}.get(page)
    with st.container(key="toolbar", horizontal=True, vertical_alignment="center", gap="xsmall"):
        status = f"{source.description}; {source.split_description}" if source else "No model yet"
        lines = markup.render_strong(data.title), markup.render_tag("span", "lab-muted", status)
        st.container().html(markup.render_tag("p", "lab-status", *lines))
        render_history_buttons()
        has_metrics = page == "training" and subview not in ("surface", "rates", "check")
        if source and source.is_held_out.any() and (has_metrics or page in ("", "threshold")):
            widgets.render_segmented_control("rows")
        if data.is_generated and (page == "" or subview == "models" or not predictions):
            widgets.render_toggle_button("drawing", "Done", ":material/draw:")
        if predictions and (page == "" or subview in ("replay", "compare")):
            tooltip = "Keep this run's curves in grey while you change anything."
            label = "Unpin" if session.experiment.pinned else "Pin"
            on_click = session.make_click_callback("pin")
            st.button(label, "pin", tooltip, on_click, icon=":material/keep:")
        render_presentation_toggle()
        if not view.presenting:
            view_export = downloads.build_view_export(predictions, page) if predictions else None
            link = write_link(resolved)
            render_share_menu(
                link, view_export, lambda: _render_save_experiment_button(resolved, page)
            )
            downloads.render_export_menu(session.experiment if predictions else None, view_export)


def render_history_buttons() -> None:
    """Render Undo and Redo as HTML buttons, so that their clicks enter the tab's event queue."""
    history = get_session().history
    actions = [("Undo", "Ctrl+Z", history.past), ("Redo", "Ctrl+Shift+Z", history.future)]
    buttons = (
        f'<button type="button" data-event="{name.lower()}" aria-label="{name}" '
        f'title="{name} ({shortcut})"{"" if steps else " disabled"}></button>'
        for name, shortcut, steps in actions
    )
    st.html(f'<div class="lab-history">{"".join(buttons)}</div>', width="content")


def render_presentation_toggle() -> None:
    """Render the button that enters or leaves presentation mode."""
    SettingWidgets().render_toggle_button("presenting", "Leave", ":material/present_to_all:")


def render_share_menu(
    link: Link,
    view_export: downloads.ViewExport | None,
    render_extra: Callable[[], None] = lambda: None,
) -> None:
    """Render the Share menu with `link`, then `render_extra`. On localhost, offer `view_export`."""
    if not (menu := st.popover("Share", key="share", on_change="rerun")).open:
        return
    base_url = st.context.url or ""
    host = urlsplit(base_url).hostname or ""
    with menu.container(gap="xsmall", width=420):
        if host in (*assets.LOOPBACK_HOSTS, "0.0.0.0") or host.endswith(".localhost"):
            st.markdown(LOCAL_LINK_MESSAGE)
            if view_export:
                view_export.render_download_button("share", type="primary")
        st.markdown("**Link.** Copy it here, or from the address bar.")
        st.code(base_url + link.relative_url, language=None, wrap_lines=True, height=90)
        render_extra()


def _render_save_experiment_button(experiment: Experiment, page: str) -> None:
    """Render a button that downloads `experiment` as JSON, optionally with its data files."""
    if files := select_required_files(experiment, get_session().files):
        st.caption("It holds the settings and column names, but not your data.")
        is_too_large = sum(map(len, files.values())) > MAX_EMBEDDED_BYTES
        tooltip = "Anyone with the file can then read it."
        if is_too_large:
            tooltip = "It would be too large to open again. Send the data beside it."
        is_checked = st.checkbox("Include my data in the file", help=tooltip, disabled=is_too_large)
        files = files if is_checked and not is_too_large else {}
    st.download_button(
        "Save the experiment",
        lambda: write_saved_experiment(experiment, page, files),
        "experiment.json",
        "application/json",
        on_click="ignore",
        icon=":material/save:",
    )
    st.caption("To open it again, drop it on the uploader in the sidebar.")
