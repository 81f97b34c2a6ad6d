"""Detection of non-linear signal that the model misses, such as a U shape, XOR or a ring.

Chi-square tests of the residuals select the columns to examine. Boosted trees must then clearly
outperform the model on the same held-out rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.intervals import estimate_auc
from logreg_core.assess.significance import compute_chi_square_p_value
from logreg_core.datasets.split import sample_rows
from logreg_core.errors import Finding, Fix, InputError
from logreg_core.explain.recalibration import fit_recalibration
from logreg_core.explain.refit import refit, select_rows
from logreg_core.formatting import format_list
from logreg_core.learn.features import count_polynomial_terms
from logreg_core.learn.losses import sigmoid
from logreg_core.results import Run
from logreg_core.verdict.boosted_trees import compute_bin_edges, fit_predict_trees
from logreg_core.verdict.signal import HoldoutAuc, get_surrogate_changes, pool_test_predictions

MIN_TRAINING_ROWS = 60
MAX_SAMPLE_ROWS = 5_000
MAX_TESTED_CLASSES = 6
MAX_TESTED_COLUMNS = 60
MAX_REPORTED_COLUMNS = 4
MAX_FIX_TERMS = 100
RESIDUAL_BINS = 4
SPLINE_P_VALUE = 1e-3  # of the residual test
MIN_SPLINE_AUC_GAIN = 0.03
MIN_AUC_GAIN = 0.05
WARNING_AUC_GAIN = 0.1


@dataclass(frozen=True)
class Nonlinearity:
    """A non-linear pattern, with the held-out AUCs of the flexible model and of the run."""

    holdout: HoldoutAuc  # of the flexible model
    model_auc: float
    finding: Finding


class _ResidualPattern(NamedTuple):
    p_value: float  # Bonferroni-corrected for all columns and pairs
    columns: list[int]  # indices of encoded columns


def detect_nonlinearity(run: Run, holdout: HoldoutAuc) -> Nonlinearity | None:
    """Return the non-linear pattern that `run` misses, or None. It is tested on `holdout.fits`."""
    fits = holdout.fits
    if not fits or len(fits[0].train_rows) < MIN_TRAINING_ROWS:
        return None
    class_sizes = np.bincount(fits[0].dataset.y[fits[0].train_rows])
    is_binary, has_no_signal = len(class_sizes) == 2, holdout.strength == "none"
    classes = [1] if is_binary else np.argsort(-class_sizes)[:MAX_TESTED_CLASSES].tolist()
    pattern, code = min((_test_residuals(fits[0], code), code) for code in classes)
    if pattern.p_value > 0.05 and not (has_no_signal and len(fits) == 1):
        return None

    # Each fit selects columns on its own training rows, so that its test rows do not leak.
    patterns = [pattern, *(_test_residuals(fit, code) for fit in fits[1:])]
    scores = [_score_with_trees(fit, code, each) for fit, each in zip(fits, patterns, strict=True)]
    flexible = pool_test_predictions(fits, code, scores)
    auc = estimate_auc(flexible)
    gain = estimate_auc(flexible, baseline=pool_test_predictions(fits, code))
    if not auc or not gain:
        return None
    strict_interval = auc.to_auc_interval(0.998 if flexible.cluster_ids is None else 0.99)
    lower_limit = strict_interval[0] if strict_interval else auc.value
    min_gain = MIN_AUC_GAIN if has_no_signal else max(MIN_AUC_GAIN, gain.margin_of_error(0.98))
    model_auc = auc.value - gain.value
    features = list(dict.fromkeys(fits[0].encoder.sources[column] for column in pattern.columns))
    if lower_limit <= 0.5 or gain.value < min_gain:
        is_candidate = pattern.p_value < SPLINE_P_VALUE and not has_no_signal and is_binary
        spline = _suggest_spline(run, fits, features, model_auc) if is_candidate else None
        return Nonlinearity(holdout, model_auc, spline) if spline else None

    for_class = "" if is_binary else f" for “{run.class_names[code]}”"
    fix = _suggest_degree(run, fits, code, features, model_auc + 0.7 * gain.value)
    finding = Finding(
        "curved",
        "warning" if has_no_signal or gain.value > WARNING_AUC_GAIN else "note",
        f"The pattern in {format_list(features)} has a shape that this model can't follow.",
        f"On the same unseen rows a flexible model reaches an AUC of {auc.value:.2f}{for_class}, "
        f"against {model_auc:.2f}.",
        "Let the boundary curve." if fix else "No polynomial that was tried gets it.",
        fix,
    )
    description = f"{for_class} {holdout.fits_description}".lstrip()
    trees_holdout = HoldoutAuc(
        auc.value, description, auc.to_auc_interval(), is_cross_validated=holdout.is_cross_validated
    )
    return Nonlinearity(trees_holdout, model_auc, finding)


def _test_residuals(fit: Run, code: int) -> _ResidualPattern:
    """Return a p-value and the columns in which residuals of class index `code` show a pattern.

    Chi-square tests compare the quartiles of each encoded column and of each pair of columns.
    """
    rows = fit.sample_training_rows(MAX_SAMPLE_ROWS, balanced=True)
    inputs, actual = fit.encode_rows(rows)[:, :MAX_TESTED_COLUMNS], fit.dataset.y[rows] == code
    if not (width := inputs.shape[1]):
        return _ResidualPattern(1.0, [])
    # Recalibration turns the scores of any loss into probabilities that fit this sample.
    scores = fit.compute_class_scores(rows, code)
    recalibration = fit_recalibration(scores, actual, l2=1e-6)
    expected = sigmoid(recalibration.compute_scores(scores[:, None])[:, 0])

    bins = (inputs > compute_bin_edges(inputs, RESIDUAL_BINS)[:, None]).sum(axis=0)
    one_hot = (bins[:, :, None] == np.arange(RESIDUAL_BINS)).reshape(len(rows), -1).astype(float)
    sums = (one_hot.T * (actual - expected)) @ one_hot
    variances = (one_hot.T * (expected * (1 - expected))) @ one_hot
    shape = (width, RESIDUAL_BINS, width, RESIDUAL_BINS)
    chi_square = (sums**2 / (variances + 0.25)).reshape(shape).sum(axis=(1, 3))
    cell_counts = (variances > 0).reshape(shape).sum(axis=(1, 3))
    test_count = width * (width + 1) / 2
    p_values = compute_chi_square_p_value(np.maximum(cell_counts - 1, 1), chi_square) * test_count

    # A column's own non-linearity inflates all its pairs, so it is subtracted from them.
    interaction = (chi_square - np.add.outer(chi_square.diagonal(), chi_square.diagonal())).clip(0)
    pair_p = compute_chi_square_p_value((RESIDUAL_BINS - 1) ** 2, interaction) * width**2 / 2
    column_p = np.minimum(p_values.diagonal(), pair_p.min(axis=1))
    ranked = np.argsort(column_p, kind="stable")[:MAX_REPORTED_COLUMNS]
    significant = sorted(ranked[column_p[ranked] < 0.01].tolist())
    best_pair = np.unique(np.unravel_index(p_values.argmin(), p_values.shape)).tolist()
    return _ResidualPattern(float(p_values.min()), significant or best_pair)


def _score_with_trees(fit: Run, code: int, pattern: _ResidualPattern) -> Floats:
    """Fit boosted trees for class index `code`; return their logits on the test set of `fit`."""

    def build_inputs(rows: Ints) -> Floats:
        if pattern.p_value > 0.05:
            return fit.encode_rows(rows)[:, :MAX_TESTED_COLUMNS]
        # The model's own score summarises the columns outside the pattern.
        scores = fit.compute_class_scores(rows, code)
        return np.column_stack([fit.encode_rows(rows)[:, pattern.columns], scores])

    rows = fit.sample_training_rows(MAX_SAMPLE_ROWS, balanced=True)
    actual = fit.dataset.y[rows] == code
    return fit_predict_trees(build_inputs(rows), actual, build_inputs(fit.test_rows))


def _suggest_spline(
    run: Run, fits: Sequence[Run], features: list[str], model_auc: float
) -> Finding | None:
    """Return a finding if splines of `features` clearly improve on `model_auc`, or else None."""
    splined, numeric = run.dataset.column_settings.bend, run.dataset.get_numeric_features(slice(0))
    features = [name for name in features if name in numeric and name not in splined]
    if not features or run.run_config.data.is_generated or run.run_config.model.degree > 1:
        return None
    fix = Fix(f"Let {format_list(features, 2)} bend", {"bend": (*splined, *features)})
    try:
        auc = _compute_refit_auc(fits, 1, fix.changes)
    except InputError:  # too many terms
        return None
    if auc < model_auc + MIN_SPLINE_AUC_GAIN:
        return None
    return Finding(
        "curved",
        "note",
        f"The effect of {format_list(features)} is not a straight line, "
        "so an odds ratio misstates it.",
        f"With a bend, the AUC on unseen rows is {auc:.2f}, against {model_auc:.2f}.",
        fix=fix,
    )


def _suggest_degree(
    run: Run, fits: Sequence[Run], code: int, features: list[str], min_auc: float
) -> Fix | None:
    """Return a fix with the lowest polynomial degree whose refit reaches `min_auc`, or None.

    Each degree is tried on all features, and then on `features` only.
    """
    current, sources = run.run_config.model.degree, run.encoder.sources
    max_terms = min(MAX_FIX_TERMS, len(fits[0].train_rows) / 5)
    for degree in range(current + 1, min(current + 3, 10) + 1):
        candidates = [(len(sources), Fix(f"Use degree {degree}", {"degree": degree}))]
        if features != list(run.dataset.features.columns):
            label = f"Use degree {degree} on {format_list(features, 2)}"
            fix = Fix(label, {"degree": degree, "features": tuple(features)})
            candidates.append((sum(source in features for source in sources), fix))
        for column_count, fix in candidates:
            is_small = count_polynomial_terms(column_count, degree) <= max_terms
            if is_small and _compute_refit_auc(fits, code, fix.changes) >= min_auc:
                return fix
    return None


def _compute_refit_auc(fits: Sequence[Run], code: int, changes: Mapping[str, Any]) -> float:
    """Refit each of `fits` with `changes`, and return the pooled test AUC of class index `code`."""
    trials = []
    for fit in fits:
        train = fit.sample_training_rows(MAX_SAMPLE_ROWS, balanced=True)
        test = fit.test_rows[sample_rows(len(fit.test_rows), MAX_SAMPLE_ROWS)]
        # Folds are never large enough to be sampled, so they keep the dataset that they share.
        is_sampled = len(train) + len(test) < len(fit.train_rows) + len(fit.test_rows)
        split = select_rows(fit, train, test) if is_sampled else fit
        trials.append(refit(split, {**get_surrogate_changes(fit, len(train)), **changes}))
    return pool_test_predictions(trials, code).sweep.auc or 0
