"""The Threshold views of metrics, net benefit, prevalence and calibration."""

import streamlit as st

from logreg_core.assess.calibration import compute_calibration, require_probabilities
from logreg_core.assess.intervals import compute_auc_interval
from logreg_core.assess.predictions import Predictions
from logreg_core.charts.benefit import build_benefit_board
from logreg_core.charts.calibration import build_calibration_panel, build_fold_auc_panel
from logreg_core.charts.metrics import build_metrics_board
from logreg_core.charts.scene import Panel, build_scene
from logreg_core.charts.text import format_metric, format_metric_interval
from logreg_core.charts.tradeoff import build_prevalence_board
from logreg_core.errors import InputError
from logreg_core.experiment.settings import Experiment
from logreg_core.explain.recalibration import estimate_calibration_slope
from logreg_core.export import markup
from logreg_core.formatting import format_number
from logreg_core.results import find_run
from pages.ui import alerts, blocks, boards, cache
from pages.ui.widgets import SettingWidgets
from pages.views.charts import render_cached_board

DEFAULT_PREVALENCE = 0.01
Statistic = tuple[str, str, str]  # label, value and detail


def render_metrics_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the metrics, curves and confusion matrix at the current threshold."""
    if predictions.scale.is_prediction_column and experiment.view.threshold is not None:
        blocks.render_paragraph(
            "These figures flatter a threshold that was chosen on the same rows. "
            "Under Goal they are cross-validated.",
            muted=True,
        )
    render_cached_board("measures", lambda: build_metrics_board(predictions))


def render_benefit_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the gain and lift curves, and the decision curve if the outputs are probabilities."""
    try:
        require_probabilities(predictions, "decision curve")
    except InputError as error:
        blocks.render_paragraph(str(error), muted=True)
    render_cached_board("benefit", lambda: build_benefit_board(predictions))


def render_prevalence_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the metrics that `predictions` would have at a prevalence that the user enters."""
    prevalence = experiment.view.prevalence or DEFAULT_PREVALENCE
    with st.container(horizontal=True, vertical_alignment="bottom"):
        SettingWidgets().render_number_input("prevalence", prevalence, width=210)
        blocks.render_paragraph(
            "Recall and the false-positive rate carry over to real use. Precision doesn't.",
            muted=True,
        )
    render_cached_board(
        "prevalence", lambda: build_prevalence_board(predictions, prevalence), prevalence
    )


def render_calibration_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the AUC, the calibration curve and, for a model, the cross-validated AUC."""
    interval = cache.get_or_build_view(
        "auc interval", experiment, lambda _: compute_auc_interval(predictions)
    )
    label = f"AUC on {len(predictions.rows):,} {predictions.rows_label}"
    detail = f"95%: {format_metric_interval(interval)}" if interval else ""
    statistics = [(label, format_metric(predictions.sweep.auc), detail)]
    panels, interpretation = [], ""
    try:
        panel, calibration_statistics, interpretation = cache.get_or_build_view(
            "calibration", experiment, lambda _: _assess_calibration(predictions)
        )
        panels.append(panel.with_size(7))
        statistics += calibration_statistics
    except InputError as error:
        blocks.render_paragraph(str(error))
    try:
        if run := find_run(predictions):
            aucs = cache.get_or_build_view(
                "fold aucs",
                experiment,
                lambda _: cache.get_out_of_fold_scores(run).compute_fold_aucs(predictions),
            )
            panels.append(build_fold_auc_panel(predictions, aucs).with_size(5))
            detail = f"± {aucs.std(ddof=1):.3f} (SD) over {len(aucs)} folds"
            statistics.append(("Cross-validated AUC", format_metric(aucs.mean()), detail))
    except InputError as error:
        alerts.render_input_error(error)
    blocks.render_html(markup.render_statistics(statistics))
    if interpretation:
        blocks.render_paragraph(interpretation)
    if panels:
        boards.render_board("calibration", build_scene(panels, row_height=320, fill_viewport=True))


def _assess_calibration(predictions: Predictions) -> tuple[Panel, list[Statistic], str]:
    """Return the calibration chart, the Brier score and slope, and the slope's interpretation."""
    require_probabilities(predictions, "calibration to check")
    calibration = compute_calibration(predictions)
    baseline = f"{format_number(calibration.baseline_brier_score)} by guessing the share"
    statistics = [
        ("Brier score (lower is better)", format_number(calibration.brier_score), baseline)
    ]
    interpretation = "The calibration slope has no finite estimate on these rows."
    if slope := estimate_calibration_slope(predictions):
        value, low, high = (f"{x:z.2f}".replace("-", "−") for x in (slope.value, *slope.interval))
        statistics.append(("Calibration slope (1 is right)", value, f"95%: {low} to {high}"))
        interpretation = slope.interpretation
    return build_calibration_panel(predictions, calibration), statistics, interpretation
