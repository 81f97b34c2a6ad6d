import numpy as np
import pytest

from logreg_core.assess.intervals import Estimate
from logreg_core.assess.significance import compute_chi_square_p_value, is_overdispersed


@pytest.mark.parametrize(
    ("degrees_of_freedom", "level", "critical_value"),
    [(1, 0.95, 12.706), (10, 0.98, 2.764), (30, 0.998, 3.385), (np.inf, 0.95, 1.960)],
)
def test_margin_of_error_matches_the_t_table(degrees_of_freedom, level, critical_value):
    margin = Estimate(0, 2, degrees_of_freedom).margin_of_error(level)
    assert margin / 2 == pytest.approx(critical_value, abs=5e-4)


def test_chi_square_p_values_match_the_table_and_broadcast():
    statistics = np.array([[3.841, 16.919], [6.635, 21.666], [0, 0]])
    expected = [[0.05, 0.05], [0.01, 0.01], [1, 1]]
    np.testing.assert_allclose(compute_chi_square_p_value([1, 9], statistics), expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("batch_count", "deviation", "expected"),
    [
        (10, 7, False),  # χ² = 19.6 on 9 degrees of freedom, below the critical value of 21.7
        (10, 8, True),  # χ² = 25.5
        (5, 40, False),  # too few degrees of freedom
    ],
)
def test_overdispersion_is_tested_at_the_one_percent_level(batch_count, deviation, expected):
    batches, index_in_batch = np.divmod(np.arange(100 * batch_count), 100)
    actual = index_in_batch < 50 + deviation * (-1) ** batches
    assert is_overdispersed(actual, np.full(len(actual), 0.5), batches, 1) == expected
