"""Suspicious values: outliers, and zeros that are probably sentinels for missing values."""

from collections.abc import Iterator

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.datasets.codes import format_sentinel_entries
from logreg_core.datasets.columns import AMOUNT_NAME_REGEX
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.split import sample_rows
from logreg_core.errors import Finding, Fix
from logreg_core.formatting import format_count, format_list, format_number

SAMPLE_ROWS = 5_000
MIN_VALUE_COUNT = 30  # to estimate a column's distribution
OUTLIER_DISTANCE_RATIO = 3  # distance from the median, relative to that of the previous value
SKEWED_OUTLIER_DISTANCE_RATIO = 5  # the same in a long tail, where wide spacing is normal
HEAVY_TAIL_SPACING_RATIO = 4.5  # relative to the expected log spacing in the tail
MAX_SENTINEL_COUNT = 10
MAX_ZERO_FRACTION = 1 / 3  # more frequent zeros are real values, as in hours worked


def check_outliers(dataset: Dataset, zero_counts: dict[str, int]) -> Iterator[Finding]:
    """Yield a finding on the values of `dataset` that lie far beyond the rest of their column.

    A continuous long tail is not reported, nor are the zeros of the columns in `zero_counts`.
    """
    columns, sample = dataset.get_numeric_features(), sample_rows(len(dataset.y), SAMPLE_ROWS)
    by_column = {}
    for name, values in columns.items():
        outliers = _find_outliers(values, values[sample])
        if len(outliers := outliers[outliers != 0] if name in zero_counts else outliers):
            by_column[name] = outliers
    if not by_column:
        return
    name, *others = by_column
    outliers = by_column[name]
    inliers = columns[name][~np.isin(columns[name], outliers)]
    suffix = f" So {'has' if len(others) == 1 else 'have'} {format_list(others, 4)}."
    yield Finding(
        "outliers",
        "warning",
        f"“{name}” has {format_count(len(outliers), 'value')} far from the rest: "
        f"{'' if len(np.unique(outliers)) == 1 else 'as far as '}{format_number(outliers[0], 6)}, "
        f"where the others run from {format_number(np.nanmin(inliers))} "
        f"to {format_number(np.nanmax(inliers))}.{suffix if others else ''}",
        "A few such rows can steer the whole fit.",
        "Check whether they are typing errors, other units or a code for “missing”.",
        _suggest_sentinel_fix(dataset, by_column),
    )


def _find_outliers(values: Floats, sample: Floats) -> Floats:
    """Return the outliers in the outer 5% tails of `values`, the most extreme first.

    The quantiles are estimated from `sample`.
    """
    sample = np.sort(sample[~np.isnan(sample)])
    if len(sample) < MIN_VALUE_COUNT or np.count_nonzero(np.diff(sample)) < 5:
        return values[:0]
    median, tail_size = sample[len(sample) // 2], 1 + len(sample) // 20
    low, high = sample[tail_size], sample[-1 - tail_size]
    # Both tails share this scale, as a side that is concentrated at the median has none.
    if not (scale := (high - low) / 2):
        return values[:0]
    upper = _find_tail_outliers(np.sort(values[values >= high]), sample, scale)
    lower = -_find_tail_outliers(np.sort(-values[values <= low]), -sample[::-1], scale)
    outliers = np.concatenate([upper, lower])
    return outliers[np.argsort(-np.abs(outliers - median))]


def _find_tail_outliers(tail: Floats, sample: Floats, scale: float) -> Floats:
    """Return the values of the ascending `tail` above its first abnormally wide spacing."""
    median = sample[len(sample) // 2]
    distances = np.maximum(tail - median, scale)
    is_skewed = distances[0] > 1.2 * scale
    spacings = np.diff(np.log(distances))
    min_ratio = SKEWED_OUTLIER_DISTANCE_RATIO if is_skewed else OUTLIER_DISTANCE_RATIO
    min_difference = np.ptp(np.quantile(sample, [0.01, 0.95])) / 2  # matters if most values tie
    for index in np.flatnonzero((spacings > np.log(min_ratio)) & (np.diff(tail) > min_difference)):
        # In a Pareto tail, a log spacing times the count beyond it has a constant mean.
        inner = sample[(sample > median) & (sample <= tail[index])][-max(15, len(sample) // 10) :]
        logs = np.log(np.maximum(inner - median, scale))
        scaled = spacings[index] * (len(spacings) - index)
        if not is_skewed or scaled > HEAVY_TAIL_SPACING_RATIO * np.mean(logs - logs[0]):
            return tail[index + 1 :]
    return tail[:0]


def _suggest_sentinel_fix(dataset: Dataset, outliers: dict[str, Floats]) -> Fix | None:
    """Return a fix that treats `outliers` as missing; None if too many or not read from a file."""
    entries = format_sentinel_entries({name: np.unique(outliers[name]) for name in outliers})
    if not dataset.table.format or len(entries) > MAX_SENTINEL_COUNT:
        return None
    changes = {"missing_codes": (*(dataset.column_settings.missing_codes or ()), *entries)}
    return Fix(f"Treat {'it' if len(entries) == 1 else 'them'} as missing", changes)


def count_sentinel_zeros(dataset: Dataset) -> dict[str, int]:
    """Return the zero count, by name, of each feature of `dataset` whose zeros look like sentinels.

    A measurement such as blood pressure is never near zero. A skewed feature may have real zeros,
    so it is included only if its zeros coincide with those of an unambiguous column.
    """
    columns, sample = dataset.get_numeric_features(), sample_rows(len(dataset.y), SAMPLE_ROWS)
    ratios = {
        name: _compute_tail_ratio(values[sample])
        for name, values in columns.items()
        if not AMOUNT_NAME_REGEX.search(name)
    }
    masks = {name: columns[name] == 0 for name in ratios if ratios[name] <= 3.5}
    unambiguous = [
        name for name in masks if ratios[name] <= 2 and masks[name].mean() <= MAX_ZERO_FRACTION
    ]
    has_sentinel = np.logical_or.reduce([masks[name] for name in unambiguous])
    return {
        name: int(is_zero.sum())
        for name, is_zero in masks.items()
        if name in unambiguous or (unambiguous and is_zero[has_sentinel].mean() >= 0.8)
    }


def _compute_tail_ratio(values: Floats) -> float:
    """Return the 95th percentile of the positive `values` divided by their median.

    Return infinity unless `values` has zeros that are isolated from all its other values.
    """
    zero_count, positive = np.count_nonzero(values == 0), values[values > 0]
    has_enough_values = 3 <= zero_count <= 1.5 * len(positive) and len(positive) >= MIN_VALUE_COUNT
    if not has_enough_values or (values < 0).any():
        return np.inf
    low, median, high = np.quantile(positive, [0.05, 0.5, 0.95])
    near_zero_count = np.count_nonzero(positive <= median / 5)
    is_isolated = low >= 0.3 * median and zero_count > 5 * near_zero_count and positive.min() > 1
    return high / median if is_isolated and len(np.unique(positive)) >= 15 else np.inf


def check_sentinel_zeros(dataset: Dataset, zero_counts: dict[str, int]) -> Iterator[Finding]:
    """Yield a finding on `zero_counts`, the result of `count_sentinel_zeros` for `dataset`."""
    if not zero_counts:
        return
    low, high = min(zero_counts.values()), max(zero_counts.values())
    rows = format_count(low, "row") if low == high else f"{low:,} to {high:,} rows each"
    names = (*dataset.column_settings.zero_is_missing, *zero_counts)
    changes = {"zero_is_missing": names, "fill_missing": True}
    yield Finding(
        "suspicious-zeros",
        "warning",
        f"{format_list(zero_counts)} {'is' if len(zero_counts) == 1 else 'are'} 0 in {rows}, "
        "far below the other values.",
        "Such zeros often stand for “not measured”, and the model takes them at face value.",
        "If they do, treat them as missing.",
        Fix("Treat these zeros as missing and fill them", changes),
    )
