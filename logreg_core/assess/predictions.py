"""`Predictions`, the input of every metric, chart, verdict and export."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logreg_core.arrays import Bools, Floats, Ints, renumber_codes
from logreg_core.assess.confusion import Counts
from logreg_core.assess.feature_units import FeatureUnits
from logreg_core.assess.scale import OutputScale
from logreg_core.assess.sweep import Sweep, threshold_sweep
from logreg_core.datasets.dataset import Dataset
from logreg_core.experiment.examples import Story
from logreg_core.experiment.settings import RunConfig

DEFAULT_SCALE = OutputScale("score")


@dataclass(frozen=True, eq=False, kw_only=True)
class Source:
    """The dataset, rows and descriptions of a model's or a prediction column's `Predictions`."""

    run_config: RunConfig
    dataset: Dataset
    rows: Ints  # dataset indices of the evaluated rows
    all_scores: Floats  # (dataset rows,)
    is_held_out: Bools  # (dataset rows,); all False for a prediction column
    name: str  # "run", or the quoted column name
    description: str  # "Logistic regression, degree 2", or "The score “risk”"
    split_description: str
    predictors_label: str  # heading of `dataset.predictors`
    profile_rows_label: str
    run: object = None  # opaque to this package: use `results.get_run`

    @property
    def profile_rows(self) -> Ints:
        """Dataset indices of the rows that may be summarized: all but the held-out ones."""
        return np.flatnonzero(~self.is_held_out)


@dataclass(frozen=True, eq=False)
class Predictions:
    """Labels and scores of one class against the rest. A higher score favours that class."""

    actual: Bools  # (rows,); True for the positive class
    scores: Floats  # (rows,)
    scale: OutputScale = DEFAULT_SCALE
    rows_label: str = "rows"  # such as "test rows"
    class_names: tuple[str, ...] = ("negative", "positive")  # display names
    positive_class: int = 1  # index in `class_names`
    negative_name: str = "negative"
    multiclass_accuracy: float | None = None  # None for two classes
    cluster_ids: Ints | None = None  # (rows,); dependent rows share a code, from 0 up
    name: str = "the model"  # for sentences
    label: str = "Model"  # for legends and tables
    is_in_sample: bool = False  # whether the model was fitted to these rows
    feature_units: FeatureUnits | None = None  # only for a model with one numeric feature
    row_noun: str = "row"  # "case" if the table has frequency weights
    story: Story | None = None  # the scenario in whose terms errors are described
    optional_source: Source | None = None  # None for bare arrays

    @property
    def source(self) -> Source:
        """The dataset and descriptions that `evaluation.py` attached."""
        if self.optional_source is None:
            raise ValueError(f"The predictions of {self.name} are not attached to a dataset.")
        return self.optional_source

    @property
    def dataset(self) -> Dataset:
        """The whole dataset that `rows` indexes."""
        return self.source.dataset

    @property
    def rows(self) -> Ints:
        """Dataset indices, shape (rows,)."""
        return self.source.rows

    @cached_property
    def sweep(self) -> Sweep:
        """The confusion counts at every distinct score."""
        return threshold_sweep(self.actual, self.scores)

    @cached_property
    def placement_values(self) -> Floats:
        """DeLong's placement values: per row, the fraction of the other class ranked correctly."""
        tp, fp, order = self.sweep.counts.tp, self.sweep.counts.fp, self.scores.argsort()
        index = np.empty_like(order)
        index[order] = self.sweep.find_indices(self.scores[order])  # sorted keys search much faster
        of_positives = 1 - (fp[index] + fp[index - 1]) / (2 * fp[-1])
        return np.where(self.actual, of_positives, (tp[index] + tp[index - 1]) / (2 * tp[-1]))

    @property
    def outputs(self) -> Floats:
        """The scores on the displayed scale, such as probabilities."""
        return self.scale.to_outputs(self.scores)

    @property
    def positive_name(self) -> str:
        """The display name of the positive class."""
        return self.class_names[self.positive_class]

    def get_cutoff(self, threshold: float | None) -> float:
        """Return the lowest score that is predicted positive at `threshold` (None: the default)."""
        return self.scale.to_cutoff(self.scale.resolve_threshold(threshold))

    def get_counts(self, threshold: float | None) -> Counts[int]:
        """Return the confusion counts at `threshold` (None: the default)."""
        return self.sweep.at(self.get_cutoff(threshold))

    def describe_rule(self, threshold: float | None) -> str:
        """Return the decision rule at `threshold` as text, also in feature units if possible."""
        rule = self.scale.describe_rule(self.scale.resolve_threshold(threshold))
        if self.feature_units:
            rule += f" ({self.feature_units.describe_rule(self.get_cutoff(threshold))})"
        return rule

    def take(self, rows: Ints | slice) -> "Predictions":
        """Return the predictions at the indices `rows`, with `optional_source` and `story` None."""
        clusters = None if self.cluster_ids is None else renumber_codes(self.cluster_ids[rows])
        return replace(
            self,
            actual=self.actual[rows],
            scores=self.scores[rows],
            cluster_ids=clusters,
            story=None,
            optional_source=None,
        )

    def with_scores(
        self, scores: Floats, scale: OutputScale, name: str, label: str
    ) -> "Predictions":
        """Return a copy with other `scores`, (rows,), and their `scale`, `name` and `label`."""
        detached = self.take(slice(None))
        return replace(
            detached, scores=scores, scale=scale, name=name, label=label, feature_units=None
        )
