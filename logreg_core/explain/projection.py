"""Projection of a run's rows onto a 2-D chart in which the decision boundary is exact.

Two inputs give the feature plane, and one gives the output curve. With more, any 2-D slice would
put rows on the wrong side of the boundary, so each row's score is plotted against one feature.
A `DecisionFunction` gives the scalar score whose boundary the chart plots.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.scale import OutputScale
from logreg_core.datasets.encode import Encoder
from logreg_core.datasets.synthetic import DEFAULT_EXTENT, generate_points
from logreg_core.evaluation import build_output_scale
from logreg_core.experiment.settings import DataSettings
from logreg_core.learn.model import Model
from logreg_core.results import Run, get_run

MAX_PLOTTED_POINTS = 2000
SMALL_DATASET_ROWS = 100
MAX_ABS_SCORE = 1e30  # the scores of a diverged run must still fit a float32

_fixed_extent: ContextVar[Floats | None] = ContextVar("fixed_extent", default=None)


@contextmanager
def freeze_axes(ranges: ArrayLike | None) -> Iterator[None]:
    """Fix the axes of every projection in this context to `ranges`, ((x0, x1), (y0, y1))."""
    token = _fixed_extent.set(None if ranges is None else np.transpose(ranges))
    try:
        yield
    finally:
        _fixed_extent.reset(token)


@dataclass(frozen=True, eq=False)
class Projection:
    """The rows that a boundary chart plots, and their x coordinates."""

    run: Run
    kind: Literal["plane", "curve", "scores"]
    rows: Ints  # dataset indices of the plotted rows
    total_row_count: int  # the number of rows before sampling
    features: pd.DataFrame
    inputs: Floats  # the encoder's base columns
    x: Floats
    x_name: str
    x_levels: tuple[str, ...]  # if x is categorical
    extent: Floats  # (2, axes): the minimum and maximum of x and, in the plane, of y
    fixed_extent: Floats | None = None  # (2, 2): the extent of the axes on screen, during a drag

    @property
    def class_codes(self) -> Ints:
        """The actual class index of each plotted row."""
        return self.run.dataset.y[self.rows]

    @property
    def is_test(self) -> Bools:
        """A mask of the plotted rows that are in the test set."""
        return self.run.is_test[self.rows]

    @property
    def row_set_key(self) -> str:
        """A key that is equal for projections whose row indices refer to the same rows."""
        data = self.run.run_config.data
        return f"{data.source} {data.file_hash} {data.seed} {self.total_row_count}"

    def make_uniform_grid(self, count: int) -> list[Floats]:
        """Return `count` evenly spaced coordinates per input axis; half as many during a drag."""
        count = count if self.fixed_extent is None else max(2, count // 2)
        return [np.linspace(low, high, count) for low, high in self.extent.T]

    def make_refined_grid(self, count: int) -> list[Floats]:
        """Return `count` evenly spaced coordinates per axis, plus up to `count` data values.

        A contour traced on this grid is accurate at the rows. During a drag the grid is uniform.
        """
        if self.fixed_extent is not None:
            return self.make_uniform_grid(2 * count)
        axes = []
        for uniform, values in zip(self.make_uniform_grid(count), self.inputs.T, strict=True):
            distinct = np.unique(values)
            axes.append(np.union1d(uniform, distinct[:: -(-len(distinct) // count)]))
        return axes


def evaluate_on_grid(axes: list[Floats], function: Callable[[Floats], Floats]) -> Floats:
    """Return `function` at every combination of the coordinates in `axes`, shaped (y, x, ...).

    `function` takes an array of shape (points, axes). With one axis, the result has two equal rows.
    """
    mesh = np.meshgrid(*axes)
    values = function(np.column_stack([axis.ravel() for axis in mesh]))
    grid = values.reshape(mesh[0].shape + values.shape[1:])
    return grid if len(axes) == 2 else np.array([grid, grid])


def project_rows(
    run: Run,
    feature: str | None = None,
    *,
    submodel_classes: tuple[int, ...] = (),
    max_points: int = MAX_PLOTTED_POINTS,
    for_drawing: bool = False,
) -> Projection:
    """Return a `Projection`: about `max_points` sampled rows of `run`, with chart coordinates.

    `feature` is the x axis of a score plot. If `submodel_classes` is a one-vs-one pair, other
    classes are omitted. `for_drawing` widens the extent, so that the user can add distant points.
    """
    y, encoder = run.dataset.y, run.encoder
    is_pair = len(submodel_classes) == 2
    eligible = np.flatnonzero(np.isin(y, submodel_classes)) if is_pair else np.arange(len(y))
    total, plots_features = len(eligible), can_plot_features(run)
    if plots_features:  # a row with a missing value has no coordinates
        is_complete = run.dataset.features.notna().all(axis=1).to_numpy()[eligible]
        eligible = eligible[is_complete] if is_complete.any() else eligible
    rows = eligible[run.sample_rows(max_points, eligible)]
    features = run.dataset.features.take(rows)
    inputs = encoder.encode_base_terms(features)

    kind: Literal["plane", "curve", "scores"] = "scores"
    levels: tuple[str, ...] = ()
    if plots_features:
        kind = "plane" if encoder.base_term_count == 2 else "curve"
        name, points = encoder.sources[0], inputs
    else:
        name = choose_axis_feature(run, feature)
        points = inputs[:, np.array(encoder.sources[: encoder.base_term_count]) == name]
        if levels := encoder.levels.get(name, ()):
            level_codes = points @ np.arange(1, len(levels))
            points = (level_codes + generate_jitter(len(rows), 0.3, "x"))[:, None]
    if (fixed := _fixed_extent.get()) is not None:
        extent = fixed[:, : points.shape[1]].copy()
    elif for_drawing:
        extent = compute_drawing_extent(run.run_config.data, points)
    else:
        extent = compute_padded_range(points)
    for column in range(encoder.base_term_count) if plots_features else ():
        if encoder.terms[column].kind == "log":  # the margin must stay in the domain of the log
            extent[0, column] = max(extent[0, column], inputs[:, column].min() / 2)
    return Projection(
        run, kind, rows, total, features, inputs, points[:, 0], name, levels, extent, fixed
    )


def can_plot_features(run: Run) -> bool:
    """Return whether `run` has at most two features, each encoded as one column."""
    return run.encoder.base_term_count == len(run.encoder.imputation_values) <= 2


def choose_axis_feature(run: Run, requested: str | None) -> str:
    """Return the name of the x-axis feature for a score plot: `requested`, if `run` uses it.

    Otherwise it is the continuous feature most rank-correlated with the scores or, without one,
    the feature with the most distinct values.
    """
    features = run.dataset.features
    if requested is not None and requested in features:
        return requested
    rows = run.sample_training_rows(1000)
    sample = features.take(rows)
    # A feature with few distinct values would overplot the rows.
    numeric = sample.select_dtypes("number").loc[:, lambda frame: frame.nunique() > 10]
    if numeric.empty:
        return str(sample.nunique().idxmax())
    ranks = pd.Series(run.scores[rows, 0], numeric.index).rank() - (len(rows) + 1) / 2
    return str((numeric.rank(pct=True) - 0.5).mul(ranks, axis=0).sum().abs().idxmax())


def generate_jitter(count: int, max_offset: float, axis: Literal["x", "y"]) -> Floats:
    """Return `count` repeatable uniform offsets within ±`max_offset`, independent per `axis`."""
    return np.random.default_rng("xy".index(axis)).uniform(-max_offset, max_offset, count)


def compute_padded_range(values: Floats, margin_fraction: float = 0.05) -> Floats:
    """Return (2, columns): the range of `values`, widened by `margin_fraction` on each side.

    A constant column gets a margin relative to its magnitude.
    """
    low, high = values.min(axis=0), values.max(axis=0)
    margin = margin_fraction * np.where(high > low, high - low, np.maximum(abs(high), 1))
    return np.array([low - margin, high + margin])


def compute_drawing_extent(data: DataSettings, points: Floats) -> Floats:
    """Return the (2, 2) extent of the canvas on which the user draws, containing all `points`.

    It derives from the points that `data` generates, so strokes do not move the axes. A small
    dataset gets a wider margin, so that one outlier can be moved far enough to change the model.
    """
    margin = 1.8 if data.size <= SMALL_DATASET_ROWS else 0.6
    is_blank = data.source == "blank"
    canvas = DEFAULT_EXTENT if is_blank else compute_padded_range(generate_points(data)[0], margin)
    return compute_padded_range(np.vstack([canvas, points]), 0)


@dataclass(frozen=True)
class DecisionFunction:
    """One binary decision of a model: a class against the rest, or one binary submodel."""

    model: Model
    select_score: Callable[[Floats], Floats]  # (rows, score columns) → (rows,)
    scale: OutputScale
    positive: int
    encoder: Encoder

    def compute_all_scores(self, inputs: Floats, features: pd.DataFrame | None = None) -> Floats:
        """Return the (rows, score columns) scores of `inputs`, the encoder's base columns.

        `features` holds the same rows before imputation, for the missing-value indicators.
        """
        return self.model.compute_scores(self.encoder.add_derived_terms(inputs, features))

    def compute_scores(self, inputs: Floats, features: pd.DataFrame | None = None) -> Floats:
        """Return the (rows,) scores of this decision for `inputs`, clipped to fit a float32.

        For `inputs` and `features`, see `compute_all_scores`.
        """
        scores = self.select_score(self.compute_all_scores(inputs, features))
        return np.clip(scores, -MAX_ABS_SCORE, MAX_ABS_SCORE)

    @property
    def is_linear(self) -> bool:
        """Whether the score is linear in the inputs, so that the boundary is straight."""
        return self.model.params.degree == 1 and self.encoder.is_linear

    def compute_output(self, inputs: Floats) -> Floats:
        """Return the (rows,) outputs for `inputs`, such as predicted probabilities."""
        return self.scale.to_outputs(self.compute_scores(inputs))


def make_class_decision(predictions: Predictions) -> DecisionFunction:
    """Return the decision function of the positive class of `predictions` against the rest."""
    run, positive = get_run(predictions), predictions.positive_class
    model, scale = run.model, predictions.scale
    return DecisionFunction(
        model, lambda z: model.compute_class_scores(z, positive), scale, positive, run.encoder
    )


def make_submodel_decision(run: Run, index: int) -> DecisionFunction:
    """Return the decision function of the binary submodel of `run` at `index`."""
    submodel = run.model.submodels[index]
    model = replace(run.model, strategy="binary", class_count=2, submodels=(submodel,))
    scale = build_output_scale(model, run.scores[:, index])
    return DecisionFunction(model, lambda z: z[:, 0], scale, submodel.classes[-1], run.encoder)
