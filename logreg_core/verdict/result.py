"""`Verdict`: one sentence on signal, and the findings in order of importance."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import get_args

from logreg_core.assess.intervals import Interval
from logreg_core.datasets.dataset import Dataset
from logreg_core.errors import Finding, Severity
from logreg_core.experiment.settings import RunConfig
from logreg_core.verdict.signal import WEAK_AUC, HoldoutAuc, Signal

# Within a severity, these come first because they change what the sentence means.
PRIORITY_CODES = (
    "diverged",
    "backwards",
    "goal",
    "leak",
    "duplicates",
    "target-guess",
    "scores",
    "curved",
    "split",
    "counts",
    "missing-codes",
    "missing",
    "outliers",
    "no-signal",
)


@dataclass(frozen=True)
class Verdict:
    signal: Signal
    sentence: str
    auc: float | None  # on held-out rows
    interval: Interval | None  # 95% CI; None if a permutation test is used instead
    findings: tuple[Finding, ...]
    checked: str  # a sentence that lists the checks
    p_value: float | None = None  # of the permutation test

    def with_finding(self, finding: Finding) -> "Verdict":
        """Return a copy with `finding` inserted in order of importance."""
        return replace(self, findings=_sort_findings([*self.findings, finding]))


def build_verdict(
    signal: Signal, sentence: str, holdout: HoldoutAuc, findings: Iterable[Finding], checked: str
) -> Verdict:
    """Return a `Verdict` with the AUC of `holdout` and with `findings` deduplicated and sorted.

    `signal` is the signal strength, `sentence` states it, and `checked` lists the checks as text.
    """
    unique = _sort_findings({finding.message: finding for finding in findings}.values())
    return Verdict(
        signal, sentence, holdout.auc, holdout.interval, unique, checked, holdout.p_value
    )


def _sort_findings(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Return `findings` sorted by severity, then by their code's index in `PRIORITY_CODES`."""

    def compute_rank(finding: Finding) -> tuple[int, int]:
        priority = (*PRIORITY_CODES, finding.code).index(finding.code)  # unlisted codes are last
        return get_args(Severity).index(finding.severity), priority

    return tuple(sorted(findings, key=compute_rank))


def describe_signal(config: RunConfig, dataset: Dataset, holdout: HoldoutAuc) -> str:
    """Return the sentence that states the signal strength and AUC of `holdout`.

    `config` and `dataset` are passed to `describe_auc`.
    """
    if holdout.auc is None:
        return f"Signal can't be judged: {holdout.description}."
    moderate = "Weak" if holdout.auc < WEAK_AUC else "Some"
    strength = {"strong": "Strong", "none": "No clear"}.get(holdout.strength, moderate)
    auc = describe_auc(config, dataset, holdout)
    test = "" if holdout.p_value is None else f" (permutation test p = {holdout.p_value:.2g})"
    return f"{strength} signal: {auc}, against 0.5 for chance{test}."


def describe_auc(config: RunConfig, dataset: Dataset, holdout: HoldoutAuc) -> str:
    """Return a phrase with the AUC of `holdout`, its interval and the evaluated `dataset` rows.

    If a multiclass target was binarized and `config` sets no positive class, that class is named.
    """
    auc, split = holdout.auc or 0, dataset.column_settings.split
    # Three decimals where two would round the lower limit to 0.5 or 1, or both limits alike.
    low, high = holdout.interval or (auc, 2.0)
    digits = 3 if high - low < 0.03 or 0 < abs(low - 0.5) < 0.005 or 0.99 < low < 1 else 2
    text = f"AUC {auc:.{digits}f}"
    if holdout.interval and f"{low:.{digits}f}" != f"{high:.{digits}f}":
        text += f" (95% interval {low:.{digits}f} to {high:.{digits}f})"
    if averaged_count := holdout.averaged_class_count:
        subset = (
            "" if averaged_count == len(dataset.classes) else f"{averaged_count} largest of the "
        )
        text = f"mean {text} for the {subset}{len(dataset.classes)} classes"
    text += f" {holdout.description}"
    if split == "time" and holdout.is_cross_validated:
        text += ", each fold tested on later rows"
    elif split not in (None, "random"):
        text += f", {dataset.grouping.description}"
    is_binarized = len(dataset.class_counts) > 2 and dataset.classes[0] not in dataset.class_counts
    if is_binarized and config.columns.positive is None:
        text += f", taking “{dataset.class_names[1]}” as the event"
    return text
