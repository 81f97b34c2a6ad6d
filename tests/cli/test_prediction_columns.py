"""`logreg-lab check` on prediction columns, with goals, groups and reports."""

import html
import re

import pytest

import logreg_core
from logreg_core.cli import main
from tests.fitted_runs import make_patient_frame
from tests.prediction_columns import make_score_frame
from tests.shared_cases import CASES_DIRECTORY, PUBLISHED_CASES, PUBLISHED_SCORE_NAMES, needs_cases


@pytest.fixture
def scores_path(write_csv):
    return write_csv(make_score_frame().to_csv(index=False))


@needs_cases
@pytest.mark.parametrize("name", PUBLISHED_SCORE_NAMES)
def test_published_aucs_are_reproduced(check_json, name):
    case, expected = PUBLISHED_CASES[name], PUBLISHED_CASES[name]["recomputed"]
    [column] = case["features"]
    report = check_json(
        CASES_DIRECTORY / "published" / case["file"], "--target", case["target"], "--score", column
    )
    assert report["scores"][column]["auc"] == pytest.approx(float(case["published"]["auc"]))
    assert report["auc_standard_error"] == pytest.approx(expected["delong_se"])
    assert report["average_precision"] == pytest.approx(expected["average_precision"])


@needs_cases
def test_paired_delong_test_matches_proc(check_json):
    path = CASES_DIRECTORY / "published" / "aSAH.csv"
    [pair] = check_json(path, "--target", "outcome", "--score", "wfns", "s100b")["comparisons"]
    assert (pair["a"], pair["b"]) == ("wfns", "s100b")
    assert [pair["z"], pair["p_value"]] == pytest.approx([2.208984, 0.0271758], rel=1e-5)


@needs_cases
def test_fawcett_prediction_column_is_detected(check_json):
    for row in PUBLISHED_CASES["fawcett"]["recomputed"]["by_threshold"]:
        counts = dict(row)
        report = check_json(
            CASES_DIRECTORY / "published" / "fawcett.csv", "--threshold", counts.pop("threshold")
        )
        assert (report["confusion"], report["coefficients"]) == (counts, None)


def test_groups_use_the_goal_threshold(check_json, scores_path):
    report, frame = check_json(scores_path, "--min-recall", 0.9, "--by", "site"), make_score_frame()
    assert report["goal"]["holds"]
    assert report["threshold"] < report["goal"]["best_estimate"]["threshold"]
    without_margin = check_json(scores_path, "--min-recall", 0.9, "--no-margin")
    assert without_margin["threshold"] == report["goal"]["best_estimate"]["threshold"]
    for site, site_frame in frame.groupby("site"):
        true_positives = (
            (site_frame.prob_new >= report["threshold"]) & (site_frame.label == 1)
        ).sum()
        group = report["groups"][site]
        assert (group["rows"], group["confusion"]["tp"]) == (len(site_frame), true_positives)


def test_infeasible_goal_is_the_first_finding(check_json, write_csv):
    report = check_json(
        write_csv("label,score\n" + "0,1\n1,1\n0,2\n1,2\n1,2\n" * 80), "--min-precision", 0.9
    )
    assert (report["goal"]["threshold"], report["findings"][0]["code"]) == (None, "goal")
    assert "66.7%" in report["findings"][0]["message"]


@pytest.mark.parametrize(
    "options", ["--no-score", "--test-size 0", "--degree 2", "--features site"]
)
def test_fit_option_disables_prediction_column_detection(check_json, scores_path, options):
    assert check_json(scores_path, *options.split())["coefficients"]


def test_score_with_features_is_compared_with_the_fit(check_json, scores_path):
    report = check_json(scores_path, "--features", "prob_new", "--score", "prob_old")
    [pair] = report["comparisons"]
    assert (pair["a"], pair["b"]) == (None, "prob_old")
    assert pair["difference"] == pytest.approx(report["auc"] - report["scores"]["prob_old"]["auc"])
    [[start, end]] = report["feature_threshold"]["flagged"]
    assert (start, end) == (
        pytest.approx(-report["intercept"] / report["coefficients"]["prob_new"]),
        None,
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--score site", "text"),
        ("--score nothing", "“nothing”"),
        ("--score label --target label", "both"),
        ("--lower nothing", "“nothing”"),
        ("--by nothing", "“nothing”"),
        ("--min-recall 90", "--min-recall"),
        ("--min-recall 0.9 --min-precision 0.9", "Give one"),
        ("--min-recall 0.9 --threshold 0.2", "Give one"),
        ("--report table.csv", ".html"),
        ("--report no/such/directory.html", "can't be written"),
        ("--score prob_new --test-file other.csv", "--test-file"),
    ],
)
def test_invalid_option_gives_a_one_line_error(capture_error, scores_path, options, expected):
    assert expected in capture_error("check", scores_path, *options.split())


def test_text_report_and_notebook_agree(scores_path, tmp_path, capsys):
    cli_report, notebook_report = tmp_path / "cli.html", tmp_path / "notebook.html"
    options = ["--by", "site", "--min-precision", "0.7", "--report", str(cli_report)]
    assert main(["check", scores_path, *options]) == 0
    view = logreg_core.show(scores_path, by="site", min_precision=0.7)
    view.save(notebook_report)
    assert cli_report.read_bytes() == notebook_report.read_bytes()
    output = " ".join(capsys.readouterr().out.split())
    for phrase in (view.verdict.sentence, f"prob_new ≥ {view.threshold}", "ranks better than"):
        assert phrase in output
        assert phrase in html.unescape(cli_report.read_text("utf-8"))


@pytest.mark.parametrize("options", ["--score age --features dose --by ward --min-recall 0.7", ""])
def test_report_has_the_binary_or_multiclass_sections(check_json, write_csv, tmp_path, options):
    path = write_csv(make_patient_frame(class_count=2 if options else 3).to_csv(index=False))
    check_json(path, "--target", "state", *options.split(), "--report", tmp_path / "fit.html")
    headings = re.findall("<h2[^>]*>(.*?)<", (tmp_path / "fit.html").read_text("utf-8"))
    assert set(headings) >= ({"The goal", "Compared", "By group"} if options else {"Each class"})
