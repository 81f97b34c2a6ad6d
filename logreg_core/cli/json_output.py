"""Format a `CheckResult` as strict JSON."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from logreg_core.assess.comparison import compare_all_pairs
from logreg_core.assess.goals import ThresholdCandidate
from logreg_core.assess.intervals import compute_auc_interval, estimate_auc
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.proportions import ProportionEstimator
from logreg_core.check import CheckResult
from logreg_core.explain.coefficients import build_coefficient_table
from logreg_core.results import Run, find_run

_COEFFICIENT_KEYS = ("intercept", "coefficients", "standard_errors", "coefficient_intervals")


def format_json_lines(result: CheckResult) -> Iterator[str]:
    """Yield the lines that `check --json` prints for `result`. docs/command.md lists the keys."""
    predictions, verdict, choice = result.predictions, result.verdict, result.threshold_choice
    dataset, units = predictions.dataset, predictions.feature_units
    counts, cutoff = (
        predictions.get_counts(result.threshold),
        predictions.get_cutoff(result.threshold),
    )
    # DeLong's standard error treats the rows as independent.
    is_clustered = predictions.cluster_ids is not None
    estimate = estimate_auc(replace(predictions, cluster_ids=None) if is_clustered else predictions)
    document = {
        "rows": len(dataset.table.frame),
        "rows_used": dataset.used_row_count,
        "cases": len(dataset.y),
        "columns": list(dataset.table.frame.columns),
        "target": dataset.target,
        "positive": dataset.classes[predictions.positive_class],
        "features": list(dataset.features.columns),
        "left_out": dict(dataset.exclusion_reasons),
        "classes": dict(dataset.class_counts),
        **_serialize_fit(predictions),
        "threshold": result.threshold,
        "feature_threshold": units
        and {"column": units.name, "flagged": units.find_positive_intervals(cutoff)},
        "goal": choice
        and {
            "holds": choice.is_confident,
            **_serialize_candidate(choice.selected),
            "best_estimate": choice.selected
            and _serialize_candidate(choice.best_estimate or choice.selected),
        },
        "auc": predictions.sweep.auc,
        "auc_interval": compute_auc_interval(predictions),
        "auc_standard_error": estimate.standard_error if estimate else None,
        "average_precision": predictions.sweep.average_precision,
        "precision": counts.precision,
        "recall": counts.recall,
        "confusion": asdict(counts) if len(dataset.classes) == 2 else None,
        **_serialize_comparisons(result),
        "verdict": {
            "signal": verdict.signal,
            "sentence": verdict.sentence,
            "auc": verdict.auc,
            "interval": verdict.interval,
            "p_value": verdict.p_value,
            "checked": verdict.checked,
        },
        "findings": [
            {
                "code": finding.code,
                "severity": finding.severity,
                "message": finding.message,
                "fix": finding.fix and asdict(finding.fix),
            }
            for finding in verdict.findings
        ],
    }
    yield from json.dumps(_replace_non_finite(document), indent=2, allow_nan=False).splitlines()


def _serialize_candidate(candidate: ThresholdCandidate | None) -> dict[str, Any]:
    """Return the keys "threshold" and "expected" (validation metrics); null if no `candidate`."""
    if candidate is None:
        return {"threshold": None, "expected": None}
    validation, expected = candidate.validation_predictions, dict[str, Any]()
    estimator, indices = ProportionEstimator(validation), validation.sweep.find_indices([1])
    for name in ("precision", "recall", "share_flagged"):
        band = estimator.estimate_metric(name, indices).confidence_band
        value, *interval = (array.item() for array in band)
        expected |= {name: value, f"{name}_interval": None if math.isnan(value) else interval}
    return {"threshold": candidate.threshold, "expected": expected}


def _serialize_comparisons(result: CheckResult) -> dict[str, Any]:
    """Return the JSON keys "scores", "comparisons" and "groups" with their values."""
    thresholds = [result.threshold, *[result.column_threshold] * (len(result.comparisons) - 1)]
    scores = {
        name: {
            "auc": predictions.sweep.auc,
            "auc_interval": compute_auc_interval(predictions),
            "average_precision": predictions.sweep.average_precision,
            "direction": "lower" if predictions.scale.is_reversed else "higher",
            "threshold": predictions.scale.resolve_threshold(threshold),
            "confusion": asdict(predictions.get_counts(threshold)),
        }
        for predictions, threshold in zip(result.comparisons, thresholds, strict=True)
        if (name := _get_column_name(predictions))
    }
    comparisons = [
        {
            "a": _get_column_name(pair.a),
            "b": _get_column_name(pair.b),
            "difference": pair.difference,
            "interval": pair.interval,
            "z": pair.z,
            "p_value": pair.p_value,
        }
        for pair in compare_all_pairs(result.comparisons)
    ]
    groups = {
        level: {
            "rows": len(predictions.actual),
            "confusion": asdict(predictions.get_counts(result.threshold)),
            "auc": predictions.sweep.auc,
        }
        for level, predictions in (result.groups.by_level if result.groups else {}).items()
    }
    return {"scores": scores, "comparisons": comparisons, "groups": groups}


def _get_column_name(predictions: Predictions) -> str | None:
    """Return the name of the prediction column, or None for a fitted model."""
    return predictions.scale.name if predictions.scale.is_prediction_column else None


def _serialize_fit(predictions: Predictions) -> dict[str, Any]:
    """Return the JSON entries for the split and the model; mostly null for a prediction column."""
    if not (run := find_run(predictions)):
        nulls = dict.fromkeys(("split", "firth", "l2", *_COEFFICIENT_KEYS))
        return {"training_rows": 0, "test_rows": len(predictions.rows), **nulls}
    settings = run.dataset.column_settings
    return {
        "training_rows": len(run.train_rows),
        "test_rows": len(run.test_rows),
        "split": {"kind": settings.split, "column": next(iter(settings.split_by), None)},
        "firth": run.model.params.firth,
        "l2": run.model.params.l2,
        **_serialize_coefficients(run),
    }


def _serialize_coefficients(run: Run) -> dict[str, Any]:
    """Return the `_COEFFICIENT_KEYS` entries for `run`; all null for more than two classes."""
    if len(run.dataset.classes) > 2:
        return dict.fromkeys(_COEFFICIENT_KEYS)
    table = build_coefficient_table(run)
    terms, estimates = list(table.terms), table.estimates
    if "intercept" in terms[1:]:  # a column of that name must not overwrite the intercept's key
        terms[terms.index("intercept", 1)] += " (column)"
    values = (
        float(table.values[0]),
        dict(zip(terms[1:], table.values[1:].tolist(), strict=True)),
        estimates and dict(zip(terms, estimates.standard_errors.tolist(), strict=True)),
        estimates and dict(zip(terms, estimates.interval.T.tolist(), strict=True)),
    )
    return dict(zip(_COEFFICIENT_KEYS, values, strict=True))


def _replace_non_finite(value: Any) -> Any:
    """Return `value` with None for every nested NaN or infinity, which JSON cannot represent."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_replace_non_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
