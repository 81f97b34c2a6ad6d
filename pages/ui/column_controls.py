"""The sidebar's controls for a table: its target, features, prediction columns and split."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import streamlit as st
from streamlit.typing import UploadedFile

from logreg_core.datasets import columns
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.external_test import make_test_file_changes
from logreg_core.datasets.holdout import RANDOM_SPLIT_FIX
from logreg_core.datasets.labels import to_categorical
from logreg_core.datasets.outcome import choose_target_cutoff
from logreg_core.errors import Fix, InputError
from logreg_core.experiment.settings import SETTINGS, ColumnSettings
from logreg_core.experiment.settings.columns import FREQUENCY_SETTINGS
from logreg_core.formatting import format_count
from logreg_core.io.table import Table
from pages.ui import cache
from pages.ui.session_state import bind_callback, bind_widget, get_experiment, get_session
from pages.ui.widgets import SettingWidgets, escape_markdown, render_lazy_expander

MAX_CONTINGENCY_TABLE_ROWS = 1_000
MAX_TEST_VALUE_OPTIONS = 2_000


def render_column_controls(table: Table, dataset: Dataset | None) -> None:
    """Render the controls that assign roles to `table`'s columns. `dataset` is None on an error."""
    experiment, widgets = get_experiment(), SettingWidgets()
    settings = dataset.column_settings if dataset else experiment.columns
    if settings.target is None:
        settings = _infer_target_and_features(settings)
    targets, features = cache.get_or_compute(
        "candidates",
        (experiment.data, experiment.reading),
        lambda _: (columns.list_target_candidates(table), columns.list_feature_candidates(table)),
    )
    if targets:
        widgets.render_selectbox("target", targets, settings.target)
    if settings.target_cut is not None:
        widgets.render_number_input("target_cut", settings.target_cut)
    if experiment.columns.target_cut is not None:
        fix = Fix("Undo the cut", {"target_cut": None})
        tooltip = "Use the target's own values as classes."
        widgets.render_fix_button(fix, "remove-cutoff", type="tertiary", help=tooltip)
    if dataset:
        _render_positive_class_controls(dataset)
    if not settings.score:
        widgets.render_multiselect("features", _omit_target(features, settings), settings.features)
    if settings.score or experiment.data.source == "file":
        _render_prediction_column_selector(table, settings)
    if settings.score:
        widgets.render_multiselect("lower", settings.score)
    if dataset:
        excluded_count = len(dataset.table.frame) - dataset.used_row_count
        used = format_count(dataset.used_row_count, "row")
        st.caption(f"{used} used, {excluded_count:,} left out")
    render_advanced = partial(_render_advanced_controls, table, dataset, settings)
    render_lazy_expander("More on the data", "more-data", render_advanced)


def get_split_setting_names() -> list[str]:
    """Return the names of the slider settings that apply to the current kind of split."""
    experiment = get_experiment()
    if experiment.columns.split in ("value", "file"):
        return []
    return ["test_size", "split_seed"] if experiment.split.test_size else ["test_size"]


def _infer_target_and_features(settings: ColumnSettings) -> ColumnSettings:
    """Return `settings` with the inferred target and, if unset, features; unchanged on an error."""
    with suppress(InputError):
        defaults = {"features": None, "score": None, **RANDOM_SPLIT_FIX.changes}
        config = get_experiment().run_config.replace_settings(**defaults)
        inferred = cache.get_dataset(config).column_settings
        features = inferred.features if settings.features is None else settings.features
        return settings.model_copy(update={"target": inferred.target, "features": features})
    return settings


def _omit_target(names: Iterable[str], settings: ColumnSettings) -> list[str]:
    """Return the column `names` without the target column in `settings`."""
    return [name for name in names if name != settings.target]


def _select_numeric_column_names(table: Table, names: Iterable[str]) -> list[str]:
    """Return those of `names` that are numeric columns of `table`."""
    return [name for name in names if name in table.frame and columns.is_numeric(table, name)]


def _render_positive_class_controls(dataset: Dataset) -> None:
    """Render the positive class selector and the one-vs-rest toggle, where each applies."""
    settings, focus = dataset.column_settings, get_experiment().view.focus
    labels = [label for label, count in dataset.class_counts.items() if count > 1]
    if len(dataset.classes) == 2:
        SettingWidgets().render_selectbox("positive", labels, settings.positive)
    if len(labels) > 2 and not dataset.prediction_columns:
        positive = focus if len(dataset.classes) > 2 and focus in labels else settings.positive
        update = partial(get_session().update_settings, positive=positive, focus=None)
        setting, is_on = SETTINGS["one_vs_rest"], settings.one_vs_rest
        binding = bind_widget("one-vs-rest", is_on, lambda value: update(one_vs_rest=value))
        st.toggle(setting.label, is_on, help=setting.help, **binding)


def _render_prediction_column_selector(table: Table, settings: ColumnSettings) -> None:
    """Render the multiselect of numeric columns to evaluate as existing predictions."""
    numeric = _select_numeric_column_names(table, _omit_target(table.frame.columns, settings))
    if numeric or settings.score:
        SettingWidgets().render_multiselect("score", numeric, settings.score)


def _render_advanced_controls(
    table: Table, dataset: Dataset | None, settings: ColumnSettings
) -> None:
    """Render the advanced column options: types, missing values, duplicates, counts and split."""
    widgets, has_model = SettingWidgets(), not settings.score
    numeric = _select_numeric_column_names(table, settings.score or settings.features or ())
    if has_model and get_experiment().data.source != "file":
        _render_prediction_column_selector(table, settings)
    if dataset and settings.target_cut is None:
        _render_binarize_button(table, dataset)
    if has_model:
        widgets.render_multiselect("categorical", numeric)
    widgets.render_multiselect("zero_is_missing", numeric)
    if dataset and dataset.sentinel_values.keys() - set(settings.zero_is_missing):
        sentinels = settings.missing_codes or ()
        widgets.render_multiselect("missing_codes", sentinels, sentinels)
    if has_model:
        widgets.render_toggle("fill_missing", settings.fill_missing)
    widgets.render_toggle("drop_duplicates")
    _render_frequency_selectors(table, settings)
    (_render_split_controls if has_model else _render_group_selector)(table, settings)


def _render_binarize_button(table: Table, dataset: Dataset) -> None:
    """Render a button that binarizes the target, if it is numeric with more than 2 values."""
    session = get_session()

    def binarize_target() -> None:
        values = table.frame[dataset.target].to_numpy(dtype=float)
        session.update_settings(target_cut=choose_target_cutoff(values))

    if len(dataset.class_counts) > 2 and columns.is_numeric(table, dataset.target):
        tooltip = "Split its numbers at a value of your choice."
        st.button("Cut the target into two classes", help=tooltip, on_click=binarize_target)


def _render_frequency_selectors(table: Table, settings: ColumnSettings) -> None:
    """Render the frequency-weight selectors, if one is set or `table` has few enough rows."""
    if len(table.frame) > MAX_CONTINGENCY_TABLE_ROWS and not settings.frequency_columns:
        return
    profiles = columns.profile_columns(table).values()
    if integer_columns := _omit_target((p.name for p in profiles if p.is_integer_valued), settings):
        # The settings exclude each other, so one that is set is the only one offered.
        applicable = FREQUENCY_SETTINGS if settings.target_cut else FREQUENCY_SETTINGS[:1]
        for name in settings.frequency_columns or applicable:
            options, selected = ["", *integer_columns], getattr(settings, name)
            SettingWidgets().render_selectbox(name, options, selected, lambda v: v or "No column")


def _render_group_selector(table: Table, settings: ColumnSettings) -> None:
    """Render the selector of the group columns, which a prediction column's CIs and folds use."""
    session, selected = get_session(), list(settings.split_by if settings.split == "group" else ())

    def set_groups(names: list[str]) -> None:
        session.update_settings(split="group" if names else "random", split_by=tuple(names))

    st.multiselect(
        "Rows belong together by",
        list(dict.fromkeys(_omit_target(table.frame.columns, settings) + selected)),
        selected,
        placeholder="None",
        help="Such as a patient with several rows; the intervals then allow for it.",
        **bind_widget("group-columns", selected, set_groups),
    )


def _render_split_controls(table: Table, settings: ColumnSettings) -> None:
    """Render the selector of the train/test split method, and the controls of that method."""
    widgets = SettingWidgets()
    split_kind = widgets.render_selectbox("split", current_value=settings.split)
    if split_kind == "file":
        _render_test_file_uploader(settings)
    elif split_kind != "random":
        options = _omit_target(table.frame.columns, settings)
        widgets.render_multiselect("split_by", options, settings.split_by)
    if split_kind == "value" and settings.split_by and settings.split_by[0] in table.frame:
        levels = to_categorical(table.frame[settings.split_by[0]]).categories
        widgets.render_multiselect("test_values", list(levels[:MAX_TEST_VALUE_OPTIONS]))
    widgets.render_live_controls(*get_split_setting_names())


def _render_test_file_uploader(settings: ColumnSettings) -> None:
    """Render the uploader for a separate test file, and the current test file's name."""
    session = get_session()

    def use_test_file(file: UploadedFile | None) -> None:
        if file:
            changes = make_test_file_changes(file.name, file.getvalue())
            session.files[changes["test_file_hash"]] = file.getvalue()
            session.update_settings(**changes)
            session.upload_count += 1

    if settings.test_file_hash:
        st.caption(escape_markdown(f"Testing on “{settings.test_file_name}”."))
    tooltip = "It needs the target and the features. All of the first file is then trained on."
    binding = bind_callback(f"test-file.{session.upload_count}", use_test_file)
    st.file_uploader("File to test on", help=tooltip, **binding)
