"""Training studies: refits of one run across learning rates, losses, degrees and strategies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from logreg_core.arrays import Ints
from logreg_core.experiment.conflicts import find_conflicts
from logreg_core.experiment.settings import SETTINGS
from logreg_core.explain.refit import NEWTON, Changes, refit, select_rows
from logreg_core.learn.features import count_polynomial_terms
from logreg_core.learn.history import FitStatus
from logreg_core.learn.model import Model
from logreg_core.learn.model import build_submodel_objective as build_objective
from logreg_core.learn.objective import Objective
from logreg_core.learn.work import WorkBudget
from logreg_core.limits import MAX_TERMS
from logreg_core.pipeline import ProgressCallback
from logreg_core.results import Run

MAX_STUDY_ROWS = 10_000
MAX_STUDY_PASS_WORK = 872_300  # of a gradient pass; it lowers the row limit from 60 terms on
MIN_RATE_EPOCHS, MAX_RATE_EPOCHS = 100, 300
_BATCH_DESCENT: Changes = {"solver": "gradient-descent", "batch_size": None, "firth": False}
# A non-convex loss falls back to descent, which needs the rate and the epoch limit.
_TO_CONVERGENCE = _BATCH_DESCENT | NEWTON | {"learning_rate": None, "max_epochs": 2000}


def subsample_run(run: Run, max_terms: int = 0) -> Run:
    """Return `run`, or its refit on a row sample if repeated refits on all rows would be slow.

    `max_terms` is the term count of the largest model to be refitted, if it exceeds that of `run`.
    """
    row_work = WorkBudget(1, 1 + max(max_terms, len(run.term_names))).row_work
    max_rows = min(MAX_STUDY_ROWS, int(MAX_STUDY_PASS_WORK / row_work))
    if len(run.dataset.y) <= max_rows:
        return run
    rows = run.sample_rows(max_rows)
    is_test = run.is_test[rows]
    return refit(select_rows(run, rows[~is_test], rows[is_test]), {}, record=True)


def build_run_objective(run: Run, submodel_index: int, rows: Ints) -> Objective:
    """Return the objective of the submodel of `run` at `submodel_index` on the dataset `rows`."""
    return build_objective(run.model, submodel_index, run.encode_rows(rows), run.dataset.y[rows])


@np.errstate(over="ignore", invalid="ignore")
def compute_run_loss(run: Run, rows: Ints) -> float:
    """Return the mean loss of `run` on `rows`, without the penalty, averaged over submodels."""
    losses = [
        objective.compute_mean_loss(submodel.theta)
        for index, submodel in enumerate(run.model.submodels)
        if (objective := build_run_objective(run, index, rows)).row_count
    ]
    return float(np.mean(losses))


def compare_learning_rates(run: Run, submodel_index: int) -> dict[str, Run]:
    """Return full-batch refits of `run` by label, at a small, the automatic and a large rate.

    The rates are relative to the automatic rate of the submodel at `submodel_index`. A label says
    "Too" only if that refit fails to converge. If the user set a rate, `run` is added as "Yours".
    """
    sample = subsample_run(run)
    l2 = 1 / len(sample.train_rows) if sample.separated_model else sample.model.params.l2

    def fit_at_rate(rate: float | None, epochs: int) -> Run:
        rate = rate and min(float(f"{rate:.2g}"), 1e6)
        changes = _BATCH_DESCENT | {"learning_rate": rate, "l2": l2, "max_epochs": epochs}
        return refit(sample, changes, record=True)

    automatic = fit_at_rate(None, MAX_RATE_EPOCHS)
    max_steps = max(submodel.step_count for submodel in automatic.model.submodels)
    epochs = min(max(MIN_RATE_EPOCHS, max_steps + 1), MAX_RATE_EPOCHS)
    # It stopped within `epochs`, so a refit with that limit would be identical.
    model = replace(automatic.model, params=replace(automatic.model.params, max_epochs=epochs))
    config = automatic.run_config.replace_settings(max_epochs=epochs)
    automatic = replace(automatic, run_config=config, model=model)
    safe_rate = model.submodels[submodel_index].safe_learning_rate
    small, large = fit_at_rate(safe_rate / 100, epochs), []
    # The automatic rate is a conservative bound, so the factor that diverges depends on the data.
    for factor in (2.5, 6, 15, 40, 100, 400):
        large.append(fit_at_rate(safe_rate * factor, epochs))
        if large[-1].model.submodels[submodel_index].status is FitStatus.DIVERGED:
            break
    unstable = [
        fit for fit in large if fit.model.worst_submodel.diagnosis.is_learning_rate_too_high
    ]
    runs = {
        "Small" if small.model.status is FitStatus.CONVERGED else "Too small": small,
        "Automatic": automatic,
        "Too large" if unstable else "Large": (unstable or large)[-1],
    }
    return runs | ({"Yours": run} if run.model.params.learning_rate else {})


def compare_losses(run: Run, progress: ProgressCallback) -> list[Run]:
    """Return `run` refitted with each loss, reporting the fraction done to `progress`."""
    # A learning rate that suits one loss can diverge on another, so the others use the automatic.
    variants: list[Changes] = [
        {} if loss == run.run_config.model.loss else {"loss": loss, "learning_rate": None}
        for loss in SETTINGS["loss"].options
    ]
    return _refit_variants(run, variants, progress)


def compare_strategies(run: Run, progress: ProgressCallback) -> list[Run]:
    """Return `run` refitted with each allowed multiclass strategy, reporting to `progress`."""
    conflict = find_conflicts(run.run_config.model, len(run.dataset.classes)).get("multiclass")
    variants = [
        {"multiclass": strategy}
        for strategy in SETTINGS["multiclass"].options
        if not conflict or strategy != conflict.option
    ]
    return _refit_variants(run, variants, progress)


def _refit_variants(run: Run, variants: list[Changes], progress: ProgressCallback) -> list[Run]:
    """Return one refit of `run`, with training history, per set of changes in `variants`."""
    runs = []
    for changes in variants:
        runs.append(refit(run, changes, record=True))
        progress(len(runs) / len(variants))
    return runs


@dataclass(frozen=True, eq=False)
class DegreeFit:
    """The run at one polynomial degree, with its unpenalised mean losses."""

    degree: int
    run: Run

    @cached_property
    def train_cost(self) -> float:
        """The mean loss on the training set, without the penalty."""
        return compute_run_loss(self.run, self.run.train_rows)

    @cached_property
    def test_cost(self) -> float | None:
        """The mean loss on the test set, without the penalty; None without a test set."""
        return compute_run_loss(self.run, self.run.test_rows) if len(self.run.test_rows) else None


def compare_degrees(run: Run, progress: ProgressCallback) -> list[DegreeFit]:
    """Return `run` refitted at each polynomial degree up to 10 that the term limit allows.

    Newton's method is used, since an unconverged fit would look like a simpler model. All degrees
    share one L2 penalty; the automatic one is 1/N if any degree separates the classes.
    `progress` receives the completed fraction.
    """
    column_count, output_count = len(run.encoder.names), run.scores.shape[1]
    limit = MAX_TERMS // max(1, output_count // 4)
    term_counts = {degree: count_polynomial_terms(column_count, degree) for degree in range(1, 11)}
    degrees = [degree for degree, count in term_counts.items() if degree == 1 or count <= limit]
    sample = subsample_run(run, term_counts[degrees[-1]] * output_count)

    def fit_degrees(l2: float) -> Iterator[DegreeFit]:
        for degree in degrees:
            yield DegreeFit(degree, refit(sample, _TO_CONVERGENCE | {"degree": degree, "l2": l2}))
            progress(degree / degrees[-1])

    user_l2, fits = run.run_config.model.l2, []
    for fit in fit_degrees(user_l2 or 0.0):
        if user_l2 is None and any(submodel.separation for submodel in fit.run.model.submodels):
            return list(fit_degrees(1 / len(sample.train_rows)))
        fits.append(fit)
    return fits


def select_best_degree(fits: Sequence[DegreeFit]) -> DegreeFit:
    """Return the one of `fits` with the lowest test cost, or training cost without a test set."""
    return min(fits, key=lambda fit: fit.train_cost if fit.test_cost is None else fit.test_cost)


def replace_model_weights(model: Model, theta: ArrayLike) -> Model:
    """Return a single-submodel `model` with weights `theta`, in the trained basis, bias first."""
    return replace(model, submodels=(replace(model.submodels[0], theta=np.array(theta, float)),))


def replace_run_weights(run: Run, theta: Sequence[float]) -> Run:
    """Return a single-submodel `run` with weights `theta`, and all its rows rescored."""
    return run.with_model(replace_model_weights(run.model, theta))
