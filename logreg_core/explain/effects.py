"""The effect of a change in one feature on the logit, across all terms of that feature.

An effect is a contrast between two rows, so its description holds under a log, a spline or an
interaction. The other features are fixed at their typical (imputation) values.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats
from logreg_core.formatting import format_number
from logreg_core.results import Run

MIN_UNIT_EFFECT, MAX_UNIT_EFFECT = 0.01, 5  # on the logit; outside these the unit is rescaled
MAX_CONDITIONS = 6  # combinations of values of the interacting features

FeatureValues = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Effect:
    """One change in a feature, as text and as a contrast of the parameters."""

    feature: str
    label: str  # for a table: "per 10", "b against a"
    short_label: str  # for a chart: "per 10", "b"
    description: str  # for a sentence: "Each increase of 10 in “x”"
    condition: str  # the values of the interacting features, if any
    contrast: Floats  # the change in the logit is contrast @ θ
    is_level: bool = False


class _Step(NamedTuple):
    label: str
    description: str
    start: Any
    end: Any
    short_label: str = ""  # if it differs from `label`


def build_design_rows(run: Run, rows: Sequence[FeatureValues]) -> Floats:
    """Return the design matrix of `run` for `rows`, shape (rows, parameters).

    Each row maps feature names to values. An omitted feature takes its imputation value.
    """
    frame = pd.DataFrame([{**run.encoder.imputation_values, **row} for row in rows])
    return run.model.feature_transform.build_design(run.encoder.encode(frame)).T


def compute_effects(run: Run, column: int, reference: Run | None = None) -> list[Effect]:
    """Return the effect of each feature of `run` on score `column`; [] for a polynomial model.

    `reference`, by default `run`, determines the size of each change, such as "per 10".
    """
    if any(len(term) > 1 for term in run.model.feature_transform.terms):
        return []
    labels, start_rows, end_rows = [], [], []
    for feature in run.encoder.imputation_values:
        for condition, values in _list_conditions(run, feature):
            for step in _list_steps(reference or run, feature, column):
                short_label = step.short_label or step.label
                labels.append((feature, step.label, short_label, step.description, condition))
                start_rows.append({**values, feature: step.start})
                end_rows.append({**values, feature: step.end})
    if not labels:
        return []
    contrasts = build_design_rows(run, end_rows) - build_design_rows(run, start_rows)
    return [
        Effect(*texts, contrast, is_level=isinstance(end_row[texts[0]], str))
        for texts, contrast, end_row in zip(labels, contrasts, end_rows, strict=True)
        if contrast.any()  # all zeros if the term was dropped as redundant
    ]


def _list_steps(run: Run, feature: str, column: int) -> Iterator[_Step]:
    """Yield each change in the value of `feature` for which an effect is reported."""
    encoder, typical = run.encoder, run.encoder.imputation_values[feature]
    kinds = {term.kind for term in encoder.terms if term.source == feature}
    if isinstance(typical, str):
        reference, *others = encoder.levels[feature] or ("",)
        for level in others:
            description = f"Having “{feature}” at “{level}” rather than “{reference}”"
            yield _Step(f"{level} against {reference}", description, reference, level, level)
    elif "bend" in kinds:
        for start, end in pairwise(_round_quantiles(run, feature, [0.1, 0.5, 0.9])):
            label = f"from {format_number(start)} to {format_number(end)}"
            yield _Step(label, f"Raising “{feature}” {label}", start, end)
    elif "log" in kinds:
        yield _Step("per doubling", f"Each doubling of “{feature}”", typical, 2 * typical)
    else:
        unit = _choose_unit(run, feature, column)
        description = f"Each increase of {format_number(unit)} in “{feature}”"
        yield _Step(f"per {format_number(unit)}", description, 0.0, unit)
    if "gap" in kinds:
        text = _format_value(typical)
        description = f"A gap in “{feature}”, rather than {text},"
        yield _Step(f"missing against {text.strip('“”')}", description, typical, np.nan, "missing")


def _choose_unit(run: Run, feature: str, column: int) -> float:
    """Return the increase in `feature` for which its effect is reported.

    It is 1, or a power of ten near the standard deviation if the effect of 1 is extreme.
    """
    term, transform = (run.encoder.sources.index(feature),), run.model.feature_transform
    if term not in transform.terms:
        return 1.0
    weight = abs(run.model.compute_coefficients()[1 + transform.terms.index(term), column])
    values = run.get_training_values(feature)
    max_abs = np.abs(values).max()
    std = float(max_abs * (values / max_abs).std()) if max_abs else 0.0  # squares could overflow
    is_extreme = 0 < weight < MIN_UNIT_EFFECT if std > 1 else weight > MAX_UNIT_EFFECT and std > 0
    return 10.0 ** math.floor(math.log10(std)) if is_extreme else 1.0


def _list_conditions(run: Run, feature: str) -> Iterator[tuple[str, FeatureValues]]:
    """Yield (description, values) for value combinations of features interacting with `feature`.

    Without interactions, yield one empty condition.
    """
    terms = run.encoder.terms
    pairs = [{terms[i].source for i in term.parents} for term in terms if term.kind == "product"]
    partners = sorted({other for pair in pairs if feature in pair for other in pair - {feature}})
    options: list[Sequence[Any]] = [
        run.encoder.levels.get(partner) or _round_quantiles(run, partner, [0.25, 0.75])
        for partner in partners
    ]
    for combination in islice(product(*options), MAX_CONDITIONS):
        values = dict(zip(partners, combination, strict=True))
        clauses = (f"“{name}” is {_format_value(value)}" for name, value in values.items())
        yield " and ".join(clauses), values


def _format_value(value: float | str) -> str:
    """Return a feature `value` for a sentence: a category in quotes, or a formatted number."""
    return f"“{value}”" if isinstance(value, str) else format_number(value)


def _round_quantiles(run: Run, feature: str, probabilities: list[float]) -> list[float]:
    """Return distinct rounded training quantiles of `feature`; its min and max if all tie."""
    values = run.get_training_values(feature)
    points = np.unique(np.quantile(values, probabilities, method="nearest"))
    points = points if len(points) > 1 else np.array([values.min(), values.max()])
    rounded = [float(f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}") for value in points]
    return list(dict.fromkeys(rounded))
