"""Synthetic tables with prediction columns, and their `Predictions`."""

import numpy as np
import pandas as pd

from logreg_core import pipeline
from logreg_core.evaluation import evaluate_prediction_column
from logreg_core.experiment.settings import Experiment
from logreg_core.io.table import Table


def make_score_frame(row_count=400, seed=0):
    """Return labels, a calibrated "prob_new", a noisier "prob_old" and the group "site"."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(-0.8, 1.8, row_count)
    noisy_logits = logits + rng.normal(0, 2, row_count)
    new, old = 1 / (1 + np.exp(-logits)), 1 / (1 + np.exp(-noisy_logits))
    columns = {"label": (rng.random(row_count) < new).astype(int), "prob_new": new, "prob_old": old}
    return pd.DataFrame(columns | {"site": rng.choice(["north", "south"], row_count)})


def load_score_frame(frame, **settings):
    """Return the experiment with `settings`, and its dataset from `frame`."""
    experiment = Experiment().replace_settings(source="file", solver="newton", **settings)
    return experiment, pipeline.load_dataset(experiment, lambda _: Table(frame))


def evaluate_score_frame(frame, **settings):
    """Return the `Predictions` of the first prediction column of `frame`."""
    return evaluate_prediction_column(*load_score_frame(frame, **settings))


def evaluate_score_array(y, values, **settings):
    """Return the `Predictions` of the labels `y` and the scores `values`."""
    frame = pd.DataFrame({"y": np.asarray(y).astype(int), "s": values})
    return evaluate_score_frame(frame, target="y", score=("s",), **settings)
