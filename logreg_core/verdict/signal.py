"""The held-out AUC of a run, and whether it is significantly better than chance."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints, count_distinct
from logreg_core.assess.intervals import Estimate, Interval, estimate_auc
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.significance import compute_permutation_p_value
from logreg_core.datasets.split import FOLD_COUNT, Splitter
from logreg_core.errors import InputError
from logreg_core.experiment.settings import RunConfig
from logreg_core.explain.refit import NEWTON, Changes, refit, select_rows
from logreg_core.formatting import format_count
from logreg_core.learn.work import WorkBudget
from logreg_core.pipeline import ProgressCallback
from logreg_core.results import Run, Split

Signal = Literal["strong", "some", "none", "suspect", "unknown"]

MIN_TEST_ROWS_PER_CLASS = 20  # per class, for DeLong's interval
DEFAULT_TEST_SIZE = RunConfig().split.test_size
WEAK_AUC = 0.6
STRONG_AUC = 0.8
RETEST_P_VALUE = 0.01  # strict, as it adds to the 2.5% false-positive rate of the test set
MIN_CLUSTERS_PER_CLASS = 3  # time blocks or groups in which a class must occur
MIN_PERMUTATION_GROUPS = 10  # with fewer, a sign-flip test cannot reach a small p-value

# The sample size decides the reported AUC, so links depend on this limit and on its unit.
MAX_SAMPLE_CELLS = 400_000  # rows × terms × submodels, summed over the refits
MIN_SAMPLE_ROWS = 400
MIN_REPEATS, MAX_REPEATS = 2, 3
MAX_REPEAT_WORK = 8e7  # this and the next are in `WorkBudget` units
REFIT_OVERHEAD = 3e6
TYPICAL_NEWTON_STEPS = 8
MAX_NEWTON_TERMS = 100
_SHORT_NEWTON = NEWTON | {"max_epochs": 50}
_SHORT_DESCENT: Changes = {
    "solver": "gradient-descent",
    "max_epochs": 200,
    "learning_rate": None,
    "batch_size": None,
    "scale": True,
}


@dataclass(frozen=True)
class HoldoutAuc:
    """A held-out AUC, with a confidence interval or the p-value of a permutation test."""

    auc: float | None = None
    description: str = ""  # the evaluated rows, or the reason why there is no AUC
    interval: Interval | None = None
    p_value: float | None = None
    averaged_class_count: int = 0  # the number of one-vs-rest AUCs in the mean; 0 for two classes
    fits: tuple[Run, ...] = ()  # the runs whose disjoint test sets were evaluated
    fits_description: str = ""  # the rows of `fits`, which are the first repeat only
    is_cross_validated: bool = False

    @property
    def strength(self) -> Signal:
        """The signal category: "unknown" without an AUC, "none" unless significantly above 0.5."""
        if self.auc is None:
            return "unknown"
        if self.p_value is None:
            low = self.interval[0] if self.interval else self.auc  # no interval: AUC 0, 0.5 or 1
            is_significant, is_confident = low > 0.5, low >= 0.7
        else:
            is_significant = self.p_value <= 0.05 and self.auc > 0.5
            is_confident = self.p_value <= 0.005
        if not is_significant:
            return "none"
        return "strong" if is_confident and self.auc >= STRONG_AUC else "some"


def estimate_holdout_auc(run: Run, progress: ProgressCallback | None = None) -> HoldoutAuc:
    """Return the AUC of `run` on its test set or, if that is too small, of refits on new splits.

    `progress` receives the completed fraction of any cross-validation.
    """
    is_user_test_set = run.dataset.grouping.test_mask is not None  # no other rows can replace it
    min_rows = FOLD_COUNT if is_user_test_set else MIN_TEST_ROWS_PER_CLASS
    if classes := _select_classes(run, run.test_rows, min_rows):
        description = f"on {format_count(len(run.test_rows), f'test {run.row_noun}')}"
        holdout = _evaluate_fits([run], classes, description)
        return holdout if is_user_test_set else _retest_if_inconclusive(run, holdout, progress)
    if is_user_test_set:
        return HoldoutAuc(description=f"that takes at least {FOLD_COUNT} test rows of each class")
    try:
        if not len(run.test_rows) and (refit_holdout := _evaluate_default_split(run)):
            return _retest_if_inconclusive(run, refit_holdout, progress)
        return _cross_validate(run, progress)
    except InputError:
        return HoldoutAuc(None, "too few rows are held out, and this model is too large to refit")


def get_surrogate_changes(run: Run, row_count: int) -> Changes:
    """Return the settings changes for a fast logistic refit of `run` on `row_count` rows.

    An unpenalized `run` gets a small L2 penalty, because small folds are often separated.
    """
    params = run.model.params
    penalty = {"l2": params.l2} if params.is_penalized else {"l2": 0.1 / row_count, "scale": True}
    solver = _SHORT_DESCENT if len(run.term_names) > MAX_NEWTON_TERMS else _SHORT_NEWTON
    return {"loss": "logistic", "multiclass": "ova", "firth": False, **penalty, **solver}


def pool_test_predictions(
    fits: Sequence[Run], code: int, scores: Sequence[Floats] = ()
) -> Predictions:
    """Return one `Predictions` for class index `code` from the test sets of all `fits`.

    The fits share a dataset. `scores`, one array per fit, overrides the scores of the models.
    With several fits, scores are converted to ranks within each fit, as the intercepts differ.
    """
    rows, dataset = np.concatenate([fit.test_rows for fit in fits]), fits[0].dataset
    scores = scores or [fit.compute_class_scores(fit.test_rows, code) for fit in fits]
    if len(fits) > 1:
        scores = [(pd.Series(each).rank().to_numpy() - 0.5) / len(each) for each in scores]
    clusters = dataset.grouping.get_cluster_ids(rows)
    return Predictions(dataset.y[rows] == code, np.concatenate(scores), cluster_ids=clusters)


def _retest_if_inconclusive(
    run: Run, holdout: HoldoutAuc, progress: ProgressCallback | None
) -> HoldoutAuc:
    """Return `holdout`, or a cross-validated AUC if that finds a signal that `holdout` missed.

    Cross-validation runs only if the interval of `holdout` reaches both 0.5 and `WEAK_AUC`.
    """
    interval = holdout.interval
    is_inconclusive = holdout.strength == "none" and interval and interval[1] > WEAK_AUC
    if is_inconclusive and run.dataset.grouping.get_cluster_ids(run.train_rows) is None:
        with suppress(InputError):  # the model is too large to refit
            retest = _cross_validate(run, progress)
            if retest.strength != "none" and (retest.p_value or 1) <= RETEST_P_VALUE:
                return retest
    return holdout


def _select_classes(split: Split, rows: Ints, min_rows: int, min_groups: int = 0) -> list[int]:
    """Return the indices of the classes with enough of `rows` for a one-vs-rest AUC.

    A binary target gives [1]. The list is empty unless two or more such classes hold 80% of `rows`.
    """
    dataset = split.dataset
    y, class_count = dataset.y[rows], len(dataset.classes)
    sizes = np.bincount(y, minlength=class_count)
    is_large = sizes >= min_rows
    if (clusters := dataset.grouping.get_cluster_ids(rows)) is not None:
        counts = np.array([count_distinct(clusters[y == code]) for code in range(class_count)])
        is_time_split = dataset.grouping.times is not None
        is_large &= counts >= (MIN_CLUSTERS_PER_CLASS if is_time_split else min_groups or min_rows)
    if is_large.sum() < 2 or sizes[is_large].sum() < 0.8 * len(y):
        return []
    return [1] if class_count == 2 else np.flatnonzero(is_large).tolist()


def _evaluate_fits(fits: Sequence[Run], classes: list[int], description: str) -> HoldoutAuc:
    """Return the pooled test AUC of `fits`, averaged over `classes`, with its interval."""
    estimates = np.array([estimate_auc(pool_test_predictions(fits, code)) for code in classes])
    # The mean standard error bounds the standard error of the mean, whatever the covariance.
    auc, error, _ = estimates.mean(axis=0).tolist()
    interval = Estimate(auc, error, int(estimates[:, 2].min())).to_auc_interval()
    averaged_count = len(classes) if len(classes) > 1 else 0
    return HoldoutAuc(auc, description, interval, None, averaged_count, tuple(fits), description)


def _evaluate_default_split(run: Run) -> HoldoutAuc | None:
    """Return the test AUC of `run` refitted on a default split; None if classes are too small."""
    sample, seed = _subsample_rows(run, refit_count=1), run.run_config.split.split_seed
    is_test = sample.dataset.create_splitter(seed).make_test_mask(DEFAULT_TEST_SIZE)
    train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    if not (classes := _select_classes(sample, test, MIN_TEST_ROWS_PER_CLASS)):
        return None
    fit = refit(sample, get_surrogate_changes(run, len(train)), rows=(train, test))
    count = format_count(len(test), run.row_noun)
    return _evaluate_fits([fit], classes, f"on {count} set aside from a refit for this check")


def _cross_validate(run: Run, progress: ProgressCallback | None) -> HoldoutAuc:
    """Return the cross-validated AUC of fast refits of `run`, on a sample of the whole dataset."""
    sample = _subsample_rows(run, refit_count=MIN_REPEATS * FOLD_COUNT)
    dataset, rows, seed = sample.dataset, sample.train_rows, run.run_config.split.split_seed
    clusters = dataset.grouping.get_cluster_ids(rows)
    splits = dataset.create_splitter(seed).make_cv_splits(FOLD_COUNT)
    held_out = np.concatenate([rows[:0], *(test for _, test in splits)])
    if not (classes := _select_classes(sample, held_out, FOLD_COUNT, MIN_CLUSTERS_PER_CLASS)):
        reason = f"that takes at least {FOLD_COUNT} rows of each class"
        groups = f", in {MIN_CLUSTERS_PER_CLASS} groups or stretches of time"
        return HoldoutAuc(description=reason if clusters is None else reason + groups)
    for repeat in range(1, _count_repeats(run, len(rows)) if clusters is None else 0):
        splits += dataset.create_splitter(seed + repeat).make_cv_splits(FOLD_COUNT)
    fits = []
    for train, test in splits:
        fits.append(refit(sample, get_surrogate_changes(run, len(train)), rows=(train, test)))
        if progress:
            progress(len(fits) / len(splits))

    total = len(run.dataset.y)
    scope = f"all {total:,}" if len(rows) == total else f"{len(rows):,} of the {total:,}"
    scope += f" {run.row_noun}s"
    holdout = _evaluate_fits(fits[:FOLD_COUNT], classes, f"in cross-validation on {scope}")
    holdout = replace(holdout, is_cross_validated=True)
    if clusters is None:
        aucs = [pool_test_predictions([fit], code).sweep.auc for fit in fits for code in classes]
        description = f"in repeated cross-validation on {scope}"
        holdout = replace(holdout, auc=float(np.array(aucs).mean()), description=description)
    elif clusters.max() + 1 < MIN_PERMUTATION_GROUPS:
        return holdout
    # Folds share training rows, so an interval would be too narrow; a permutation test replaces it.
    terms = run.model.feature_transform.transform(run.encoder.encode(dataset.features))
    p_value = compute_permutation_p_value(terms, dataset.y, clusters)
    return replace(holdout, interval=None, p_value=p_value)


def _subsample_rows(run: Run, refit_count: int) -> Split:
    """Return a class-balanced sample of all rows that is small enough for `refit_count` refits."""
    dataset = run.dataset
    cells_per_row = refit_count * _count_submodels(run) * max(10, len(run.term_names))
    min_rows = max(MIN_SAMPLE_ROWS, 2 * FOLD_COUNT * len(dataset.classes))
    max_rows = max(min_rows, MAX_SAMPLE_CELLS // cells_per_row)
    return select_rows(run, Splitter(dataset.y).sample_rows(max_rows, balanced=True))


def _count_repeats(run: Run, row_count: int) -> int:
    """Return the number of cross-validation repeats on `row_count` rows, given the work limit."""
    step_work = WorkBudget(row_count, 1 + len(run.term_names)).newton_step_work
    refit_work = REFIT_OVERHEAD + _count_submodels(run) * TYPICAL_NEWTON_STEPS * step_work
    return int(np.clip(MAX_REPEAT_WORK // (FOLD_COUNT * refit_work), MIN_REPEATS, MAX_REPEATS))


def _count_submodels(run: Run) -> int:
    """Return 1 if `run` has two classes, else the class count, whatever its strategy."""
    class_count = len(run.dataset.classes)
    return 1 if class_count == 2 else class_count
