"""Uploads of tables, pasted cells and saved experiments. A rejected upload changes no setting."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from logreg_core.errors import InputError
from logreg_core.experiment.saved_files import is_saved_experiment, read_saved_experiment
from logreg_core.experiment.settings import Experiment
from logreg_core.experiment.sources import build_file_settings, get_dataset_key
from pages.ui import cache
from pages.ui.session_state import Session, Upload, bind_callback, get_experiment, get_session
from pages.ui.widgets import escape_markdown

SUPPORTED_FORMATS_HELP = (
    "CSV or other text, Excel, OpenDocument, Parquet, JSON, SPSS, Stata, SAS, R or ARFF, "
    "also in gzip or zip; or a saved experiment."
)
OTHER_FILE_NOTICE = (
    "This is not the very file that the settings were made for, so numbers may differ."
)


def render_uploader() -> None:
    """Render the file uploader, whose file becomes the session's `pending_upload`."""
    key, label = f"upload.{get_session().upload_count}", "Upload a file"
    binding = bind_callback(key, lambda f: _queue_upload(f.name, f.getvalue()) if f else None)
    st.file_uploader(label, help=SUPPORTED_FORMATS_HELP, label_visibility="collapsed", **binding)


def render_paste_menu() -> None:
    """Render the popover whose pasted cells become the session's `pending_upload`."""
    key, icon = f"paste.{get_session().upload_count}", ":material/content_paste:"
    menu = st.popover("Paste cells", type="tertiary", icon=icon, key=key, on_change="rerun")
    if menu.open:
        cells = menu.text_area("Cells copied from a spreadsheet", height=160, key=f"cells.{key}")
        if menu.button("Use these cells", help="The first row may be a header."):
            _queue_upload("pasted cells.txt", cells.encode())
            st.rerun()


def _queue_upload(name: str, content: bytes) -> None:
    """Store the file `name` with `content` as the session's pending upload."""
    session = get_session()
    session.pending_upload, session.cancelled_work = Upload(name, content), None
    session.upload_count += 1


def open_upload(upload: Upload) -> None:
    """Open `upload` as a table or saved experiment. On an InputError, set `rejected_upload`."""
    session = get_session()
    session.needs_confirmation, session.rejected_upload = False, None
    try:
        if is_saved_experiment(upload.content):
            saved = read_saved_experiment(upload.content)
            session.files |= saved.files
            session.open_experiment(saved.experiment)
            session.notices, session.next_page = saved.notices, saved.page
            session.needs_confirmation = True
        else:
            _open_table(upload)
    except InputError as error:
        session.rejected_upload = upload, error
    session.pending_upload = None


def _open_table(upload: Upload, *, validate: bool = True, **changes: Any) -> None:
    """Switch to the table in `upload`, with the setting `changes`, or supply a missing file.

    With `validate`, a table that can't be loaded raises InputError before the session changes.
    """
    session, settings = get_session(), build_file_settings(upload.name, upload.content) | changes
    initial = session.create_experiment("file").replace_settings(**settings)
    file_hash, dataset_key, notices = initial.data.file_hash, get_dataset_key(initial.data), []
    missing = session.find_missing_files(session.experiment)
    if file_hash in missing:
        session.files[file_hash] = upload.content
        _restore_feature_inference(session)
    elif validate and dataset_key in session.state.data_sets:
        session.select_dataset(dataset_key)
    elif session.experiment.data.file_hash in missing and (
        adapted := _transfer_settings(initial, upload)
    ):
        session.switch_dataset(adapted)
        notices = [OTHER_FILE_NOTICE]
    else:
        if validate:
            cache.get_dataset(initial.run_config, upload.content)
        session.switch_dataset(initial)
    session.files[file_hash] = upload.content
    session.notices, session.rejected_upload = notices, None


def _transfer_settings(initial: Experiment, upload: Upload) -> Experiment | None:
    """Return the current experiment on `initial`'s data, or None if `upload` then fails to load."""
    adapted = get_experiment().model_copy(update={"data": initial.data, "reading": initial.reading})
    with suppress(InputError):
        cache.get_dataset(adapted.run_config, upload.content)
        return adapted
    return None


def _restore_feature_inference(session: Session) -> None:
    """Unset `features`, which a link lists explicitly, if inference gives the same list."""
    config = session.experiment.run_config
    with suppress(InputError):
        if config.columns.features and not session.has_missing_files:
            inferred = cache.get_dataset(config.replace_settings(features=None)).column_settings
            if inferred.features == config.columns.features:
                session.amend_settings(features=None)


def render_upload_error() -> None:
    """Render the error of the session's rejected upload, if any, with buttons to open it anyway."""
    session = get_session()
    if not session.rejected_upload:
        return
    upload, error = session.rejected_upload
    force_open = partial(_open_table, upload, validate=False)

    def dismiss_error() -> None:
        session.rejected_upload = None

    st.error(escape_markdown(f"“{upload.name}” was not opened. {error}"), icon=":material/block:")
    with st.container(horizontal=True):
        if fix := error.fix:
            st.button(escape_markdown(fix.label), on_click=partial(force_open, **fix.changes))
        if upload.content and not is_saved_experiment(upload.content):
            tooltip = "Your present data stays in the Data menu."
            st.button("Choose how to read it", help=tooltip, on_click=force_open)
        st.button("Dismiss", "dismiss-upload-error", on_click=dismiss_error)
