"""Seeded random tables with and without signal, for measuring the verdict's error rates."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.stats import norm

from logreg_core import pipeline
from logreg_core.assess.intervals import compute_auc_interval
from logreg_core.assess.predictions import Predictions
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.settings import Experiment
from logreg_core.experiment.sources import get_initial_settings
from logreg_core.io.table import Table
from logreg_core.verdict import Verdict, judge

# Returns a table whose target column is "outcome". A generator's `signal` parameter is the standard
# deviation of the log-odds that the features explain; 0 gives pure noise.
TableGenerator = Callable[[Generator], pd.DataFrame]
CLEAR_SIGNAL = 1.5  # an AUC of about 0.8

# The columns get uninformative names, so that the verdict's rules can use only their values.
COLUMN_SAMPLERS: list[Callable[[Generator, int], np.ndarray]] = [
    lambda rng, size: rng.normal(50, 10, size).round(1),
    lambda rng, size: rng.integers(18, 80, size),
    lambda rng, size: rng.lognormal(10, rng.uniform(0.5, 2), size).round(),
    lambda rng, size: (100 * rng.pareto(rng.uniform(1, 3), size)).round(2),
    lambda rng, size: rng.poisson(rng.uniform(0.5, 12), size),
    lambda rng, size: rng.exponential(80, size).round(2) * (rng.random(size) < 0.6),
    lambda rng, size: rng.choice(list("abcd"), size),
    lambda rng, size: rng.integers(0, 2, size),
    lambda rng, size: rng.integers(1, 6, size),
]


def _sample_log_uniform(rng: Generator, low: int = 200, high: int = 5000) -> int:
    return int(np.exp(rng.uniform(np.log(low), np.log(high))))


def _add_outcome(rng: Generator, features: Any, logits: np.ndarray, signal: float) -> pd.DataFrame:
    """Return `features` as a frame with an outcome from `logits`, at a prevalence of 20 to 50%."""
    latent = signal * logits / logits.std() + rng.logistic(size=len(logits))
    frame = pd.DataFrame(features).add_prefix("x")
    return frame.assign(outcome=(latent > np.quantile(latent, rng.uniform(0.5, 0.8))).astype(int))


def generate_independent_rows(
    rng: Generator, signal: float = CLEAR_SIGNAL, min_rows: int = 200
) -> pd.DataFrame:
    """Return `min_rows` to 5,000 i.i.d. rows of mixed types, with log-odds linear in the ranks."""
    row_count = _sample_log_uniform(rng, min_rows)
    indices = rng.permutation(len(COLUMN_SAMPLERS))[: rng.integers(2, 9)]
    frame = pd.DataFrame({index: COLUMN_SAMPLERS[index](rng, row_count) for index in indices})
    centered_ranks = frame.rank().to_numpy() - row_count / 2
    return _add_outcome(rng, frame, centered_ranks @ rng.normal(size=len(indices)), signal)


def generate_survey(rng: Generator) -> pd.DataFrame:
    """Return an age column and Likert items that share one latent factor with the outcome."""
    row_count, item_count = _sample_log_uniform(rng, 300), rng.integers(4, 12)
    factor = rng.normal(size=(row_count, 1))
    noise = rng.normal(size=(row_count, item_count))
    answers = np.clip(np.rint(4 + 0.8 * factor + 0.45 * noise), 1, 5)
    features = np.column_stack([rng.integers(18, 80, row_count), answers])
    return _add_outcome(rng, features, factor[:, 0], CLEAR_SIGNAL)


def generate_grouped_rows(rng: Generator, signal: float = CLEAR_SIGNAL) -> pd.DataFrame:
    """Return groups of unequal size with an ID column. Rows share most of their group's values."""
    group_count = _sample_log_uniform(rng, 60 if signal else 12, 400)
    feature_count = rng.integers(2, 9)
    groups = np.repeat(np.arange(group_count), rng.integers(2, rng.integers(4, 25), group_count))
    means = rng.normal(size=(group_count, feature_count))
    latent = signal * means[:, :2].sum(axis=1) / 2**0.5 + rng.logistic(size=group_count)
    latent = latent[groups] + rng.choice([0, 0.7]) * rng.normal(size=len(groups))
    features = means[groups] + 0.3 * rng.normal(size=(len(groups), feature_count))
    id_column = rng.choice(["patient", "SubjectID", "user_id", "id"])
    ids = [f"S{group}" for group in groups] if rng.random() < 0.5 else 100 + groups
    outcome = (latent > rng.uniform(0, 0.8)).astype(int)
    if outcome.min() == outcome.max():  # few groups can all be of one class, which can't be fitted
        return generate_grouped_rows(rng, signal)
    return pd.DataFrame(features).add_prefix("x").assign(**{id_column: ids}, outcome=outcome)


def generate_unnamed_groups(rng: Generator, signal: float = CLEAR_SIGNAL) -> pd.DataFrame:
    """Return grouped rows, sorted or shuffled, whose integer ID column is only named "v"."""
    frame = generate_grouped_rows(rng, signal)
    id_column = frame.columns[-2]
    frame[id_column] = pd.factorize(frame[id_column])[0]
    frame = frame.rename(columns={id_column: "v"})
    return frame.sample(frac=1, random_state=rng) if rng.random() < 0.5 else frame


def generate_random_walks(rng: Generator, signal: float = CLEAR_SIGNAL) -> pd.DataFrame:
    """Return random walks, dated or only in time order. The outcome follows a separate walk."""
    row_count, feature_count = _sample_log_uniform(rng, 300), rng.integers(2, 9)
    walks = rng.normal(size=(row_count, feature_count + 1)).cumsum(axis=0)
    walks = (walks - walks.mean(axis=0)) / walks.std(axis=0)
    walks[:, 0] += 2 * rng.normal(size=row_count) * bool(signal)
    logits = signal * walks[:, 0] / 2 + walks[:, -1] * rng.choice([0.7] if signal else [1, 3, 30])
    frame = pd.DataFrame(walks[:, :-1]).add_prefix("x")
    frame["outcome"] = (logits + rng.logistic(size=row_count) > 0).astype(int)
    if rng.random() < 0.3:
        return frame
    frame.insert(0, "day", pd.date_range("2015-03-01", periods=row_count).strftime("%d/%m/%Y"))
    if rng.random() < 0.5:
        return frame.sample(frac=1, random_state=rng, ignore_index=True)
    return frame


def generate_autocorrelated_rows(rng: Generator, signal: float = CLEAR_SIGNAL) -> pd.DataFrame:
    """Return rows whose features and log-odds are moving averages, so that neighbours correlate."""
    row_count, feature_count = _sample_log_uniform(rng, 300), rng.integers(2, 9)
    window = rng.integers(4, 40)
    noise = pd.DataFrame(rng.normal(size=(row_count + window, feature_count + 1)))
    values = noise.rolling(window).sum()[window:].to_numpy() / window**0.5
    logits = signal * values[:, 0] + rng.choice([1, 3]) ** (not signal) * values[:, -1]
    frame = pd.DataFrame(values[:, :-1]).add_prefix("x")
    return frame.assign(outcome=(logits + rng.logistic(size=row_count) > 0).astype(int))


def generate_ab_test(rng: Generator, rate_ratio: float = 2) -> pd.DataFrame:
    """Return two arms of counts. A expects 35 to 65 conversions; B, `rate_ratio` times that."""
    rate, expected_conversions = rng.uniform(0.01, 0.1), rng.uniform(35, 65)
    trials = np.full(2, round(expected_conversions / rate))
    conversions = rng.binomial(trials, [rate, rate_ratio * rate])
    return pd.DataFrame({"variant": ["A", "B"], "visitors": trials, "outcome": conversions})


def generate_overdispersed_counts(rng: Generator, signal: float = CLEAR_SIGNAL) -> pd.DataFrame:
    """Return binomial counts of 15 to 100 batches, whose rates vary beyond their features."""
    row_count = rng.integers(15, 101)
    features, trials = rng.normal(size=(row_count, 2)).round(2), rng.integers(10, 100, row_count)
    logits = signal * features[:, 0] + rng.normal(0, rng.uniform(0, 1), row_count)
    successes = rng.binomial(trials, 1 / (1 + np.exp(-logits)))
    return pd.DataFrame(features).add_prefix("x").assign(outcome=successes, total=trials)


def generate_gaussian_rows(rng: Generator, logit: Callable[..., np.ndarray]) -> pd.DataFrame:
    """Return normal features in random column order, with log-odds `logit(x0, x1)`, rescaled."""
    values = rng.normal(size=(_sample_log_uniform(rng), rng.integers(2, 11)))
    frame = _add_outcome(rng, 50 + 10 * values, logit(*values.T[:2]), CLEAR_SIGNAL).round(1)
    return frame[[*rng.permutation(frame.columns[:-1]), "outcome"]]


def generate_missing_values(rng: Generator) -> pd.DataFrame:
    """Return a table with a linear signal in which 5 to 40% of each feature is missing."""
    frame = generate_gaussian_rows(rng, lambda a, b: a + b / 2)
    is_missing = rng.random(frame.shape) < rng.uniform(0.05, 0.4, frame.shape[1])
    return frame.mask(is_missing).assign(outcome=frame.outcome)


def generate_sentinel_values(rng: Generator) -> pd.DataFrame:
    """Return a table in which 2 to 30% of the predictive feature is a sentinel, such as -999."""
    frame = generate_gaussian_rows(rng, lambda a, _: a)
    is_sentinel = rng.random(len(frame)) < rng.uniform(0.02, 0.3)
    return frame.assign(x0=frame.x0.mask(is_sentinel, rng.choice([999, -999, -9, 9999, -99])))


NOISE_SCENARIOS: dict[str, TableGenerator] = {
    "independent rows": partial(generate_independent_rows, signal=0, min_rows=30),
    "grouped rows": partial(generate_grouped_rows, signal=0),
    "groups with an unnamed ID": partial(generate_unnamed_groups, signal=0),
    "overdispersed counts": partial(generate_overdispersed_counts, signal=0),
    "two arms with one rate": partial(generate_ab_test, rate_ratio=1),
    "random walks": partial(generate_random_walks, signal=0),
    "autocorrelated rows": partial(generate_autocorrelated_rows, signal=0),
}
SIGNAL_SCENARIOS: dict[str, TableGenerator] = {
    "independent rows": generate_independent_rows,
    "grouped rows": generate_grouped_rows,
    "overdispersed counts": generate_overdispersed_counts,
    "two arms, one with twice the rate": generate_ab_test,
    "random walks": generate_random_walks,
    "autocorrelated rows": generate_autocorrelated_rows,
    "missing values": generate_missing_values,
    "sentinel values": generate_sentinel_values,
    "U-shaped": partial(generate_gaussian_rows, logit=lambda a, _: abs(a)),
    "XOR": partial(generate_gaussian_rows, logit=lambda a, b: np.sign(a * b)),
    "a ring": partial(generate_gaussian_rows, logit=np.hypot),
}
CLEAN_SCENARIOS: dict[str, TableGenerator] = {
    "measurements, counts and skewed amounts": generate_independent_rows,
    "Likert surveys": generate_survey,
}
# These findings can be true of a clean table: they follow from its size or its random weights, or
# from its log-odds being linear in the ranks and not in the values.
VALID_CLEAN_CODES = {"few-test-rows", "few-positives", "imbalance", "curved", "no-signal"}


def compute_verdict(frame: pd.DataFrame, **overrides: Any) -> Verdict:
    """Fit `frame` with an uploaded file's default settings plus `overrides`; return the verdict."""
    settings = get_initial_settings("file") | {"target": "outcome"} | overrides
    config = Experiment().replace_settings(**settings).run_config
    dataset = pipeline.load_dataset(config, lambda _: Table(frame, "text"))
    return judge(evaluate_run(pipeline.split_and_train(config, dataset)))


def simulate_verdicts(
    generate: TableGenerator, trial_count: int, first_seed: int = 0, **overrides: Any
) -> Iterator[Verdict]:
    """Yield the verdicts on `trial_count` tables from `generate`, seeded from `first_seed` up."""
    for seed in range(first_seed, first_seed + trial_count):
        yield compute_verdict(generate(np.random.default_rng(seed)), **overrides)


def reports_signal(verdict: Verdict) -> bool:
    """Return whether `verdict` says that the features predict the target."""
    return verdict.signal in ("strong", "some")


def find_false_warnings(verdict: Verdict) -> set[str]:
    """Return the codes of the warnings in `verdict` that cannot be true of a clean table."""
    codes = {finding.code for finding in verdict.findings if finding.severity != "note"}
    return codes - VALID_CLEAN_CODES


def estimate_auc_coverage(positive_count: int, trial_count: int, seed: int = 0) -> float:
    """Return the fraction of `trial_count` AUC confidence intervals that contain the true AUC.

    Scores are binormal, of unequal variance, with `positive_count` positives and AUC 0.6 to 0.95.
    """
    rng, covered_count = np.random.default_rng(seed), 0
    for _ in range(trial_count):
        auc, positive_sd = rng.uniform(0.6, 0.95), rng.uniform(0.5, 2)
        labels = np.arange(positive_count * rng.integers(2, 20)) < positive_count
        scores = rng.normal(size=len(labels)) * np.where(labels, positive_sd, 1)
        scores += labels * norm.ppf(auc) * np.hypot(1, positive_sd)
        low, high = compute_auc_interval(Predictions(labels, scores)) or (1, 1)
        covered_count += low <= auc <= high
    return covered_count / trial_count
