import numpy as np

from logreg_core.assess.feature_units import FeatureUnits


def test_rule_uses_integer_bounds_and_includes_missing_values():
    increasing = FeatureUnits("rating", np.append(np.arange(1.0, 11), np.nan), np.nan_to_num)
    assert increasing.describe_rule(5.69) == "rating ≥ 6"
    decreasing = FeatureUnits(increasing.name, increasing.values, lambda x: -np.nan_to_num(x))
    assert decreasing.describe_rule(-3.2) == "rating ≤ 3 or rating missing"
