import numpy as np
import pandas as pd
import pytest

from logreg_core.charts.exploration import build_scatter_panel
from logreg_core.evaluation import evaluate_run
from tests.fitted_runs import fit_frame


@pytest.mark.parametrize("y_column", ["grade", "ward"])
def test_discrete_columns_are_jittered_independently_on_each_axis(y_column):
    rng = np.random.default_rng(0)
    levels = {"floor": [1, 2, 3], "grade": [1, 2, 3], "ward": [*"abc"], "state": ["ill", "well"]}
    frame = pd.DataFrame({name: rng.choice(values, 900) for name, values in levels.items()})
    traces = build_scatter_panel(evaluate_run(fit_frame(frame)), "floor", y_column).figure["data"]
    coordinates = np.array([np.concatenate([trace[axis] for trace in traces]) for axis in "xy"])
    jitter = coordinates - coordinates.round()
    assert (jitter.std(axis=1) > 0.1).all()
    assert abs(np.corrcoef(jitter)[0, 1]) < 0.15
