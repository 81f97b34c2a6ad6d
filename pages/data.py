"""The Data page: the verdict, its findings, and charts of the dataset."""

from dataclasses import replace

import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.assess.profile import correlations, rank_features
from logreg_core.charts import exploration
from logreg_core.charts.scene import build_auto_height_scene, build_scene
from logreg_core.experiment.examples import SAMPLES
from logreg_core.experiment.settings import Experiment
from logreg_core.export import markup
from logreg_core.export.attribution import render_attribution
from logreg_core.formatting import format_count
from logreg_core.results import get_run
from logreg_core.verdict import Verdict
from pages.ui import alerts, blocks, boards, cache, session_state
from pages.ui.reading_controls import format_reading_summary, render_reading_controls
from pages.ui.widgets import SettingWidgets
from pages.views.charts import paginate, render_cached_board

CHARTS_PER_PAGE = 12
MAX_VISIBLE_FINDINGS = 4
MAX_LISTED_CLASSES = 12


def render_page() -> None:
    """Render the verdict, the options for reading an uploaded file, and the selected view."""
    experiment = session_state.get_experiment()
    predictions = cache.get_predictions(experiment)
    dataset = predictions.dataset
    _render_verdict(cache.get_verdict(predictions))
    if experiment.data.source == "file":
        with st.expander(format_reading_summary(dataset.table), key="reading"):
            render_reading_controls(dataset.table)
            if reasons := dataset.exclusion_reasons.items():
                header = ["Column left out", "Why"]
                blocks.render_html(markup.render_table(header, reasons, numeric=False))
    VIEWS[SettingWidgets().render_segmented_control("data_view")](experiment, predictions)
    if experiment.data.source in SAMPLES:
        st.html(render_attribution(experiment.data))


def _render_verdict(verdict: Verdict) -> None:
    """Render the first finding in full, the next few as summaries, and the rest collapsed."""
    blocks.render_html(markup.render_verdict_sentence(verdict))
    actionable = [item for item in verdict.findings if item.severity != "note" or item.fix]
    visible = actionable[:MAX_VISIBLE_FINDINGS]
    collapsed = [finding for finding in verdict.findings if finding not in visible]
    summaries = [replace(finding, explanation="", advice="") for finding in visible[1:]]
    details = [replace(finding, fix=None, other_fixes=()) for finding in visible[1:]]
    labels = ["the reasons"] if details else []
    if collapsed:
        labels.append(format_count(len(collapsed), "more finding"))
    with st.container(gap="xsmall"):
        alerts.render_findings([*visible[:1], *summaries])
        if not details:  # the list of checks matters most when there are few findings
            blocks.render_paragraph(verdict.checked, muted=True)
        if labels:
            with st.expander(
                " and ".join(labels).capitalize(), key="more-findings", type="compact"
            ):
                alerts.render_findings([*details, *collapsed], key="more")
                if details:
                    blocks.render_paragraph(verdict.checked, muted=True)


def render_scatter_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render a scatter plot of two selectable columns beside the dataset's first rows."""
    dataset = predictions.dataset
    names = list(dataset.predictors.columns)
    x, y = [*names, dataset.target][:2]
    if len(dataset.features.columns) > 2:
        x, y = blocks.get_best_feature_pair(get_run(predictions)) or (x, y)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            tooltip = "It starts on the two numbers that separate the training rows best."
            x = st.selectbox("Across", names, names.index(x), help=tooltip, width=240)
            y = st.selectbox("Up", names, names.index(y), help=tooltip, width=240)
            if x != y:
                blocks.render_feature_pair_button((x, y), "Train on just these two")

    def build_chart() -> str:
        return build_scene([exploration.build_scatter_panel(predictions, x, y)], row_height=460)

    left, right = st.columns(2)
    with left:
        render_cached_board("scatter", build_chart, x, y)
    with right:
        counts = [f"{count:,} of “{label}”" for label, count in dataset.class_counts.items()]
        blocks.render_paragraph(
            markup.render_strong(dataset.target),
            f" in all {predictions.row_noun}s: {', '.join(counts[:MAX_LISTED_CLASSES])}",
            ", …" if len(counts) > MAX_LISTED_CLASSES else "",
        )
        blocks.render_dataframe(dataset.table.frame, 400)


def render_distributions_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the distribution of each predictor by class."""
    names = list(predictions.dataset.predictors.columns)
    page = paginate(names, CHARTS_PER_PAGE)

    def build_charts() -> str:
        panels = [exploration.build_distribution_panel(predictions, name) for name in page]
        width, height = (4, 280) if len(names) > 2 else (6, 380)
        return build_scene([panel.with_size(width) for panel in panels], row_height=height)

    render_cached_board("distributions", build_charts, page)


def render_ranking_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the predictors, ranked by how well each one separates the classes."""

    def build_chart() -> str:
        dataset, rows = predictions.dataset, predictions.source.profile_rows
        is_positive = dataset.y[rows] == predictions.positive_class
        ranks = rank_features(dataset.predictors.take(rows), is_positive)
        return build_auto_height_scene(exploration.build_ranking_panel(predictions, ranks))

    render_cached_board("ranking", build_chart)


def render_correlations_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the correlation matrix of the numeric predictors."""
    predictors, source = predictions.dataset.predictors, predictions.source
    matrix = cache.get_or_build_view(
        "correlations",
        experiment,
        lambda _: correlations(predictors.take(source.profile_rows)),
    )
    if len(matrix) < 2:
        blocks.render_paragraph("Correlations need two numeric features.", muted=True)
        return
    height = min(900, max(160 + 22 * len(matrix), min(560, 200 + 60 * len(matrix))))
    panel = exploration.build_correlation_panel(matrix, source.profile_rows_label)
    boards.render_board("correlations", build_scene([panel], row_height=height))


VIEWS = {
    "scatter": render_scatter_view,
    "columns": render_distributions_view,
    "ranking": render_ranking_view,
    "correlations": render_correlations_view,
}

if __name__ == "__main__":
    render_page()
