"""The Threshold page: selecting a decision threshold for a goal, and evaluating it."""

import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.matrix import MATRIX_CELLS
from logreg_core.export.dataframes import select_confusion_cell_rows
from logreg_core.export.spreadsheet import encode_csv
from logreg_core.formatting import format_count
from pages.ui import blocks, cache, session_state
from pages.ui.widgets import SettingWidgets
from pages.views import comparison, goal, metrics

VIEWS = {
    "goal": goal.render_goal_view,
    "measures": metrics.render_metrics_view,
    "benefit": metrics.render_benefit_view,
    "prevalence": metrics.render_prevalence_view,
    "calibration": metrics.render_calibration_view,
    "compare": comparison.render_comparison_view,
    "groups": comparison.render_groups_view,
}


def render_page() -> None:
    """Render the selected view, and a dialog if a confusion matrix cell was just clicked."""
    session, experiment = session_state.get_session(), session_state.get_experiment()
    predictions = cache.get_predictions(experiment)
    if len(predictions.class_names) > 2:
        blocks.render_paragraph(
            f"The threshold works on {predictions.positive_name} against the rest. "
            "It doesn't change which of all the classes is predicted.",
            muted=True,
        )
    VIEWS[SettingWidgets().render_segmented_control("threshold_view")](experiment, predictions)
    cell, session.clicked_cell = session.clicked_cell, None
    if cell in MATRIX_CELLS:
        dialog = st.dialog(MATRIX_CELLS[cell][2].capitalize(), width="large")
        dialog(_render_cell_rows)(predictions, experiment.view.threshold, cell)


def _render_cell_rows(predictions: Predictions, threshold: float | None, cell: str) -> None:
    """Render the rows in the confusion matrix `cell` ("tp", "fp", "fn" or "tn") at `threshold`."""
    count = getattr(predictions.get_counts(threshold), cell)
    rows = select_confusion_cell_rows(predictions, threshold, cell, count)
    blocks.render_paragraph(
        f"{format_count(count, predictions.row_noun)} among the {predictions.rows_label} at a "
        f"threshold of {predictions.scale.resolve_threshold(threshold):g}, "
        "the most confident first."
    )
    if count:
        blocks.render_dataframe(rows, min(430, 36 * count + 40))
        st.download_button(
            "Download these rows", lambda: encode_csv(rows), f"{cell}-rows.csv", on_click="ignore"
        )


if __name__ == "__main__":
    render_page()
