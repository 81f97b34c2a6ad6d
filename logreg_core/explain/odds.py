"""Crude and adjusted odds ratios, with their interpretation and a methods paragraph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from logreg_core.assess.intervals import Interval
from logreg_core.errors import InputError
from logreg_core.explain.coefficients import CoefficientTable, compute_inference, get_submodel
from logreg_core.explain.effects import Effect, compute_effects
from logreg_core.explain.inference import Estimates, Inference
from logreg_core.explain.interpretation import format_odds_ratios, has_log_odds, interpret_effects
from logreg_core.explain.refit import NEWTON, NO_ROWS, refit
from logreg_core.formatting import format_count, format_list, join_phrases
from logreg_core.pipeline import ProgressCallback
from logreg_core.results import Run

MAX_CRUDE_FEATURES = 40  # each takes one univariable fit


@dataclass(frozen=True)
class LogOdds:
    """A log odds ratio, with its 95% confidence interval and p-value if they exist."""

    value: float
    interval: Interval | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class OddsRow:
    feature: str
    label: str
    short_label: str  # without the reference level
    condition: str  # the values of the interacting features, if any
    crude: LogOdds | None
    adjusted: LogOdds


@dataclass(frozen=True)
class OddsTable:
    rows: tuple[OddsRow, ...]  # empty if the score is not a log-odds
    category_p_values: Mapping[str, tuple[float | None, float | None]]  # (crude, adjusted)
    interpretations: tuple[str, ...]
    sign_reversals: tuple[str, ...]  # a sentence for each effect whose sign changes on adjustment
    method: str


def can_use_all_rows(run: Run) -> bool:
    """Return whether effects may be estimated on all rows of `run`, including its test set.

    A test set that the user specified stays held out, and synthetic data is only for prediction.
    """
    has_automatic_test_set = len(run.test_rows) > 0 and run.dataset.grouping.test_mask is None
    return has_automatic_test_set and not run.run_config.data.is_generated


def fit_for_effects(run: Run, rows: str, progress: ProgressCallback | None = None) -> Run:
    """Return `run` refitted on all rows for effect estimates, which need no test set.

    Return `run` itself if `rows` is "train", or if all rows cannot be used. `progress` receives
    the completed fraction.
    """
    if rows == "train" or not can_use_all_rows(run):
        return run
    all_rows = np.arange(len(run.dataset.y))
    try:
        return refit(run, {"test_size": 0}, rows=(all_rows, NO_ROWS), progress=progress)
    except InputError:  # all rows can exceed a size limit that the training set does not
        return run


def describe_fitted_rows(effects_run: Run, run: Run) -> str:
    """Return a phrase for the rows of `effects_run`, the result of `fit_for_effects` on `run`."""
    if effects_run is run:
        return "fitted on the training rows"
    return "fitted on all rows; predictions come from a fit on the training rows alone"


def build_odds_table(run: Run, table: CoefficientTable, column: int = 0) -> OddsTable:
    """Return the odds ratios of score `column` of `run`, given its coefficient `table`."""
    submodel, effects = get_submodel(run.model, column), compute_effects(run, column)
    estimates = _estimate_effects(table.inference, effects)
    sentences = interpret_effects(run, submodel, column, effects, estimates)
    if not effects or not has_log_odds(run.model, submodel):
        return OddsTable((), {}, sentences, (), "")
    features = run.encoder.imputation_values
    has_crude = run.model.class_count == 2 and 1 < len(features) <= MAX_CRUDE_FEATURES
    crude: dict[str, dict[str, LogOdds]] = {feature: {} for feature in features}
    category_p = {}
    if table.inference:
        for feature in features:
            crude[feature], crude_p = _fit_univariable(run, feature) if has_crude else ({}, None)
            if len(run.encoder.levels.get(feature, ())) > 2:
                category_p[feature] = crude_p, _test_category(table.inference, effects, feature)
    adjusted, rows = _list_log_odds(run, column, effects, estimates), []
    for effect, ratio in zip(effects, adjusted, strict=True):
        # A crude ratio is marginal over the other features, so a conditional effect has none.
        crude_ratio = None if effect.condition else crude[effect.feature].get(effect.label)
        labels = effect.label, effect.short_label, effect.condition
        rows.append(OddsRow(effect.feature, *labels, crude_ratio, ratio))
    reversals = tuple(filter(None, map(_describe_sign_reversal, rows)))
    method = _describe_method(run, table, any(row.crude for row in rows), bool(category_p))
    return OddsTable(tuple(rows), category_p, sentences, reversals, method)


def _estimate_effects(inference: Inference | None, effects: Sequence[Effect]) -> Estimates | None:
    """Return the contrast estimates of `effects`; None without `inference` or `effects`."""
    if not inference or not effects:
        return None
    return inference.estimate_contrasts(np.array([effect.contrast for effect in effects]))


def _list_log_odds(
    run: Run, column: int, effects: Sequence[Effect], estimates: Estimates | None
) -> list[LogOdds]:
    """Return a `LogOdds` per effect, with the interval and p-value from `estimates` if given."""
    if not estimates:
        return [LogOdds(float(effect.contrast @ run.model.theta[:, column])) for effect in effects]
    rows = np.vstack([estimates.values, estimates.interval, estimates.p_values]).T.tolist()
    return [LogOdds(value, (low, high), p) for value, low, high, p in rows]


def _fit_univariable(run: Run, feature: str) -> tuple[dict[str, LogOdds], float | None]:
    """Refit `run` on `feature` alone; return (unadjusted log odds ratios by effect label, p-value).

    The p-value is the joint Wald test of a categorical feature's levels, and None for a numeric
    feature. The result is ({}, None) if the refit has no inference or no effects.
    """
    changes = NEWTON | {"features": (feature,), "degree": 1}
    univariable = refit(run, changes, rows=(run.train_rows, NO_ROWS))
    _, inference = compute_inference(univariable, 0)
    effects = compute_effects(univariable, 0, reference=run)
    if not inference or not effects:
        return {}, None
    ratios = _list_log_odds(univariable, 0, effects, _estimate_effects(inference, effects))
    by_label = {effect.label: ratio for effect, ratio in zip(effects, ratios, strict=True)}
    return by_label, _test_category(inference, effects, feature)


def _test_category(inference: Inference, effects: Sequence[Effect], feature: str) -> float | None:
    """Return the p-value of the joint Wald test that no level of `feature` has an effect."""
    contrasts = [each.contrast for each in effects if each.feature == feature and each.is_level]
    return inference.compute_wald_p_value(np.array(contrasts)) if contrasts else None


def _describe_sign_reversal(row: OddsRow) -> str | None:
    """Return a sentence if adjustment reverses the sign of a significant crude effect."""
    crude, adjusted = row.crude, row.adjusted
    if not crude or (crude.p_value or 0) > 0.05 or crude.value * adjusted.value >= 0:
        return None
    before, after = (f"{each.value:.2f}".replace("-", "−") for each in (crude, adjusted))
    ratios = (format_odds_ratios(each.value, each.interval)[0] for each in (crude, adjusted))
    return (
        f"Adjusting reverses the sign of “{row.feature}” ({row.label}): its coefficient goes from "
        f"{before} to {after}, and its odds ratio from {' to '.join(ratios)}."
    )


def _describe_method(run: Run, table: CoefficientTable, has_crude: bool, has_tests: bool) -> str:
    """Return the methods paragraph: how the odds ratios and their intervals were estimated."""
    params, size = run.model.params, len(run.train_rows)
    method = "Firth's penalised likelihood" if params.firth else "maximum likelihood"
    method = "penalised likelihood" if params.is_penalized else method
    cases = f"{size:,} training cases" if len(run.test_rows) else f"all {size:,} cases"
    preprocessing = []
    if any(term.kind == "bend" for term in run.encoder.terms):
        preprocessing.append("natural cubic splines where a feature bends")
    if run.dataset.features.isna().any(axis=None):
        preprocessing.append("gaps filled with the median or most common value")
    text = f"Odds ratios of {table.title} come from logistic regression, fitted by {method}"
    text += f" on {cases}" + f", with {join_phrases(preprocessing)}" * bool(preprocessing)
    text += "; crude ones have each feature alone, and adjusted ones all together" * has_crude
    if not table.inference:
        return f"{text}. {table.reason}"
    intervals = _describe_intervals(run, table.inference, len(table.terms))
    return f"{text}. {intervals}{'; each whole category has a Wald test' * has_tests}."


def _describe_intervals(run: Run, inference: Inference, parameter_count: int) -> str:
    """Return a clause on the interval method: Wald or profile likelihood, and any clustering."""
    text, settings = "The 95% intervals and p-values are Wald's", run.dataset.column_settings
    profiled_count = inference.profiler.max_contrasts if inference.profiler else 0
    profiled = "come from the profile of the penalised likelihood"
    if profiled_count >= parameter_count:
        text = f"The 95% intervals and p-values {profiled}"
    elif profiled_count:
        terms = format_count(profiled_count, "least certain term")
        text += f", but those of the {terms} {profiled}"
    if inference.cluster_count:
        units = "stretches of time" if settings.split == "time" else "groups"
        text += f", with standard errors clustered in {inference.cluster_count:,} {units}"
        if settings.split == "group" and (group_columns := format_list(settings.split_by)):
            text += f" by {group_columns}"
    return text
