"""Seeded simulations of how often a minimum precision or recall holds on new data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from logreg_core import pipeline
from logreg_core.assess.sweep import threshold_sweep
from logreg_core.datasets.scores import prepare_features_or_scores
from logreg_core.evaluation import evaluate_prediction_column, evaluate_run
from logreg_core.experiment.settings import Experiment
from logreg_core.explain.cross_validation import select_goal_threshold
from logreg_core.io.table import Table

METRIC_MINIMUMS = {"precision": 0.8, "recall": 0.9}
# All trials share one population, so its sampling error would bias them all in the same direction.
POPULATION_SIZE = 2_000_000
# Returns that many rows with a 0/1 target "y", and either a score "s" or feature columns.
Sampler = Callable[[Generator, int], pd.DataFrame]


def sample_binormal_scores(rng: Generator, row_count: int, prevalence: float = 0.3) -> pd.DataFrame:
    """Return `row_count` unit-variance normal scores whose class means are 1.8 apart."""
    y = rng.random(row_count) < prevalence
    return pd.DataFrame({"s": rng.normal(1.8 * y), "y": y.astype(int)})


def sample_imbalanced_scores(rng: Generator, row_count: int) -> pd.DataFrame:
    """Return `row_count` normal scores at a prevalence of 5%, with class means 2.8 apart."""
    frame = sample_binormal_scores(rng, row_count, 0.05)
    return frame.assign(s=frame.s + frame.y)


def sample_low_precision_scores(rng: Generator, row_count: int) -> pd.DataFrame:
    """Return `row_count` scores whose precision is at most 78%, just under the minimum."""
    scores = rng.normal(size=row_count)
    y = (scores + rng.logistic(size=row_count) / 4 > 0.5) & (rng.random(row_count) < 0.78)
    return pd.DataFrame({"s": scores, "y": y.astype(int)})


def sample_tied_scores(rng: Generator, row_count: int) -> pd.DataFrame:
    """Return `row_count` scores that are integers from 1 to 10."""
    frame = sample_binormal_scores(rng, row_count)
    return frame.assign(s=np.clip(np.round(1.5 * frame.s + 4), 1, 10))


def sample_grouped_scores(rng: Generator, row_count: int) -> pd.DataFrame:
    """Return `row_count` rows, five per patient, that share their class and most of their score."""
    frame = sample_binormal_scores(rng, row_count // 5).rename_axis("patient").reset_index()
    frame = frame.loc[frame.index.repeat(5)].reset_index(drop=True)
    return frame.assign(s=frame.s + rng.normal(0, 0.3, len(frame)))


def sample_features(rng: Generator, row_count: int) -> pd.DataFrame:
    """Return `row_count` rows of five features. One is quadratic, which a linear model misses."""
    X = rng.normal(size=(row_count, 5))
    logits = 2 * X[:, 0] + X[:, 1] + 0.5 * X[:, 2] ** 2 - 1.5
    frame = pd.DataFrame(X, columns=list("abcde"))
    return frame.assign(y=(logits > rng.logistic(size=row_count)).astype(int))


SAMPLERS: dict[str, Sampler] = {
    "A score, 30% positive": sample_binormal_scores,
    "A score, 5% positive": sample_imbalanced_scores,
    "A score at most 78% right": sample_low_precision_scores,
    "A score from 1 to 10": sample_tied_scores,
    "A score, 5 rows a patient": sample_grouped_scores,
    "A fit to 5 features": sample_features,
}


@dataclass(frozen=True)
class ConstraintRates:
    """Fractions of trials. A threshold is certified if the app says that its constraint holds."""

    certified: float
    met_if_certified: float  # on the population; NaN if no trial was certified
    certified_and_violated: float
    met_without_margin: float  # by the point estimate's threshold, in the trials that have one


def simulate_constraint(
    sample: Sampler,
    row_count: int,
    metric: str,
    trial_count: int,
    population_size: int = POPULATION_SIZE,
) -> ConstraintRates:
    """Choose a threshold for a minimum `metric` on `trial_count` samples of `row_count` rows.

    Returns how often the minimum holds on `population_size` new rows from `sample`.
    """
    rng, minimum = np.random.default_rng(0), METRIC_MINIMUMS[metric]
    needs_fit = sample is sample_features  # then each trial scores the population, so it is smaller
    population = sample(rng, population_size // 20 if needs_fit else population_size)
    if not needs_fit:
        population_sweep = threshold_sweep(population.y, population.s)
    settings = {"score": (), "solver": "newton"} if needs_fit else {"score": ("s",)}
    experiment = Experiment().replace_settings(
        source="file", target="y", goal=metric, **{f"min_{metric}": minimum}, **settings
    )

    trials = []
    for _ in range(trial_count):
        dataset = prepare_features_or_scores(Table(sample(rng, row_count)), experiment.columns)
        if needs_fit:
            run = pipeline.split_and_train(experiment, dataset)
            predictions = evaluate_run(run)
            scores = run.compute_scores(population.drop(columns="y"))[:, 0]
            population_sweep = threshold_sweep(population.y, scores)
        else:
            predictions = evaluate_prediction_column(experiment, dataset)
        choice = select_goal_threshold(predictions, experiment.aim)
        if choice.selected:
            answers = choice.selected, choice.best_estimate or choice.selected
            counts = [
                population_sweep.at(predictions.get_cutoff(answer.threshold)) for answer in answers
            ]
            trials.append(
                [choice.is_confident, *((getattr(c, metric) or 0) >= minimum for c in counts)]
            )

    is_certified, is_met, is_met_without_margin = np.array(trials).T
    return ConstraintRates(
        certified=is_certified.sum() / trial_count,
        met_if_certified=is_met[is_certified].mean() if is_certified.any() else np.nan,
        certified_and_violated=(is_certified & ~is_met).sum() / trial_count,
        met_without_margin=is_met_without_margin.mean(),
    )
