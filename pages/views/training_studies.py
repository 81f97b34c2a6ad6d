"""The Training views that refit the run with one setting varied."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.charts import study_charts
from logreg_core.charts.cost import find_submodel_index
from logreg_core.errors import Fix
from logreg_core.experiment.settings import Experiment
from logreg_core.explain import studies
from logreg_core.export import markup, study_tables
from logreg_core.pipeline import ProgressCallback
from logreg_core.results import Run, get_run
from pages.ui import blocks, boards, cache, session_state
from pages.ui.preview import BoardBuilder
from pages.ui.widgets import SettingWidgets

# A preview's work limit covers one fit, and the loss comparison needs three.
MAX_PREVIEW_ROWS = 2000


class Study(NamedTuple):
    run: Run  # the refit or its baseline, on a row sample if the dataset is large
    scene: str
    footer_html: str
    details_scene: str = ""
    summary: str = ""


def _render_study(
    key: str,
    predictions: Predictions,
    build: Callable[[Run, ProgressCallback], Study],
    *,
    drawable: bool = False,
    build_preview: BoardBuilder | None = None,
) -> Study:
    """Render and return the `Study` (charts that compare refits) that `build` makes from the run.

    `predictions` supplies the run, and `key` names the cache entry and the board. `drawable` lets
    the user edit points in drawing mode; `build_preview` rebuilds the board during a drag.
    """
    experiment, run = session_state.get_experiment(), get_run(predictions)
    study = cache.get_or_build_view(
        key, experiment, lambda progress: build(run, progress), drawable and boards.is_drawing()
    )
    sample_size, row_count = len(study.run.dataset.y), len(run.dataset.y)
    with st.container(key="sampled"):  # even if empty, so that the boards below are not remounted
        if sample_size < row_count:
            blocks.render_paragraph(
                f"These fits use a sample of {sample_size:,} of the {row_count:,} {run.row_noun}s, "
                "so their numbers differ from the other pages'.",
                muted=True,
            )
    boards.render_board(key, study.scene, drawable=drawable, build_preview=build_preview)
    blocks.render_html(study.footer_html)
    if study.details_scene:
        boards.render_board(f"{key}-details", study.details_scene)
    return study


def render_learning_rate_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the cost curves of gradient descent at several learning rates."""

    def build_study(run: Run, _: ProgressCallback) -> Study:
        index = find_submodel_index(run.model, predictions.positive_class)
        runs = studies.compare_learning_rates(run, index)
        scene = study_charts.build_learning_rate_scene(runs, index)
        return Study(runs["Automatic"], scene, study_tables.render_learning_rate_table(runs, index))

    _render_study("rates", predictions, build_study)


def render_loss_comparison_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the decision boundary, activation and cost curve of a refit with each loss."""
    is_drawing, view = boards.is_drawing(), experiment.view

    def build_study(run: Run, progress: ProgressCallback) -> Study:
        sample = studies.subsample_run(run)
        refits = study_charts.evaluate_runs(view, studies.compare_losses(sample, progress))
        scene = study_charts.build_model_boundaries_scene(refits, view.axis, is_drawing)
        table = study_tables.render_loss_comparison_table(refits)
        return Study(sample, scene, table, study_charts.build_model_details_scene(refits))

    def build_preview(experiment: Experiment, preview: Predictions) -> str:
        runs = studies.compare_losses(studies.subsample_run(get_run(preview)), lambda _: None)
        refits = study_charts.evaluate_runs(experiment.view, runs)
        return study_charts.build_model_boundaries_scene(refits, experiment.view.axis, is_drawing)

    builder = build_preview if len(predictions.dataset.y) <= MAX_PREVIEW_ROWS else None
    _render_study("models", predictions, build_study, drawable=True, build_preview=builder)


def render_overfitting_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the training and test cost of a refit at each polynomial degree."""

    def build_study(run: Run, progress: ProgressCallback) -> Study:
        fits = studies.compare_degrees(run, progress)
        scene = study_charts.build_degree_scene(fits, experiment.view)
        footer = markup.render_paragraph(study_tables.describe_degree_fits(fits), muted=True)
        return Study(fits[0].run, scene, footer, summary=study_tables.describe_degree_trend(fits))

    header = st.container(key="above", horizontal=True, vertical_alignment="center")
    study = _render_study("degrees", predictions, build_study)
    with header:
        blocks.render_paragraph(study.summary)
        if study.run.model.params.is_penalized:
            fix = Fix("Remove the penalty", {"l2": 0.0, "l1": 0.0})
            SettingWidgets().render_fix_button(fix, "no-penalty", size="small")


def render_strategy_study(experiment: Experiment, predictions: Predictions) -> None:
    """Render the decision regions and accuracy of a refit with each multiclass strategy."""

    def build_study(run: Run, progress: ProgressCallback) -> Study:
        sample = studies.subsample_run(run)
        runs = studies.compare_strategies(sample, progress)
        refits = study_charts.evaluate_runs(experiment.view, runs)
        scene = study_charts.build_strategy_scene(refits)
        return Study(sample, scene, study_tables.render_strategy_table(refits))

    _render_study("strategies", predictions, build_study)
