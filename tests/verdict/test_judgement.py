"""The verdict's signal, AUC and sentence."""

import re

import pandas as pd
import pytest

from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.examples import GENERATORS, SAMPLES
from logreg_core.verdict import judge
from tests.verdict.helpers import (
    generate_clean_table,
    generate_noise,
    generate_ordinal_table,
    get_finding,
    judge_source,
    list_finding_codes,
    train_source,
)


def test_clean_data_has_strong_signal_and_no_findings():
    verdict = judge_source(generate_clean_table())
    low, high = verdict.interval
    assert (verdict.signal, verdict.findings) == ("strong", ())
    assert verdict.sentence == (
        f"Strong signal: AUC {verdict.auc:.2f} (95% interval {low:.2f} to {high:.2f}) "
        "on 150 test rows, against 0.5 for chance."
    )


def test_run_and_its_predictions_have_equal_verdicts():
    run = train_source(generate_clean_table(120))
    assert judge(run) == judge(evaluate_run(run))


@pytest.mark.parametrize("source", [*SAMPLES, *(name for name in GENERATORS if name != "blank")])
def test_bundled_datasets_have_only_intended_warnings(source):
    verdict = judge_source(source)
    warning_codes = [each.code for each in verdict.findings if each.severity != "note"]
    assert warning_codes == {"imbalanced": ["imbalance"], "outliers": ["outliers"]}.get(source, [])
    assert verdict.signal == "strong"


def test_small_test_set_uses_cross_validation_and_permutation_test():
    fractions = []
    verdict = judge(evaluate_run(train_source("iris")), fractions.append)
    assert "cross-validation on all 150 rows" in verdict.sentence
    assert verdict.interval is None
    assert verdict.p_value < 0.01
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_sentence_reports_subsampling_of_large_imbalanced_table():
    verdict = judge_source(generate_clean_table(20_000, bias=-7.5))
    assert re.search(r"on [34],\d{3} of the 20,000 rows", verdict.sentence)
    assert get_finding(verdict, "imbalance").severity == "warning"


def test_run_without_test_set_is_evaluated_on_holdout_of_refit():
    table = generate_clean_table(240, signal=0).join(
        pd.DataFrame(generate_noise((240, 60))).add_prefix("n")
    )
    verdict = judge_source(table, test_size=0)
    assert verdict.signal == "none"
    assert "set aside" in verdict.sentence


def test_signal_is_unknown_for_six_rows():
    verdict = judge_source(pd.DataFrame({"x": range(1, 7), "y": [0, 0, 1, 0, 1, 1]}))
    assert (verdict.signal, verdict.auc) == ("unknown", None)


def test_diverged_run_has_no_auc():
    verdict = judge_source("blobs", loss="adaline", learning_rate=50)
    assert (verdict.signal, verdict.auc, list_finding_codes(verdict)) == (
        "unknown",
        None,
        ["diverged"],
    )
    assert "diverged" in verdict.sentence


@pytest.mark.parametrize("strategy", ["ova", "ovo", "softmax"])
def test_sentence_reports_number_of_averaged_classes(strategy):
    verdict = judge_source(
        generate_ordinal_table([200, 200, 200, 8], [1, 2, 3, 4]), multiclass=strategy
    )
    assert "for the 3 largest of the 4 classes" in verdict.sentence


def test_verdict_lists_checks_that_were_run():
    assert all(
        label in judge_source(generate_clean_table()).checked
        for label in ("leaks", "belong together", "curved")
    )
    assert "leaks" not in judge_source("blobs").checked


@pytest.mark.parametrize(("row_count", "is_cross_validated"), [(130, True), (600, False)])
def test_sentence_mentions_folds_only_if_time_split_is_cross_validated(
    row_count, is_cross_validated
):
    table = generate_clean_table(row_count).assign(
        date=pd.date_range("2020-01-01", periods=row_count)
    )
    sentence = judge_source(table, target="y", split="time", split_by=("date",)).sentence
    assert ("cross-validation" in sentence) == is_cross_validated
    assert ("each fold tested on later rows" in sentence) == is_cross_validated
