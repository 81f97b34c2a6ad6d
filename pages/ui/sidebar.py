"""The sidebar: the data source and the model's settings, for every page except Lessons."""

from collections import Counter
from contextlib import suppress
from functools import partial

import streamlit as st

from logreg_core.datasets.dataset import Dataset
from logreg_core.errors import InputError
from logreg_core.experiment.conflicts import find_conflicts
from logreg_core.experiment.examples import EXAMPLES, GENERATORS, SAMPLES, STORIES
from logreg_core.experiment.settings import SETTINGS, DataSettings
from logreg_core.experiment.workspace import LESSON_DATASET_PREFIX
from pages.ui import cache, uploads
from pages.ui.column_controls import get_split_setting_names, render_column_controls
from pages.ui.session_state import Session, bind_widget, get_experiment, get_session
from pages.ui.widgets import SettingWidgets, render_lazy_expander

_ADVANCED_MODEL_SETTINGS = "learning_rate", "scale", "solver", "batch_size", "max_epochs", "l1"


def render_sidebar(dataset: Dataset | None, *, expand_training: bool) -> None:
    """Render the controls for `dataset`, which is None if it can't be loaded.

    `expand_training` opens the "More on training" expander initially.
    """
    session, experiment = get_session(), get_experiment()
    _render_dataset_selector(session)
    uploads.render_uploader()
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        uploads.render_paste_menu()
        if session.build_initial_experiment() != experiment:
            tooltip = "Go back to the settings that this data opens with."
            on_click, icon = session.make_click_callback("reset"), ":material/restart_alt:"
            st.button("Reset", "reset", tooltip, on_click, type="tertiary", icon=icon)
    if experiment.data.is_generated:
        _render_generator_controls(experiment.data)
    elif not session.has_missing_files:
        with suppress(InputError, cache.ConfirmationRequired):  # the page displays these
            render_column_controls(cache.get_table(experiment.run_config), dataset)
    if not (dataset.column_settings if dataset else experiment.columns).score:
        _render_model_controls(dataset, expand_training)


def _render_dataset_selector(session: Session) -> None:
    """Render the Data menu, which lists the user's datasets and the built-in ones."""
    titles = _build_user_dataset_titles(session)
    for examples, suffix in (GENERATORS, ""), (STORIES, " (made up)"), (SAMPLES, " (real)"):
        titles |= {name: example.title + suffix for name, example in examples.items()}
    setting, keys, selected = SETTINGS["source"], list(titles), session.state.shown
    binding = bind_widget("source", selected, session.select_dataset)
    index = keys.index(selected)
    st.selectbox(setting.label, keys, index, titles.__getitem__, help=setting.help, **binding)


def _build_user_dataset_titles(session: Session) -> dict[str, str]:
    """Return a unique title for each uploaded file and opened lesson, by dataset key."""
    titles, title_counts = {}, Counter[str]()
    for key, settings in session.state.data_sets.items():
        if settings["source"] == "file":
            title = f"Your file: {settings.get('file_name', '')}"
        elif key.startswith(LESSON_DATASET_PREFIX):
            title = f"From a lesson: {EXAMPLES[settings['source']].title}"
        else:
            continue
        title_counts[title] += 1
        titles[key] = f"{title} ({title_counts[title]})" if title_counts[title] > 1 else title
    return titles


def _render_generator_controls(data: DataSettings) -> None:
    """Render the controls for synthetic `data`, such as size, noise, class count and split."""
    widgets, advanced = SettingWidgets(), get_split_setting_names()
    if data.source != "blank":
        names = ["size", "noise"] + ["classes"] * (not data.story or data.classes > 2)
        widgets.render_live_controls(*names, *["positive_share"] * (data.classes == 2))
        advanced = ["flipped", "seed", *advanced]
    render_advanced = partial(widgets.render_live_controls, *advanced)
    render_lazy_expander("More on the data", "more-data", render_advanced)


def _render_model_controls(dataset: Dataset | None, expanded: bool) -> None:
    """Render the model settings; `expanded` opens the expander with the advanced ones."""
    experiment, class_count = get_experiment(), len(dataset.classes) if dataset else 2
    widgets = SettingWidgets(find_conflicts(experiment.model, class_count))
    if dataset and class_count > 2:
        focus = experiment.view.focus if experiment.view.focus in dataset.classes else None
        menu = dataset.classes, focus or dataset.classes[dataset.positive_class]
        widgets.render_live_controls("loss", "multiclass", "focus", "degree", "l2", focus=menu)
    else:
        widgets.render_live_controls("loss", "degree", "l2")
    key = "more-training-open" if expanded else "more-training"
    render_advanced = partial(widgets.render_live_controls, *_ADVANCED_MODEL_SETTINGS)
    render_lazy_expander("More on training", key, render_advanced, expanded)
