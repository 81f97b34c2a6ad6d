"""`Split` and `Run`, and access to the fitted model from `Predictions`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.assess.multiclass import MulticlassMetrics, compute_multiclass_metrics
from logreg_core.assess.predictions import Predictions
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.encode import Encoder
from logreg_core.datasets.split import Splitter, sample_rows
from logreg_core.experiment.settings import RunConfig
from logreg_core.formatting import format_count
from logreg_core.learn.model import Model

_BLOCK_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Split:
    """A dataset divided for a fit. `train_rows` and `test_rows` are indices of its rows."""

    run_config: RunConfig
    dataset: Dataset
    train_rows: Ints
    test_rows: Ints

    @property
    def class_names(self) -> tuple[str, ...]:
        """The display names of the dataset's classes, by class index."""
        return self.dataset.class_names

    @property
    def row_noun(self) -> str:
        """The singular noun for a dataset row in messages, such as 'row'."""
        return self.dataset.row_noun

    @cached_property
    def is_test(self) -> Bools:
        """The test set as a mask, shape (dataset rows,)."""
        return np.isin(np.arange(len(self.dataset.y)), self.test_rows, kind="table")

    @property
    def split_description(self) -> str:
        """The sizes of the training and test sets, and how they were chosen, as text."""
        training, noun = f"{len(self.train_rows):,} training", self.row_noun
        if not len(self.test_rows):
            return f"no test rows: judged on its own {training} {noun}s"
        method = (
            "" if self.run_config.data.is_generated else f", {self.dataset.grouping.description}"
        )
        return f"{training} and {format_count(len(self.test_rows), f'test {noun}')}{method}"

    def sample_training_rows(self, max_count: int, *, balanced: bool = False) -> Ints:
        """Return the dataset indices of a sample of about `max_count` training rows.

        If `balanced`, the largest classes are downsampled first.
        """
        rows = self.train_rows
        if balanced:
            return rows[Splitter(self.dataset.y[rows]).sample_rows(max_count, balanced=True)]
        return rows[sample_rows(len(rows), max_count)]

    def sample_rows(self, max_count: int, among: Ints | slice = slice(None)) -> Ints:
        """Return about `max_count` sampled indices, stratified by class and test-set membership.

        `among` selects the dataset rows to sample from, and the result indexes that selection.
        """
        return self.dataset.sample_rows(max_count, self.is_test, among)

    def get_training_values(self, name: str) -> Floats:
        """Return the non-missing values of the numeric feature `name` in the training set."""
        values = self.dataset.features[name].to_numpy()[self.train_rows]
        return values[np.isfinite(values)]


@dataclass(frozen=True, eq=False)
class Run(Split):
    """A split with the model that was fitted to its training set."""

    encoder: Encoder
    model: Model
    scores: Floats  # (dataset rows, the model's score columns)
    separated_model: Model | None = None  # the fit that showed separation, if `model` replaces one

    @property
    def term_names(self) -> tuple[str, ...]:
        """The name of each term of the model, without the intercept."""
        return tuple(self.model.feature_transform.format_term_names(self.encoder.names))

    @property
    def diverging_terms(self) -> list[int]:
        """The sorted indices of the terms whose coefficients diverge because of separation."""
        submodels = (self.separated_model or self.model).submodels
        return sorted({index for submodel in submodels for index in submodel.diverging_terms})

    @property
    def separating_features(self) -> list[str]:
        """The names of the features that occur in `diverging_terms`."""
        terms = (self.separated_model or self.model).feature_transform.terms
        columns = sorted({column for index in self.diverging_terms for column in terms[index]})
        return list(dict.fromkeys(self.encoder.sources[column] for column in columns))

    @cached_property
    def predicted_classes(self) -> Ints:
        """The predicted class index of every dataset row, ignoring any threshold."""
        return self.model.predict(self.scores)

    @cached_property
    def training_class_metrics(self) -> MulticlassMetrics:
        """The multiclass metrics on the training rows."""
        return self._compute_class_metrics(self.train_rows)

    @cached_property
    def test_class_metrics(self) -> MulticlassMetrics:
        """The multiclass metrics on the test rows."""
        return self._compute_class_metrics(self.test_rows)

    def with_model(self, model: Model) -> "Run":
        """Return a copy of this run with `model` as its model, and with recomputed scores."""
        scores = score_in_blocks(model, self.encoder, self.dataset.features)
        return replace(self, model=model, scores=scores)

    def encode_rows(self, rows: Ints) -> Floats:
        """Return the encoded features of the dataset `rows`, shape (rows, encoded columns)."""
        return self.encoder.encode(self.dataset.features.take(rows))

    def compute_scores(self, features: pd.DataFrame) -> Floats:
        """Return the scores of unencoded `features`, shape (rows, score columns)."""
        return self.model.compute_scores(self.encoder.encode(features))

    def compute_class_scores(self, rows: Ints, code: int) -> Floats:
        """Return the one-vs-rest scores, shape (rows,), of class index `code` on dataset `rows`."""
        return self.model.compute_class_scores(self.scores[rows], code)

    def _compute_class_metrics(self, rows: Ints) -> MulticlassMetrics:
        """Return the model's multiclass metrics on the dataset rows at the indices `rows`."""
        model, scores = self.model, self.scores[rows]
        class_scores = [model.compute_class_scores(scores, k) for k in range(model.class_count)]
        tie_count = int(model.find_tied_votes(scores).sum())
        return compute_multiclass_metrics(
            self.dataset.y[rows], self.predicted_classes[rows], class_scores, tie_count
        )


def find_run(predictions: Predictions) -> Run | None:
    """Return the run that made `predictions`, or None if they come from a prediction column."""
    run = predictions.source.run
    return run if isinstance(run, Run) else None


def get_run(predictions: Predictions) -> Run:
    """Return the run that made `predictions`. Raise ValueError for a prediction column."""
    if run := find_run(predictions):
        return run
    raise ValueError(f"{predictions.name} is a prediction column, which has no fitted model.")


def get_class_metrics(predictions: Predictions) -> MulticlassMetrics:
    """Return the per-class metrics of the model behind `predictions`, on the same rows."""
    run = get_run(predictions)
    return run.training_class_metrics if predictions.is_in_sample else run.test_class_metrics


def score_in_blocks(
    model: Model, encoder: Encoder, features: pd.DataFrame, *, average_unseen: bool = False
) -> Floats:
    """Return the scores of `model` for unencoded `features`, shape (rows, score columns).

    `encoder` encodes one block of rows at a time to bound memory, and receives `average_unseen`.
    """
    starts = range(0, len(features) or 1, _BLOCK_ROWS)
    blocks = (features.iloc[start : start + _BLOCK_ROWS] for start in starts)
    encoded = (encoder.encode(block, average_unseen=average_unseen) for block in blocks)
    return np.concatenate([model.compute_scores(inputs) for inputs in encoded])
