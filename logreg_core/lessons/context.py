"""The objects that a lesson template receives as `here` and `run`.

Every name here without a leading underscore is part of the lesson file format, is listed in
docs/teaching.md and must not be renamed. That includes the keywords of each `SimpleNamespace`,
which copies values out of an internal object so that no template depends on its attribute names.
"""

import math
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.assess.confusion import Counts
from logreg_core.assess.sweep import Sweep
from logreg_core.assess.tuning import compute_mean_cost
from logreg_core.explain import studies
from logreg_core.fit_descriptions import describe_outcome
from logreg_core.learn.losses import LOSSES
from logreg_core.learn.submodel import Submodel
from logreg_core.lessons.files import PROBE
from logreg_core.lessons.runs import LessonRun
from logreg_core.results import get_class_metrics

# The only attributes that a template may read on a NumPy value. Others, such as `tofile` and
# `fill`, write to the disk or to memory.
ARRAY_METHODS = frozenset({"min", "max", "mean", "sum", "any", "all"})


def _build_counts_view(counts: Counts[Any]) -> SimpleNamespace:
    """Return the counts and metrics: scalars at one threshold, or arrays over a sweep."""
    values = {
        "tp": counts.tp,
        "fp": counts.fp,
        "fn": counts.fn,
        "tn": counts.tn,
        "flagged": counts.flagged,
        "positives": counts.positives,
        "negatives": counts.negatives,
        "total": counts.total,
        "precision": counts.precision,
        "recall": counts.recall,
        "false_positive_rate": counts.false_positive_rate,
        "f1": counts.f1,
        "accuracy": counts.accuracy,
        "baseline": counts.baseline,
    }
    # An undefined ratio is NaN, so that a comparison with it is false and raises no TypeError.
    return SimpleNamespace(
        **{name: math.nan if value is None else copy(value) for name, value in values.items()}
    )


@dataclass(frozen=True, repr=False)
class SweepView:
    """Metrics over all thresholds, computed on access because each scans the whole sweep."""

    _sweep: Sweep

    @property
    def auc(self) -> float | None:
        return self._sweep.auc

    @property
    def average_precision(self) -> float | None:
        return self._sweep.average_precision

    @property
    def counts(self) -> SimpleNamespace:
        """The confusion counts and metrics, as arrays with one value per cutoff."""
        return _build_counts_view(self._sweep.counts)


def _build_fit_view(submodel: Submodel) -> SimpleNamespace:
    """Return the cost, steps, parameters and other fields of `submodel` that templates can read."""
    return SimpleNamespace(
        cost=submodel.cost,
        steps=submodel.step_count,
        stop=submodel.status.value,
        learning_rate=submodel.learning_rate,
        theta=submodel.theta.copy(),
        rows=submodel.row_count,
    )


@dataclass(frozen=True, eq=False, repr=False)
class TemplateContext:
    """One run at one threshold. Jinja resolves any other name as a setting, by `__getitem__`."""

    _run: LessonRun
    _threshold: float | None
    # Collects "counts" and "threshold" as a template reads them, so that the caller knows at
    # which thresholds to render it again.
    _dependencies: set[str] = field(default_factory=set)
    # Another run's counts can change between two thresholds at which this run's are equal.
    _counts_dependency: str = "counts"

    def but(self, **changes: Any) -> "TemplateContext":
        """Return the context of the run that has the setting values in `changes`."""
        variant = replace(
            self, _run=self._run.with_settings(**changes), _counts_dependency="threshold"
        )
        return variant.at(changes["threshold"]) if "threshold" in changes else variant

    def at(self, threshold: float) -> "TemplateContext":
        """Return the context of the same run at `threshold`."""
        return TemplateContext(self._run, threshold)

    def __getitem__(self, setting: str) -> Any:
        return self._run.experiment[setting]

    @property
    def threshold(self) -> float:
        """The decision threshold in effect. Reading it marks the text as threshold-dependent."""
        self._dependencies.add("threshold")
        return self._run.predictions.scale.resolve_threshold(self._threshold)

    @cached_property
    def counts(self) -> SimpleNamespace:
        """The confusion counts and metrics at `threshold`, as scalars."""
        self._dependencies.add(self._counts_dependency)
        return _build_counts_view(self._run.predictions.get_counts(self._threshold))

    @property
    def sweep(self) -> SweepView:
        """The metrics over all thresholds, such as the AUC."""
        return SweepView(self._run.predictions.sweep)

    @property
    def model(self) -> SimpleNamespace:
        """The training results: `parts`, one per submodel, and `outcome`, a description."""
        model = self._run.fitted_run.model
        parts = tuple(map(_build_fit_view, model.submodels))
        return SimpleNamespace(parts=parts, outcome=describe_outcome(model))

    @property
    def fit(self) -> SimpleNamespace:
        """The first submodel's training result."""
        return _build_fit_view(self._run.fitted_run.model.submodels[0])

    @property
    def classes(self) -> SimpleNamespace:
        """The metrics over all classes, of which there is one: `accuracy`."""
        return SimpleNamespace(accuracy=get_class_metrics(self._run.predictions).accuracy)

    @property
    def outputs(self) -> Floats:
        """The model's output for every row of the dataset, (n_rows,)."""
        predictions = self._run.predictions
        return np.array(predictions.scale.to_outputs(predictions.source.all_scores))

    @property
    def outside(self) -> int:
        """The number of rows whose output is below 0 or above 1."""
        outputs = self.outputs
        return int(np.count_nonzero((outputs < 0) | (outputs > 1)))

    @property
    def loss(self) -> float:
        """The mean loss of the evaluated rows."""
        return studies.compute_run_loss(self._run.fitted_run, self._run.predictions.rows)

    @property
    def degrees(self) -> dict[int, SimpleNamespace]:
        """The `train_cost` and `test_cost` of a refit, by polynomial degree."""
        return {
            fit.degree: SimpleNamespace(train_cost=fit.train_cost, test_cost=fit.test_cost)
            for fit in self._run.degree_fits
        }

    @property
    def choice(self) -> SimpleNamespace:
        """The `threshold` selected for the goal, and the `theoretical` minimum-cost one or None."""
        choice = self._run.threshold_choice
        return SimpleNamespace(threshold=choice.threshold, theoretical=choice.theoretical)

    @property
    def price(self) -> float:
        """The mean misclassification cost per row, on the rows that `choice` is selected on."""
        cutoff = self._run.predictions.scale.to_cutoff(self.threshold)
        counts = self._run.threshold_choice.sweep.at(cutoff)
        return float(compute_mean_cost(counts, self["miss_cost"], self["alarm_cost"]))

    @property
    def probe(self) -> float:
        """The value of the probe slider: a feature value or a logit, depending on the chart."""
        return self._run.chart_values[PROBE]

    def output_at(self, value: float) -> float:
        """Return the model's output for a row whose only feature equals `value`."""
        return self._run.predict_output(value)

    def loss_at(self, z: float, y: int) -> float:
        """Return the loss of one row with score `z` and label `y`."""
        return float(LOSSES[self["loss"]].value(np.array(z, float), np.array(y)))

    def slope(self, z: float, y: int) -> float:
        """Return the derivative of the loss with respect to the score `z`, for label `y`."""
        return float(LOSSES[self["loss"]].compute_gradient(np.array(z, float), np.array(y)))
