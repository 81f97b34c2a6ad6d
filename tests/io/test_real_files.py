"""Real-world files: parsing, target detection and reference coefficients."""

import numpy as np
import pytest
import statsmodels.api as sm

from logreg_core.datasets.encode import fit_encoder
from logreg_core.datasets.prepare import prepare_dataset
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.io.read import read_table
from tests.shared_cases import (
    CASES_DIRECTORY,
    PUBLISHED_CASES,
    PUBLISHED_NAMES,
    REAL_WORLD_CASES,
    REAL_WORLD_NAMES,
    needs_cases,
)

pytestmark = needs_cases


def get_column_name(column):
    return f"column_{column + 1}" if isinstance(column, int) else column


def read_case(directory, case):
    return read_table((CASES_DIRECTORY / directory / case["file"]).read_bytes(), case["file"])


@pytest.mark.parametrize("name", REAL_WORLD_NAMES)
def test_real_files_are_parsed_with_default_settings(name):
    case = REAL_WORLD_CASES[name]
    table = read_case("wild", case)
    assert table.frame.shape == (case["rows"], case["columns"])
    assert table.reading.header == case["has_header"]
    assert all(finding.severity == "note" for finding in table.findings)

    inferred = prepare_dataset(table, ColumnSettings())
    assert inferred.target == get_column_name(case["target"])
    assert inferred.class_counts == case["class_counts"]
    assert case["positive_label"] in (None, inferred.column_settings.positive)
    assert len(inferred.table_rows) > 0.75 * case["rows"]

    repeated = prepare_dataset(table, inferred.column_settings)
    assert repeated.features.equals(inferred.features)
    for field in ("column_settings", "classes", "exclusion_reasons"):
        assert getattr(repeated, field) == getattr(inferred, field)
    assert list(repeated.findings) == [
        each for each in inferred.findings if each.code != "target-guess"
    ]

    if reference := case["reference_fit"]:
        dataset = prepare_dataset(
            table,
            ColumnSettings(
                features=tuple(map(get_column_name, case["features"])), fill_missing=False
            ),
        )
        x = fit_encoder(dataset.features).encode(dataset.features)
        fit = sm.Logit(dataset.y, sm.add_constant(x)).fit(disp=False)
        np.testing.assert_allclose(fit.params, [reference["intercept"], *reference["coef"]], 1e-6)


@pytest.mark.parametrize("name", PUBLISHED_NAMES)
def test_conventional_target_of_published_files_is_detected(name):
    case = PUBLISHED_CASES[name]
    dataset = prepare_dataset(read_case("published", case), ColumnSettings())
    assert dataset.target == get_column_name(case["target"])
    assert dataset.column_settings.positive == str(case["positive"])
