"""Logistic recalibration: a regression of the labels on the scores, and its slope."""

from dataclasses import dataclass

import numpy as np

from logreg_core.arrays import Bools, Floats
from logreg_core.assess.intervals import Interval
from logreg_core.assess.predictions import Predictions
from logreg_core.experiment.settings import ModelSettings
from logreg_core.explain.inference import build_inference
from logreg_core.explain.refit import NEWTON
from logreg_core.learn.history import FitStatus
from logreg_core.learn.losses import logit
from logreg_core.learn.model import Model, build_submodel_objective, fit
from logreg_core.learn.params import Hyperparameters
from logreg_core.pipeline import translate_training_errors


@dataclass(frozen=True)
class CalibrationSlope:
    value: float
    interval: Interval

    @property
    def interpretation(self) -> str:
        """A sentence that compares the slope with 1, its value under perfect calibration."""
        if self.interval[1] < 0:
            return "The slope is below 0: higher probabilities go with the other class."
        if self.interval[1] < 1:
            return "The slope is below 1: the probabilities are more extreme than they should be."
        if self.interval[0] > 1:
            return "The slope is above 1: the probabilities are more timid than they should be."
        return "The slope can't be told from 1, which calibrated probabilities would have."


def fit_recalibration(scores: Floats, actual: Bools, l2: float = 0.0) -> Model:
    """Return the logistic regression of `actual` on `scores`, both (rows,), with penalty `l2`.

    Only a penalised fit standardises the scores, so an unpenalised θ is in the units of `scores`.
    """
    params = Hyperparameters.from_settings(dict(ModelSettings(l2=l2, scale=l2 > 0, **NEWTON)))
    with translate_training_errors():
        return fit(scores[:, None], actual.astype(np.intp), 2, params)


def estimate_calibration_slope(predictions: Predictions) -> CalibrationSlope | None:
    """Return the coefficient of the logit in a recalibration of `predictions`, with its 95% CI.

    Return None if it has no finite estimate, as when the classes are separated.
    """
    z, actual = predictions.scores, predictions.actual
    if not predictions.scale.is_sigmoid:
        # Clip an exact 0 or 1 to a value that is more extreme than every other probability.
        distances = np.minimum(z, 1 - z)
        epsilon = max(distances[distances > 0].min(initial=0.5) / 2, 1e-15)
        z = logit(np.clip(z, epsilon, 1 - epsilon))
    if predictions.sweep.auc is None or z.min() == z.max() or np.abs(z).max() > 1e6:
        return None
    model = fit_recalibration(z, actual)
    theta = model.submodels[0].theta
    if model.status is not FitStatus.CONVERGED or len(theta) < 2:
        return None
    objective = build_submodel_objective(model, 0, z[:, None], actual.astype(np.intp))
    if not (inference := build_inference(objective, theta, predictions.cluster_ids)):
        return None
    estimates = inference.estimate_contrasts(np.array([[0.0, 1.0]]))
    low, high = estimates.interval[:, 0].tolist()
    return CalibrationSlope(float(estimates.values[0]), (low, high))
