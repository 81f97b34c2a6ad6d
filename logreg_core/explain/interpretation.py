"""Interpretation of each effect as a sentence, and formatting of odds ratios."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.explain.effects import Effect
from logreg_core.explain.inference import Estimates
from logreg_core.formatting import format_number, format_significant
from logreg_core.learn.history import FitStatus
from logreg_core.learn.model import Model
from logreg_core.learn.submodel import Submodel
from logreg_core.results import Run

MAX_EXPONENT = 690  # e^690 is about 1e300
MAX_DISPLAYED_LOG_ODDS = 27  # e^27 is over 10¹¹
MAX_DECIMALS = 6


def to_odds(log_odds: Floats) -> Floats:
    """Return exp(`log_odds`), clipped so that it neither overflows nor underflows to zero."""
    return np.exp(np.clip(log_odds, -MAX_EXPONENT, MAX_EXPONENT))


def interpret_effects(
    run: Run,
    submodel: Submodel,
    column: int,
    effects: Sequence[Effect],
    estimates: Estimates | None,
) -> tuple[str, ...]:
    """Return a sentence for each of `effects` on score `column` of `run`, produced by `submodel`.

    `estimates` adds confidence intervals. A sentence on the intercept comes first, if meaningful.
    If the weights cannot be interpreted, one sentence gives the reason instead.
    """
    if submodel.status is FitStatus.DIVERGED:
        return ("The run diverged, so these weights mean nothing.",)
    if submodel.status is FitStatus.SEPARATED:
        return ("The classes are separated, so these weights are only where training stopped.",)
    if not effects:
        reason = "Polynomial terms move together, so no weight is an effect by itself."
        return (reason,) if run.model.params.degree > 1 else ()
    as_odds = has_log_odds(run.model, submodel)
    outcome = _describe_outcome(run, submodel, column, as_odds)
    adjustment = ", other features being equal" if len(run.encoder.imputation_values) > 1 else ""

    def format_values(value: float, limits: Iterable[float] = ()) -> list[str]:
        if as_odds:
            return format_odds_ratios(value, limits)
        return [format_number(each) for each in (value, *limits)]

    def interpret_effect(index: int, effect: Effect) -> str:
        change = float(effect.contrast @ run.model.theta[:, column])
        if not change and run.model.params.l1:
            return f"The L1 penalty has set “{effect.feature}” ({effect.label}) to exactly 0."
        verb = "multiplies" if as_odds else "lowers" if change < 0 else "raises"
        interval = estimates.interval[:, index].tolist() if estimates else []
        size, *limits = format_values(change if as_odds else abs(change), interval)
        text = f"{effect.description} {verb} {outcome} by {size}"
        text += f" (95% interval {' to '.join(limits)})" * bool(limits)
        text += f" where {effect.condition}" * bool(effect.condition) + adjustment
        if interval and interval[0] <= 0 <= interval[1]:
            text += "; the interval includes 1, so there may be no effect at all"
        return f"{text}."

    sentences = [interpret_effect(index, effect) for index, effect in enumerate(effects)]
    if origin := _describe_origin(run):
        [intercept] = format_values(float(run.model.compute_coefficients()[0, column]))
        sentences.insert(0, f"With {origin}, {outcome} {'are' if as_odds else 'is'} {intercept}.")
    return tuple(sentences)


def has_log_odds(model: Model, submodel: Submodel) -> bool:
    """Return whether the score of `submodel` of `model` is an interpretable log-odds."""
    is_logistic = model.params.loss == "logistic" and model.strategy != "softmax"
    return is_logistic and submodel.status not in (FitStatus.DIVERGED, FitStatus.SEPARATED)


def _describe_origin(run: Run) -> str | None:
    """Return a phrase for the all-zero input, or None if the intercept is not interpretable."""
    encoder = run.encoder
    if any(term.kind in ("log", "bend") for term in encoder.terms):
        return None
    inputs = run.encode_rows(run.sample_training_rows(20_000))
    spans_zero = (inputs.min(axis=0) <= 0) & (inputs.max(axis=0) >= 0)
    is_numeric = np.array([term.kind in ("number", "product") for term in encoder.terms])
    tolerance = is_numeric * np.ptp(inputs, axis=0) / 6
    if not spans_zero.all() or not (np.abs(inputs) <= tolerance).all(axis=1).any():
        return None
    clauses = ["every number at 0"] * (len(encoder.levels) < len(encoder.imputation_values))
    return " and ".join(clauses + ["every category at its reference level"] * bool(encoder.levels))


def _describe_outcome(run: Run, submodel: Submodel, column: int, as_odds: bool) -> str:
    """Return a phrase for the quantity that an effect changes, such as 'the odds of “yes”'."""
    model, classes = run.model, run.class_names
    label = f"“{classes[column if model.strategy == 'softmax' else submodel.classes[-1]]}”"
    if model.strategy == "ovo":
        label += f" against “{classes[submodel.classes[0]]}”"
    if as_odds:
        return f"the odds of {label}"
    return f"the {'Adaline output' if model.params.loss == 'adaline' else 'score z'} of {label}"


def format_odds_ratios(log_odds: float, interval: Iterable[float] | None = None) -> list[str]:
    """Return the odds ratios of `log_odds` and of the limits of `interval`, as text.

    Each has three significant digits, or more if needed to differ from the others and from 1.
    """
    values = [log_odds, *(() if interval is None else interval)]
    distinct = {0.0, *(value for value in values if abs(value) <= MAX_DISPLAYED_LOG_ODDS)}
    for decimals in range(MAX_DECIMALS + 1):
        rounded = {float(f"{math.exp(x):.{_count_digits(x, decimals)}g}") for x in distinct}
        if len(rounded) == len(distinct):
            break
    return [_format_ratio(value, decimals) for value in values]


def _count_digits(log_odds: float, decimals: int) -> int:
    """Return the significant digits, at least 3, for exp(`log_odds`) with `decimals` decimals."""
    return max(3, decimals + 1 + math.floor(log_odds / math.log(10))) if decimals else 3


def _format_ratio(log_odds: float, decimals: int) -> str:
    """Return exp(`log_odds`) as text, or a bound such as 'over 10¹¹' if it is extreme."""
    if not abs(log_odds) <= MAX_DISPLAYED_LOG_ODDS:
        return "over 10¹¹" if log_odds > 0 else "under 10⁻¹¹"
    return format_significant(math.exp(log_odds), _count_digits(log_odds, decimals))
