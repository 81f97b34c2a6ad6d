"""The Export menu and its download buttons. A file is built when its button is clicked."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.groups import MAX_GROUPS
from logreg_core.check import CheckResult
from logreg_core.errors import InputError
from logreg_core.experiment.settings import SETTINGS, Experiment, GoalSettings
from logreg_core.explain.alignment import group_predictions
from logreg_core.export import dataframes, report, script, spreadsheet
from logreg_core.results import find_run
from pages.ui import cache
from pages.ui.session_state import get_experiment
from pages.ui.widgets import escape_markdown

_THRESHOLD_TABLE_COLUMN_COUNT = 12


@dataclass(frozen=True)
class ViewExport:
    """The displayed view or lesson as one standalone HTML file."""

    file_stem: str
    noun: str  # "view" or "lesson", for the button's label
    build_html: Callable[[], str]
    privacy_note: str = "It holds none of your own data."

    def render_download_button(self, key: str, **options: Any) -> None:
        """Render the file's button under `key`, with `options` for `st.download_button`."""
        options |= {"key": f"view-export.{key}", "mime": "text/html"}
        label, file_name = f"This {self.noun} (HTML)", f"{self.file_stem}.html"
        _render_download_button(label, self.build_html, file_name, **options)
        caption = f"One live file that opens anywhere, offline. {self.privacy_note}"
        st.caption(escape_markdown(caption))


def build_view_export(predictions: Predictions, page: str) -> ViewExport:
    """Return the export of what the page with the URL path `page` renders for `predictions`."""
    experiment, render_state, name = get_experiment(), cache.get_render_state(), f"{page}_view"
    blocks = render_state.blocks  # the page fills this list later, but before the download
    title = SETTINGS[name].format_value(experiment[name]) if name in SETTINGS else "Playground"
    return ViewExport(
        f"{_get_file_stem(experiment)}-{page or 'playground'}",
        "view",
        lambda: report.render_view_page(predictions, title, blocks),
        report.describe_embedded_data(experiment.data, render_state.previous_blocks),
    )


def render_export_menu(experiment: Experiment | None, view_export: ViewExport | None) -> None:
    """Render the Export menu for `view_export` and `experiment`; disabled without `experiment`."""
    with (menu := st.popover("Export", key="export", on_change="rerun", disabled=not experiment)):
        if experiment and view_export and menu.open:
            _render_export_buttons(experiment, view_export)


def _render_export_buttons(experiment: Experiment, view_export: ViewExport) -> None:
    """Render download buttons for the current view, report, predictions, thresholds and script."""
    predictions, threshold = cache.get_predictions(experiment), experiment.view.threshold
    result, stem = _build_check_result(experiment, predictions), _get_file_stem(experiment)
    row_count, column_count = predictions.dataset.table.frame.shape
    with st.container(gap="xsmall", width=340):
        view_export.render_download_button("export")
        _render_download_button(
            "Report (HTML)", lambda: report.render_report(result).encode(), f"{stem}-report.html"
        )
        st.caption("The verdict, the threshold and the model. It holds the plotted points.")
        render_table_downloads(
            "Predictions (CSV)",
            lambda: dataframes.build_predictions_frame(predictions, threshold),
            f"{stem}-predictions",
            (row_count, column_count + dataframes.MAX_OUTPUT_COLUMNS + 3),
        )
        st.caption("Every row with its cells as they were typed, its output and predicted class.")
        render_table_downloads(
            "Threshold table (CSV)",
            lambda: dataframes.build_threshold_frame(predictions),
            f"{stem}-thresholds",
            (len(predictions.sweep.cuts), _THRESHOLD_TABLE_COLUMN_COUNT),
        )
        st.caption(f"Counts and metrics at every threshold, on the {predictions.rows_label}.")
        _render_download_button(
            "scikit-learn script (ZIP)",
            lambda: script.build_script_archive(predictions, threshold),
            f"{stem}-script.zip",
            disabled=not find_run(predictions),
        )
        if find_run(predictions):
            st.caption("Prints the numbers on screen. It comes with the rows in use.")
        else:
            st.caption("It repeats a fit, so it needs a model.")
        st.caption("For a chart as PNG or SVG, point at it and use the buttons in its corner.")


def _build_check_result(experiment: Experiment, predictions: Predictions) -> CheckResult:
    """Return the report's input, with a comparison, groups and a goal only if they are set."""
    view, compared, choice, groups = experiment.view, [predictions], None, None
    with suppress(InputError):
        compared = cache.get_compared_predictions(experiment)
    with suppress(InputError):
        groups = group_predictions(predictions, view.by, MAX_GROUPS) if view.by else None
    with suppress(InputError):
        if experiment.aim != GoalSettings():
            choice = cache.get_threshold_choice(experiment)
    threshold = predictions.scale.resolve_threshold(view.threshold)
    resolved = experiment.replace_settings(threshold=threshold)
    verdict, pinned = cache.get_verdict(predictions), cache.get_pinned_model_predictions(experiment)
    return CheckResult(resolved, predictions, verdict, compared, choice, groups, pinned)


def render_table_downloads(
    label: str,
    build: Callable[[], pd.DataFrame],
    file_stem: str,
    max_shape: tuple[int, int],
    **options: Any,
) -> None:
    """Render CSV and Excel buttons that download the frame from `build`, named `file_stem`.

    `label` and `options` are for the CSV button. The Excel button is disabled if `max_shape`, as
    (rows, columns), exceeds a worksheet's limits.
    """
    limit_error, width = (
        spreadsheet.get_excel_limit_error(*max_shape),
        options.get("width", "stretch"),
    )
    with st.container(horizontal=True, wrap=False, gap="xsmall", width=width):
        _render_download_button(
            label, lambda: spreadsheet.encode_csv(build()), f"{file_stem}.csv", **options
        )
        _render_download_button(
            "Excel",
            lambda: spreadsheet.encode_excel(build()),
            f"{file_stem}.xlsx",
            help=limit_error,
            disabled=bool(limit_error),
            icon=None,
            width="content",
        )


def _render_download_button(
    label: str, build: Callable[[], str | bytes], file_name: str, **options: Any
) -> None:
    """Render a button that calls `build` on click and downloads the result as `file_name`."""
    defaults: dict[str, Any] = {"icon": ":material/download:", "width": "stretch"}
    options.setdefault("key", f"download.{file_name}")
    st.download_button(label, build, file_name, on_click="ignore", **defaults | options)


def _get_file_stem(experiment: Experiment) -> str:
    """Return the data file's name without its extension, or else the built-in source's name."""
    return PurePath(experiment.data.file_name or experiment.data.source).stem
