"""From the target column to classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from logreg_core.arrays import Bools, Ints
from logreg_core.datasets.columns import Column
from logreg_core.datasets.outcome import (
    are_states,
    bare_codes,
    choose_target_cutoff,
    detect_positive_label,
    detect_target,
    is_named_outcome,
    larger_is_event,
    likely_targets,
)
from logreg_core.errors import Finding, Fix, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.formatting import format_count, format_list
from logreg_core.io.spelling import format_label, match_name
from logreg_core.limits import MAX_CLASSES

MOST_RIVALS = 3  # that get a button
MISSING_VALUE_ADVICE = "Fill the gaps or choose other features."


@dataclass(frozen=True)
class Target:
    """A label for each row of the table."""

    name: str
    labels: pd.Categorical
    cutoff: float | None = None
    findings: tuple[Finding, ...] = ()

    def count_classes(self, rows: Bools | slice = slice(None)) -> dict[str, int]:
        codes = self.labels.codes[rows]
        counts = np.bincount(codes + 1, minlength=len(self.labels.categories) + 1)[1:]
        return dict(zip(self.labels.categories, counts.tolist(), strict=True))


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    positive: str
    codes: Ints  # for each row of the table; −1 if it has no class
    findings: tuple[Finding, ...]


def choose_target(
    columns: Mapping[str, Column], choices: ColumnSettings, events: Sequence[Column] = ()
) -> Target:
    """`events` are counts that stand beside their opposites, and so could be the target too."""
    free = [column for name, column in columns.items() if name not in (choices.features or ())]
    column = detect_target(free) if choices.target is None else columns[choices.target]
    if column is None:
        raise InputError(
            "No column can be the target: it needs at least two classes, or numbers to cut, "
            "and can't be a feature too."
        )
    target = build_target(column, choices.target_cut)
    if choices.target is not None:
        return target
    paired = [] if is_named_outcome(column) else [c for c in events if c in free]
    others = dict.fromkeys([*paired, *likely_targets(free)[1:]])
    rivals = [other.name for other in others if other is not column]
    if not rivals:
        return target
    return replace(target, findings=(_guess_finding(column.name, rivals), *target.findings))


def _guess_finding(name: str, rivals: list[str]) -> Finding:
    use_other, *use_others = (
        Fix(f"Use “{other}”", {"target": other}) for other in rivals[:MOST_RIVALS]
    )
    return Finding(
        "target-guess",
        "warning",
        f"The target “{name}” is a guess: "
        f"it could also be {format_list(rivals, MOST_RIVALS, 'or')}.",
        fix=use_other,
        other_fixes=(*use_others, Fix("It is right", {"target": name})),
    )


def build_target(column: Column, cut: float | None) -> Target:
    name = column.name
    if column.level_count < 2:
        held = f"only one class, {format_list(column.labels.categories)}"
        raise InputError(
            f"The target “{name}” has {held if column.level_count else 'no values'}. "
            "Choose a column with at least two classes."
        )
    if not column.can_be_target:
        raise InputError(
            f"The target “{name}” has more than {MAX_CLASSES} classes. "
            "Choose a column with fewer, or group its labels."
        )
    if cut is None and not column.is_continuous:
        return Target(name, column.labels)
    no_cut = Fix("Remove the cut", {"target_cut": None})
    if not column.is_numeric:
        raise InputError(f"The target “{name}” is not numeric, so it can't be cut.", no_cut)

    values = column.values.to_numpy(dtype=np.float64)
    usual = choose_target_cutoff(values)
    cut = usual if cut is None else cut
    lowest, highest = np.nanmin(values), np.nanmax(values)
    if not lowest < cut <= highest:
        raise InputError(
            f"A cut at {format_label(cut)} leaves one class, since “{name}” runs from "
            f"{format_label(lowest)} to {format_label(highest)}. Choose a cut between them.",
            no_cut,
        )
    findings: tuple[Finding, ...] = ()
    if column.is_continuous and cut == usual:
        seen = f"The target “{name}” is a measurement, so it was cut in two at {format_label(cut)}."
        advice = "Set a cut that means something to you, or choose another target."
        findings = (Finding("target-cut", "note", seen, advice=advice),)
    sides: pd.Index = pd.Index([f"< {format_label(cut)}", f"≥ {format_label(cut)}"])
    codes = np.where(np.isnan(values), -1, values >= cut)
    return Target(name, pd.Categorical.from_codes(codes, sides), cut, findings)


def find_classes(
    target: Target, usable: Bools, choices: ColumnSettings, missing_advice: str
) -> Classes:
    """The classes among the usable rows. One row can't be both trained and tested on."""
    whole, counts = target.count_classes(), target.count_classes(usable)
    common = [label for label, count in counts.items() if count > 1]
    rare = [label for label in counts if label not in common]
    if len(common) < 2:
        held = ", ".join(f"“{label}” has {count:,}" for label, count in list(counts.items())[:6])
        gaps_to_blame = not choices.fill_missing and sum(n > 1 for n in whole.values()) > 1
        raise InputError(
            f"The target “{target.name}” needs two classes with at least two usable rows each, "
            f"but {held}. " + (missing_advice if gaps_to_blame else "Add more rows."),
            Fix("Fill the gaps", {"fill_missing": True}) if gaps_to_blame else None,
        )

    findings = _rare_findings(rare, whole)
    if choices.positive is not None:
        positive = _find_positive(choices.positive, target.name, common, rare)
    elif target.cutoff is not None:
        positive = common[-1]
    else:
        positive = detect_positive_label({label: whole[label] for label in common}, target.name)
        if pair := bare_codes(common):
            findings += (_code_finding(target.name, pair, positive, whole),)
        elif len(common) > 2 and (choices.one_vs_rest or are_states(common, target.name)):
            findings += (_state_finding(target.name, common, positive, choices.one_vs_rest),)

    names: tuple[str, ...]
    if choices.one_vs_rest and len(common) > 2:
        names = (f"not {positive}", positive)
        positions, rare = [int(label == positive) for label in counts], []
    else:
        names = tuple(sorted(common, key=positive.__eq__) if len(common) == 2 else common)
        positions = [names.index(label) if label in names else -1 for label in counts]
    codes = np.array([*positions, -1], dtype=np.intp)[target.labels.codes]
    codes[~usable] = -1
    return Classes(names, positive, codes, findings)


def _code_finding(name: str, codes: list[str], positive: str, counts: dict[str, int]) -> Finding:
    [other] = set(codes) - {positive}
    of_outcome = larger_is_event(name)
    rule = "larger" if of_outcome or counts[positive] == counts[other] else "rarer"
    # An event is usually the rarer code too. If it isn't, 1 may stand for yes and 2 for no.
    doubtful = of_outcome and counts[positive] > counts[other]
    return Finding(
        "target-guess",
        "warning" if doubtful else "note",
        f"“{name}” is coded {codes[0]} and {codes[1]}. That the {rule} code, {positive}, "
        "is the event is a guess.",
        f"If {other} is the event, every odds ratio points the other way.",
        fix=Fix(f"Use {other} as the event", {"positive": other}),
        other_fixes=(Fix("It is right", {"positive": positive}),),
    )


def _state_finding(name: str, labels: list[str], positive: str, merged: bool) -> Finding:
    """No rule finds the event: 2 is death in one study, and alive or a rival cause in the next."""
    others = [label for label in labels if label != positive]
    fixes = [
        Fix(f"Use “{label}” against the rest", {"positive": label, "one_vs_rest": True})
        for label in others[::-1][:MOST_RIVALS]
        if label != "0"
    ]
    if labels[0] == "0" and all(map(str.isdecimal, labels)):
        any_event = {"target_cut": float(labels[1]), "positive": None}
        fixes.append(Fix("Use all but “0” as the event", any_event))
    keep = "It is right" if merged else f"Use “{positive}” against the rest"
    fixes.append(Fix(keep, {"positive": positive, "one_vs_rest": True}))
    return Finding(
        "target-guess",
        "warning" if merged else "note",
        f"“{name}” has {len(labels)} classes. That “{positive}” is the event is a guess.",
        f"Every figure counts {format_list(others, MOST_RIVALS)} as no event."
        if merged
        else "All are modelled, but precision, recall and the threshold start on that one.",
        fix=fixes[0],
        other_fixes=tuple(fixes[1:]),
    )


def _find_positive(wanted: str, target: str, common: list[str], rare: list[str]) -> str:
    label = match_name(wanted, common + rare)
    if label is not None and label in common:
        return label
    problem = "no class" if label is None else "fewer than two usable rows of the class"
    raise InputError(
        f"The target “{target}” has {problem} {format_list([wanted])}. "
        f"Choose from {format_list(common)}.",
        Fix("Guess the positive class", {"positive": None}),
    )


def _rare_findings(rare: list[str], whole: dict[str, int]) -> tuple[Finding, ...]:
    if not rare:
        return ()
    rows = format_count(sum(whole[label] for label in rare), "row")
    finding = Finding(
        "rare-class",
        "warning",
        f"Left out the {'class' if len(rare) == 1 else 'classes'} {format_list(rare)} ({rows}).",
        "A class needs two usable rows, one to train on and one to test on.",
        "If it is a typing error, correct it in the file.",
    )
    return (finding,)
