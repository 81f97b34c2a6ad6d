"""The displayed scale of scores, and the range and steps of the threshold slider.

An output is a score as displayed, such as a probability for a logit. A threshold is a value on the
output scale, and its cutoff is the same value on the score scale.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.formatting import format_number

MAX_SLIDER_STEPS = 1000


@dataclass(frozen=True)
class OutputScale:
    """The mapping between scores and outputs, with the valid thresholds from `low` to `high`."""

    name: str
    low: float = 0.0
    high: float = 1.0
    default_threshold: float = 0.5
    to_outputs: Callable[[Floats], Floats] = np.asarray
    # The inverse. Comparing on the score scale avoids the ties that rounding σ(z) would create.
    to_cutoffs: Callable[[Floats], Floats] = np.asarray
    is_probability: bool = False
    # Set only for a prediction column:
    slider_range: tuple[float, float] | None = None  # excludes outliers
    resolution: float | None = None  # the step between discrete values, such as 1 for ratings

    @property
    def is_prediction_column(self) -> bool:
        """Whether the scores come from a column of the data and not from a fitted model."""
        return self.slider_range is not None

    @property
    def is_reversed(self) -> bool:
        """Whether outputs at or below the threshold are predicted positive."""
        return self.to_outputs is np.negative

    @property
    def is_sigmoid(self) -> bool:
        """Whether the output is σ(score) and not ±score."""
        return self.to_outputs is not np.asarray and not self.is_reversed

    def to_cutoff(self, threshold: float) -> float:
        """Convert `threshold` to the lowest score that is predicted positive."""
        return float(self.to_cutoffs(np.array([threshold]))[0])

    def resolve_threshold(self, requested: float | None) -> float:
        """Return `requested`, or the default if it is None or outside a model's output range."""
        if requested is None:
            return self.default_threshold
        is_valid = self.is_prediction_column or self.low <= requested <= self.high
        return requested if is_valid else self.default_threshold

    def describe_rule(self, threshold: float) -> str:
        """Format the decision rule at `threshold`, such as "probability ≥ 0.3"."""
        return f"{self.name} {'≤' if self.is_reversed else '≥'} {format_number(threshold, 15)}"

    def get_slider_thresholds(self) -> Floats:
        """Return the slider's thresholds: up to about 1,000, ascending by a round step."""
        low, high = self.slider_range or (self.low, self.high)
        step = self.resolution or choose_step_size(high - low)
        first, last = math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6)
        return _get_multiples_between(first, last, step)


def choose_step_size(width: float) -> float:
    """Return the smallest step of 1, 2 or 5 × 10ᵏ that spans `width` in `MAX_SLIDER_STEPS`."""
    min_step = width / MAX_SLIDER_STEPS
    power = 10.0 ** math.floor(math.log10(min_step) + 1e-9)
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= min_step * 0.999)


def compute_multiples(factors: np.ndarray, step: float) -> Floats:
    """Return `factors` × `step`, rounded to 15 digits so that 3 × 0.1 is exactly 0.3."""
    return np.array([float(f"{factor * step:.15g}") for factor in factors])


@lru_cache(maxsize=64)  # formatting 1,000 numbers takes as long as a small fit
def _get_multiples_between(first: int, last: int, step: float) -> Floats:
    """Return a read-only array of `step` times each integer from `first` to `last`, inclusive."""
    values = compute_multiples(np.arange(first, last + 1), step)
    values.flags.writeable = False
    return values


def build_column_scale(name: str, values: Floats, is_reversed: bool) -> OutputScale:
    """Return the scale of the prediction column `name`, from its (n,) `values` and no labels.

    With `is_reversed`, low values predict the positive class.
    """
    minimum, maximum = float(values.min()), float(values.max())
    is_in_unit_interval = minimum >= 0 and maximum <= 1
    spans_unit_interval = is_in_unit_interval and maximum - minimum > 0.2
    low, high = (0.0, 1.0) if spans_unit_interval else _compute_range_without_outliers(values)
    high = max(high, low + 1e-10 * abs(low) + 1e-100)  # keeps adjacent slider positions distinct
    resolution = _detect_resolution(values, high - low)
    step = resolution or choose_step_size(high - low)
    bounds, default = (0.0, 1.0), 0.5
    if not is_in_unit_interval:
        # One extra step allows a threshold that predicts no positives.
        below, above = (step, 0.0) if is_reversed else (0.0, step)
        low, high = low - below, high + above
        bounds, default = (min(low, minimum - below), max(high, maximum + above)), 0.0
    if not minimum < default <= maximum:
        median, all_positive_threshold = np.median(values), maximum if is_reversed else minimum
        if median == all_positive_threshold:
            median = (np.max if is_reversed else np.min)(values[values != median])
        default = float(compute_multiples(np.round([median / step]), step)[0])
    transform = np.negative if is_reversed else np.asarray
    is_probability = is_in_unit_interval and not is_reversed
    return OutputScale(
        name, *bounds, default, transform, transform, is_probability, (low, high), resolution
    )


def _compute_range_without_outliers(values: Floats) -> tuple[float, float]:
    """Return the minimum and maximum, or the 1st or 99th percentile in place of an outlier."""
    quantiles = np.quantile(values, [0, 0.01, 0.99, 1], method="closest_observation")
    minimum, low, high, maximum = quantiles.tolist()
    if high == low:
        return minimum, maximum
    limit = 10 * (high - low)
    return low if minimum < low - limit else minimum, high if maximum > high + limit else maximum


def _detect_resolution(values: Floats, width: float) -> float | None:
    """Return the decimal unit of `values`, such as 0.1; None if too fine for a `width` slider."""
    for decimals in range(16):
        if width * 10**decimals > MAX_SLIDER_STEPS:
            break
        if np.array_equal(values, values.round(decimals)):
            return 10.0**-decimals
    return None
