"""Suggested fixes are tested by applying them. RUNS=500 tests more random settings."""

import os
import random

import pytest

from logreg_core import pipeline
from logreg_core.experiment.settings import SETTINGS
from logreg_core.fit_descriptions import describe_outcome
from logreg_core.learn.history import FitStatus
from logreg_core.verdict.training import list_training_findings
from tests.verdict.helpers import train_source

CONVERGENCE_CODES = ("diverged", "not-converged")


def apply_fix(run, fix):
    config = run.run_config.replace_settings(**fix.changes)
    return pipeline.split_and_train(config, pipeline.load_dataset(config))


def list_convergence_findings(run, allowed=None):
    return [each for each in list_training_findings(run, allowed) if each.code in CONVERGENCE_CODES]


def sample_settings(seed):
    choice = random.Random(seed).choice
    return {
        "source": choice(["blobs", "moons", "circles", "separable", "penguins", "iris", "wine"]),
        "size": 120,
        "classes": choice([2, 2, 2, 3]),
        "solver": "gradient-descent",
        "loss": choice(list(SETTINGS["loss"].options)),
        "learning_rate": choice(SETTINGS["learning_rate"].steps),
        "batch_size": choice([None, None, None, 1, 16, 64]),
        "scale": choice([True, True, False]),
        "max_epochs": choice([1, 20, 100]),
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("RUNS", 30))))
def test_applying_fix_resolves_finding(seed):
    run = train_source(**sample_settings(seed))
    findings = list_convergence_findings(run)
    assert bool(findings) == (run.model.status is not FitStatus.CONVERGED)
    for finding in findings:
        assert (finding.code == "diverged") == describe_outcome(run.model).startswith("diverged")
        for fix in (finding.fix, *finding.other_fixes):
            fixed = apply_fix(run, fix)
            assert fixed.model.status is FitStatus.CONVERGED
            assert not list_convergence_findings(fixed)


@pytest.mark.parametrize(
    ("settings", "summary", "advice"),
    [
        ({"learning_rate": 30}, "The run is bouncing at a learning rate of 30.", "Lower the rate."),
        (
            {"learning_rate": 1000},
            "The run diverged at a learning rate of 1,000.",
            "Lower the rate.",
        ),
        ({"learning_rate": 0.001}, "Not converged after 2,000 epochs.", "Raise the rate."),
        ({"scale": False}, "Not converged after 2,000 epochs.", "Scale the features."),
        ({"max_epochs": 5}, "Not converged after 5 epochs.", "Allow more epochs."),
        (
            {"max_epochs": 1, "solver": "newton"},
            "Not converged after 1 Newton step.",
            "Allow more steps.",
        ),
    ],
)
def test_advice_names_cause_of_nonconvergence(settings, summary, advice):
    [finding] = list_convergence_findings(train_source("blobs", **settings))
    assert (finding.summary, finding.advice) == (summary, advice)


def test_run_stalled_on_plateau_is_reported_as_stuck():
    [finding] = list_convergence_findings(
        train_source("penguins", loss="sigmoid-squared", learning_rate=1000)
    )
    assert "stuck" in finding.summary
    assert "0.0957 where 0.0524 is reachable" in finding.explanation
    assert finding.advice == "Lower the rate."


def test_fix_changes_only_allowed_settings():
    run = train_source("blobs", scale=False)
    [finding] = list_convergence_findings(run, ["learning_rate", "scale"])
    assert (finding.fix.changes, finding.other_fixes) == ({"scale": True}, ())
    assert list_convergence_findings(run, ["learning_rate"])[0].fix is None


def test_separation_fix_includes_changes_needed_to_converge():
    run = train_source("separable", noise=1, l2=0, max_epochs=20)
    [finding] = list_training_findings(run)
    assert finding.code == "separation"
    assert apply_fix(run, finding.fix).model.status is FitStatus.CONVERGED


def test_fix_for_large_dataset_converges_on_all_rows():
    run = train_source("blobs", size=100_000, learning_rate=1000, max_epochs=2000, loss="adaline")
    [finding] = list_convergence_findings(run)
    assert list_convergence_findings(run) == [finding]
    assert apply_fix(run, finding.fix).model.status is FitStatus.CONVERGED
