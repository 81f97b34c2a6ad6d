"""Generate a scikit-learn script, with its data, that reproduces the displayed metrics."""

import io
import textwrap
import zipfile
from pathlib import Path
from pprint import pformat
from typing import Any

import numpy as np

from logreg_core.assess.predictions import Predictions
from logreg_core.evaluation import evaluate_run
from logreg_core.explain import sklearn_comparison
from logreg_core.explain.sklearn_comparison import RowScaledPenalty, SklearnEquivalent
from logreg_core.export.dataframes import append_columns, decode_labels
from logreg_core.export.spreadsheet import encode_csv, escape_csv_texts
from logreg_core.learn.history import FitStatus
from logreg_core.results import get_run

_TEMPLATE_PATH = Path(__file__).with_name("reproduce.py.jinja")
DECIMALS = 4  # of the printed metrics
MAX_LINE_LENGTH = 100


def build_script_archive(predictions: Predictions, threshold: float | None) -> bytes:
    """Return a zip of data.csv and a script that prints `predictions`' metrics at `threshold`."""
    run, dataset = get_run(predictions), predictions.dataset
    labels = decode_labels(dataset.y, dataset.classes)
    frame = append_columns(dataset.features, {dataset.target: labels})
    frame = append_columns(frame, {"split": np.where(run.is_test, "test", "train")})
    script = _render_script(predictions, threshold, escape_csv_texts(frame.columns))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("reproduce.py", script)
        archive.writestr("data.csv", encode_csv(frame))
    return buffer.getvalue()


def _render_script(predictions: Predictions, threshold: float | None, header: list[str]) -> str:
    """Return reproduce.py for a CSV file with `header`: the features, the target and the split."""
    from jinja2 import Environment, StrictUndefined  # not needed at startup

    run, scale = get_run(predictions), predictions.scale
    model, encoder, features = run.model, run.encoder, run.dataset.features
    estimator, mismatch_reason = _find_matching_estimator(predictions, threshold)
    parameters = estimator.parameters.values() if estimator else ()
    csv_names = dict(zip(features.columns, header[:-2], strict=True))
    environment = Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    # User data enters the script only through this filter, as literals.
    environment.filters["constant"] = _format_constant
    return environment.from_string(_TEMPLATE_PATH.read_text(encoding="utf-8")).render(
        features=header[:-2],
        target=header[-2],
        split_column=header[-1],
        classes=escape_csv_texts(run.dataset.classes),
        positive=predictions.positive_class,
        levels={csv_names[name]: escape_csv_texts(each) for name, each in encoder.levels.items()},
        imputation_values={
            csv_names[name]: escape_csv_texts([value])[0] if isinstance(value, str) else value
            for name, value in encoder.imputation_values.items()
            if features[name].hasnans
        },
        terms=[(term.kind, term.source, term.parents, term.knots) for term in encoder.terms],
        feature_indices={name: index for index, name in enumerate(encoder.imputation_values)},
        split_description=run.split_description,
        has_terms=bool(model.feature_transform.terms),
        redundant=np.flatnonzero(np.logical_not(model.feature_transform.kept_mask)).tolist(),
        params=model.params,
        strategy=model.strategy,
        default_cutoff=model.default_cutoff,
        estimator=estimator and estimator.name,
        arguments=estimator and estimator.format_arguments(),
        uses_row_count=any(isinstance(value, RowScaledPenalty) for value in parameters),
        mismatch_lines=textwrap.wrap(mismatch_reason, MAX_LINE_LENGTH - 2),
        weights=model.theta.T.tolist(),
        scale_name=scale.name,
        is_sigmoid=scale.is_sigmoid,
        threshold=float(scale.resolve_threshold(threshold)),
        is_in_sample=predictions.is_in_sample,
        rows_label=predictions.rows_label,
        decimals=DECIMALS,
    )


def _find_matching_estimator(
    predictions: Predictions, threshold: float | None
) -> tuple[SklearnEquivalent | None, str]:
    """Return (scikit-learn estimator, "") if it gives the same metrics, else (None, reason)."""
    run = get_run(predictions)
    if reason := sklearn_comparison.explain_no_equivalent(run.model):
        return None, reason
    if run.model.status is FitStatus.DIVERGED:
        return None, "The run diverged, and scikit-learn's solvers would not."
    if run.model.status is FitStatus.OUT_OF_STEPS:
        return None, "The run has not converged, and scikit-learn's solvers would go further."
    fit = sklearn_comparison.fit_sklearn_equivalent(run)
    if not fit.is_warning_free:
        return None, "scikit-learn's solver warns that it has trouble with this fit."
    rows = "train" if predictions.is_in_sample else "test"
    refitted = evaluate_run(fit.run, rows, run.dataset.classes[predictions.positive_class])
    if _compute_fingerprint(refitted, threshold) != _compute_fingerprint(predictions, threshold):
        return None, "scikit-learn stops at a slightly different point, which changes some numbers."
    return fit.equivalent, ""


def _compute_fingerprint(predictions: Predictions, threshold: float | None) -> tuple[Any, ...]:
    """Return the values that determine the script's output."""
    run, sweep = get_run(predictions), predictions.sweep
    return (
        (predictions.scores >= predictions.get_cutoff(threshold)).tobytes(),
        run.predicted_classes[predictions.rows].tobytes() if len(run.class_names) > 2 else None,
        *(round(area or 0, DECIMALS) for area in (sweep.auc, sweep.average_precision)),
    )


def _format_constant(value: Any, name: str) -> str:
    """Return the Python statement `name = value`, wrapped to the line length."""
    prefix = f"{name} = "
    literal = pformat(value, width=MAX_LINE_LENGTH - len(prefix), compact=True, sort_dicts=False)
    return prefix + literal.replace("\n", "\n" + " " * len(prefix))
