"""Synthetic two-feature datasets of two to eight classes, with the user's edits.

Random numbers come from `RandomState`, whose stream NumPy has frozen: a link must give the same
points in every release.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import RandomState

from logreg_core.arrays import Bools, Floats, Ints, renumber_codes
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.split import Splitter
from logreg_core.errors import Finding, InputError
from logreg_core.experiment.examples import STORIES
from logreg_core.experiment.settings import ColumnSettings, DataSettings, RunConfig
from logreg_core.formatting import format_list
from logreg_core.io.table import Table

CLASS_NAMES = ("Blue", "Orange", "Green", "Pink", "Yellow", "Purple", "Red", "Grey")
FEATURE_NAMES = ("Length", "Mass")
TARGET_NAME = "Colour"

# The shapes span about ±3. They are mapped to unequal scales, so that standardization matters.
_FEATURE_CENTERS = np.array([5.0, 20.0])
_FEATURE_SCALES = np.array([1.0, 4.0])
DEFAULT_EXTENT = _FEATURE_CENTERS + np.outer([-3, 3], _FEATURE_SCALES)  # lower and upper corner


def _polar_to_cartesian(radius: Floats | float, angle: Floats) -> Floats:
    """Return the (x, y) coordinates, one row per point, for `radius` and `angle` in radians."""
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _sample_noise(rng: RandomState, y: Ints, scale: float) -> Floats:
    """Return one 2D Gaussian offset per label in `y`, with standard deviation `scale`."""
    return scale * rng.standard_normal((len(y), 2))


def _compute_class_centers(y: Ints, class_count: int, spacing: float) -> Floats:
    """Return each row's class center. The centers lie on a circle, `spacing` apart."""
    turns = np.arange(class_count) / class_count + 0.6
    radius = spacing / (2 * np.sin(np.pi / class_count))
    return _polar_to_cartesian(radius, 2 * np.pi * turns).take(y, axis=0)


def _sample_blobs(rng: RandomState, y: Ints, class_count: int, noise: float) -> Floats:
    """Return one 2D point per label in `y`, from a Gaussian cluster per class."""
    return _compute_class_centers(y, class_count, 2.0) + _sample_noise(rng, y, 0.1 + 1.7 * noise)


def _sample_separable(rng: RandomState, y: Ints, class_count: int, noise: float) -> Floats:
    """Sample from discs that don't overlap at any `noise`."""
    radius = (0.5 + 0.9 * noise) * np.sqrt(rng.uniform(size=len(y)))
    offsets = _polar_to_cartesian(radius, rng.uniform(0, 2 * np.pi, len(y)))
    return _compute_class_centers(y, class_count, 3.0) + offsets


def _sample_moons(rng: RandomState, y: Ints, class_count: int, noise: float) -> Floats:
    """Return one 2D point per label in `y`, from interleaved half circles, one per class."""
    arc = _polar_to_cartesian(1.6, rng.uniform(0, np.pi, len(y)))
    orientation = np.where(y % 2, -1, 1)
    points = np.column_stack([arc[:, 0] + 1.6 * y, orientation * (arc[:, 1] - 0.4)])
    return points - [0.8 * (class_count - 1), 0] + _sample_noise(rng, y, 0.8 * noise)


def _sample_circles(rng: RandomState, y: Ints, class_count: int, noise: float) -> Floats:
    """Return one 2D point per label in `y`, from concentric rings with class 0 outermost."""
    rings = _polar_to_cartesian(1.3 * (class_count - y) - 0.5, rng.uniform(0, 2 * np.pi, len(y)))
    return rings + _sample_noise(rng, y, 0.8 * noise)


def _sample_xor(rng: RandomState, y: Ints, class_count: int, noise: float) -> Floats:
    """Sample each class from two opposite clusters."""
    angle = (y + 0.5 + class_count * rng.randint(2, size=len(y))) * np.float64(np.pi / class_count)
    centers = _polar_to_cartesian(1.1 / np.sin(np.pi / (2 * class_count)), angle)
    return centers + _sample_noise(rng, y, 1.3 * noise)


def _sample_spirals(rng: RandomState, y: Ints, class_count: int, noise: float) -> Floats:
    """Return one 2D point per label in `y`, from one spiral arm per class."""
    position = np.sqrt(rng.uniform(0.02, 1, len(y)))
    arms = _polar_to_cartesian(3 * position, 2 * np.pi * (2 * position + y) / class_count)
    return arms + _sample_noise(rng, y, 0.5 * noise)


def _sample_outliers(rng: RandomState, y: Ints, class_count: int, noise: float) -> Floats:
    """Shift 1 in 12 positives far to their correct side, where they distort least squares."""
    points = _sample_blobs(rng, y, class_count, noise)
    positives = np.flatnonzero(y == 1)
    points[positives[: -(-len(positives) // 12)]] += [13.0, 0.0]
    return points


_SAMPLERS: dict[str, Callable[[RandomState, Ints, int, float], Floats]] = {
    **dict.fromkeys(["blobs", "imbalanced", "blank", *STORIES], _sample_blobs),
    "separable": _sample_separable,
    "moons": _sample_moons,
    "circles": _sample_circles,
    "xor": _sample_xor,
    "spirals": _sample_spirals,
    "outliers": _sample_outliers,
}


def get_class_names(data: DataSettings) -> tuple[str, ...]:
    """Return all eight class names; the `Story` scenario of `data`, if any, sets the first two."""
    return (*data.story.classes, *CLASS_NAMES[2:]) if data.story else CLASS_NAMES


def get_column_names(data: DataSettings) -> tuple[str, ...]:
    """Return the two feature names and then the target name of the synthetic `data`."""
    if story := data.story:
        return *(feature.name for feature in story.features), story.target
    return *FEATURE_NAMES, TARGET_NAME


def _allocate_classes(data: DataSettings, size: int) -> Ints:
    """Return `size` unshuffled class codes in exact proportions, with at least two per class."""
    if data.source == "blank":
        return np.empty(0, dtype=np.intp)
    if data.classes > 2:
        return np.arange(size) % data.classes
    positive_count = int(np.clip(round(size * data.positive_share), 2, size - 2))
    return (np.arange(size) < positive_count).astype(np.intp)


def _sample_batch(data: DataSettings, size: int, rng: RandomState) -> tuple[Floats, Ints, Ints]:
    """Return `size` points, their true classes, and their labels after label noise."""
    y_true = rng.permutation(_allocate_classes(data, size))
    points, y = _SAMPLERS[data.source](rng, y_true, data.classes, data.noise), y_true.copy()
    if flip_count := round(data.flipped * len(y)):
        flipped = rng.permutation(len(y))[:flip_count]
        y[flipped] = (y[flipped] + rng.randint(1, data.classes, flip_count)) % data.classes
    return points, y_true, y


def _sample_resized(data: DataSettings, first_size: int) -> tuple[Floats, Ints]:
    """Return the points and labels sampled at `first_size`, cut or extended to `data.size`."""
    class_sizes = np.bincount(_allocate_classes(data, data.size))
    batches = [_sample_batch(data, first_size, RandomState(data.seed))]
    while (sum(np.bincount(y_true) for _, y_true, _ in batches) < class_sizes).any():
        size = max(first_size, sum(len(y_true) for _, y_true, _ in batches) // 2)
        batches.append(_sample_batch(data, size, RandomState([data.seed, len(batches)])))
    points, y_true, y = map(np.concatenate, zip(*batches, strict=True))
    is_selected = np.zeros(len(y), dtype=bool)
    for code, count in enumerate(class_sizes):
        is_selected[np.flatnonzero(y_true == code)[:count]] = True
    return points[is_selected], y[is_selected]


def _scale_to_feature_units(data: DataSettings, points: Floats) -> Floats:
    """Return generated `points` scaled, shifted and rounded to the units of `data`'s features."""
    points = np.asfortranarray(points)  # NumPy broadcasts slowly along rows of length 2
    if not data.story:
        return np.round(_FEATURE_CENTERS + _FEATURE_SCALES * points, 4)
    centers, scales = np.array([(each.center, each.scale) for each in data.story.features]).T
    # Softplus keeps amounts and distances positive.
    return np.round(scales * np.logaddexp(0, centers / scales + points), 2)


def generate_points(data: DataSettings) -> tuple[Floats, Ints]:
    """Return the points (n, 2) and class codes (n,) that `data` specifies, before user edits."""
    if data.first_size and data.source != "blank":
        points, y = _sample_resized(data, data.first_size)
    else:
        points, _, y = _sample_batch(data, data.size, RandomState(data.seed))
    return _scale_to_feature_units(data, points), y


@dataclass(frozen=True, eq=False)
class _ResizeStableSplitter(Splitter):
    """Keeps nearly every point in the set, training or test, that it had at `first_size` rows."""

    first_size: int | None = None

    def _shuffle_within_classes(self) -> Ints:
        """Return row indices sorted by class, in a random order that is stable under resizing."""
        if not (first_size := self.first_size):
            return super()._shuffle_within_classes()
        rng, row_count = np.random.RandomState(self.seed), len(self.y)
        sort_keys = np.empty(first_size)
        sort_keys[rng.permutation(first_size)] = np.arange(first_size) / first_size
        sort_keys = np.append(sort_keys, rng.random_sample(max(0, row_count - first_size)))
        return np.argsort(self.y + sort_keys[:row_count])


@dataclass(frozen=True, eq=False)
class _SyntheticDataset(Dataset):
    first_size: int | None = None

    def create_splitter(self, seed: int) -> Splitter:
        """Return a splitter for `seed` whose split barely changes when the row count changes."""
        return _ResizeStableSplitter(self.y, seed, first_size=self.first_size)


def build_edited_points(data: DataSettings) -> tuple[Floats, Ints, Bools]:
    """Return the generated and user-drawn points (n, 2), class codes and not-erased mask of `data`.

    Erased points keep their indices, so that erasing does not change the train/test split.
    """
    points, y = generate_points(data)
    for index, *coordinates in data.moved:
        points[index : index + 1] = coordinates
    drawn = np.array(data.drawn).reshape(-1, 3)
    points = np.vstack([points, drawn[:, :2]])
    y = np.concatenate([y, drawn[:, 2].astype(np.intp)])
    return points, y, ~np.isin(np.arange(len(y)), data.erased)


def build_synthetic_dataset(data: DataSettings) -> Dataset:
    """Return a Dataset of the generated and user-drawn points of `data`; drop one-point classes."""
    points, y, is_present = build_edited_points(data)
    if data.erased:
        points, y = points[is_present], y[is_present]
    names, (*feature_names, target) = get_class_names(data), get_column_names(data)
    counts = np.bincount(y, minlength=len(names))
    classes = tuple(names[code] for code in np.flatnonzero(counts >= 2))
    if len(classes) < 2:
        raise InputError("Draw at least two points in each of two colours, and the model appears.")
    features = pd.DataFrame(points, columns=feature_names, copy=False)
    labels = pd.Categorical.from_codes(y, pd.Index(names))
    rows = np.flatnonzero((counts >= 2)[y])
    singletons = [names[code] for code in np.flatnonzero(counts == 1)]
    summary = f"There is only one point of {format_list(singletons)}, so it is left out."
    singleton_finding = Finding("rare-class", "warning", summary, advice="Draw a second one.")
    return _SyntheticDataset(
        table=Table(features.assign(**{target: labels})),
        table_rows=rows,
        features=features.take(rows).reset_index(drop=True) if singletons else features,
        y=renumber_codes(y[rows]),
        classes=classes,
        positive_class=1,
        target=target,
        column_settings=ColumnSettings(),
        class_counts={names[code]: int(counts[code]) for code in np.flatnonzero(counts)},
        findings=(singleton_finding,) if singletons else (),
        first_size=data.first_size,
    )


def make_synthetic_test_mask(config: RunConfig, dataset: Dataset) -> Bools:
    """Return the test-set mask of the synthetic `dataset` under `config`.

    Generated and user-drawn points are split separately, so that an edit moves no other point
    between the training set and the test set.
    """
    _, y, is_present = build_edited_points(config.data)
    generated, drawn = np.split(y, [len(y) - len(config.data.drawn)])
    test_size, seed = config.split.test_size, config.split.split_seed
    splitter = _ResizeStableSplitter(generated, seed, first_size=config.data.first_size)
    masks = [splitter.make_test_mask(test_size), _split_incrementally(drawn, test_size)]
    return np.concatenate(masks)[is_present][dataset.table_rows]


def _split_incrementally(y: Ints, test_size: float) -> Bools:
    """Return a test-set mask for class codes `y`; each entry depends only on earlier points.

    A class's first point is for training and its second for testing; later points keep the test
    fraction near `test_size`.
    """
    is_test = np.zeros(len(y), dtype=bool)
    for code in np.unique(y):
        members = np.flatnonzero(y == code)
        is_test[members[1:]] = np.diff(np.ceil(np.arange(len(members)) * test_size)) > 0
    return is_test
