"""Decomposition of one prediction into each term's contribution to the logit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats
from logreg_core.errors import InputError
from logreg_core.formatting import format_list
from logreg_core.io.spelling import format_label, match_name
from logreg_core.results import Run


@dataclass(frozen=True, eq=False)
class PredictionBreakdown:
    """One prediction, and the contribution of each term to its logit `z`."""

    terms: tuple[str, ...]  # the baseline first
    contributions: Floats  # (terms,); their sum is z
    z: float
    scores: Floats  # (score columns,)
    note: str  # how the contributions are defined
    imputed_sentinels: Mapping[str, tuple[float, float]]  # feature → (sentinel, imputed value)


@np.errstate(over="ignore", invalid="ignore")
def explain_prediction(
    run: Run, values: Mapping[str, float | str], column: int = 0
) -> PredictionBreakdown:
    """Return each term's contribution to score `column` of `run` for one input row.

    `values` maps feature names to values. An omitted feature is imputed as in the training set.
    """
    model, imputation_values = run.model, run.encoder.imputation_values
    parsed = {name: [_parse_value(run, name, values.get(name))] for name in imputation_values}
    inputs = run.encoder.encode(pd.DataFrame(parsed))
    scores = model.compute_scores(inputs)[0]
    if model.params.scale and model.params.degree > 1:
        # Raw powers give huge contributions, whose sum suffers catastrophic cancellation.
        baseline = "baseline"
        contributions = model.theta[:, column] * model.feature_transform.build_design(inputs)[:, 0]
        note = (
            "The baseline is the mean z of the training rows. Each share is what a term of the "
            "standardised features adds to it."
        )
    else:
        baseline, products = "intercept", np.prod(inputs**model.feature_transform.powers, axis=1)
        contributions = model.compute_coefficients()[:, column] * np.append(1, products)
        note = "Each share is a coefficient times the value of its term."
    if not np.isfinite([*scores, *contributions]).all():
        raise InputError("These values are too large to compute with. Try values nearer the data.")
    imputed = {
        name: (float(values[name]), float(imputation_values[name]))
        for name, [value] in parsed.items()
        if pd.isna(value) and not _is_blank(values.get(name))
    }
    terms, z = (baseline, *run.term_names), float(scores[column])
    contributions += 0.0  # normalises −0.0
    return PredictionBreakdown(terms, contributions, z, scores, note, imputed)


def _is_blank(value: float | str | None) -> bool:
    """Return whether `value` is missing: None, NaN or an empty string."""
    return value is None or value == "" or bool(pd.isna(value))


def _parse_value(run: Run, feature: str, value: float | str | None) -> float | str:
    """Return `value` as a level or a number of `feature`, or NaN if it is blank or a sentinel."""
    if value is None or _is_blank(value):
        return math.nan
    if feature in run.encoder.levels:
        levels = run.encoder.levels[feature]
        if (level := match_name(format_label(value), levels)) is None:
            raise InputError(
                f"No training row has “{value}” in “{feature}”. Use {format_list(levels)}."
            )
        return level
    try:
        parsed = float(value)
    except ValueError:
        parsed = math.nan
    if not math.isfinite(parsed):
        raise InputError(f"“{feature}” needs a number, not “{value}”.")
    if parsed in run.dataset.sentinel_values.get(feature, ()):
        return math.nan
    if parsed <= 0 and feature in run.dataset.column_settings.log:
        raise InputError(f"The model takes the log of “{feature}”, so it must be above zero.")
    return parsed
