"""Third-party published and real-world data files, stored beside the checkout."""

import json
from pathlib import Path

import pytest

CASES_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "cases"
needs_cases = pytest.mark.needs_cases  # see conftest.py


def _read_expected_results(directory_name, key):
    path = CASES_DIRECTORY / directory_name / "expected.json"
    return json.loads(path.read_text(encoding="utf-8"))[key] if path.exists() else []


PUBLISHED_CASES = {case["id"]: case for case in _read_expected_results("published", "cases")}
REAL_WORLD_CASES = {case["file"]: case for case in _read_expected_results("wild", "files")}


# The names are repeated here so that each case is reported as skipped when its file is absent.
PUBLISHED_FIT_NAMES = [
    "ng_ex2data1",
    "islr_4_1",
    "islr_4_2",
    "islr_4_3",
    "challenger",
    "wikipedia_hours",
    "ucla_admissions",
]
PUBLISHED_SCORE_NAMES = ["asah_s100b", "asah_wfns", "fawcett"]
PUBLISHED_NAMES = sorted(
    {
        *PUBLISHED_FIT_NAMES,
        *PUBLISHED_SCORE_NAMES,
        "ng_ex2data2_degree6",
        "endometrial_separation",
        *PUBLISHED_CASES,
    }
)
REAL_WORLD_FIT_NAMES = [
    "titanic_train.csv",
    "pima-indians-diabetes.csv",
    "bank.csv",
    "adult.data",
    "breast_cancer_data.csv",
    "Telco-Customer-Churn.csv",
    "german.data",
    "Raisin_Dataset.xlsx",
    "titanic3.xls",
    "Bankloan.csv",
]
REAL_WORLD_NAMES = sorted(
    {
        *REAL_WORLD_FIT_NAMES,
        "penguins.csv",
        "winequality-red.csv",
        "iris.data",
        "challenger_data.csv",
        *REAL_WORLD_CASES,
    }
)
