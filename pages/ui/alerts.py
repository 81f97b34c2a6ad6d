"""Notices, findings and errors, each with the buttons that resolve it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.exploration import build_drawing_panel
from logreg_core.charts.scene import build_scene
from logreg_core.errors import Finding, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.export import markup
from logreg_core.formatting import format_list
from logreg_core.results import find_run
from logreg_core.verdict import Verdict
from logreg_core.verdict.training import FIT_FINDING_CODES, list_training_findings
from pages.ui import blocks, boards, cache, navigation
from pages.ui.reading_controls import render_reading_controls
from pages.ui.session_state import get_session
from pages.ui.widgets import SettingWidgets, escape_markdown

PREDICTION_COLUMN_CODES = ("backwards", "scores")
BADGE_LABELS = {
    "leak": "Leak",
    "missing": "Missing values",
    "collinear": "Collinear columns",
    "duplicates": "Duplicate rows",
}

_create_row = partial(st.container, horizontal=True, wrap=False, vertical_alignment="center")


def render_notices() -> None:
    """Render each distinct notice of the session with a Dismiss button."""
    notices = get_session().notices
    for notice in dict.fromkeys(notices):
        with _create_row():
            st.html(markup.render_finding(Finding("notice", "warning", notice)))
            dismiss = partial(notices.remove, notice)
            st.button("Dismiss", f"dismiss.{notice}", size="small", on_click=dismiss)


def render_findings(findings: Iterable[Finding], key: str = "fix") -> None:
    """Render `findings` with a button for each fix. `key` is the prefix of the buttons' keys."""
    for index, finding in enumerate(findings):
        with _create_row():
            blocks.render_html(markup.render_finding(finding))
            for fix_index, fix in enumerate(filter(None, [finding.fix, *finding.other_fixes])):
                button_key = f"{key}.{finding.code}.{index}" + "+" * fix_index
                SettingWidgets().render_fix_button(fix, button_key, size="small")


def render_run_alerts(predictions: Predictions, *, with_verdict: bool) -> None:
    """Render the findings about the fit behind `predictions`, and serious ones about its table.

    `with_verdict` adds the warnings and the verdict's sentence, for a file or a prediction column.
    """
    run, data = find_run(predictions), predictions.source.run_config.data
    render_findings(
        replace(finding, explanation="") if finding.code == "separation" else finding
        for finding in (list_training_findings(run) if run else ())
        if finding.code in FIT_FINDING_CODES
    )
    if data.is_generated:
        return
    verdict = cache.get_verdict(predictions)
    _render_badges(verdict, with_verdict and (data.source == "file" or not run))
    column_finding = next((f for f in verdict.findings if f.code in PREDICTION_COLUMN_CODES), None)
    if column_finding and (with_verdict or column_finding.severity == "serious"):
        render_findings([replace(column_finding, explanation="", advice="")])


def _render_badges(verdict: Verdict, with_verdict: bool) -> None:
    """Render a badge per serious finding code. `with_verdict` adds warnings and the sentence."""
    severities = ("serious", "warning") if with_verdict else ("serious",)
    # Reversed, so that the first finding with a code sets the severity of its badge.
    badges = {
        finding.code: _format_badge(finding)
        for finding in reversed(verdict.findings)
        if finding.severity in severities
        and finding.code not in (*FIT_FINDING_CODES, *PREDICTION_COLUMN_CODES)
    }
    if not badges and not with_verdict:
        return
    serious = [f.summary for f in verdict.findings if f.severity == "serious" and f.code in badges]
    text = " ".join([verdict.sentence] * with_verdict + serious[:1])
    with _create_row():
        blocks.render_paragraph(*reversed(badges.values()), text)
        page, icon = navigation.build_page("data"), ":material/arrow_forward:"
        st.page_link(page, label="Full verdict", icon=icon, icon_position="right")


def _format_badge(finding: Finding) -> str:
    """Return the HTML badge for the code and severity of `finding`, followed by a space."""
    label = BADGE_LABELS.get(finding.code, finding.code.replace("-", " ").capitalize())
    return markup.render_badge(label, finding.severity) + " "


def render_input_error(error: InputError) -> None:
    """Render `error` as a warning, with a button for its fix if it has one."""
    st.warning(escape_markdown(str(error)), icon=":material/error:")
    if error.fix:
        SettingWidgets().render_fix_button(error.fix, "fix.problem")


def render_error_recovery(error: InputError) -> None:
    """Render the `error` that prevents a fit, and controls to draw points, undo or re-read data."""
    session = get_session()
    experiment, data = session.experiment, session.experiment.data
    if data.is_generated and (data.source == "blank" or data.erased):
        panel = build_drawing_panel(data, str(error))
        scene = build_scene([panel], row_height=400, fill_viewport=True)
        boards.render_board("playground", scene, drawable=True)
        return
    render_input_error(error)
    with st.container(horizontal=True):
        if session.history.past:
            st.button("Undo the last change", type="primary", on_click=session.undo)
        if not data.is_generated and experiment.columns != ColumnSettings():
            reset_columns = partial(session.update_settings, **dict(ColumnSettings()))
            st.button("Guess the columns again", on_click=reset_columns)
    if data.source == "file":
        table = None
        with suppress(InputError):
            table = cache.get_table(experiment.run_config)
        render_reading_controls(table)


def render_missing_file_prompt() -> None:
    """Ask the user to upload the files that the experiment needs and the session lacks."""
    session = get_session()
    names = [name or "a file" for name in session.find_missing_files(session.experiment).values()]
    message = (
        f"This experiment needs {format_list(names)}. A link never holds uploaded data, and the "
        "server keeps it only for a while, so upload that file in the sidebar. Every setting will "
        "apply to it."
    )
    st.container(key="missing-file").info(escape_markdown(message), icon=":material/upload_file:")


def render_run_confirmation() -> None:
    """Render the button that starts an expensive or cancelled computation."""
    session = get_session()

    def confirm_run() -> None:
        session.needs_confirmation, session.cancelled_work = False, None

    message = "This experiment is a lot of work, up to a minute or so. It waits until you start it."
    if session.cancelled_work:
        message = "Cancelled. The settings are as you left them."
    with st.container(key="run-confirmation"):
        st.info(message, icon=":material/pause_circle:")
        st.button("Run it", "run-it", type="primary", on_click=confirm_run)
