"""Controls that override how a file is parsed, and that rename its columns."""

from contextlib import suppress
from functools import partial

import streamlit as st

from logreg_core.errors import InputError
from logreg_core.experiment.settings import SETTINGS
from logreg_core.experiment.transitions import rename_column
from logreg_core.io.spelling import normalize_text
from logreg_core.io.table import Table
from pages.ui import cache
from pages.ui.session_state import bind_widget, get_experiment, get_session
from pages.ui.widgets import SettingWidgets, escape_markdown

_SUGGESTED_MISSING_MARKERS = {
    "also_missing": ("unknown", "none", "other", "-999"),
    "not_missing": ("NA", "N/A", "null", "?", "-"),
}


def format_reading_summary(table: Table) -> str:
    """Return one line of Markdown with `table`'s file format, parsing options and shape."""
    reading, file_format = table.reading, f"{table.format}"
    if reading.separator:
        label = SETTINGS["separator"].format_value(reading.separator)
        separator = "space" if reading.separator == " " else label.lower()
        encoding = SETTINGS["encoding"].format_value(reading.encoding)
        file_format = f"{separator}-separated {encoding} text"
    phrases = [file_format]
    phrases += [f"“{reading.sheet}”"] * bool(reading.sheet)
    phrases += ["decimal comma"] * (reading.decimal == ",")
    phrases += [f"{reading.skip_rows} title lines skipped"] * bool(reading.skip_rows)
    phrases += ["no header"] * (reading.header is False)
    phrases += [f"{len(reading.display_names)} renamed"] * bool(reading.display_names)
    shape = "{:,} rows, {:,} columns".format(*table.frame.shape)
    return escape_markdown(f"Read as {', '.join(phrases)}: {shape}")


def render_reading_controls(table: Table | None) -> None:
    """Render the parsing options that apply to `table`, or all of them if parsing failed (None)."""
    widgets, reading = SettingWidgets(), table.reading if table else get_experiment().reading
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if table and table.sheets:
            widgets.render_selectbox("sheet", table.sheets, reading.sheet)
        if not table or reading.separator:
            for name, value in ("separator", reading.separator), ("encoding", reading.encoding):
                options = dict.fromkeys([*SETTINGS[name].suggestions, value])
                widgets.render_selectbox(name, list(options), value)
        if not table or reading.header is not None:  # other formats declare their header and types
            decimal_marks = dict.fromkeys([".", ",", reading.decimal])
            widgets.render_selectbox("decimal", list(decimal_marks), reading.decimal)
            widgets.render_number_input("skip_rows", reading.skip_rows or 0)
            widgets.render_toggle("header", reading.header is not False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, markers in _SUGGESTED_MISSING_MARKERS.items():
            widgets.render_multiselect(
                name, markers, placeholder="Choose or type", accept_new_options=True
            )
        widgets.render_toggle("interpret")
    if table:
        _render_rename_controls(table)


def _render_rename_controls(table: Table) -> None:
    """Render a selector of `table`'s columns and a text input for the selected display name."""
    display_names = {table.get_original_name(name): name for name in table.frame.columns}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tooltip = "Files that you score or export keep their own names."
        original_name = st.selectbox("Column to rename", list(display_names), help=tooltip)
        name, key = display_names[original_name], f"reading.name.{original_name}"
        binding = bind_widget(key, name, partial(_set_display_name, table, name))
        st.text_input("Display name", name, help="What charts and sentences call it.", **binding)


def _set_display_name(table: Table, old_name: str, text: str) -> None:
    """Rename column `old_name` to `text` in the experiment; blank `text` restores the original."""
    session, experiment = get_session(), get_experiment()
    new_name = normalize_text(text) or table.get_original_name(old_name)
    if new_name != old_name and new_name in table.frame:
        session.notices = [f"Another column is already called “{new_name}”."]
        return
    # Inference depends on names, so make its results explicit, unless the target is ambiguous.
    with suppress(InputError):
        dataset = cache.get_dataset(experiment.run_config)
        if all(finding.code != "target-guess" for finding in dataset.findings):
            roles = dataset.column_settings.model_dump(include={"target", "positive", "features"})
            if dataset.has_event_counts and roles["positive"] == old_name:
                roles["positive"] = new_name  # the class is named after its column
            experiment = experiment.replace_settings(**roles)
    columns = list(table.frame.columns)
    renamed = rename_column(experiment, table.original_names, old_name, new_name, columns)
    session.open_experiment(renamed, session.state.shown)
