"""Build `Predictions` from a fitted run or from a prediction column."""

import math

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats
from logreg_core.assess.feature_units import FeatureUnits
from logreg_core.assess.predictions import Predictions, Source
from logreg_core.assess.scale import OutputScale, build_column_scale
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.levels import get_column
from logreg_core.errors import Fix
from logreg_core.experiment.settings import SETTINGS, RunConfig
from logreg_core.formatting import format_class_name, format_count, format_list
from logreg_core.learn.losses import logit, sigmoid
from logreg_core.learn.model import Model
from logreg_core.results import Run


def evaluate_run(run: Run, rows: str = "test", focus: str | None = None) -> Predictions:
    """Return the predictions of `run` on its test set, or else on its training set.

    The test set is used if `rows` is "test" and it is not empty. With more than two classes,
    `focus` is the label of the positive class.
    """
    dataset, is_multiclass = run.dataset, len(run.dataset.classes) > 2
    positive = dataset.positive_class
    if is_multiclass and focus in dataset.classes:
        positive = dataset.classes.index(focus)
    is_test = rows == "test" and len(run.test_rows) > 0
    indices, set_name = (run.test_rows, "test") if is_test else (run.train_rows, "training")
    y, scores = dataset.y[indices], run.model.compute_class_scores(run.scores, positive)
    accuracy = float(np.mean(y == run.predicted_classes[indices])) if is_multiclass else None
    rest_name = format_class_name(f"not {dataset.classes[positive]}", dataset.target)
    source = Source(
        run_config=run.run_config,
        dataset=dataset,
        rows=indices,
        all_scores=scores,
        is_held_out=run.is_test,
        name="run",
        description=_describe_model(run.model),
        split_description=run.split_description,
        predictors_label="Features",
        profile_rows_label="training rows",
        run=run,
    )
    return Predictions(
        actual=y == positive,
        scores=scores[indices],
        scale=build_output_scale(run.model, scores),
        rows_label=f"{set_name} {run.row_noun}s",
        row_noun=run.row_noun,
        class_names=run.class_names,
        positive_class=positive,
        negative_name=rest_name if is_multiclass else run.class_names[0],
        multiclass_accuracy=accuracy,
        cluster_ids=dataset.grouping.get_cluster_ids(indices),
        is_in_sample=not is_test,
        feature_units=_build_feature_units(run, positive),
        story=None if is_multiclass else run.run_config.data.story,
        optional_source=source,
    )


def evaluate_prediction_column(config: RunConfig, dataset: Dataset) -> Predictions:
    """Return `Predictions` from the first prediction column of `dataset`, on all rows.

    `config` lists the columns in which a lower value means positive.
    """
    columns, noun, rows = dataset.prediction_columns, dataset.row_noun, np.arange(len(dataset.y))
    name, values = next(iter(columns.items()))
    scale = _build_column_scale(config, dataset, name, values)
    source = Source(
        run_config=config,
        dataset=dataset,
        rows=rows,
        all_scores=scale.to_cutoffs(values),
        is_held_out=np.zeros(len(rows), dtype=bool),
        name=f"“{name}”",
        description=f"The {'score' if len(columns) == 1 else 'scores'} {format_list(columns, 3)}",
        split_description=f"no fit and no split: judged on all {format_count(len(rows), noun)}",
        predictors_label="Scores",
        profile_rows_label="all rows",
    )
    return Predictions(
        actual=dataset.y == 1,
        scores=source.all_scores,
        scale=scale,
        rows_label=f"scored {noun}s",
        row_noun=noun,
        class_names=dataset.class_names,
        negative_name=dataset.class_names[0],
        cluster_ids=dataset.grouping.get_cluster_ids(rows),
        name=source.name,
        label=name,
        optional_source=source,
    )


def evaluate_compared_column(
    base: Predictions, source: Source, name: str, values: Floats
) -> Predictions:
    """Return a copy of `base` whose scores come from the prediction column `name`.

    `values` holds that column on the rows of `base`. `source` supplies the settings and dataset.
    """
    scale = _build_column_scale(source.run_config, source.dataset, name, values)
    return base.with_scores(scale.to_cutoffs(values), scale, f"“{name}”", name)


def build_output_scale(model: Model, scores: Floats) -> OutputScale:
    """Return the display scale of `model`, given one class's `scores` on all dataset rows."""
    if model.strategy == "ovo":
        max_votes = model.class_count - 1
        return OutputScale("vote score", -0.5, max_votes + 0.5, default_threshold=max_votes - 0.5)
    if model.params.loss == "logistic":
        return OutputScale("probability", to_outputs=sigmoid, to_cutoffs=logit, is_probability=True)
    if model.params.loss == "sigmoid-squared":
        return OutputScale("sigmoid output", to_outputs=sigmoid, to_cutoffs=logit)
    # A diverged run has huge scores, and the slider must still reach 0.5.
    low = float(np.clip(math.floor(scores.min() * 2) / 2, -49, 0))
    high = float(np.clip(math.floor(scores.max() * 2 + 1) / 2, 1, 50))
    return OutputScale("Adaline output", low, high)


def _build_column_scale(
    config: RunConfig, dataset: Dataset, name: str, values: Floats
) -> OutputScale:
    """Return the display scale of prediction column `name`, reversed if `config` says so."""
    fix = Fix("Read every score upwards", {"lower": ()})
    reversed_names = [get_column(dataset.table, each, fix).name for each in config.columns.lower]
    return build_column_scale(name, values, name in reversed_names)


def _build_feature_units(run: Run, positive: int) -> FeatureUnits | None:
    """Return the mapping from a single numeric feature to scores; None for other features."""
    if run.dataset.features.shape[1] > 1 or not (numeric := run.dataset.get_numeric_features()):
        return None
    [(name, values)] = numeric.items()

    def compute_scores(x: Floats) -> Floats:
        return run.model.compute_class_scores(run.compute_scores(pd.DataFrame({name: x})), positive)

    return FeatureUnits(name, values, compute_scores)


def _describe_model(model: Model) -> str:
    """Return a phrase with the loss and any multiclass strategy, Firth's fit and degree."""
    phrases = [SETTINGS["loss"].options[model.params.loss]]
    if model.strategy != "binary":
        strategy = SETTINGS["multiclass"].options[model.strategy].lower()
        phrases.append(f"{strategy} ({format_count(len(model.submodels), 'model')})")
    if model.params.firth:
        phrases.append("Firth's fit")
    if model.params.degree > 1:
        phrases.append(f"degree {model.params.degree}")
    return ", ".join(phrases)
