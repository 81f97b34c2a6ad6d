"""The Training page: views of the optimisation, and comparisons with other ways to fit."""

import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.multiclass import build_submodel_panel
from logreg_core.charts.replay import build_replay_scene, get_parameter_names
from logreg_core.charts.scene import build_scene
from logreg_core.charts.surface import build_surface_scene
from logreg_core.errors import Fix, InputError
from logreg_core.experiment.settings import SETTINGS, Experiment
from logreg_core.explain.sklearn_comparison import SklearnComparison, compare_with_sklearn
from logreg_core.export import markup
from logreg_core.formatting import format_number
from logreg_core.pipeline import ProgressCallback
from logreg_core.results import Run, get_run
from pages.ui import blocks, boards, cache, session_state
from pages.ui.widgets import SettingWidgets
from pages.views import training_studies
from pages.views.charts import paginate, render_cached_board

SUBMODELS_PER_PAGE = 28
MAX_LISTED_WEIGHTS = 500


def render_page() -> None:
    """Render the view selector and the selected view."""
    experiment = session_state.get_experiment()
    predictions = cache.get_model_predictions(experiment)  # raises InputError if there is no model
    VIEWS[SettingWidgets().render_segmented_control("training_view")](experiment, predictions)


def render_replay_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the step-by-step replay of the selected submodel's training."""
    with st.container(key="above-replay"):
        submodel_index = blocks.render_submodel_selector(get_run(predictions))
        blocks.render_pinned_summary(experiment)
    pinned = cache.get_pinned_model_predictions(experiment)
    pinned_run = get_run(pinned) if pinned else None
    epoch = boards.get_requested_epoch((experiment.run_config, submodel_index))

    def build_replay(_: ProgressCallback) -> str:
        axis = experiment.view.axis
        return build_replay_scene(predictions, submodel_index, axis, pinned_run, epoch)

    def build_preview(experiment: Experiment, preview: Predictions) -> str:
        index = min(submodel_index, len(get_run(preview).model.submodels) - 1)
        return build_replay_scene(preview, index, experiment.view.axis, pinned_run, preview=True)

    scene = cache.get_or_build_view("replay", experiment, build_replay, submodel_index, epoch)
    boards.render_board("replay", scene, build_preview=build_preview)


def render_surface_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the cost surface over two selectable parameters, with the optimiser's path."""
    run, widgets = get_run(predictions), SettingWidgets()
    names = get_parameter_names(run)
    if len(names) < 2:
        raise InputError("This model has only a bias, so there is no surface to show.")
    with st.container(horizontal=True):
        submodel_index = blocks.render_submodel_selector(run)
        x = min(experiment.view.surface_x, len(names) - 1)
        widgets.render_selectbox("surface_x", range(len(names)), x, names.__getitem__, width=220)
        others = [index for index in range(len(names)) if index != x]
        y = widgets.render_selectbox(
            "surface_y", others, format_option=names.__getitem__, width=220
        )
    epoch = boards.get_requested_epoch((experiment.run_config, submodel_index))
    arguments = submodel_index, (x, y), epoch
    render_cached_board("surface", lambda: build_surface_scene(predictions, *arguments), arguments)


def render_multiclass_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the multiclass strategies side by side or, with two classes, a button to use more."""
    run = get_run(predictions)
    if len(run.dataset.classes) == 2:
        blocks.render_paragraph(
            "With two classes, one-vs-all, one-vs-one and softmax are all the same single model."
        )
        if experiment.columns.one_vs_rest and len(run.dataset.class_counts) > 2:
            fix = Fix("Use all the classes", {"one_vs_rest": False})
            SettingWidgets().render_fix_button(fix, "all-classes-button", type="primary")
        else:
            label = "Generate five classes"
            st.button(label, "five-classes", on_click=_switch_to_five_class_dataset, type="primary")
        return
    training_studies.render_strategy_study(experiment, predictions)
    if run.model.strategy == "softmax":
        blocks.render_paragraph(
            "Softmax is one joint model. Choose another strategy to see binary ones.", muted=True
        )
    else:
        _render_submodel_boundaries(run, experiment.view.axis)
    blocks.render_multiclass_metrics(predictions)


def _switch_to_five_class_dataset() -> None:
    """Set the class count to 5, first switching to "moons" if the dataset's count is fixed."""
    session = session_state.get_session()
    data = session.experiment.data
    if data.story or data.source == "blank" or not data.is_generated:  # the class count is fixed
        session.select_dataset("moons")
    session.update_settings(classes=5)


def _render_submodel_boundaries(run: Run, axis_feature: str | None) -> None:
    """Render a paginated board with the decision boundary of each binary submodel of `run`."""
    count = len(run.model.submodels)
    strategy = SETTINGS["multiclass"].format_value(run.model.strategy).lower()
    st.subheader(f"The {count} binary models of {strategy}", anchor=False)
    page = paginate(range(count), SUBMODELS_PER_PAGE)

    def build_charts() -> str:
        width = 3 if count > 3 else 4
        panels = [build_submodel_panel(run, index, axis_feature).with_size(width) for index in page]
        return build_scene(panels, row_height=240)

    render_cached_board("parts", build_charts, page)


def render_sklearn_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the fitted weights beside those of the equivalent scikit-learn estimator."""

    def fit_sklearn(progress: ProgressCallback) -> SklearnComparison:
        progress(0)
        return compare_with_sklearn(get_run(predictions))

    result = cache.get_or_compute(
        "sklearn", experiment.run_config, fit_sklearn, "Fitting in scikit-learn"
    )
    blocks.render_paragraph(result.sentence)
    if result.reason:
        return
    st.code(result.estimator, wrap_lines=True)
    terms = result.terms[:MAX_LISTED_WEIGHTS]
    rows = (
        [term, format_number(a, 7), format_number(b, 7), format_number(abs(a - b), 2)]
        for term, a, b in zip(terms, result.weights, result.sklearn_weights, strict=False)
    )
    header = ["Weight, as trained", "Logreg Lab", "scikit-learn", "Difference"]
    blocks.render_html(markup.render_table(header, rows))


VIEWS = {
    "replay": render_replay_view,
    "surface": render_surface_view,
    "rates": training_studies.render_learning_rate_view,
    "models": training_studies.render_loss_comparison_view,
    "degrees": training_studies.render_overfitting_view,
    "classes": render_multiclass_view,
    "check": render_sklearn_view,
}

if __name__ == "__main__":
    render_page()
