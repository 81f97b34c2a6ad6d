import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from logreg_core import threshold_sweep
from logreg_core.assess.confusion import Counts, confusion_matrix, count_one_vs_rest
from logreg_core.errors import InputError
from tests.learn.helpers import SIX_ROWS

METRICS = [
    "precision",
    "recall",
    "false_positive_rate",
    "specificity",
    "accuracy",
    "f1",
    "baseline",
]


@pytest.mark.parametrize("seed", range(20))
def test_sweep_matches_scikit_learn_with_tied_scores(seed):
    rng = np.random.default_rng(seed)
    y = np.array([0, 1, *(rng.random(60) < rng.random())])
    scores = (y * rng.normal() + rng.normal(size=len(y))).round(seed % 3)
    sweep = threshold_sweep(y, scores)
    fpr, tpr, cutoffs = metrics.roc_curve(y, scores, drop_intermediate=False)
    precision = metrics.precision_recall_curve(y, scores)[0]

    assert_allclose(sweep.cuts, cutoffs[1:])
    assert_allclose([sweep.counts.false_positive_rate, sweep.counts.recall], [fpr, tpr])
    assert_allclose(sweep.counts.precision[1:], precision[-2::-1])
    assert sweep.auc == pytest.approx(metrics.roc_auc_score(y, scores))
    assert sweep.average_precision == pytest.approx(metrics.average_precision_score(y, scores))
    for cutoff in (-np.inf, scores[0], scores[0] + 1e-9, np.inf):
        counts, index = sweep.at(cutoff), sweep.find_indices([cutoff])[0]
        assert counts == count_one_vs_rest(confusion_matrix(y, scores >= cutoff, 2), 1)
        scalar_metrics = np.array([getattr(counts, name) for name in METRICS], dtype=float)
        assert_allclose([getattr(sweep.counts, name)[index] for name in METRICS], scalar_metrics)


def test_precision_is_non_monotonic_and_undefined_without_predicted_positives():
    sweep = threshold_sweep([0, 1, 1, 0], [0.9, 0.8, 0.7, 0.1])
    precisions = [sweep.at(cutoff).precision for cutoff in (0.05, 0.5, 0.75, 0.85, 0.95)]
    assert precisions == [1 / 2, 2 / 3, 1 / 2, 0, None]


def test_large_scores_are_not_tied():
    assert threshold_sweep([0, 0, 1, 1], [40, 41, 42, np.inf]).auc == 1


def test_constant_score_has_chance_level_metrics():
    sweep = threshold_sweep(np.arange(100) == 0, np.ones(100))
    assert (sweep.auc, sweep.average_precision) == (0.5, 0.01)


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (1, 2), ("no", "yes"), (False, True)])
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical])
def test_any_two_labels_work_and_either_can_be_positive(labels, container):
    y, x = container([labels[code] for code in SIX_ROWS[1]]), SIX_ROWS[0][:, 0]
    assert threshold_sweep(y, x).auc == pytest.approx(8 / 9)
    assert threshold_sweep(y, -x, positive=labels[0]).auc == pytest.approx(8 / 9)
    assert threshold_sweep(y, -x).auc == pytest.approx(1 / 9)


def test_auc_is_undefined_with_one_class_or_no_rows():
    negatives, empty = threshold_sweep([0, 0], [1, 2]), threshold_sweep([], [])
    assert negatives.auc is negatives.average_precision is empty.auc is None
    assert negatives.at(2) == Counts(0, 1, 0, 1)
    assert threshold_sweep([1, 1], [1, 2]).average_precision == 1
    assert empty.at(0).accuracy is None


@pytest.mark.parametrize(
    ("y", "scores", "positive", "cause"),
    [
        ([0, 1], [1], None, "one label and one score"),
        ([0, 1], [[1, 2], [3, 4]], None, "one label and one score"),
        ([0, 1], [1, np.nan], None, "NaN"),
        ([0, 1], ["a", "b"], None, "must be numbers"),
        ([0, 1, 2], [1, 2, 3], None, "two values"),
        ([0, np.nan], [1, 2], None, "none missing"),
        (["a", None], [1, 2], None, "none missing"),
        (["a", "a"], [1, 2], None, "Name the positive"),
        (["a", "b"], [1, 2], "c", "not “c”"),
    ],
)
def test_invalid_input_raises_an_error_that_names_the_cause(y, scores, positive, cause):
    with pytest.raises(InputError, match=cause):
        threshold_sweep(y, scores, positive)


def test_metrics_of_a_single_confusion_matrix():
    counts = Counts(tp=6, fp=2, fn=4, tn=28)
    expected = [6 / 8, 6 / 10, 2 / 30, 28 / 30, 34 / 40, 12 / 18, 30 / 40]
    assert [getattr(counts, name) for name in METRICS] == expected
    assert (counts.share_flagged, counts.f_beta(2)) == (8 / 40, 30 / 48)


def test_confusion_matrix_has_actual_classes_in_rows_and_keeps_absent_classes():
    matrix = confusion_matrix(np.array([0, 0, 1], dtype=np.int8), np.array([0, 1, 1]), 20)
    assert matrix.shape == (20, 20)
    assert matrix[:2, :2].tolist() == [[1, 1], [0, 1]]
    assert count_one_vs_rest(matrix, 0) == Counts(tp=1, fp=0, fn=1, tn=1)
