"""Target leakage: columns that alone determine the class of all rows, or of most of one class."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.intervals import compute_proportion_interval, compute_wilson_interval
from logreg_core.assess.sweep import threshold_sweep
from logreg_core.datasets.columns import Column
from logreg_core.datasets.split import Splitter
from logreg_core.datasets.target import build_target
from logreg_core.errors import Finding, Fix
from logreg_core.formatting import format_list, format_percent
from logreg_core.io.spelling import format_label
from logreg_core.results import Run

MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 1_000, 4_000
MAX_SAMPLE_CELLS = 500_000
MIN_CLASS_ROWS = 8  # on fewer, legitimate features often separate a class perfectly
MAX_CODE_LEVELS = 20  # a numeric column with at most this many values may be categorical
PARTIAL_LEAK_SAMPLE_ROWS = 20_000
MIN_PARTIAL_LEAK_ROWS = 15  # in the constant class, and among the rows that differ from it


def check_leaks(run: Run) -> Iterator[Finding]:
    """Yield findings on the columns of `run` whose values or missingness determine the target."""
    dataset, train = run.dataset, run.train_rows
    features = list(dataset.features.columns)
    # Skip excluded columns if the user chose the features, or if a finding already reports them.
    is_reported = any(finding.code == "leak" for finding in dataset.findings)
    skips_excluded = is_reported or run.run_config.columns.features is not None
    excluded = [] if skips_excluded else list(dataset.exclusion_reasons)
    by_value = _find_leaks(dataset.features, train, dataset.y[train], _compute_value_accuracy)
    columns = dataset.table.frame[features + excluded]
    by_missingness = _find_leaks(
        columns, *_select_non_test_rows(run), _compute_missingness_accuracy
    )
    accuracies = by_missingness | by_value

    if leaks := {name: accuracies[name] for name in features if name in accuracies}:
        yield _build_leak_finding(
            run, leaks, _describe_leaks(leaks, by_missingness, dataset.target)
        )
    if len(dataset.classes) == 2:
        yield from _check_partial_leaks(run, [name for name in features if name not in leaks])
    if leaks := {name: accuracies[name] for name in excluded if name in accuracies}:
        yield Finding(
            "leak",
            "note",
            _describe_leaks(leaks, by_missingness, dataset.target),
            "Such a column is usually recorded after the outcome.",
            "It is not among the features; keep it out.",
        )


def build_exclusion_fix(run: Run, names: Collection[str]) -> Fix | None:
    """Return the fix that removes the features `names` from `run`, or None if none would remain."""
    others = tuple(name for name in run.dataset.features if name not in names)
    return Fix(f"Leave out {format_list(names, 2)}", {"features": others}) if others else None


def _build_leak_finding(run: Run, names: Collection[str], summary: str) -> Finding:
    """Return a serious target leakage finding, with a fix that excludes the features `names`."""
    return Finding(
        "leak",
        "serious",
        summary,
        "Such a column is usually made from the target or recorded after it, and new cases won't "
        "have it.",
        "Leave it out, unless it is truly known before the outcome.",
        build_exclusion_fix(run, names),
    )


def _describe_leaks(leaks: dict[str, float], by_missingness: Collection[str], target: str) -> str:
    """Return the summary sentence for `leaks`, which maps column names to balanced accuracies."""
    names = format_list(leaks) if len(leaks) == 1 else f"each of {format_list(leaks)}"
    is_missingness = all(name in by_missingness for name in leaks)
    subject = f"Whether {names} is filled in" if is_missingness else f"Taken alone, {names}"
    accuracy = min(leaks.values())
    fraction = "all" if accuracy == 1 else format_percent(accuracy)
    return f"{subject} tells “{target}” for {fraction} of the rows."


def _select_non_test_rows(run: Run) -> tuple[Ints, Ints]:
    """Return the table indices and class codes of the labelled rows outside the test set.

    Rows that were dropped for a missing value are included, as their missingness may be the leak.
    """
    dataset, frame = run.dataset, run.dataset.table.frame
    if dataset.has_frequency_weights or len(dataset.table_rows) == len(frame):
        return dataset.table_rows[run.train_rows], dataset.y[run.train_rows]
    column = Column(dataset.target, frame[dataset.target])
    labels = build_target(column, dataset.column_settings.target_cut).labels
    class_by_label = np.full(len(labels.categories) + 1, -1)  # the last is for a missing label
    class_by_label[labels.codes[dataset.table_rows]] = dataset.y
    y = class_by_label[labels.codes]
    y[dataset.table_rows[run.test_rows]] = -1
    return np.flatnonzero(y >= 0), y[y >= 0]


def _find_leaks(
    columns: pd.DataFrame, rows: Ints, y: Ints, compute_accuracy: Callable[[pd.Series, Ints], float]
) -> dict[str, float]:
    """Return the balanced accuracy, by name, of the `columns` that leak the target.

    `y` holds the class codes of `rows`. `compute_accuracy` evaluates one column against them.
    """
    classes = np.flatnonzero(np.bincount(y) >= MIN_CLASS_ROWS)
    if len(classes) < 2:
        return {}
    max_rows = int(np.clip(MAX_SAMPLE_CELLS // columns.shape[1], MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS))
    sample = Splitter(y).sample_rows(max_rows, balanced=True)
    sample = sample[np.isin(y[sample], classes)]
    y = np.searchsorted(classes, y[sample])
    return {
        str(name): accuracy
        for name, column in columns.take(rows[sample]).items()
        if _is_leak(accuracy := compute_accuracy(column, y), y)
    }


def _is_leak(accuracy: float, y: Ints) -> bool:
    """Return whether a balanced `accuracy` on class codes `y` is 1, or reliably close to 1."""
    sizes = np.bincount(y)
    # With several classes, the well-separated ones raise the mean, so the threshold is higher.
    if accuracy < (0.95 if len(sizes) == 2 else 0.98):
        return False
    effective_size = len(sizes) ** 2 / (1 / sizes).sum()  # of an equally precise balanced sample
    interval = compute_wilson_interval(accuracy * effective_size, effective_size)
    return accuracy == 1 or (interval is not None and interval[0] >= 0.92)


def _compute_value_accuracy(column: pd.Series, y: Ints) -> float:
    """Return the balanced accuracy with which the levels or thresholds of `column` predict `y`."""
    levels = pd.factorize(column, use_na_sentinel=False)[0]
    if not pd.api.types.is_numeric_dtype(column):
        return _compute_level_accuracy(levels, y)
    accuracy = _compute_level_accuracy(_bin_at_class_boundaries(column.to_numpy(dtype=float), y), y)
    return (
        max(accuracy, _compute_level_accuracy(levels, y))
        if levels.max() < MAX_CODE_LEVELS
        else accuracy
    )


def _compute_missingness_accuracy(column: pd.Series, y: Ints) -> float:
    """Return the balanced accuracy with which the missingness of `column` predicts `y`."""
    return _compute_level_accuracy(column.isna().to_numpy().astype(np.intp), y)


def _compute_level_accuracy(levels: Ints, y: Ints) -> float:
    """Return the leave-one-out balanced accuracy of predicting `y` by a vote within `levels`."""
    sizes = np.bincount(y)
    counts = np.bincount(levels * len(sizes) + y, minlength=(levels.max() + 1) * len(sizes))
    counts = counts.reshape(-1, len(sizes))
    votes = counts / sizes  # (levels, classes); every class has the same total weight
    ranked = np.sort(votes, axis=1)
    best_other = np.where(votes == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    # If a row voted on itself, a level of one row would always be correct.
    is_correct = (counts - 1) / sizes > best_other
    return float(((counts * is_correct).sum(axis=0) / sizes).mean())


def _bin_at_class_boundaries(values: Floats, y: Ints) -> Ints:
    """Return a bin index per value, with edges at Youden's optimum between classes; NaN gets 0."""
    is_present = ~np.isnan(values)
    by_class = [values[is_present & (y == code)] for code in range(y.max() + 1)]
    edges = []
    for lower, upper in pairwise(sorted(filter(len, by_class), key=np.median)):
        is_upper = np.repeat([False, True], [len(lower), len(upper)])
        sweep = threshold_sweep(is_upper, np.concatenate([lower, upper]))
        youden_index = sweep.counts.recall - sweep.counts.false_positive_rate
        edges.append(sweep.cuts[youden_index[1:].argmax()])
    return np.where(is_present, 1 + np.searchsorted(np.sort(edges), values, side="right"), 0)


def _check_partial_leaks(run: Run, names: list[str]) -> Iterator[Finding]:
    """Yield a finding on the features in `names` that are constant in only one of two classes."""
    rows = run.sample_training_rows(PARTIAL_LEAK_SAMPLE_ROWS, balanced=True)
    y, features = run.dataset.y[rows], run.dataset.features.take(rows)
    phrases = {name: _describe_partial_leak(features[name], y, run.class_names) for name in names}
    if leaks := [name for name in names if phrases[name]]:
        first, *others = leaks
        suffix = f" The same goes for {format_list(others, 4)}." if others else ""
        yield _build_leak_finding(run, leaks, f"“{first}” {phrases[first]}.{suffix}")


def _describe_partial_leak(column: pd.Series, y: Ints, classes: Sequence[str]) -> str | None:
    """Return a phrase if `column` is constant in one class and mostly differs in the other."""
    codes, values = pd.factorize(column)
    for constant, varying in (0, 1), (1, 0):
        constant_codes = codes[y == constant]
        if len(constant_codes) < MIN_PARTIAL_LEAK_ROWS or np.ptp(constant_codes):
            continue
        differs = codes[y == varying] != (code := constant_codes[0])
        lower_limit, _ = compute_proportion_interval(differs) or (0, 1)
        if differs.sum() >= MIN_PARTIAL_LEAK_ROWS and lower_limit > 0.5:
            label = None if code < 0 else format_label(values[code])
            condition = {None: "filled in", "0": "not zero"}.get(label, f"not “{label}”")
            return (
                f"is {condition} for {format_percent(float(differs.mean()))} of "
                f"“{classes[varying]}” and for none of “{classes[constant]}”"
            )
    return None
