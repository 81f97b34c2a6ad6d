"""The command: fitting files, rejecting invalid input and launching the server."""

import io
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from logreg_core.cli import launch, main
from logreg_core.cli.check_options import build_check_parser
from logreg_core.limits import MAX_BYTES
from logreg_core.paths import APP_ROOT, START_FILE_VARIABLE
from tests.fitted_runs import make_patient_frame
from tests.shared_cases import (
    CASES_DIRECTORY,
    PUBLISHED_CASES,
    PUBLISHED_FIT_NAMES,
    REAL_WORLD_CASES,
    REAL_WORLD_FIT_NAMES,
    REAL_WORLD_NAMES,
    needs_cases,
)

SMALL_CSV = "x,y\n1,0\n2,0\n3,1\n4,0\n5,1\n6,1\n"


def get_column_name(key):
    return key if isinstance(key, str) else f"column_{key + 1}"


def join_messages(report, code):
    return " ".join(each["message"] for each in report["findings"] if each["code"] == code)


@needs_cases
@pytest.mark.parametrize("name", REAL_WORLD_NAMES)
def test_real_world_files_need_no_options(check_json, name):
    case, report = REAL_WORLD_CASES[name], check_json(CASES_DIRECTORY / "wild" / name)
    assert (report["rows"], len(report["columns"])) == (case["rows"], case["columns"])
    assert (report["target"], report["classes"]) == (
        get_column_name(case["target"]),
        case["class_counts"],
    )
    assert case["positive_label"] in (None, report["positive"])
    assert report["verdict"]["signal"] in ("strong", "some")
    assert "serious" not in [each["severity"] for each in report["findings"]]
    assert bool(join_messages(report, "suspicious-zeros")) == name.startswith("pima")


@needs_cases
@pytest.mark.parametrize("name", REAL_WORLD_FIT_NAMES)
def test_real_world_files_match_their_reference_fits(check_json, name):
    case, fit = REAL_WORLD_CASES[name], REAL_WORLD_CASES[name]["reference_fit"]
    features = [get_column_name(each) for each in case["features"]]
    options = "--features", *features, "--test-size", 0, "--no-fill-missing"
    report = check_json(CASES_DIRECTORY / "wild" / name, *options)
    assert report["rows_used"] == case["complete_rows_for_features_and_target"]
    assert report["intercept"] == pytest.approx(fit["intercept"], rel=1e-5)
    assert [report["coefficients"][each] for each in features] == pytest.approx(fit["coef"], 1e-5)
    assert report["auc"] == pytest.approx(fit["auc"], abs=1e-5)


@needs_cases
@pytest.mark.parametrize("name", PUBLISHED_FIT_NAMES)
def test_published_fits_are_reproduced(check_json, name):
    case, fit = PUBLISHED_CASES[name], PUBLISHED_CASES[name]["recomputed"]
    report = check_json(
        CASES_DIRECTORY / "published" / case["file"],
        *(
            "--target",
            get_column_name(case["target"]),
            "--positive",
            case["positive"],
            "--test-size",
            0,
        ),
        *("--features", *map(get_column_name, case["features"])),
        *(("--categorical", "rank") if name == "ucla_admissions" else ()),
    )
    weights = [report["intercept"], *report["coefficients"].values()]
    assert weights == pytest.approx(fit["coef"], rel=1e-5)
    assert list(report["standard_errors"]) == ["intercept", *report["coefficients"]]
    assert list(report["standard_errors"].values()) == pytest.approx(fit["se"], rel=1e-5)
    assert (report["confusion"], report["auc"]) == (fit["confusion"], pytest.approx(fit["auc"]))
    assert (report["precision"] is None) == (name == "islr_4_2")


@needs_cases
def test_collinear_telco_terms_are_dropped_and_reported(check_json):
    report = check_json(CASES_DIRECTORY / "wild" / "Telco-Customer-Churn.csv")
    dropped = re.findall("“(.*?)”", join_messages(report, "collinear"))
    assert len(dropped) == 7 and "TechSupport=No internet service" in dropped
    assert not set(dropped) & set(report["coefficients"])
    assert not join_messages(report, "duplicates")


@needs_cases
@pytest.mark.parametrize("options", [(), ("--test-size", 0), ("--l2", 0)])
def test_endometrial_separation_is_reported(check_json, options):
    report = check_json(CASES_DIRECTORY / "published" / "endometrial.csv", "--no-firth", *options)
    assert "“NV”" in join_messages(report, "separation")
    assert report["standard_errors"] is None


@needs_cases
def test_printed_options_resolve_the_pima_zeros_finding(check_json, capsys):
    path = CASES_DIRECTORY / "wild" / "pima-indians-diabetes.csv"
    assert main(["check", str(path)]) == 0
    options = shlex.split(re.search("--zero-is-missing.*", capsys.readouterr().out)[0])
    assert options[1:-1] == [f"column_{number}" for number in range(2, 7)]
    assert not join_messages(check_json(path, *options), "suspicious-zeros")


@needs_cases
@pytest.mark.parametrize("options", [(), ("--fill-missing",)])
def test_titanic_boat_column_is_reported_as_a_leak(check_json, options):
    path = CASES_DIRECTORY / "wild" / "titanic3.xls"
    assert "“boat”" in join_messages(check_json(path, *options), "leak")
    report = check_json(path, "--features", "age", "boat", *options)
    assert report["verdict"]["signal"] == "suspect"
    assert report["findings"][0]["fix"]["changes"] == {"features": ["age"]}


def test_positive_option_selects_one_vs_rest(check_json):
    iris = APP_ROOT / "data" / "iris.csv"
    multiclass, binary = (
        check_json(iris),
        check_json(iris, "--positive", "versicolor", "--test-size", 0),
    )
    assert (multiclass["coefficients"], multiclass["confusion"]) == (None, None)
    assert binary["confusion"]["tp"] + binary["confusion"]["fn"] == 50
    assert binary["classes"] == multiclass["classes"]


def test_threshold_changes_the_counts_but_not_the_auc(check_json, write_csv):
    low, high = (
        check_json(write_csv(SMALL_CSV), "--test-size", 0, "--threshold", t) for t in (0, 1)
    )
    assert (low["recall"], high["recall"], high["precision"]) == (1, 0, None)
    assert low["auc"] == high["auc"] == pytest.approx(8 / 9)
    assert low["coefficients"] == {"x": pytest.approx(1.214028, abs=1e-6)}


def test_parsing_options_override_detection(check_json, write_csv):
    lines = ["заметка", *(f"{x},5\t{y}" for x, y in enumerate([3, 1, 9, 2, 8, 7]))]
    report = check_json(
        write_csv("\n".join(lines), "cp1251"),
        *("--encoding", "cp1251", "--separator", "tab", "--decimal", ",", "--skip-rows", 1),
        *("--no-header", "--target", "column_2", "--cut", 5, "--test-size", 0),
    )
    assert report["coefficients"] == {"column_1": pytest.approx(1.214028, abs=1e-6)}


def test_column_named_intercept_has_its_own_standard_error(check_json, write_csv):
    report = check_json(write_csv(SMALL_CSV.replace("x", "intercept")), "--test-size", 0)
    assert list(report["standard_errors"]) == ["intercept", *report["coefficients"]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--test-size 2", "--test-size"),
        ("--test-size half", "--test-size"),
        ("--l2 nan", "--l2"),
        ("--cut inf", "--cut"),
        ("--degree 0", "--degree"),
        ("--threshold 50", "--threshold"),
        ("--separator ab", "--separator"),
        ("--decimal x", "--decimal"),
        ("--encoding nothing", "nothing"),
        ("--target z", "“z”"),
        ("--positive 7", "“7”"),
        ("--colour", "--colour"),
    ],
)
def test_invalid_option_gives_a_one_line_error(capture_error, write_csv, options, expected):
    assert expected in capture_error("check", write_csv(SMALL_CSV), *options.split())


@pytest.mark.parametrize("text", ["", "score\n1\n2\n3\n", "x,y\n1,a\n2,a\n", "\0\1\2\3" * 50])
def test_invalid_file_gives_a_one_line_error(capture_error, write_csv, text):
    assert capture_error("check", write_csv(text), "--target", "y").startswith("logreg-lab: ")


@pytest.mark.parametrize("command", [(), ("check",)])
def test_unreadable_or_oversized_file_is_rejected_before_reading(
    capture_error, tmp_path, monkeypatch, command
):
    monkeypatch.setattr(os, "execve", lambda *_: pytest.fail("The server was started."))
    assert r"absent\n\x1b.csv” can't" in capture_error(*command, str(tmp_path / "absent\n\x1b.csv"))
    assert "can't be read" in capture_error(*command, str(tmp_path))
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda *_: pytest.fail("The file was opened."))
        assert "200 MB" in capture_error(*command, str(tmp_path / "huge.csv"))


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "utf-8"])
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_output_escapes_control_characters_in_any_encoding(
    write_csv, monkeypatch, encoding, options
):
    console = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    monkeypatch.setattr(sys, "stdout", console)
    assert (
        main(["check", write_csv(SMALL_CSV.replace("x", "年齢\x1bc\u202e\x9bage")), *options]) == 0
    )
    output = console.buffer.getvalue().decode(encoding)
    assert "9bage" in output
    assert not set(output) & set("\x1b\u202e\x9b")


@pytest.mark.parametrize(
    ("arguments", "forbidden_modules"),
    [
        (["--help"], {"numpy", "pydantic"}),
        (["--version"], {"numpy", "pydantic"}),
        (["check", "--help"], {"numpy"}),
        # The non-linearity check of a fitted model needs sklearn.
        (["check", "data/iris.csv", "--json"], {"streamlit", "jinja2"}),
        (
            ["check", "data/breast-cancer.csv", "--score", "mean area"],
            {"sklearn", "scipy.stats", "streamlit"},
        ),
    ],
)
def test_command_skips_unneeded_imports(arguments, forbidden_modules):
    command = [sys.executable, "-X", "importtime", "-m", "logreg_core", *arguments]
    process = subprocess.run(command, capture_output=True, text=True, cwd=APP_ROOT, check=True)
    assert process.stdout
    assert not forbidden_modules & {
        line.rpartition("|")[2].strip() for line in process.stderr.splitlines()
    }


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_server_receives_the_file_and_its_options(write_csv, tmp_path, monkeypatch, platform):
    captured = []

    def capture_launch(*arguments):
        captured.extend(arguments[-2:])
        raise SystemExit

    monkeypatch.setattr(
        *((os, "execve") if platform == "linux" else (launch, "run_child_process")), capture_launch
    )
    monkeypatch.chdir(tmp_path)
    path = Path(write_csv(SMALL_CSV))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(sys, "platform", platform)
        main(["--server.port", "8600", path.name, "--browser.gatherUsageStats=false"])
    command, environment = captured
    assert command[:5] == [sys.executable, "-m", "streamlit", "run", str(APP_ROOT / "app.py")]
    assert command[5:] == ["--server.port", "8600", "--browser.gatherUsageStats=false"]
    assert environment[START_FILE_VARIABLE] == str(path.resolve())


@pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX signals")
def test_sigterm_terminates_the_child_process():
    server = "import time; print(flush=True); time.sleep(20)"
    parent = (
        "import os, sys; from logreg_core.cli.launch import run_child_process;"
        f"print(run_child_process([sys.executable, '-c', {server!r}], dict(os.environ)))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", parent], stdout=subprocess.PIPE, cwd=APP_ROOT
    ) as process:
        process.stdout.readline()
        process.terminate()
        assert int(process.stdout.read()) == -signal.SIGTERM


def test_docs_list_every_option_and_their_examples_run(capsys, monkeypatch):
    text = (APP_ROOT / "docs" / "command.md").read_text(encoding="utf-8")
    options = set(re.findall(r"--[a-z0-9-]+", build_check_parser().format_help()))
    assert options <= set(re.findall(r"--[a-z0-9-]+", text))
    monkeypatch.chdir(APP_ROOT)
    examples = re.findall(r"^\$ logreg-lab (check .*)\n((?:[^$`].*\n|\n)*)", text, re.MULTILINE)
    assert examples
    for arguments, expected_output in examples:
        assert main(shlex.split(arguments)) == 0
        assert expected_output in ("", capsys.readouterr().out)


def test_test_file_option_supplies_the_test_set(check_json, capture_error, write_csv, tmp_path):
    train_frame, test_frame = make_patient_frame(300), make_patient_frame(100, seed=1)
    train_path, test_path = write_csv(train_frame.to_csv(index=False)), tmp_path / "test.csv"
    test_frame.iloc[:, ::-1].rename(columns=str.upper).to_csv(test_path, index=False, sep=";")
    report = check_json(train_path, "--test-file", test_path)
    without_test_set = check_json(train_path, "--test-size", 0)
    assert (report["split"], report["test_rows"]) == ({"kind": "file", "column": None}, 100)
    assert report["coefficients"] == pytest.approx(without_test_set["coefficients"])
    test_frame.drop(columns="dose").to_csv(test_path, index=False)
    assert "lacks “dose”" in capture_error("check", train_path, "--test-file", str(test_path))


def test_printed_options_revert_the_automatic_settings(check_json, write_csv, capsys):
    frame = make_patient_frame(300).assign(
        age=lambda f: f.age.mask(f.index % 9 == 0, 999), id=lambda f: f.index // 5
    )
    path = write_csv(frame.to_csv(index=False))
    assert main(["check", path, "--target", "state"]) == 0
    options = " ".join(re.findall(r": (--.*)", capsys.readouterr().out)).split()
    assert options == ["--split", "random", "--no-missing-codes", "--no-fill-missing"]
    report = check_json(path, "--target", "state", *options)
    assert (report["split"]["kind"], list(report["coefficients"])[-1]) == ("random", "ward=west")
