"""Findings that explain an AUC of 1.0 when no leak was detected."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from logreg_core.assess.predictions import Predictions
from logreg_core.assess.sweep import threshold_sweep
from logreg_core.datasets.split import Splitter
from logreg_core.errors import Finding, Fix
from logreg_core.evaluation import evaluate_run
from logreg_core.formatting import format_count, format_list
from logreg_core.results import Run
from logreg_core.verdict.signal import DEFAULT_TEST_SIZE, MIN_TEST_ROWS_PER_CLASS, HoldoutAuc

PERFECT_AUC = 0.9995  # rounds to 1.000
SAMPLE_ROWS = 2_000

_build_finding = partial(Finding, "perfect-score")


def check_perfect_auc(run: Run, holdout: HoldoutAuc) -> Iterator[Finding]:
    """Yield a finding with the likely cause if `holdout` or a class of `run` has an AUC of 1.0."""
    classes = run.dataset.classes
    tested = classes if len(classes) > 2 else classes[1:]
    perfect = [name for name in tested if _is_perfect(evaluate_run(run, focus=name))]
    if not perfect:
        if (holdout.auc or 0) >= PERFECT_AUC:
            summary = f"The AUC is 1.0 {holdout.description}."
            yield _build_separability_finding(run, summary, affects_all_classes=True)
        return
    predictions = evaluate_run(run, focus=perfect[0])
    subject = f"The AUC of {format_list(perfect, 3)}" if len(classes) > 2 else "The AUC"
    summary = f"{subject} is 1.0 on the {len(predictions.rows):,} {predictions.rows_label}."
    if not len(run.test_rows):
        yield _build_finding(
            "warning",
            summary,
            "The model was fitted to these same rows, and enough terms can fit any labels.",
            "Judge it on rows that it has not seen.",
            Fix("Hold out test rows", {"test_size": DEFAULT_TEST_SIZE}),
        )
    elif (count := count_minority_rows(predictions)) < MIN_TEST_ROWS_PER_CLASS:
        rows = format_count(count, "row")
        explanation = f"With only {rows} on one side, it can't tell perfect from good."
        yield _build_finding("note", summary, explanation, "Expect some mistakes on new rows.")
    else:
        yield _build_separability_finding(run, summary, len(perfect) == len(tested))


def count_minority_rows(predictions: Predictions) -> int:
    """Return the smaller of the positive and negative row counts of `predictions`."""
    return int(np.bincount(predictions.actual, minlength=2).min())


def _is_perfect(predictions: Predictions) -> bool:
    """Return whether the AUC of `predictions` rounds to 1.000."""
    # A sample rejects nearly every class, which avoids sorting all rows once per class.
    sample = Splitter(predictions.actual.astype(np.intp)).sample_rows(SAMPLE_ROWS, balanced=True)
    sample_auc = threshold_sweep(predictions.actual[sample], predictions.scores[sample]).auc
    return (sample_auc or 0) >= 0.99 and (predictions.sweep.auc or 0) >= PERFECT_AUC


def _build_separability_finding(run: Run, summary: str, affects_all_classes: bool) -> Finding:
    """Return a note on near-perfect separation; a warning if it affects all classes of a file."""
    if run.run_config.data.source != "file":
        return _build_finding("note", summary, "In this data the classes hardly overlap.")
    return _build_finding(
        "warning" if affects_all_classes else "note",
        summary,
        "Either the classes are truly that far apart, which is rare, or the target was worked out "
        "from the features.",
        "Check how it was made, and that every feature is known before the outcome.",
    )
