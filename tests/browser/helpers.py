"""Test data and expected values that several browser test modules share."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from logreg_core import pipeline
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.links import read_link
from logreg_core.experiment.transitions import apply_setting_changes


def make_customer_frame():
    """Return 1,200 customers with an ID, two features and the target "Churn"."""
    rng = np.random.default_rng(3)
    spend, years = rng.gamma(4, 200, 1200).round(2), rng.integers(0, 20, 1200)
    churned = rng.random(1200) < 1 / (1 + np.exp(1 + (spend - 800) / 300 + (years - 10) / 5))
    frame = pd.DataFrame({"Customer ID": np.arange(5000, 6200), "Spend": spend, "Years": years})
    return frame.assign(Churn=np.where(churned, "yes", "no"))


def to_csv_bytes(frame):
    return frame.to_csv(index=False).encode()


def compute_expected_counts(app, **changes):
    """Return the confusion matrix of the experiment in `app`'s URL, refitted with `changes`."""
    experiment = apply_setting_changes(read_link(app.query)[0], **changes)
    config = experiment.run_config
    run = pipeline.split_and_train(config, pipeline.load_dataset(config))
    return asdict(evaluate_run(run).get_counts(experiment.view.threshold))
