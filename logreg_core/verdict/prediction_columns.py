"""The verdict on prediction columns, which are evaluated without fitting a model."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from logreg_core.arrays import count_distinct
from logreg_core.assess.intervals import compute_auc_interval
from logreg_core.assess.predictions import Predictions, Source
from logreg_core.assess.significance import compute_permutation_p_value
from logreg_core.datasets.scores import FIT_MODEL_FIX
from logreg_core.datasets.split import FOLD_COUNT, Splitter
from logreg_core.errors import Finding, Fix
from logreg_core.evaluation import evaluate_compared_column
from logreg_core.experiment.settings import RunConfig
from logreg_core.formatting import format_count, join_phrases
from logreg_core.verdict.perfect_auc import PERFECT_AUC, count_minority_rows
from logreg_core.verdict.result import Verdict, build_verdict, describe_auc, describe_signal
from logreg_core.verdict.sample_size import check_imbalance
from logreg_core.verdict.signal import MIN_CLUSTERS_PER_CLASS, MIN_TEST_ROWS_PER_CLASS, HoldoutAuc

MAX_PERMUTATION_ROWS = 4000


def judge_prediction_columns(predictions: Predictions) -> Verdict:
    """Return the verdict on all prediction columns of the dataset of `predictions`.

    Its sentence and AUC describe `predictions`, which are those of the first column.
    """
    source, dataset = predictions.source, predictions.dataset
    _, *others = dataset.prediction_columns.items()
    columns = [predictions]
    columns += (evaluate_compared_column(predictions, source, *item) for item in others)
    holdouts = [_estimate_column_auc(column) for column in columns]
    findings = [*dataset.table.findings, _build_direction_finding(columns), *dataset.findings]
    findings += check_imbalance(dataset)
    for column, holdout in zip(columns, holdouts, strict=True):
        findings += _check_column(column, holdout, source)
    holdout = holdouts[0]
    signal, sentence = holdout.strength, describe_signal(source.run_config, dataset, holdout)
    if _is_below_chance(holdout):
        auc = describe_auc(source.run_config, dataset, holdout)
        signal, sentence = "suspect", f"The score runs backwards: {auc}, below 0.5 for chance."
    elif signal == "none":
        summary = f"Luck alone could rank the rows as well as {predictions.name} does."
        advice = "Check the target, or add rows."
        findings.append(Finding("no-signal", "warning", summary, advice=advice))
    checked = (
        "Checked for a reversed or perfect score, rows that belong together and rare classes. "
        "If its model was fitted to these rows, every figure flatters it."
    )
    return build_verdict(signal, sentence, holdout, findings, checked)


def _build_direction_finding(columns: Sequence[Predictions]) -> Finding:
    """Return the note that says whether high or low values of each column mean positive."""
    first, phrases = columns[0], []
    for direction, is_reversed in ("higher", False), ("lower", True):
        if names := [column.name for column in columns if column.scale.is_reversed == is_reversed]:
            phrases.append(f"a {direction} {join_phrases(names, 'or')}")
    summary = (
        f"No model is fitted: {' or '.join(phrases)} is taken to mean “{first.positive_name}”."
    )
    fix = _build_reversal_fix(first.source.run_config, first.scale.name, "Reverse")
    return Finding("scores", "note", summary, fix=fix, other_fixes=(FIT_MODEL_FIX,))


def _estimate_column_auc(predictions: Predictions) -> HoldoutAuc:
    """Return the AUC of a prediction column on all rows, with an interval or a p-value."""
    actual, clusters = predictions.actual, predictions.cluster_ids
    if (minority_count := count_minority_rows(predictions)) < FOLD_COUNT:
        return HoldoutAuc(description=f"that takes at least {FOLD_COUNT} rows of each class")
    auc = predictions.sweep.auc
    description = f"for {predictions.name} on all {len(actual):,} {predictions.row_noun}s"
    if clusters is not None:
        cluster_count = min(count_distinct(clusters[mask]) for mask in (actual, ~actual))
        if cluster_count < MIN_CLUSTERS_PER_CLASS:
            return HoldoutAuc(None, f"that takes {MIN_CLUSTERS_PER_CLASS} groups of each class")
    elif minority_count < MIN_TEST_ROWS_PER_CLASS:
        y = actual.astype(np.intp)
        rows = Splitter(y).sample_rows(MAX_PERMUTATION_ROWS, balanced=True)
        ranks = pd.DataFrame(predictions.scores[rows]).rank().to_numpy(dtype=float)
        return HoldoutAuc(auc, description, p_value=compute_permutation_p_value(ranks, y[rows]))
    return HoldoutAuc(auc, description, compute_auc_interval(predictions))


def _is_below_chance(holdout: HoldoutAuc) -> bool:
    """Return whether the AUC of `holdout` is significantly below 0.5."""
    if holdout.auc is None or holdout.auc >= 0.5:
        return False
    if holdout.p_value is not None:
        return holdout.p_value <= 0.05
    return not holdout.interval or holdout.interval[1] < 0.5


def _check_column(column: Predictions, holdout: HoldoutAuc, source: Source) -> Iterator[Finding]:
    """Yield a finding if `holdout`, the AUC of prediction `column`, is below chance or perfect."""
    dataset, auc = source.dataset, holdout.auc or 0
    if _is_below_chance(holdout):
        assumed, observed = ("lower", "higher") if column.scale.is_reversed else ("higher", "lower")
        swap = Fix(f"Make “{column.negative_name}” positive", {"positive": dataset.classes[0]})
        yield Finding(
            "backwards",
            "serious",
            f"In {column.name}, {observed} values go with “{column.positive_name}”, "
            f"and not {assumed} ones.",
            f"Read that way, its AUC would be {1 - auc:.2f}.",
            "Reverse it, or choose the class that it is a score for.",
            _build_reversal_fix(source.run_config, column.scale.name, f"Flag {observed} values"),
            (swap,) if dataset.classes[0] in dataset.class_counts else (),
        )
    elif auc >= PERFECT_AUC:
        count = count_minority_rows(column)
        is_small, rows = count < MIN_TEST_ROWS_PER_CLASS, format_count(count, "row")
        yield Finding(
            "perfect-score",
            "note" if is_small else "warning",
            f"{column.name} separates the classes almost without a mistake.",
            f"With only {rows} on one side, that can't tell perfect from good."
            if is_small
            else "That is rare, unless its model was fitted to these rows or the class was worked "
            "out from the score.",
            "Check it on new rows.",
        )


def _build_reversal_fix(config: RunConfig, name: str, label: str) -> Fix:
    """Return a fix with `label` that toggles the direction of column `name` in `config`."""
    reversed_names = config.columns.lower
    others = tuple(other for other in reversed_names if other != name)
    return Fix(label, {"lower": others if name in reversed_names else (*others, name)})
