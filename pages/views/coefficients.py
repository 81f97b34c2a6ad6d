"""The Coefficients view: odds ratios, the model's equation and its coefficient table."""

from functools import partial
from pathlib import Path

import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.assets import read_text_files
from logreg_core.charts.effects import build_coefficient_panel, build_odds_ratio_panel
from logreg_core.charts.scene import build_auto_height_scene
from logreg_core.errors import Finding
from logreg_core.experiment.settings import Experiment
from logreg_core.explain import coefficients, odds
from logreg_core.export import markup, model_tables
from logreg_core.results import Run, get_run
from pages.ui import blocks, boards, cache
from pages.ui.widgets import SettingWidgets
from pages.views.terms import render_terms_menu

COPY_SCRIPT_PATH = Path(__file__).with_name("copy-button.js")
MAX_SIDE_BY_SIDE_LABEL_LENGTH = 32  # characters in a feature's name and level


def select_score(run: Run) -> int:
    """Render a menu of `run`'s score columns if it has several, and return the selected index."""
    if (count := run.scores.shape[1]) == 1:
        return 0
    format_title = partial(coefficients.format_column_title, run)
    return SettingWidgets().render_selectbox(
        "part", range(count), format_option=format_title, width=320
    )


def render_coefficients_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the odds ratios and coefficients of the fit on the training set or on all rows."""
    run = training_run = get_run(predictions)
    widgets = SettingWidgets()
    with st.container(horizontal=True, vertical_alignment="bottom", key="fit-choices"):
        column = select_score(run)
        render_terms_menu(run)
        rows = widgets.render_segmented_control("estimates") if odds.can_use_all_rows(run) else None
    if rows == "all":
        refit = partial(odds.fit_for_effects, run, rows)
        run = cache.get_or_compute("all rows", run.run_config, refit, "Training")
    key = run.run_config, column
    table = cache.get_or_compute(
        "coefficients", key, lambda _: coefficients.build_coefficient_table(run, column)
    )
    ratios = cache.get_or_compute("odds", key, lambda _: odds.build_odds_table(run, table, column))
    if table.reason:
        with st.container(horizontal=True, vertical_alignment="center"):
            heading = markup.render_strong("No standard errors or intervals.")
            blocks.render_paragraph(heading, " ", table.reason)
            if table.inference_fix:
                widgets.render_fix_button(table.inference_fix, "refit", size="small")
    for reversal in ratios.sign_reversals[:3]:
        blocks.render_html(markup.render_finding(Finding("reversal", "note", reversal)))
    _render_odds_ratios(ratios, table, "the training rows" if run is training_run else "all rows")

    st.subheader("Coefficients", anchor=False)
    blocks.render_html(markup.render_equation(table.equation))
    fitted_rows = odds.describe_fitted_rows(run, training_run)
    blocks.render_paragraph(
        f"The score of {table.title}, in the original units, {fitted_rows}.", muted=True
    )
    blocks.render_html(model_tables.render_coefficient_table(table))
    blocks.render_html(model_tables.render_fit_statistics(table))


def _render_odds_ratios(
    ratios: odds.OddsTable, table: coefficients.CoefficientTable, rows_label: str
) -> None:
    """Render `ratios` as a table and a forest plot or, if empty, plot the weights in `table`."""
    is_wide = any(
        row.condition or len(row.feature) + len(row.label) > MAX_SIDE_BY_SIDE_LABEL_LENGTH
        for row in ratios.rows
    )
    with st.container(key="ratios"):
        left, right = (st.container(), st.container()) if is_wide else st.columns([5, 3])
    with left:
        if ratios.rows:
            method = ratios.method.replace(table.reason or "", "")  # the reason is displayed above
            footer = markup.render_paragraph(method, muted=True)
            with st.container(key="copyable-odds", gap="xsmall"):
                blocks.render_html(model_tables.render_odds_ratio_table(ratios) + footer)
                script = read_text_files(COPY_SCRIPT_PATH)
                copy_button = st.components.v2.component("copying", js=script, isolate_styles=False)
                copy_button(key="copy.odds", data={"container_selector": ".st-key-copyable-odds"})
        with st.expander("In words", model_tables.should_expand_interpretations(ratios)):
            blocks.render_html(model_tables.render_interpretations(ratios))
    with right:
        if ratios.rows:
            panel = build_odds_ratio_panel(ratios, rows_label)
        else:
            panel = build_coefficient_panel(table, rows_label)
        boards.render_board("forest", build_auto_height_scene(panel))
