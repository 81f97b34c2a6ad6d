import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from logreg_core.assess.profile import (
    best_pair,
    correlations,
    rank_features,
)

ROW_COUNT = 600


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_numeric_features_are_ranked_by_univariate_auc_with_a_direction(rng):
    actual = rng.random(ROW_COUNT) < 0.4
    increasing, decreasing = rng.normal(size=(2, ROW_COUNT)) + np.outer([0.5, -2], actual)
    decreasing[::5] = np.nan
    ranks = rank_features(
        pd.DataFrame({"increasing": increasing, "empty": np.nan, "decreasing": decreasing}), actual
    )
    assert [rank.name for rank in ranks] == ["decreasing", "increasing", "empty"]
    assert [rank.direction for rank in ranks[:2]] == ["lower", "higher"]
    is_present = ~np.isnan(decreasing)
    expected = [
        roc_auc_score(actual[is_present], -decreasing[is_present]),
        roc_auc_score(actual, increasing),
        0.5,
    ]
    assert [rank.auc for rank in ranks] == pytest.approx(expected)


def test_high_cardinality_does_not_inflate_the_auc(rng):
    actual = rng.random(ROW_COUNT) < 0.4
    informative = np.where(rng.random(ROW_COUNT) < 0.8, actual, ~actual).astype(str)
    levels = {
        "many": rng.integers(0, 200, ROW_COUNT),
        "unique": np.arange(ROW_COUNT),
        "informative": informative,
    }
    best, *others = rank_features(pd.DataFrame(levels).astype("category"), actual)
    assert (best.name, best.direction) == ("informative", None)
    assert best.auc == pytest.approx(0.8, abs=0.04)
    assert all(0.5 <= rank.auc < 0.56 for rank in others)


def test_best_pair_is_chosen_jointly_and_not_by_univariate_rank(rng):
    y = np.arange(ROW_COUNT) % 2
    shared, first, second = rng.normal(size=(3, ROW_COUNT))
    univariate = {"good": first + y, "also good": second + y, "copy": first + y, "constant": 1.0}
    features = pd.DataFrame({**univariate, "a": shared + 0.3 * y, "b": shared + 0.05 * first})
    features.loc[3, "a"] = np.nan
    assert best_pair(features, y) == ("a", "b")


def test_best_pair_separates_all_three_classes(rng):
    y = np.arange(ROW_COUNT) % 3
    shifts = np.column_stack([9 * (y == 0), 8 * (y == 0), 3 * (y == 1)])
    features = pd.DataFrame(rng.normal(size=(ROW_COUNT, 3)) + shifts, columns=list("abc"))
    assert best_pair(features, y) == ("a", "c")


def test_best_pair_requires_two_non_constant_numeric_features():
    features = pd.DataFrame({"x": [1.0, 2, 3, 4], "same": 1.0, "kind": pd.Categorical([*"abab"])})
    assert best_pair(features, np.array([0, 0, 1, 1])) is None
    assert best_pair(features[["kind"]], np.array([0, 0, 1, 1])) is None


def test_correlations_match_pandas_with_missing_values_and_constants(rng):
    numeric = pd.DataFrame(rng.normal(size=(ROW_COUNT, 3)).cumsum(axis=1) + 1e6, columns=[*"abc"])
    numeric = numeric.mask(rng.random((ROW_COUNT, 3)) < 0.2).assign(same=2.0, empty=np.nan)
    features = numeric.assign(kind=pd.Categorical(["a", "b"] * (ROW_COUNT // 2)))
    pd.testing.assert_frame_equal(correlations(features), numeric.corr(), atol=1e-8)
    assert correlations(features[["kind"]]).empty
