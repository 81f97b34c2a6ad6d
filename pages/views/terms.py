"""The Terms menu: log transforms, splines, an interaction, reference levels and Firth's penalty."""

import numpy as np
import streamlit as st

from logreg_core.datasets.labels import sort_naturally
from logreg_core.experiment.conflicts import find_conflicts
from logreg_core.experiment.settings import SETTINGS
from logreg_core.results import Run
from pages.ui import session_state
from pages.ui.widgets import SettingWidgets, escape_markdown

MAX_REFERENCE_SELECTORS = 12


def render_terms_menu(run: Run) -> None:
    """Render the popover that edits the terms of `run`'s model, unless its data is generated."""
    if run.run_config.data.is_generated:
        return
    menu = st.popover("Terms", icon=":material/function:", key="terms", on_change="rerun")
    if not menu.open:
        return
    widgets = SettingWidgets(find_conflicts(run.run_config.model, run.model.class_count))
    numeric = run.dataset.get_numeric_features()
    continuous = [name for name, values in numeric.items() if len(np.unique(values[:5000])) > 4]
    with menu, st.container(width=340):
        if continuous:
            widgets.render_multiselect("log", continuous)
            widgets.render_multiselect("bend", continuous)
        if len(features := list(run.encoder.imputation_values)) > 1:
            _render_interaction_selector(features, run.dataset.column_settings.interaction)
        for name, levels in list(run.encoder.levels.items())[:MAX_REFERENCE_SELECTORS]:
            _render_reference_selector(run, name, levels)
        if run.model.class_count == 2:
            widgets.render_toggle("firth", run.model.params.firth)


def _render_interaction_selector(features: list[str], interaction: tuple[str, ...]) -> None:
    """Render a multiselect of `features` that sets the interaction once two are selected."""
    session, setting = session_state.get_session(), SETTINGS["interaction"]
    selected = [name for name in interaction[:2] if name in features]

    def set_interaction(names: list[str]) -> None:
        session.update_settings(interaction=tuple(names) if len(names) == 2 else ())

    key = f"interaction.{selected}" if len(selected) == 2 else "interaction"
    st.multiselect(
        setting.label,
        features,
        selected,
        help=setting.help,
        max_selections=2,
        placeholder="None",
        **session_state.bind_callback(key, set_interaction),
    )


def _render_reference_selector(run: Run, name: str, levels: tuple[str, ...]) -> None:
    """Render a menu of the `levels` of feature `name`, the first of which is its reference."""
    entries = {f"{name}={level}" for level in levels}
    others = [item for item in run.dataset.column_settings.reference or () if item not in entries]

    def set_reference(level: str) -> None:
        session_state.get_session().update_settings(reference=(*others, f"{name}={level}"))

    if options := sort_naturally(levels):
        label, tooltip = escape_markdown(f"Compare “{name}” with"), "The reference level."
        binding = session_state.bind_widget(f"reference.{name}", levels[0], set_reference)
        st.selectbox(label, options, options.index(levels[0]), help=tooltip, **binding)
