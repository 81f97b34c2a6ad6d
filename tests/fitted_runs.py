"""A small synthetic dataset, and runs of every model configuration fitted to it."""

from functools import cache

import numpy as np
import pandas as pd

from logreg_core import pipeline
from logreg_core.datasets.prepare import prepare_dataset
from logreg_core.experiment.settings import Experiment, RunConfig
from logreg_core.experiment.sources import get_initial_settings
from logreg_core.io.table import Table
from logreg_core.pipeline import split_and_train


def make_patient_frame(row_count=240, class_count=2, seed=0, with_missing=False):
    """Return a frame with two numeric features, a categorical one and the target "state"."""
    rng = np.random.RandomState(seed)
    age, dose = rng.normal(50, 12, row_count), rng.normal(0, 1, row_count)
    ward = rng.choice(["east", "north", "west"], row_count)
    logits = [0 * age, (age - 50) / 12 + (ward == "west"), dose - (ward == "north"), -dose]
    codes = (np.array(logits[:class_count]) + rng.gumbel(size=(class_count, row_count))).argmax(
        axis=0
    )
    labels = np.array(["healthy", "ill", "injured", "tired"])[codes]
    frame = pd.DataFrame({"age": age, "dose": dose, "ward": ward, "state": labels})
    if with_missing:
        frame.loc[3::11, "age"] = np.nan
        frame.loc[5::13, "ward"] = None
    return frame


def fit_frame(frame, **settings):
    """Return a run on `frame` with `settings`. The last column is the default target."""
    *features, target = frame.columns
    defaults = {"source": "file", "solver": "newton", "target": target, "features": tuple(features)}
    config = RunConfig().replace_settings(**defaults | settings)
    return split_and_train(config, prepare_dataset(Table(frame), config.columns))


RUN_SETTINGS = {
    "binary": {},
    "descent": {"solver": "gradient-descent"},
    "imputed": {"with_missing": True, "fill_missing": True},
    "dropped rows": {"with_missing": True, "fill_missing": False},
    "terms": {
        "with_missing": True,
        "log": ("age",),
        "bend": ("age", "dose"),
        "interaction": ("dose", "ward"),
        "reference": ("ward=west",),
    },
    "firth": {"firth": True},
    "all rows": {"test_size": 0},
    "unscaled": {"scale": False, "l2": 0.01},
    "polynomial": {"degree": 3, "l2": 0.01},
    "unscaled polynomial": {"degree": 2, "scale": False},
    "l1": {"l1": 0.04},
    "elastic": {"l1": 0.01, "l2": 0.05},
    "adaline": {"loss": "adaline"},
    "ridge adaline": {"loss": "adaline", "l2": 0.3},
    "elastic adaline": {"loss": "adaline", "l1": 0.03, "l2": 0.1},
    "ova": {"class_count": 3, "l2": 0.02},
    "ovo": {"class_count": 4, "multiclass": "ovo", "l2": 0.05},
    "softmax": {"class_count": 3, "multiclass": "softmax"},
    "penalised softmax": {"class_count": 3, "multiclass": "softmax", "l1": 0.01, "l2": 0.02},
    "ova adaline": {"class_count": 3, "loss": "adaline"},
    "ovo adaline": {"class_count": 3, "multiclass": "ovo", "loss": "adaline"},
    "sigmoid-squared": {"loss": "sigmoid-squared", "max_epochs": 100},
    "ovo sigmoid-squared": {
        "class_count": 3,
        "multiclass": "ovo",
        "loss": "sigmoid-squared",
        "max_epochs": 50,
    },
    "unconverged": {"solver": "gradient-descent", "max_epochs": 3},
    "diverged": {"solver": "gradient-descent", "loss": "adaline", "learning_rate": 50},
    "oscillating": {"solver": "gradient-descent", "learning_rate": 1e5, "max_epochs": 50},
}


@cache
def get_cached_run(kind):
    """Return the run for `kind`, a key of `RUN_SETTINGS`. Tests share it: do not mutate it."""
    settings = dict(RUN_SETTINGS[kind])
    frame = make_patient_frame(
        class_count=settings.pop("class_count", 2), with_missing=settings.pop("with_missing", False)
    )
    return fit_frame(frame, **settings)


def fit_separated_classes(**settings):
    """Return a run with `settings` on one feature that separates the classes completely."""
    return fit_frame(pd.DataFrame({"x": np.arange(20.0) / 2, "y": [0] * 10 + [1] * 10}), **settings)


def train_run(source="blobs", **changes):
    """Return a recorded run on `source`, with `changes` to its initial settings."""
    config = Experiment().replace_settings(**get_initial_settings(source) | changes).run_config
    return pipeline.split_and_train(config, pipeline.load_dataset(config), record=True)
