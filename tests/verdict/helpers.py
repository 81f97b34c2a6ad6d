"""Test tables, and helpers that run them through the whole pipeline as `check` does."""

import numpy as np
import pandas as pd

from logreg_core import pipeline
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.settings import Experiment
from logreg_core.experiment.sources import build_file_settings, get_initial_settings
from logreg_core.verdict import judge


def generate_clean_table(row_count=600, signal=1.0, bias=0.0):
    """Return normal features a, b and c, and a target y with logit `signal`·(1.5a − b) + `bias`."""
    rng = np.random.default_rng(1)
    a, b, c = rng.normal(size=(3, row_count))
    y = rng.logistic(size=row_count) < signal * (1.5 * a - b) + bias
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": y.astype(int)}).round(4)


def generate_noise(shape=600, seed=2):
    return np.random.default_rng(seed).normal(size=shape)


def generate_ordinal_table(class_sizes, labels):
    """Return a table with `class_sizes` rows of each of `labels`, in which "a" rises by class."""
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    return generate_clean_table(len(y)).assign(a=lambda table: table.a + y, y=np.array(labels)[y])


def train_source(source, **changes):
    """Return the run on `source`, a DataFrame or a bundled dataset's name, with `changes`."""
    content = b"" if isinstance(source, str) else source.to_csv(index=False).encode()
    initial = build_file_settings("t.csv", content) if content else get_initial_settings(source)
    config = Experiment().replace_settings(**initial).replace_settings(**changes).run_config
    dataset = pipeline.load_dataset(config, lambda config: pipeline.load_table(config, content))
    return pipeline.split_and_train(config, dataset)


def judge_source(source, **changes):
    """Return the verdict on the run that `train_source` gives for `source` and `changes`."""
    return judge(evaluate_run(train_source(source, **changes)))


def list_finding_codes(verdict):
    return [each.code for each in verdict.findings]


def get_finding(verdict, code):
    """Return the only finding of `verdict` that has `code`."""
    [match] = [each for each in verdict.findings if each.code == code]
    return match
