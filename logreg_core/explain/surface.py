"""The cost on a grid of two parameters, around the path of a training run."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.datasets.split import Splitter
from logreg_core.explain.studies import build_run_objective
from logreg_core.learn.losses import SIGMOID_SQUARED
from logreg_core.learn.precision import to_float32
from logreg_core.results import Run

GRID_SIZE = 55
MAX_SAMPLE_CELLS = 150_000  # rows × parameters evaluated at each grid point


@dataclass(frozen=True, eq=False)
class CostSurface:
    x: Floats
    y: Floats
    cost: Floats  # (len(y), len(x))
    path: Floats  # (steps, 2)
    index: tuple[Any, ...]  # selects the two parameters from θ
    is_slice: bool  # other parameters exist, and are fixed at their final values


def compute_cost_surface(
    run: Run, submodel_index: int, parameter_indices: tuple[int, int], class_code: int
) -> tuple[CostSurface, int]:
    """Return the cost over a 2-D grid of the θ entries `parameter_indices`, and the sample size.

    `submodel_index` selects a submodel of `run`, which must have a recorded history. For softmax,
    `class_code` selects the column of θ.
    """
    submodel = run.model.submodels[submodel_index]
    assert submodel.history is not None
    max_rows = MAX_SAMPLE_CELLS // max(submodel.theta.size, 10)
    sample = Splitter(run.dataset.y[run.train_rows]).sample_rows(max_rows)
    objective = build_run_objective(run, submodel_index, run.train_rows[sample])
    thetas = submodel.history.thetas
    parameters = list(parameter_indices)
    index = (parameters, class_code) if thetas.ndim == 3 else (parameters,)
    path = thetas[:, *index]
    low, high = path.min(axis=0), path.max(axis=0)
    # Both axes get the same range, because stretching one would hide ill-conditioning.
    radius = 0.95 * (high - low).max() or 1.0
    if objective.row_loss is SIGMOID_SQUARED:  # its plateau lies far from any converging path
        radius *= 3.5
    x, y = (np.linspace(center - radius, center + radius, GRID_SIZE) for center in (low + high) / 2)
    if radius < 1e6:  # a diverged run needs the range of float64
        objective = to_float32(objective)
    grid_row = thetas[-1:].repeat(GRID_SIZE, axis=0)
    cost: Floats = np.empty((GRID_SIZE, GRID_SIZE))
    with np.errstate(over="ignore", invalid="ignore"):
        for row_index, y_value in enumerate(y):
            grid_row[:, *index] = np.column_stack([x, np.full_like(x, y_value)])
            penalties = [objective.compute_penalty(theta) for theta in grid_row]
            cost[row_index] = objective.compute_mean_losses(grid_row) + penalties
    cost = np.nan_to_num(cost, nan=1e300, posinf=1e300)
    return CostSurface(x, y, cost, path, index, submodel.theta.size > 2), len(sample)
