"""Applying a training dataset's schema to another table."""

import pandas as pd
import pytest

from logreg_core.datasets.apply_schema import apply_schema
from logreg_core.datasets.prepare import prepare_dataset
from logreg_core.errors import InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.io.table import Table


def test_apply_schema_converts_columns_and_rejects_missing_ones():
    training_columns = {
        "Dose": range(1, 7),
        "Sex": ["male", "female"] * 3,
        "rank": [1, 2, 3] * 2,
        "y": [0, 0, 1, 0, 1, 1],
    }
    dataset = prepare_dataset(
        Table(pd.DataFrame(training_columns)),
        ColumnSettings(categorical=("rank",), zero_is_missing=("Dose",)),
    )
    new_columns = {
        "RANK": [2.0, 9, None],
        "sex ": ["MALE", "x", None],
        "dose": ["1.5", "oops", "0"],
    }
    features = apply_schema(Table(pd.DataFrame(new_columns)), dataset)
    assert features.astype(object).fillna("missing").to_dict("list") == {
        "Dose": [1.5, "missing", "missing"],
        "Sex": ["male", "x", "missing"],
        "rank": ["2", "9", "missing"],
    }
    with pytest.raises(InputError, match="lacks “Sex” and “rank”"):
        apply_schema(Table(pd.DataFrame({"dose": [1]})), dataset)
