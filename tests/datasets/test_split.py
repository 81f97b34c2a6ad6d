"""Stratified folds and row sampling."""

import numpy as np
import pandas as pd
import pytest

from logreg_core.datasets.split import Splitter, sample_rows


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_stratified_and_of_equal_size(seed):
    rng = np.random.RandomState(seed)
    y, fold_count = rng.choice(3, rng.randint(30, 90), p=[0.7, 0.2, 0.1]), rng.randint(2, 6)
    fold_sizes = pd.crosstab(y, Splitter(y, seed).assign_folds(fold_count)).to_numpy()
    assert fold_sizes.shape[1] == fold_count
    assert np.ptp(fold_sizes, axis=1).max() <= 1
    assert np.ptp(fold_sizes.sum(axis=0)) <= 1


def test_sampling_keeps_all_of_a_rare_group_and_the_ratio_of_the_others():
    groups = np.random.default_rng(1).permutation(np.repeat([0, 1, 2], [70_000, 30_000, 40]))
    sample_counts = np.bincount(groups[Splitter(groups).sample_rows(1500)])
    assert sample_counts[2] == 40
    assert sample_counts[0] / sample_counts[1] == pytest.approx(7 / 3, rel=0.2)


def test_sample_does_not_alias_with_periodic_rows():
    sample = sample_rows(7_000, 1_000)
    assert (np.diff(sample) > 0).all()
    assert np.bincount(sample % 7, minlength=7).min() > 100


def test_balanced_sample_keeps_all_of_a_rare_class():
    y = np.repeat([0, 1, 2], [5_000, 7, 900])
    assert np.bincount(y[Splitter(y).sample_rows(607, balanced=True)]) == pytest.approx(
        [300, 7, 300], 0.12
    )
