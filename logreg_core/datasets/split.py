"""Deterministic stratified splitting: the test set, cross-validation folds and subsamples."""

from dataclasses import dataclass, field

import numpy as np

from logreg_core.arrays import Bools, Ints, count_distinct, renumber_codes

FOLD_COUNT = 5
TIME_BLOCK_COUNT = 5  # confidence intervals treat this many blocks of time as independent


@dataclass(frozen=True, eq=False)
class Grouping:
    """Constraints that every split must respect. Each array has one entry per row."""

    groups: Ints | None = None  # a group stays on one side of every split
    times: Ints | None = None  # ranks: training rows precede test rows
    test_mask: Bools | None = None  # the test set, if the user specified it
    description: str = "at random"  # how the test set was chosen, for display

    def take(self, rows: Ints) -> "Grouping":
        """Return the grouping of the row indices `rows`."""
        arrays = (self.groups, self.times, self.test_mask)
        groups, times, test_mask = (None if array is None else array[rows] for array in arrays)
        return Grouping(groups, times, test_mask, self.description)  # type: ignore[arg-type]

    def get_cluster_ids(self, rows: Ints) -> Ints | None:
        """Return the time block or group of each of `rows`, from 0; None for independent rows."""
        if self.times is not None:
            return renumber_codes(_assign_time_blocks(self.times[rows], TIME_BLOCK_COUNT))
        return None if self.groups is None else renumber_codes(self.groups[rows])


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits rows, stratified by the class codes `y`, reproducibly for a given `seed`."""

    y: Ints
    seed: int = 0
    grouping: Grouping = field(default_factory=Grouping)

    def make_test_mask(self, test_size: float) -> Bools:
        """Return a mask that puts about the fraction `test_size` of the rows in the test set.

        Every class keeps a training row. In a random split, a class of two or more gets a test row.
        """
        grouping, is_test = self.grouping, np.zeros(len(self.y), dtype=bool)
        if grouping.test_mask is not None:
            return grouping.test_mask
        if not test_size:
            return is_test
        if (times := grouping.times) is not None:
            last_class_onset = max(times[self.y == code].min() for code in np.unique(self.y))
            return times > max(last_class_onset, np.quantile(times, 1 - test_size, method="lower"))
        if grouping.groups is not None:
            group_splitter, groups = self._make_group_splitter()
            return group_splitter.make_test_mask(test_size)[groups]
        for members in np.split(self._shuffle_within_classes(), np.bincount(self.y).cumsum()):
            test_count = min(max(round(len(members) * test_size), 1), len(members) - 1)
            is_test[members[:test_count]] = True
        return is_test

    def assign_folds(self, fold_count: int) -> Ints:
        """Return each row's fold index, below `fold_count`.

        Fold sizes differ by at most one row, or one group, overall and within each class.
        """
        if self.grouping.groups is not None:
            group_splitter, groups = self._make_group_splitter()
            return group_splitter.assign_folds(fold_count)[groups]
        folds = np.empty(len(self.y), dtype=np.intp)
        folds[self._shuffle_within_classes()] = np.arange(len(self.y)) % fold_count
        return folds

    def make_cv_splits(self, fold_count: int) -> list[tuple[Ints, Ints]]:
        """Return the (training, validation) row indices of up to `fold_count` folds.

        A fold whose training rows lack a class is omitted. A time split trains on earlier rows
        only, so its first block is never validated.
        """
        if (times := self.grouping.times) is None:
            folds = self.assign_folds(fold_count)
            masks = [(folds != index, folds == index) for index in range(fold_count)]
        else:
            blocks = _assign_time_blocks(times, fold_count + 1)
            masks = [(blocks < index, blocks == index) for index in range(1, fold_count + 1)]
        class_count = count_distinct(self.y)
        return [
            (np.flatnonzero(is_train), np.flatnonzero(is_validation))
            for is_train, is_validation in masks
            if is_validation.any() and count_distinct(self.y[is_train]) == class_count
        ]

    def sample_rows(self, max_rows: int, *, balanced: bool = False) -> Ints:
        """Return about `max_rows` sorted row indices, stratified, with a minimum for rare classes.

        If `balanced`, the largest classes are reduced first, so that rare ones keep all their rows.
        """
        row_count, sizes = len(self.y), np.bincount(self.y)
        if row_count <= max_rows:
            return np.arange(row_count)
        if balanced:
            ascending = np.sort(sizes)
            remaining = max_rows - ascending.cumsum() + ascending
            quota = (remaining / np.arange(len(sizes), 0, -1)).max()
        else:
            min_quota = max_rows / max(10, 2 * int(np.count_nonzero(sizes)))
            quota = np.maximum(max_rows * sizes / row_count, min_quota)
        # Each row has its own random number, so appending a row doesn't reshuffle the sample.
        uniform = np.random.default_rng(0).random(row_count, dtype=np.float32)
        return np.flatnonzero(uniform < (quota / np.maximum(sizes, 1))[self.y])

    def _make_group_splitter(self) -> tuple["Splitter", Ints]:
        """Return a splitter of groups, each labelled by its rarest class, and each row's group."""
        groups = renumber_codes(np.asarray(self.grouping.groups))
        y = np.empty(count_distinct(groups), dtype=np.intp)
        for code in np.argsort(-np.bincount(self.y), kind="stable"):
            y[groups[self.y == code]] = code
        return Splitter(y, self.seed), groups

    def _shuffle_within_classes(self) -> Ints:
        """Return row indices sorted by class, in random order within each class."""
        # RandomState's stream is frozen, so a link gives the same split in every release.
        order = np.random.RandomState(self.seed).permutation(len(self.y))
        return order[np.argsort(self.y[order].astype(np.int16), kind="stable")]


def sample_rows(row_count: int, max_rows: int) -> Ints:
    """Return about `max_rows` sorted indices below `row_count`, without stratification."""
    return Splitter(np.zeros(row_count, dtype=np.intp)).sample_rows(max_rows)


def _assign_time_blocks(times: Ints, block_count: int) -> Ints:
    """Return each row's index among `block_count` equal-sized blocks; tied `times` share one."""
    return np.searchsorted(np.sort(times), times) * block_count // len(times)
