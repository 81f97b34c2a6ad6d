"""The Score view: apply the fitted model to an uploaded file."""

from functools import partial
from pathlib import PurePath

import streamlit as st
from streamlit.typing import UploadedFile

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.board import ThresholdBoard, build_threshold_board
from logreg_core.charts.curves import build_precision_recall_panel, build_roc_panel
from logreg_core.charts.matrix import build_matrix_panel
from logreg_core.datasets.dataset import Dataset
from logreg_core.experiment.settings import Experiment
from logreg_core.export import markup
from logreg_core.export.scoring import score_table
from logreg_core.formatting import format_count, format_list
from logreg_core.io.read import read_table_to_score
from logreg_core.io.table import Table
from logreg_core.pipeline import ProgressCallback
from pages.ui import blocks, cache, session_state
from pages.ui.downloads import render_table_downloads
from pages.ui.widgets import escape_markdown
from pages.views.charts import render_cached_board


def render_scoring_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render an uploader, or the uploaded file's predictions, findings and metrics."""
    if not (file := session_state.get_session().file_to_score):
        _render_file_to_score_uploader(experiment, predictions.dataset)
        return

    def read_file(progress: ProgressCallback) -> Table:
        if len(file.content) > cache.LARGE_FILE_BYTES:
            progress(0)
        return read_table_to_score(file.content, file.name, predictions.dataset.table, file.sheet)

    # The toolbar comes first, so that an unreadable file can be removed.
    with (toolbar := st.container(horizontal=True, vertical_alignment="center")):
        title = markup.render_paragraph("File to score: ", markup.render_strong(file.name))
        st.container().html(title)
        sheet_container = st.container(horizontal=True, width="content")
        icon = ":material/close:"
        st.button(
            "Remove", "remove-scored", icon=icon, on_click=_discard_file_to_score, type="tertiary"
        )
    key = file.cache_key, file.sheet, experiment.reading
    table = cache.get_or_compute("file to score", key, read_file, "Reading the file")
    if len(table.sheets) > 1:
        sheet_container.selectbox(
            "Sheet",
            table.sheets,
            format_func="Sheet: {}".format,
            width=200,
            label_visibility="collapsed",
            **session_state.bind_widget(
                "scored-sheet", table.reading.sheet, lambda sheet: setattr(file, "sheet", sheet)
            ),
        )

    threshold = predictions.scale.resolve_threshold(experiment.view.threshold)
    scored = cache.get_or_build_view(
        "scored table",
        experiment,
        lambda _: score_table(predictions, table, threshold),
        key,
        threshold,
    )
    frame, added_columns = scored.frame, scored.added_columns
    with toolbar:
        label, stem = "Download the scored file", f"{PurePath(file.name).stem}-scored"
        render_table_downloads(
            label, lambda: frame, stem, frame.shape, type="primary", width="content"
        )
    count = format_count(len(frame), "row")
    if scored.scored_row_count != len(frame):
        count = f"{scored.scored_row_count:,} of {count}"
    with st.container(gap="xsmall"):
        blocks.render_paragraph(f"Scored {count} at a threshold of {threshold:g}.")
        for finding in scored.findings:
            blocks.render_html(markup.render_finding(finding))
    if scored.predictions:
        render_cached_board("scored", partial(_build_metrics_board, scored.predictions), key)
    columns = [*added_columns, *(name for name in frame.columns if name not in added_columns)]
    note_column = added_columns[-1]
    wide_columns = [note_column] if (frame[note_column] != "").any() else []
    blocks.render_dataframe(frame[columns], min(420, 35 * len(frame) + 38), wide_columns)


def _discard_file_to_score() -> None:
    """Remove from the session the uploaded file of new rows to predict."""
    session_state.get_session().file_to_score = None


def _render_file_to_score_uploader(experiment: Experiment, dataset: Dataset) -> None:
    """Render the uploader for new rows to predict, and list the columns that they need."""

    def store_file(file: UploadedFile | None) -> None:
        if file:
            session_state.get_session().file_to_score = session_state.FileToScore(
                file.name, file.getvalue(), experiment.data
            )

    with st.container(key="score-uploader"):
        label = escape_markdown(f"New rows to score with the model of “{experiment.data.title}”")
        st.file_uploader(f"**{label}**", **session_state.bind_callback("to-score", store_file))
    features = format_list(map(dataset.table.get_original_name, dataset.features.columns), 12)
    target = dataset.table.get_original_name(dataset.target)
    blocks.render_paragraph(
        f"The model stays as it is. The file needs the columns {features}, and every row comes "
        f"back, in order, with its prediction. If it has “{target}” too, you see how well the "
        "model does on it.",
        muted=True,
    )


def _build_metrics_board(predictions: Predictions) -> ThresholdBoard:
    """Return a threshold board with the confusion matrix, ROC and precision-recall panels."""
    builders = build_matrix_panel, build_roc_panel, build_precision_recall_panel
    panels = [build_panel(predictions).with_size(4) for build_panel in builders]
    return build_threshold_board(predictions, panels, row_height=260)
