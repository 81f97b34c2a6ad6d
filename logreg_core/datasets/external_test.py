"""Evaluation on an external test file, whose rows are appended to the training table."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals

from logreg_core.datasets.apply_schema import convert_columns, match_columns
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.holdout import RANDOM_SPLIT_FIX
from logreg_core.datasets.labels import drop_unused_categories
from logreg_core.datasets.prepare import prepare_dataset
from logreg_core.errors import InputError
from logreg_core.experiment.settings import ColumnSettings, RunConfig
from logreg_core.io.table import ExternalTestSet, Table


def make_test_file_changes(name: str, content: bytes) -> dict[str, Any]:
    """Return the setting changes that make the file `name`, with bytes `content`, the test set."""
    digest = hashlib.sha256(content).hexdigest()
    return {"split": "file", "test_file_name": name[-255:], "test_file_hash": digest}


def make_test_file_config(config: RunConfig) -> RunConfig:
    """Return `config` with its test file as the data source, and the same reading settings.

    The sheet and the rows to skip are detected again.
    """
    name, digest = config.columns.test_file_name, config.columns.test_file_hash
    return config.replace_settings(
        source="file", file_name=name, file_hash=digest, sheet=None, skip_rows=None
    )


def prepare_with_test_file(
    training_table: Table, test_table: Table, settings: ColumnSettings
) -> Dataset:
    """Return a Dataset of the rows of `training_table`, then those of `test_table` as its test set.

    A target or features that are None in `settings` are inferred from `training_table` alone.
    """
    random_split = settings.model_copy(update={"split": "random", "split_by": ()})
    training_set = prepare_dataset(training_table, random_split)
    count_names = training_set.column_settings.frequency_columns.values()
    # Columns that are not features are included too, because they may identify groups.
    shared_names = match_columns(test_table, training_set, training_table.frame.columns)
    names = [training_set.target, *training_set.features, *count_names, *shared_names]
    try:
        test_columns = convert_columns(test_table, training_set, names)
    except InputError as error:
        raise InputError(
            f"“{settings.test_file_name}” can't be tested on. {error} "
            "Give its columns the names that the first file has.",
            RANDOM_SPLIT_FIX,
        ) from None
    all_missing = pd.Series(np.nan, test_table.frame.index)
    columns = {
        name: _concatenate_columns(values, test_columns.pop(str(name), all_missing))
        for name, values in training_table.frame.items()
    }
    if test_table.content:
        test_table = replace(test_table, frame=test_table.frame[[]])
    table = replace(
        training_table,
        frame=pd.DataFrame(columns, copy=False),
        findings=(*training_table.findings, *test_table.findings),
        external_test_set=ExternalTestSet(test_table, shared_names),
    )
    # Imputation, sentinel values and reference levels are inferred again, from all rows.
    requested = settings.model_dump(include={"fill_missing", "missing_codes", "reference"})
    settings = training_set.column_settings.model_copy(update=requested)
    del training_table, training_set  # otherwise every row would be in memory twice
    pa.default_memory_pool().release_unused()
    return prepare_dataset(table, settings, len(test_table.frame))


def _concatenate_columns(first: pd.Series, second: pd.Series) -> Any:
    """Return `first` followed by `second`; categorical if `first` is, since strings are slower."""
    if isinstance(first.dtype, pd.CategoricalDtype):
        if not isinstance(second.dtype, pd.CategoricalDtype):
            second = second.astype("str").astype("category")
        return drop_unused_categories(union_categoricals([first, second], sort_categories=True))
    if first.dtype.kind not in "iuf":
        first, second = first.astype("str"), second.astype("str")
    return pd.concat([first, second], ignore_index=True)
