"""The Goal view: the threshold that meets the user's goal, and its estimated metrics."""

from functools import partial

import streamlit as st

from logreg_core.assess.goals import ThresholdChoice
from logreg_core.assess.predictions import Predictions
from logreg_core.charts.tradeoff import build_goal_board
from logreg_core.errors import Fix, InputError
from logreg_core.experiment.settings import Experiment
from logreg_core.experiment.settings.goal import GOAL_SETTINGS
from logreg_core.export.threshold_results import describe_margin_cost, render_goal_result
from logreg_core.formatting import format_number
from pages.ui import alerts, blocks, cache, session_state
from pages.ui.widgets import SettingWidgets
from pages.views.charts import render_cached_board


def render_goal_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the goal's controls, the recommended threshold and the trade-off charts."""
    session, goal_settings = session_state.get_session(), experiment.aim
    try:
        choice, choice_error = cache.get_threshold_choice(experiment), None
    except InputError as error:
        choice, choice_error = None, error
    if session.consume_click("goal") and choice and choice.recommended:
        session.update_settings(threshold=choice.threshold)
        st.rerun()

    threshold = predictions.scale.resolve_threshold(experiment.view.threshold)
    with st.container(gap="xsmall", border=True, key="answer"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _render_goal_controls(experiment, len(predictions.dataset.table.frame))
            if choice and choice.recommended:
                _render_apply_button(choice.recommended.threshold, threshold)
            elif choice and choice.fallback and choice.fallback.minimum:
                _render_relax_button(goal_settings.goal, choice.fallback.minimum)
        if choice_error:
            alerts.render_input_error(choice_error)
        elif choice:
            blocks.render_html(render_goal_result(choice, predictions, show_margin=False))
            _render_best_estimate(choice)
    build_board = partial(build_goal_board, predictions, choice, goal_settings)
    render_cached_board("goal", build_board, goal_settings)


def _render_goal_controls(experiment: Experiment, row_count: int) -> None:
    """Render the threshold goal selector and its inputs; `row_count` replaces an unset value."""
    widgets = SettingWidgets()
    widgets.render_selectbox("goal", width=180)
    for name in GOAL_SETTINGS[experiment.aim.goal]:
        widgets.render_number_input(name, experiment[name] or row_count, width=185)
        if name.startswith("min_"):
            with st.container(
                width="content", height=40, border=False, vertical_alignment="center"
            ):
                widgets.render_toggle("margin")


def _render_apply_button(recommended: float, current: float) -> None:
    """Render the button that replaces the `current` threshold with the `recommended` one."""
    value, is_applied = format_number(recommended, 15), recommended == current
    st.button(
        f"{value} is in use" if is_applied else f"Use threshold {value}",
        key="use-threshold",
        help="Move the slider there, on every page.",
        type="secondary" if is_applied else "primary",
        on_click=session_state.get_session().make_click_callback("goal"),
    )


def _render_relax_button(metric: str, minimum: float) -> None:
    """Render the button that relaxes the constraint on `metric` to the feasible `minimum`."""
    session = session_state.get_session()
    st.button(
        f"Ask for {minimum:.0%} instead",
        key="relax-constraint",
        help=f"The highest {metric} that is within reach.",
        on_click=lambda: session.update_settings(**{f"min_{metric}": minimum}, margin=True),
    )


def _render_best_estimate(choice: ThresholdChoice) -> None:
    """Render the errors that the confidence margin adds, and a button that removes the margin."""
    if choice.fallback or not (estimate := choice.best_estimate):
        return
    fix = Fix("Use the best estimate", {"margin": False, "threshold": estimate.threshold})
    tooltip = "Drop the margin, and move the slider there."
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        blocks.render_paragraph(describe_margin_cost(choice), muted=True)
        SettingWidgets().render_fix_button(fix, "use-best-estimate", size="small", help=tooltip)
