"""`judge`, the entry point, and the verdict on a fitted model."""

from collections.abc import Iterable
from itertools import chain

from logreg_core.assess.predictions import Predictions
from logreg_core.errors import Finding
from logreg_core.formatting import join_phrases
from logreg_core.learn.history import FitStatus
from logreg_core.learn.threads import limit_blas_threads
from logreg_core.pipeline import ProgressCallback
from logreg_core.results import Run, find_run
from logreg_core.verdict import sample_size, suspicious_values
from logreg_core.verdict.duplicates import check_duplicates
from logreg_core.verdict.leaks import check_leaks
from logreg_core.verdict.multicollinearity import check_multicollinearity
from logreg_core.verdict.nonlinearity import Nonlinearity, detect_nonlinearity
from logreg_core.verdict.perfect_auc import check_perfect_auc
from logreg_core.verdict.prediction_columns import judge_prediction_columns
from logreg_core.verdict.result import Verdict, build_verdict, describe_auc, describe_signal
from logreg_core.verdict.signal import WEAK_AUC, HoldoutAuc, Signal, estimate_holdout_auc
from logreg_core.verdict.training import list_training_findings


@limit_blas_threads()
def judge(predictions: Predictions | Run, progress: ProgressCallback | None = None) -> Verdict:
    """Return the verdict on the model or prediction columns behind `predictions`, or on a run.

    For a model, the evaluated rows and positive class of `predictions` do not affect the verdict.
    `progress` receives the completed fraction of any cross-validation.
    """
    if isinstance(predictions, Run):
        return _judge_run(predictions, progress)
    run = find_run(predictions)
    return _judge_run(run, progress) if run else judge_prediction_columns(predictions)


def _judge_run(run: Run, progress: ProgressCallback | None) -> Verdict:
    """Return the `Verdict` on `run`: its signal strength by holdout AUC, and all findings."""
    config, dataset, checks = run.run_config, run.dataset, _run_checks(run)
    findings = [*dataset.table.findings, *dataset.findings, *list_training_findings(run)]
    findings += chain(*checks.values())
    if run.model.status is FitStatus.DIVERGED:
        holdout = HoldoutAuc(description="training diverged, so the model's scores mean nothing")
    else:
        holdout = estimate_holdout_auc(run, progress)

    serious_codes = {finding.code for finding in findings if finding.severity == "serious"}
    signal, sentence = holdout.strength, describe_signal(config, dataset, holdout)
    if reason := _explain_suspect_signal(serious_codes, signal):
        auc = describe_auc(config, dataset, holdout)
        signal, sentence = "suspect", f"Not to be trusted: {auc}, but {reason}."
    elif "diverged" not in serious_codes:
        findings += check_perfect_auc(run, holdout)
        if holdout.fits:
            checks["curved patterns"] = ()
        if nonlinearity := detect_nonlinearity(run, holdout):
            findings.append(nonlinearity.finding)
            is_major = nonlinearity.finding.severity != "note" and len(dataset.classes) == 2
            if signal == "none" or is_major:
                holdout, sentence = nonlinearity.holdout, _describe_nonlinearity(run, nonlinearity)
                signal = holdout.strength
    if signal == "none":
        findings.append(_build_no_signal_finding(holdout))
    checked = f"Checked for {join_phrases(list(checks))}."
    return build_verdict(signal, sentence, holdout, findings, checked)


def _run_checks(run: Run) -> dict[str, Iterable[Finding]]:
    """Return the findings of each data check that applies to `run`, by its displayed label."""
    config, dataset, zero_counts = run.run_config, run.dataset, {}
    checks: dict[str, Iterable[Finding]] = {}
    # The bundled datasets are known to have no leaks, and synthetic data has no column to exclude.
    if config.data.source == "file":
        checks["leaks"] = check_leaks(run)
    if not config.data.is_generated:
        zero_counts = suspicious_values.count_sentinel_zeros(dataset)
        if config.columns.split is None:  # `prepare_dataset` has run this check
            checks["rows that belong together"] = ()
        checks["gaps in disguise"] = suspicious_values.check_sentinel_zeros(dataset, zero_counts)
        checks["copied rows"] = check_duplicates(dataset, run.test_rows)
        checks["features that repeat others"] = check_multicollinearity(run)
    checks["outliers"] = suspicious_values.check_outliers(dataset, zero_counts)
    checks["rare classes"] = chain(
        sample_size.check_imbalance(dataset),
        sample_size.check_rare_classes(dataset),
        sample_size.check_rare_levels(dataset),
    )
    checks["too few rows"] = chain(
        sample_size.check_rows_per_term(run), sample_size.check_test_set_size(run)
    )
    return checks


def _explain_suspect_signal(serious_codes: set[str], signal: Signal) -> str | None:
    """Return why a finding in `serious_codes` makes `signal` unreliable, or None if none does."""
    if "leak" in serious_codes and signal != "unknown":
        return "a feature gives the target away"
    if "shared-subjects" in serious_codes and signal != "unknown":
        return "most test rows are of subjects that it was trained on"
    if "duplicates" in serious_codes and signal in ("strong", "some"):
        return "most test rows are copies of training rows"
    return None


def _describe_nonlinearity(run: Run, nonlinearity: Nonlinearity) -> str:
    """Return the verdict sentence that compares the flexible model's AUC with that of `run`."""
    model = "a line" if run.run_config.model.degree == 1 else "this model"
    auc = describe_auc(run.run_config, run.dataset, nonlinearity.holdout)
    return (
        f"Signal that {model} can't follow: a flexible model reaches "
        f"{auc}, against {nonlinearity.model_auc:.2f} for this one."
    )


def _build_no_signal_finding(holdout: HoldoutAuc) -> Finding:
    """Return a warning that the `holdout` AUC is indistinguishable from chance."""
    if (holdout.auc or 0) >= WEAK_AUC:
        explanation, advice = "There may be signal that so few rows can't show.", "Add rows."
    else:
        explanation = "These features seem to say little about the target."
        advice = "Check the target, and try other features."
    summary = "Luck alone could rank the unseen rows as well as the model does."
    return Finding("no-signal", "warning", summary, explanation, advice)
