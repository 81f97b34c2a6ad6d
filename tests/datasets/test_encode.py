import numpy as np
import pandas as pd
import pytest

from logreg_core.datasets import encode
from logreg_core.datasets.encode import fit_encoder
from logreg_core.errors import InputError

TRAIN = pd.DataFrame(
    {
        "age": [20, np.nan, 30, 70],
        "rank": pd.Categorical(["10", "2", "10", "3"], categories=["1", "10", "2", "3"]),
    }
)


def test_levels_and_imputed_values_come_from_the_training_rows():
    encoder = fit_encoder(TRAIN)
    assert encoder.names == ("age", "rank=3", "rank=10")
    assert encoder.sources == ("age", "rank", "rank")
    assert encoder.levels == {"rank": ("2", "3", "10")}
    assert encoder.imputation_values == {"age": 30, "rank": "10"}


def test_missing_values_are_imputed_and_unseen_levels_map_to_the_reference():
    rows = pd.DataFrame({"rank": ["3", "new", None], "age": [np.nan, 1, np.inf]})
    matrix = fit_encoder(TRAIN).encode(rows)
    assert matrix.tolist() == [[30, 1, 0], [1, 0, 0], [30, 0, 1]]
    assert matrix.flags.f_contiguous


def test_too_many_cells_are_rejected_with_the_features_within_the_limit(monkeypatch):
    monkeypatch.setattr(encode, "MAX_CELLS", 8)
    with pytest.raises(InputError, match="limit for 4 rows") as raised:
        fit_encoder(TRAIN)
    assert raised.value.fix.changes == {"features": ("age",)}
