"""The pipeline from settings to a fitted run: read a table, load a dataset, split it and train."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.assess.significance import is_overdispersed
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.encode import Encoder, fit_encoder
from logreg_core.datasets.external_test import make_test_file_config, prepare_with_test_file
from logreg_core.datasets.holdout import RANDOM_SPLIT_FIX
from logreg_core.datasets.scores import prepare_features_or_scores
from logreg_core.datasets.synthetic import build_synthetic_dataset, make_synthetic_test_mask
from logreg_core.errors import Fix, InputError
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.conflicts import resolve_conflicts
from logreg_core.experiment.settings import ColumnSettings, RunConfig
from logreg_core.formatting import format_count, format_list
from logreg_core.io.read import read_table
from logreg_core.io.table import Table
from logreg_core.learn import errors as training_errors
from logreg_core.learn.errors import DataProblem
from logreg_core.learn.model import Model, fit
from logreg_core.learn.params import Hyperparameters
from logreg_core.learn.threads import limit_blas_threads
from logreg_core.learn.work import WorkBudget
from logreg_core.paths import APP_ROOT
from logreg_core.results import Run, score_in_blocks

ProgressCallback = Callable[[float], None]  # receives the completed fraction

_DATA_PROBLEM_MESSAGES = {
    DataProblem.TOO_FEW_CLASSES: "Training needs rows of at least two classes.",
    DataProblem.EMPTY_CLASS_PAIR: "One-vs-one needs training rows of every class.",
    DataProblem.NOT_FINITE: "The features include NaN or infinity. Fill or drop those rows.",
    DataProblem.OVERFLOW: "The features are too large to compute with. Use larger units.",
    DataProblem.UNSCALED_OVERFLOW: (
        "The features are too large to train on as they are. Turn scaling on."
    ),
}


def read_sample_bytes(name: str) -> bytes:
    """Return the bytes of the CSV file of the bundled sample dataset `name`."""
    return (APP_ROOT / "data" / f"{name}.csv").read_bytes()


def load_table(config: RunConfig, content: bytes = b"") -> Table:
    """Return the table that `config` selects: a bundled sample, or the uploaded bytes `content`."""
    if config.data.source == "file":
        return read_table(content, config.data.file_name, config.reading)
    return read_table(read_sample_bytes(config.data.source), f"{config.data.source}.csv")


def load_dataset(
    config: RunConfig, table_loader: Callable[[RunConfig], Table] = load_table
) -> Dataset:
    """Return the dataset of `config`. `table_loader` reads its tables, and may cache them."""
    if config.data.is_generated:
        return build_synthetic_dataset(config.data)
    table, columns = table_loader(config), config.columns
    if columns.split == "file" and columns.test_file_hash and not columns.score:
        return prepare_with_test_file(table, table_loader(make_test_file_config(config)), columns)
    dataset = prepare_features_or_scores(table, columns)
    if columns.split is None and _has_batch_effect(dataset):
        return prepare_features_or_scores(table, config.replace_settings(split="group").columns)
    return dataset


def _has_batch_effect(dataset: Dataset) -> bool:
    """Return whether positive rates vary between batches more than the features explain.

    The test uses a fixed logistic fit, so the user's model settings do not affect it.
    """
    if dataset.batch_ids is None:
        return False
    config = RunConfig().replace_settings(
        solver="newton", multiclass="ova", l2=0.01 / len(dataset.y), test_size=0
    )
    indices = np.arange(len(dataset.y))
    try:
        predictions = evaluate_run(run := train_on_rows(config, dataset, indices, indices[:0]))
    except InputError:  # the user's own fit will report the cause
        return False
    batches = dataset.batch_ids[dataset.table_rows]
    return is_overdispersed(
        predictions.actual, predictions.outputs, batches, 1 + len(run.term_names)
    )


def split_rows(config: RunConfig, dataset: Dataset) -> tuple[Ints, Ints]:
    """Return the row indices of the training set and the test set of `dataset` under `config`."""
    if config.data.is_generated and (config.data.drawn or config.data.erased):
        is_test = make_synthetic_test_mask(config, dataset)
    else:
        splitter = dataset.create_splitter(config.split.split_seed)
        is_test = splitter.make_test_mask(config.split.test_size)
    class_sizes = np.bincount(dataset.y[~is_test], minlength=len(dataset.classes))
    if missing := format_list(dataset.classes[code] for code in np.flatnonzero(class_sizes == 0)):
        if config.data.is_generated:
            message = f"Every remaining point of {missing} is a test point. Draw some more."
            raise InputError(message, Fix("Train on all points", {"test_size": 0}))
        cause = f"With the test rows {dataset.grouping.description}, no training row is {missing}."
        raise InputError(f"{cause} Choose another split.", RANDOM_SPLIT_FIX)
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def split_and_train(
    config: RunConfig,
    dataset: Dataset,
    *,
    record: bool = False,
    progress: ProgressCallback | None = None,
) -> Run:
    """Split `dataset`, train the model of `config`, and return the `Run`.

    `record` keeps θ and the cost of each step. Warm start is off, so `record` changes no result.
    `progress` receives the completed fraction.
    """
    if score_columns := dataset.prediction_columns:
        raise InputError(
            f"This needs a model, and none is fitted while {format_list(score_columns)} "
            f"{'is read as a score' if len(score_columns) == 1 else 'are read as scores'}.",
            Fix("Fit a model", {"score": ()}),
        )
    split = split_rows(config, dataset)
    return train_on_rows(
        config, dataset, *split, record=record, warm_start=False, progress=progress
    )


@limit_blas_threads()
def train_on_rows(
    config: RunConfig,
    dataset: Dataset,
    train_indices: Ints,
    test_indices: Ints,
    *,
    record: bool = False,
    warm_start: bool = True,
    progress: ProgressCallback | None = None,
) -> Run:
    """Return the `Run` of `config` fitted to the rows `train_indices`, with all `dataset` scored.

    `record`, `warm_start` and `progress` are passed to `fit`, with `test_indices` as its test set.
    """
    features, y, class_count = dataset.features, dataset.y, len(dataset.classes)
    settings = resolve_conflicts(config.model, class_count)
    encoder, X_train = _fit_and_encode(features.take(train_indices), dataset.column_settings)
    test_set = None
    if record and len(test_indices):
        test_set = encoder.encode(features.take(test_indices)), y[test_indices]
    fit_params = partial(
        fit,
        X_train,
        y[train_indices],
        class_count,
        test_set=test_set,
        record=record,
        warm_start=warm_start,
        progress=progress,
    )
    with translate_training_errors():
        model, separated_model = fit_params(Hyperparameters.from_settings(dict(settings))), None
        if settings.l2 is None and any(submodel.separation for submodel in model.submodels):
            # Unpenalized, nearly every probability is 0 or 1, and the threshold has no effect.
            allow_firth = settings.firth is None and config.data.source == "file"
            params = _choose_regularization(model, len(train_indices), allow_firth)
            model, separated_model = fit_params(params), model
    scores = score_in_blocks(model, encoder, features)
    return Run(
        config, dataset, train_indices, test_indices, encoder, model, scores, separated_model
    )


def _fit_and_encode(features: pd.DataFrame, columns: ColumnSettings) -> tuple[Encoder, Floats]:
    """Return an encoder fitted to `features`, and the encoded matrix.

    This is a separate function so that the `features` copy is freed before training.
    """
    encoder = fit_encoder(features, columns)
    return encoder, encoder.encode(features)


def _choose_regularization(
    separated_model: Model, row_count: int, allow_firth: bool
) -> Hyperparameters:
    """Return the hyperparameters for a refit after separation: Firth's fit, or else L2 of 1/N."""
    width = 1 + len(separated_model.feature_transform.kept_mask)
    if allow_firth and WorkBudget(row_count, width).is_firth_feasible:
        return replace(separated_model.params, firth=True, solver="newton")
    return replace(separated_model.params, l2=1 / row_count)


@contextmanager
def translate_training_errors() -> Iterator[None]:
    """Re-raise a `TrainingError` as an `InputError` with a message for the user and a `Fix`."""
    try:
        yield
    except training_errors.TrainingError as error:
        raise InputError(*_describe_training_error(error)) from None


def _describe_training_error(error: training_errors.TrainingError) -> tuple[str, Fix | None]:
    """Return the user-facing message for `error`, and a `Fix` if a setting resolves it."""
    match error:
        case training_errors.InvalidDataError():
            needs_scaling = error.problem is DataProblem.UNSCALED_OVERFLOW
            fix = Fix("Turn scaling on", {"scale": True}) if needs_scaling else None
            return _DATA_PROBLEM_MESSAGES[error.problem], fix
        case training_errors.TooManyTermsError():
            cause = (
                f"{format_count(error.column_count, 'feature')} at degree {error.degree} make "
                f"{format_count(error.term_count, 'term')}, and the most for "
                f"{format_count(error.row_count, 'row')} is {error.max_terms:,}."
            )
            if error.max_degree is None:
                return f"{cause} Choose fewer features.", None
            fix = Fix(f"Use degree {error.max_degree}", {"degree": error.max_degree})
            return f"{cause} Lower the degree.", fix
        case training_errors.TooManySubmodelsError():
            message = (
                f"One-vs-one needs {format_count(error.submodel_count, 'model')} here, too many to "
                f"score on {format_count(error.row_count, 'row')}. Use one-vs-all."
            )
            return message, Fix("Use one-vs-all", {"multiclass": "ova"})
        case training_errors.WorkLimitError():
            cause = (
                f"{error.class_count} classes, {format_count(error.term_count, 'term')} and this "
                "many rows are too much work"
            )
            if error.is_descent_affordable:
                fix = Fix("Use gradient descent", {"solver": "gradient-descent"})
                return f"{cause} for Newton's method. Use gradient descent, or fewer terms.", fix
            fix = Fix("Use degree 1", {"degree": 1}) if error.degree > 1 else None
            return f"{cause}. Choose fewer features or classes, or a lower degree.", fix
    raise error
