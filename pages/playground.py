"""The Playground page: one board, whose charts all follow the decision threshold."""

import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.board import ThresholdBoard
from logreg_core.charts.playground import build_playground_board
from logreg_core.charts.score_comparison import build_prediction_column_board
from logreg_core.errors import InputError
from logreg_core.experiment.settings import Experiment
from logreg_core.explain.projection import can_plot_features
from logreg_core.results import find_run
from pages.ui import alerts, blocks, boards, cache, session_state
from pages.views.charts import render_cached_board


def render_page() -> None:
    """Render the board of the fitted model, or that of the dataset's prediction columns."""
    experiment, header = session_state.get_experiment(), st.container(key="above", gap="xsmall")
    try:
        predictions = cache.get_predictions(experiment)
    except InputError as error:
        alerts.render_error_recovery(error)
        return
    run, is_presenting = find_run(predictions), experiment.view.presenting
    with header:
        if (
            run
            and not (can_plot_features(run) or is_presenting)
            and run.dataset.features.shape[1] > 1
        ):
            blocks.render_axis_selector(run)
        blocks.render_comparison_summary(experiment)
    if not run:
        compared = cache.get_compared_predictions(experiment, include_columns=False)
        render_cached_board(
            "playground", lambda: build_prediction_column_board(predictions, compared)
        )
        return
    pinned, is_drawing = cache.get_pinned_model_predictions(experiment), boards.is_drawing()

    def build_board(experiment: Experiment, predictions: Predictions) -> ThresholdBoard:
        return build_playground_board(predictions, pinned, experiment.view.axis, is_drawing)

    boards.render_live_board("playground", build_board, is_drawing, drawable=True)
    if len(run.dataset.classes) > 2 and not is_presenting:
        blocks.render_multiclass_metrics(predictions)


if __name__ == "__main__":
    render_page()
