"""The views that compare several predictions on the same rows, or metrics across groups."""

import streamlit as st
from markupsafe import Markup

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.board import ThresholdBoard
from logreg_core.charts.groups import MAX_GROUPS, build_groups_board
from logreg_core.charts.score_comparison import build_comparison_board
from logreg_core.datasets.levels import list_group_candidates
from logreg_core.datasets.scores import list_score_candidates
from logreg_core.experiment.settings import SETTINGS, Experiment
from logreg_core.explain.alignment import group_predictions
from logreg_core.export import markup
from logreg_core.export.threshold_results import render_auc_comparison
from pages.ui import blocks, boards, cache, session_state
from pages.ui.widgets import SettingWidgets
from pages.views.charts import render_cached_board


def render_comparison_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render `predictions` against the selected prediction columns and the pinned run."""
    dataset, widgets = predictions.dataset, SettingWidgets()
    candidates = cache.get_or_build_view(
        "score candidates", experiment, lambda _: list_score_candidates(dataset)
    )
    with st.container(horizontal=True):
        if columns := tuple(dataset.prediction_columns):
            selected = columns[1:]  # the sidebar sets their direction
            _render_column_selector(columns[0], list(selected), candidates)
        else:
            widgets.render_multiselect("compare", candidates)
            if selected := experiment.view.compare:
                widgets.render_multiselect("lower", selected)
    compared = cache.get_compared_predictions(experiment)
    if experiment.pinned and len(compared) <= 1 + len(selected):
        blocks.render_paragraph(blocks.UNPAIRED_MESSAGE, muted=True)
    elif len(compared) < 2:
        hint = "Choose a column to compare with. Or pin this run, and change anything."
        blocks.render_paragraph(hint, muted=True)
    pinned = cache.get_pinned_predictions(experiment)

    def build_view(_: object) -> tuple[ThresholdBoard, Markup]:
        fragments = render_auc_comparison(compared) if len(compared) > 1 else ()
        return build_comparison_board(compared, pinned), Markup().join(fragments)

    board, summary_html = cache.get_or_build_view("compare", experiment, build_view, selected)
    if summary_html:
        blocks.render_html(summary_html)
    boards.render_board("compare", board)


def _render_column_selector(primary: str, selected: list[str], candidates: list[str]) -> None:
    """Render the multiselect of the prediction columns to compare with the `primary` one."""
    session = session_state.get_session()
    st.multiselect(
        SETTINGS["compare"].label,
        [name for name in dict.fromkeys([*candidates, *selected]) if name != primary],
        selected,
        placeholder="None",
        help="Other columns that are already scores.",
        **session_state.bind_widget(
            "compared", selected, lambda names: session.update_settings(score=(primary, *names))
        ),
    )


def render_groups_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the metrics of `predictions` for each level of a selectable column."""
    names = cache.get_or_build_view(
        "group candidates", experiment, lambda _: list_group_candidates(predictions.dataset)
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(markup.render_paragraph(SETTINGS["by"].label), width="content")
        name = SettingWidgets().render_selectbox(
            "by", names, width=260, label_visibility="collapsed"
        )

    def build_board() -> ThresholdBoard:
        return build_groups_board(predictions, group_predictions(predictions, name, MAX_GROUPS))

    render_cached_board("groups", build_board, name)
