"""Multicollinearity: features that are almost linear combinations of others."""

from collections.abc import Iterator

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.profile import correlations
from logreg_core.errors import Finding
from logreg_core.formatting import format_list, format_percent
from logreg_core.results import Run
from logreg_core.verdict.leaks import build_exclusion_fix

COLLINEAR_R_SQUARED = 0.95  # a variance inflation factor of 20
SAMPLE_ROWS = 2_000


def check_multicollinearity(run: Run) -> Iterator[Finding]:
    """Yield a finding on numeric features of `run` that are nearly linear in earlier features.

    Exactly redundant terms are skipped, because `list_training_findings` reports them.
    """
    features = run.dataset.features.take(run.sample_training_rows(SAMPLE_ROWS))
    redundant = run.model.feature_transform.format_dropped_names(run.encoder.names)
    matrix = correlations(features.drop(columns=list(redundant), errors="ignore"))
    varies = matrix.notna().any()
    matrix = matrix.loc[varies, varies].fillna(0)
    if not (indices := _find_collinear_columns(matrix.to_numpy(copy=True), len(features))):
        return
    names = [str(matrix.columns[index]) for index in indices]
    r_squared = matrix[names[0]].iloc[: indices[0]] ** 2
    cause = "other features"
    if len(names) == 1 and r_squared.max() >= COLLINEAR_R_SQUARED:
        cause = f"“{r_squared.idxmax()}” ({format_percent(r_squared.max())} of its variance)"
    verb, pronoun = ("follows", "it") if len(names) == 1 else ("follow", "them")
    yield Finding(
        "collinear",
        "note",
        f"{format_list(names)} {verb} almost exactly from {cause}.",
        "The predictions are sound, but the weights of such features are unstable.",
        f"Leave {pronoun} out before reading the coefficients.",
        build_exclusion_fix(run, names),
    )


def _find_collinear_columns(matrix: Floats, row_count: int) -> list[int]:
    """Return the indices of columns whose adjusted R² on earlier, retained columns is too high.

    Gaussian elimination runs in place on the correlation `matrix`, and each pivot is 1 − R².
    """
    collinear: list[int] = []
    for index in range(len(matrix)):
        degrees_of_freedom = row_count - 1 - (index - len(collinear))
        if degrees_of_freedom < max(10, row_count / 2):
            break  # with so many regressors per row, a high R² is not informative
        residual = matrix[index:, index:]
        if residual[0, 0] * (row_count - 1) / degrees_of_freedom < 1 - COLLINEAR_R_SQUARED:
            collinear.append(index)
        else:
            residual -= np.outer(residual[0], residual[0] / residual[0, 0])
    return collinear
