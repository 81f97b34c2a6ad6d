"""The Effects view: each feature's fitted effect curve against the observed rates."""

import streamlit as st

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.effects import build_effect_panel
from logreg_core.charts.scene import build_scene
from logreg_core.errors import Fix
from logreg_core.experiment.settings import Experiment
from logreg_core.explain.coefficients import compute_inference
from logreg_core.explain.effect_curves import compute_effect_curve
from logreg_core.results import get_run
from pages.ui import blocks, boards, cache
from pages.ui.widgets import SettingWidgets
from pages.views.charts import paginate
from pages.views.terms import render_terms_menu

CHARTS_PER_PAGE = 9


def render_effects_view(experiment: Experiment, predictions: Predictions) -> None:
    """Render the effect curves, with a button for each feature that needs a spline."""
    run, scale = get_run(predictions), predictions.scale
    names = list(run.encoder.imputation_values)
    page = paginate(names, CHARTS_PER_PAGE)

    def build_view(_: object) -> tuple[str, list[str]]:
        inference = None
        if run.model.strategy in ("binary", "ova"):
            column = predictions.positive_class if run.model.class_count > 2 else 0
            inference = compute_inference(run, column)[1]
        curves = [compute_effect_curve(predictions, name, inference) for name in page]
        width = 4 if len(names) > 2 else 6
        panels = [build_effect_panel(predictions, curve).with_size(width) for curve in curves]
        scene = build_scene(panels, row_height=290 if len(panels) > 3 else 400)
        return scene, [curve.feature for curve in curves if curve.needs_spline]

    scene, nonlinear_features = cache.get_or_build_view("effects", experiment, build_view, page)
    with st.container(horizontal=True, vertical_alignment="center"):
        render_terms_menu(run)
        for name in () if experiment.data.is_generated else nonlinear_features:
            fix = Fix(f"Let “{name}” bend", {"bend": (*experiment.columns.bend, name)})
            SettingWidgets().render_fix_button(fix, f"bend.{name}", type="primary")
    note = ", allowing for the other features" if scale.is_probability and len(names) > 1 else ""
    blocks.render_paragraph(
        f"The model's {scale.name} of {predictions.positive_name}, with the other features at "
        f"typical values. Dots are the training rows' rates{note}. "
        "Bands and bars are 95% intervals.",
        muted=True,
    )
    boards.render_board("effects", scene)
