"""Missing values: the choice between imputing and dropping rows, and dependence on the class."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.datasets.columns import Column
from logreg_core.datasets.target import Target
from logreg_core.errors import Finding, Fix
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.formatting import format_count, format_list, format_percent

IMPUTE_FIX = Fix("Fill the gaps from the training rows", {"fill_missing": True})
_DROP_ROWS_FIX = Fix("Leave these rows out", {"fill_missing": False})
_MAX_DROPPED_FRACTION = 0.05  # of any class; dropping fewer rows causes negligible bias
_EMPTY_CLASS_P_VALUE = 1e-5


def _compute_class_fractions(mask: Bools, y: Ints) -> tuple[Floats, Ints]:
    """Return the fraction of each class within `mask`, and the class sizes, ignoring `y` = −1."""
    sizes = np.bincount(y + 1)[1:]
    return np.bincount(y[mask] + 1, minlength=len(sizes) + 1)[1:] / np.maximum(sizes, 1), sizes


def find_class_without_values(column: Column, rows: Ints, target: Target) -> str | None:
    """Return the label of a `target` class for which `column` is missing in all `rows`, or None.

    Most rows of the other classes must have a value, and the difference must be significant.
    """
    if not column.missing_mask.any():
        return None
    fractions, sizes = _compute_class_fractions(~column.missing_mask[rows], target.labels.codes)
    present_fraction = fractions @ sizes / max(1, sizes[fractions > 0].sum())
    p_values = (1 - present_fraction) ** sizes
    is_empty = (fractions == 0) & (p_values < _EMPTY_CLASS_P_VALUE) & (sizes >= 5)
    if present_fraction > 0.5 and is_empty.any():
        return str(target.labels.categories[is_empty.argmax()])
    return None


def is_worth_imputing(column: Column) -> bool:
    """Return whether a mostly empty `column` has enough values to be a feature after imputation."""
    has_enough_values = column.non_missing_count >= max(30, len(column.values) / 10)
    return has_enough_values and (column.is_numeric or column.level_count <= 10)


def resolve_missing_values(
    features: Collection[Column], rows: Ints, target: Target, settings: ColumnSettings
) -> tuple[Bools, bool, list[Finding]]:
    """Return a mask of the usable `rows`, whether to impute `features`, and findings on both.

    Rows with no `target` are dropped. Unless `settings.fill_missing` decides, incomplete rows are
    dropped if they are under 5% of every class, and imputed otherwise.
    """
    y, findings = target.labels.codes.astype(np.intp), []
    is_labelled = y >= 0
    if count := int((~is_labelled).sum()):
        unlabelled = format_count(count, "row")
        summary = f"Left out {unlabelled} with no value for the target “{target.name}”."
        findings.append(Finding("missing", "note", summary))
    missing_masks = {
        column.name: mask
        for column in features
        if column.missing_mask.any() and (mask := column.missing_mask[rows] & is_labelled).any()
    }
    if not missing_masks:
        return is_labelled, bool(settings.fill_missing), findings

    is_incomplete = np.logical_or.reduce(list(missing_masks.values()))
    impute = settings.fill_missing
    if impute is None:
        fractions, _ = _compute_class_fractions(is_incomplete, y)
        impute = bool((fractions >= _MAX_DROPPED_FRACTION).any())
    names = sorted(missing_masks, key=lambda name: missing_masks[name].sum(), reverse=True)
    count, total = int(is_incomplete.sum()), int(is_labelled.sum())
    findings += _report_class_dependence(missing_masks, y, target, impute)
    if impute:
        summary = f"Gaps in {format_list(names)} are filled in {format_count(count, 'row')}."
        explanation = "They get the training rows' median or most common label" + (
            ", and frequent ones a term for “was missing”." if settings.mark_gaps else "."
        )
        finding = Finding("missing", "note", summary, explanation, fix=_DROP_ROWS_FIX)
        return is_labelled, True, [*findings, finding]

    drops_many = count > total / 4
    finding = Finding(
        "missing",
        "warning" if drops_many else "note",
        f"Left out {format_count(count, 'row')} of {total:,} "
        f"with a gap in {format_list(names, conjunction='or')}.",
        "The rows that remain may not be typical." if drops_many else "",
        fix=IMPUTE_FIX,
    )
    return is_labelled & ~is_incomplete, False, [*findings, finding]


def _report_class_dependence(
    missing_masks: Mapping[str, Bools], y: Ints, target: Target, impute: bool
) -> Iterator[Finding]:
    """Yield a warning if missingness depends on the class, by a Bonferroni-corrected χ² test."""
    extremes = {}
    for name, mask in missing_masks.items():
        fractions, sizes = _compute_class_fractions(mask, y)
        overall, tested = mask.sum() / sizes.sum(), np.flatnonzero(sizes >= 10)
        if len(tested) < 2 or mask.sum() < 10 or np.ptp(fractions[tested]) < 0.1:
            continue
        from scipy.special import chdtrc  # slow to import, and seldom needed

        chi_square = sizes[tested] @ (fractions[tested] - overall) ** 2 / (overall * (1 - overall))
        if chdtrc(len(tested) - 1, chi_square) < 0.001 / len(missing_masks):
            extremes[name] = [
                f"{format_percent(fractions[code])} of “{target.labels.categories[code]}”"
                for code in tested[[fractions[tested].argmax(), fractions[tested].argmin()]]
            ]
    if extremes:
        (name, (highest, lowest)), *others = extremes.items()
        suffix = f" So do those of {format_list(dict(others), 4)}." if others else ""
        yield Finding(
            "missing",
            "warning",
            f"The gaps follow the class: “{name}” is missing for {highest} and {lowest}.{suffix}",
            "The model can learn from who has a value."
            if impute
            else "Leaving those rows out tilts the result.",
            "Check that new cases will have gaps for the same reason.",
        )
