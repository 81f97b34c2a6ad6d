"""The fit, and the results derived from it, at one combination of a lesson's control values.

A lesson holds no user data, so all sessions share these caches.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from threading import Lock
from typing import Any

import pandas as pd
from cachetools import LRUCache, cached

from logreg_core import pipeline
from logreg_core.assess.goals import ThresholdChoice
from logreg_core.assess.predictions import Predictions
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.settings import Experiment, GoalSettings, RunConfig
from logreg_core.explain import studies
from logreg_core.explain.cross_validation import cross_validate
from logreg_core.lessons.files import Lesson
from logreg_core.results import Run, get_run

MAX_CACHED_ROWS = 2_000_000
MIN_ENTRY_ROWS = 10_000  # a small run's training history takes about this much memory
WEIGHT_PREFIX = "weight_"


def estimate_cache_size(run: Run) -> int:
    """Return the size of `run` as a cache entry, in rows."""
    return max(len(run.dataset.y), MIN_ENTRY_ROWS)


@cached(LRUCache(MAX_CACHED_ROWS, estimate_cache_size), lock=Lock())
def _train_run(config: RunConfig) -> Run:
    """Return the run trained for `config`, with its training history; cached across sessions."""
    return pipeline.split_and_train(config, pipeline.load_dataset(config), record=True)


_evaluate_run = lru_cache(16)(evaluate_run)
_cross_validate = lru_cache(2)(cross_validate)


@lru_cache(16)
def _select_threshold(predictions: Predictions, goal: GoalSettings) -> ThresholdChoice:
    """Return the cross-validated `ThresholdChoice` for `goal` on `predictions`; cached."""
    return _cross_validate(get_run(predictions)).select_threshold(predictions, goal)


@lru_cache(4)
def _fit_degrees(run: Run) -> list[studies.DegreeFit]:
    """Return `run` refitted at each polynomial degree; cached."""
    return studies.compare_degrees(run, lambda _: None)


@dataclass(frozen=True, eq=False)
class LessonRun:
    """An experiment with its lazily computed results, none of which depends on the threshold."""

    experiment: Experiment
    # The controls that are not settings: the probe, manual weights and the replay's epoch.
    chart_values: Mapping[str, float] = field(default_factory=dict)
    _variants: dict[str, "LessonRun"] = field(default_factory=dict)

    def with_settings(self, **changes: Any) -> "LessonRun":
        """Return a memoized copy of this run, with the setting values in `changes` applied."""
        if (key := repr(changes)) not in self._variants:
            experiment = self.experiment.replace_settings(**changes)
            self._variants[key] = LessonRun(experiment, self.chart_values)
        return self._variants[key]

    @cached_property
    def predictions(self) -> Predictions:
        """The fitted model's predictions, or those of the manual weights on the training set."""
        view, run = self.experiment.view, _train_run(self.experiment.run_config)
        weights = [
            value for name, value in self.chart_values.items() if name.startswith(WEIGHT_PREFIX)
        ]
        if weights:
            return evaluate_run(studies.replace_run_weights(run, weights), "train")
        return _evaluate_run(run, view.rows, view.focus)

    @property
    def fitted_run(self) -> Run:
        """The `Run` whose model produced `predictions`."""
        return get_run(self.predictions)

    @cached_property
    def threshold_choice(self) -> ThresholdChoice:
        """The threshold that meets the experiment's goal on out-of-fold scores."""
        return _select_threshold(self.predictions, self.experiment.aim)

    @cached_property
    def degree_fits(self) -> list[studies.DegreeFit]:
        """A refit for each polynomial degree."""
        return _fit_degrees(self.fitted_run)

    def predict_output(self, feature_value: float) -> float:
        """Return the positive class's output for a row whose only feature is `feature_value`."""
        run, positive_class = self.fitted_run, self.predictions.positive_class
        row = pd.DataFrame(dict.fromkeys(run.encoder.imputation_values, (feature_value,)))
        scores = run.model.compute_class_scores(run.compute_scores(row), positive_class)
        return float(self.predictions.scale.to_outputs(scores)[0])


@lru_cache(16)
def get_initial_run(lesson: Lesson) -> LessonRun:
    """Return the cached run of `lesson` before any control is changed."""
    return LessonRun(lesson.experiment)
