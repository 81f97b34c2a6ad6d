"""The generated scikit-learn script."""

import ast
import io
import runpy
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from logreg_core.assess.confusion import confusion_matrix
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.settings import RunConfig
from logreg_core.export.script import build_script_archive
from logreg_core.pipeline import load_dataset, split_and_train
from logreg_core.results import get_run
from tests.fitted_runs import (
    RUN_SETTINGS,
    fit_frame,
    fit_separated_classes,
    get_cached_run,
    make_patient_frame,
)

KINDS_WITHOUT_EQUIVALENT = {
    "sigmoid-squared",
    "ovo sigmoid-squared",
    "unconverged",
    "diverged",
    "oscillating",
    "firth",
}


def extract_script(predictions, threshold, directory):
    with zipfile.ZipFile(io.BytesIO(build_script_archive(predictions, threshold))) as archive:
        assert archive.namelist() == ["reproduce.py", "data.csv"]
        archive.extractall(directory)
    return directory / "reproduce.py"


def format_expected_lines(predictions, threshold):
    counts, sweep = predictions.get_counts(threshold), predictions.sweep
    metrics = {
        "precision": counts.precision,
        "recall": counts.recall,
        "AUC": sweep.auc,
        "average precision": sweep.average_precision,
    }
    return {
        f"TP {counts.tp}  FP {counts.fp}  FN {counts.fn}  TN {counts.tn}",
        *(f"{name} {'undefined' if x is None else f'{x:.4f}'}" for name, x in metrics.items()),
    }


@pytest.fixture
def verify_script(tmp_path, capsys):
    """Return a function that runs the script, checks its results and returns its globals."""

    def run_and_verify(predictions, threshold=0.4):
        variables = runpy.run_path(str(extract_script(predictions, threshold, tmp_path)))
        stdout, run = capsys.readouterr().out, get_run(predictions)
        assert format_expected_lines(predictions, threshold) <= set(stdout.splitlines())
        np.testing.assert_allclose(
            variables["score"], predictions.source.all_scores, rtol=1e-4, atol=1e-4
        )
        decisions = predictions.source.all_scores >= predictions.get_cutoff(threshold)
        np.testing.assert_array_equal(variables["flagged"], decisions)
        if (class_count := len(run.dataset.classes)) > 2:
            predicted, rows = run.model.predict(run.scores), predictions.rows
            np.testing.assert_array_equal(variables["predicted"], predicted)
            assert (
                str(confusion_matrix(run.dataset.y[rows], predicted[rows], class_count)) in stdout
            )
        return variables

    return run_and_verify


@pytest.mark.parametrize("kind", RUN_SETTINGS)
def test_script_reproduces_every_model(kind, verify_script):
    variables = verify_script(evaluate_run(get_cached_run(kind), focus="injured"))
    if kind != "unscaled polynomial":  # whether scikit-learn warns there depends on rounding
        assert ("WEIGHTS" in variables) == (kind in KINDS_WITHOUT_EQUIVALENT)


@pytest.mark.parametrize("threshold", [None, 0, 1, 7])
def test_script_reproduces_extreme_thresholds_on_the_training_set(threshold, verify_script):
    variables = verify_script(evaluate_run(get_cached_run("binary"), rows="train"), threshold)
    assert variables["THRESHOLD"] == (threshold if threshold in (0, 1) else 0.5)


@pytest.mark.parametrize("l2", [None, 0])
def test_script_embeds_weights_for_unpenalized_separation(l2, verify_script):
    assert (
        "WEIGHTS" in verify_script(evaluate_run(fit_separated_classes(l2=l2, firth=False)))
    ) == (l2 == 0)


def test_script_handles_tied_scores_and_unseen_categories(verify_script):
    frame = make_patient_frame()[["ward", "state"]].assign(shift=lambda f: np.arange(len(f)) % 7)
    frame = frame[["shift", "ward", "state"]]
    frame.loc[fit_frame(frame).test_rows[0], "ward"] = "south"
    variables = verify_script(evaluate_run(fit_frame(frame, categorical=("shift",))))
    assert "south" not in variables["LEVELS"]["ward"]


def test_script_reproduces_an_intercept_only_model(verify_script):
    frame = make_patient_frame()[["ward", "state"]]
    frame = frame.assign(
        ward=np.where(frame.index == fit_frame(frame).test_rows[0], "south", "east")
    )
    assert verify_script(evaluate_run(fit_frame(frame)))["X"].shape == (240, 0)


def test_script_embeds_user_names_only_as_literals(verify_script):
    frame = make_patient_frame(with_missing=True).assign(split=lambda f: f.dose**2)
    frame["ward"] = frame.ward.map({"east": "NA", "north": "=1+1", "west": "'=1+1"})
    frame["state"] = frame.state.map({"healthy": "None", "ill": "+ve {0} 陽性"})
    names = {
        "age": '"""; raise SystemExit #\\',
        "dose": "{{ 1 / 0 }}\n{% raw %}, é" + " long" * 30,
        "ward": "=A1",
        "state": "it's",
    }
    frame = frame[["split", *names]].rename(columns=names)
    variables = verify_script(evaluate_run(fit_frame(frame, fill_missing=True)))
    assert variables["FEATURES"] == ["split", names["age"], names["dose"], "'=A1"]


def test_default_script_runs_in_isolation_from_any_directory(tmp_path):
    predictions = evaluate_run(split_and_train(RunConfig(), load_dataset(RunConfig())))
    script_path = extract_script(predictions, None, tmp_path)
    command = [sys.executable, "-I", "-W", "error", script_path]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert format_expected_lines(predictions, None) <= set(process.stdout.splitlines())
    assert not process.stderr

    text = script_path.read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(text)))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
    assert {name.split(".")[0] for name in imported} == {"pathlib", "numpy", "pandas", "sklearn"}
    assert "WEIGHTS" not in text
    split_sizes = pd.read_csv(tmp_path / "data.csv").split.value_counts().to_dict()
    assert split_sizes == {"train": 450, "test": 150}


def test_export_modules_do_not_import_sklearn_or_scipy():
    code = (
        "import sys, logreg_core.export.report, logreg_core.export.script; "
        "print({'sklearn', 'scipy'} & set(sys.modules))"
    )
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert process.stdout.strip() == "set()"
