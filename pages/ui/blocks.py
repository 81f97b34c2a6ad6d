"""Paragraphs, tables, selectors and summaries that several pages render."""

from collections.abc import Iterable
from contextlib import suppress

import pandas as pd
import streamlit as st
from markupsafe import Markup

from logreg_core.assess.comparison import compare_all_pairs, describe_top_pair
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.profile import best_pair
from logreg_core.charts.multiclass import build_class_matrix_panel, build_class_roc_panel
from logreg_core.charts.scene import build_scene
from logreg_core.errors import Fix, InputError
from logreg_core.experiment.settings import SETTINGS, Experiment
from logreg_core.explain.projection import choose_axis_feature
from logreg_core.export import markup, run_tables
from logreg_core.fit_descriptions import format_submodel_name
from logreg_core.formatting import format_list
from logreg_core.results import Run, find_run
from pages.ui import boards, cache
from pages.ui.session_state import get_experiment
from pages.ui.widgets import SettingWidgets, escape_markdown

MAX_DISPLAYED_ROWS = 1000
UNPAIRED_MESSAGE = "The pinned run is of other cases, so it can't be paired with this one."


def render_html(content: str) -> None:
    """Render the trusted HTML `content`, and include it in the view's export."""
    st.html(content)
    cache.get_render_state().blocks.append(Markup(content))


def render_paragraph(*fragments: object, muted: bool = False) -> None:
    """Render `fragments` as one paragraph, grey if `muted`, and include it in the view's export."""
    render_html(markup.render_paragraph(*fragments, muted=muted))


def render_dataframe(
    frame: pd.DataFrame, height: int = 330, wide_columns: Iterable[str] = ()
) -> None:
    """Render the first rows of `frame` in `height` pixels, with extra width for `wide_columns`."""
    column_config = {name: st.column_config.Column(width=280) for name in wide_columns}
    head = frame.head(MAX_DISPLAYED_ROWS)
    st.dataframe(head, hide_index=True, height=height, placeholder="", column_config=column_config)
    if len(head) < len(frame):
        st.caption(f"The first {len(head):,} of {len(frame):,} rows.")


def get_best_feature_pair(run: Run) -> tuple[str, str] | None:
    """Return the two features that best separate the classes in `run`'s training set, if any."""
    features, y, rows = run.dataset.features, run.dataset.y, run.train_rows
    return cache.get_or_compute(
        "pair", run.run_config, lambda _: best_pair(features.take(rows), y[rows])
    )


def render_feature_pair_button(pair: tuple[str, str], label: str) -> None:
    """Render a button with `label` that restricts the model to the two features in `pair`."""
    tooltip = escape_markdown(f"Use only {format_list(pair)}.")
    SettingWidgets().render_fix_button(Fix(label, {"features": pair}), "just-two", help=tooltip)


def render_axis_selector(run: Run) -> None:
    """Render a menu of `run`'s features, to select the one that the scores are plotted against."""
    feature_names = list(run.dataset.features.columns)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(markup.render_paragraph(SETTINGS["axis"].label), width="content")
        selected = choose_axis_feature(run, get_experiment().view.axis)
        SettingWidgets().render_selectbox(
            "axis", feature_names, selected, width=220, label_visibility="collapsed"
        )
        if len(feature_names) > 2 and (pair := get_best_feature_pair(run)):
            render_feature_pair_button(pair, "Train on just two")


def render_submodel_selector(run: Run) -> int:
    """Render a menu of `run`'s binary submodels if it has several. Return the selected index."""
    if len(submodels := run.model.submodels) == 1:
        return 0
    names = [format_submodel_name(run.model, submodel, run.class_names) for submodel in submodels]
    return SettingWidgets().render_selectbox(
        "part", range(len(names)), format_option=names.__getitem__, width=280
    )


def render_pinned_summary(experiment: Experiment) -> None:
    """Render how `experiment` differs from its pinned run, or that the pinned data is missing."""
    if pinned := cache.get_pinned_model_predictions(experiment):
        render_html(
            run_tables.render_pinned_changes(cache.get_model_predictions(experiment), pinned)
        )
    elif experiment.pinned and not cache.get_pinned_predictions(experiment):
        render_paragraph("The pinned run needs data that is not here.", muted=True)


def render_multiclass_metrics(predictions: Predictions) -> None:
    """Render the K×K confusion matrix, per-class ROC curves and metrics of `predictions`."""

    def build_view(_: object) -> tuple[str, str]:
        panels = [build_class_matrix_panel(predictions), build_class_roc_panel(predictions)]
        scene = build_scene([panel.with_size(6) for panel in panels], row_height=380)
        return scene, run_tables.render_class_table(predictions)

    scene, table = cache.get_or_build_view("all classes", get_experiment(), build_view)
    st.space()
    boards.render_board("all-classes", scene)
    render_html(table)


def render_comparison_summary(experiment: Experiment) -> None:
    """Render how `experiment`'s predictions compare with its other columns or pinned run."""
    predictions = cache.get_predictions(experiment)
    pinned = cache.get_pinned_predictions(experiment)
    has_pinned_summary = not pinned or (find_run(predictions) and find_run(pinned))
    if has_pinned_summary:
        render_pinned_summary(experiment)

    def describe_comparison(_: object) -> str:
        pairs = compare_all_pairs(cache.get_compared_predictions(experiment, include_columns=False))
        if not pairs:
            return "" if has_pinned_summary else UNPAIRED_MESSAGE
        return describe_top_pair(pairs) if any(pair.difference for pair in pairs) else ""

    with suppress(InputError):  # the Compare view displays the error
        if summary := cache.get_or_build_view("top pair", experiment, describe_comparison):
            render_paragraph(summary)
