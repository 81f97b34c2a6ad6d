"""The Model page: coefficients, feature effects, a single prediction, and scoring a file."""

from typing import Any

import numpy as np
import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.effects import build_contribution_panel
from logreg_core.charts.scene import build_auto_height_scene
from logreg_core.charts.theme import get_binary_colors
from logreg_core.errors import Finding
from logreg_core.experiment.settings import Experiment
from logreg_core.explain.coefficients import format_column_title
from logreg_core.explain.contributions import PredictionBreakdown, explain_prediction
from logreg_core.export import markup
from logreg_core.formatting import format_number
from logreg_core.results import Run, get_run
from pages.ui import blocks, boards, cache, session_state
from pages.ui.widgets import SettingWidgets, escape_markdown
from pages.views import coefficients, effects, scoring

MAX_VISIBLE_INPUTS = 6  # more inputs get a scrolling container, so that the result stays visible


def render_page() -> None:
    """Render the view selector and the selected view."""
    experiment = session_state.get_experiment()
    predictions = cache.get_model_predictions(experiment)  # raises InputError if there is no model
    VIEWS[SettingWidgets().render_segmented_control("model_view")](experiment, predictions)


def render_prediction_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render an input for each feature, the prediction, and each feature's contribution to it."""
    run = get_run(predictions)
    model, features = run.model, run.encoder.imputation_values
    header = st.container(gap="xsmall")
    left, right = st.columns([1, 2.4], gap="medium")
    scrolls = len(features) > MAX_VISIBLE_INPUTS
    with left, st.container(gap="xsmall", height=470 if scrolls else "content", border=scrolls):
        # One-vs-one has a score column per pair of classes, and none for the positive class alone.
        is_per_class = model.strategy in ("ova", "softmax")
        column = predictions.positive_class if is_per_class else coefficients.select_score(run)
        values = {name: _render_feature_input(run, name) for name in features}
    breakdown = explain_prediction(run, values, column)
    # Widgets are not exported, so the HTML export gets their values as a table.
    value_table = markup.render_table(["Feature", "Value"], values.items())
    cache.get_render_state().blocks.append(value_table)
    with header:
        steps = _format_prediction_steps(predictions, breakdown, column, experiment.view.threshold)
        blocks.render_html(markup.render_statistics(steps))
        for name, (sentinel, median) in breakdown.imputed_sentinels.items():
            summary = f"In “{name}”, {sentinel:g} counts as missing, so the median, "
            summary += f"{format_number(median, 6)}, is used."
            blocks.render_html(markup.render_finding(Finding("missing", "note", summary)))
    with right:
        positive = column if model.strategy == "softmax" else model.submodels[column].classes[-1]
        panel = build_contribution_panel(breakdown, get_binary_colors(run.class_names, positive))
        boards.render_board("shares", build_auto_height_scene(panel))


def _render_feature_input(run: Run, name: str) -> float | str:
    """Render an input for feature `name`, and return its value: a number or a category level."""
    default, label = run.encoder.imputation_values[name], escape_markdown(name)
    key = f"case.{session_state.get_widget_key_suffix()}.{name}.{default!r}"
    options: dict[str, Any] = {"key": key, "persist_state": "session"}
    if levels := run.encoder.levels.get(name):
        tooltip = "It starts at the most common value of the training rows."
        return st.selectbox(label, levels, levels.index(str(default)), help=tooltip, **options)
    value = float(f"{default:.12g}")
    step = float(10.0 ** np.floor(np.log10(abs(float(default)) or 10) - 1))
    tooltip = "It starts at the median of the training rows."
    return st.number_input(label, value=value, step=step, format="%g", help=tooltip, **options)


def _format_prediction_steps(
    predictions: Predictions, breakdown: PredictionBreakdown, column: int, threshold: float | None
) -> list[tuple[str, str]]:
    """Return (label, value) pairs: the logit in score `column`, the output, the predicted class."""
    run = get_run(predictions)
    model, scale, scores = run.model, predictions.scale, breakdown.scores[None]
    score = model.compute_class_scores(scores, predictions.positive_class)
    is_positive = score[0] >= predictions.get_cutoff(threshold)
    class_name = predictions.positive_name if is_positive else predictions.negative_name
    title = f" of {format_column_title(run, column)}" if model.class_count > 2 else ""
    activation = "σ(z): " if scale.is_sigmoid and model.strategy != "softmax" else ""
    output = format_number(scale.to_outputs(score)[0])
    steps = [
        (f"Score z{title}", format_number(breakdown.z)),
        (f"{activation}{scale.name} of {predictions.positive_name}", output),
        (f"Class at a threshold of {scale.resolve_threshold(threshold):g}", class_name),
    ]
    if model.class_count > 2:
        steps.append(("Predicted among all classes", run.class_names[model.predict(scores)[0]]))
    return steps


VIEWS = {
    "coefficients": coefficients.render_coefficients_view,
    "effects": effects.render_effects_view,
    "case": render_prediction_view,
    "score": scoring.render_scoring_view,
}

if __name__ == "__main__":
    render_page()
