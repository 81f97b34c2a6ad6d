"""Formatting of odds ratios."""

import re

import numpy as np
import pytest

from logreg_core.explain.coefficients import build_coefficient_table
from logreg_core.explain.interpretation import format_odds_ratios
from logreg_core.explain.odds import build_odds_table
from logreg_core.export.model_tables import render_odds_ratio_table
from tests.fitted_runs import fit_frame, make_patient_frame


@pytest.mark.parametrize(
    ("ratios", "expected"),
    [
        ([1.0189, 1.0156, 1.0221], "1.019 1.016 1.022"),
        ([0.9641, 0.9262, 1.0046], "0.964 0.926 1.005"),
        ([0.9049, 0.772, 1.0607], "0.905 0.772 1.06"),
        ([1.0003], "1.0003"),
        ([1.0], "1.00"),
        ([25.04, 25.01, 25.07], "25.04 25.01 25.07"),
        ([2500.0, 1e-30, 1e30], "2,500 under 10⁻¹¹ over 10¹¹"),
    ],
)
def test_ratio_has_enough_digits_to_differ_from_its_limits_and_1(ratios, expected):
    value, *limits = np.log(ratios)
    assert " ".join(format_odds_ratios(value, limits)) == expected


def test_table_and_sentences_format_ratios_identically():
    run = fit_frame(make_patient_frame())
    table = build_odds_table(run, build_coefficient_table(run, 0))
    matches = re.findall(r"by (\S+) \(95% interval (.+?)\)", " ".join(table.interpretations))
    assert len(matches) == len(table.rows) > 1
    assert all(
        f">{ratio} ({limits})<" in render_odds_ratio_table(table) for ratio, limits in matches
    )
