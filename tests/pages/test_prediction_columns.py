"""Files with prediction columns on every page, and the Goal and Compare views."""

import re

import numpy as np
import pandas as pd
import pytest

from logreg_core.experiment.links import read_link
from logreg_core.experiment.settings import SETTINGS
from logreg_core.export.dataframes import (
    build_predictions_frame,
    build_threshold_frame,
    select_confusion_cell_rows,
)
from tests.pages import driver
from tests.pages.driver import click_button, get_readouts, get_text, open_page, update_settings
from tests.prediction_columns import evaluate_score_frame, make_score_frame

RATINGS = make_score_frame().assign(
    rating=lambda frame: np.round(10 - 9 * frame.prob_new), patient=lambda frame: frame.index // 4
)


def open_with_file(frame=None, page=""):
    content = (make_score_frame() if frame is None else frame).to_csv(index=False).encode()
    return driver.upload_file(driver.open_app(page), "scores.csv", content)


@pytest.mark.parametrize(
    "settings", [{"score": ("prob_new", "prob_old")}, {"score": ("rating",), "lower": ("rating",)}]
)
def test_each_view_renders_prediction_columns_or_states_its_requirement(settings):
    app = update_settings(open_with_file(RATINGS), target="label", **settings)
    assert {"roc", "matrix"} <= {panel["name"] for panel in driver.get_panels(app)}
    for page in ("data", "threshold"):
        for view in SETTINGS[f"{page}_view"].options:
            driver.get_session(app).update_settings(**{f"{page}_view": view})
            page_text = get_text(open_page(app, page))
            assert not re.search(r"\b(nan|inf|None|training rows|test rows)\b", page_text), view
            assert (
                driver.get_panels(app)
                or "not within 0 to 1" in page_text
                or "need two" in page_text
            )
    for page in ("training", "model"):
        assert "needs a model" in get_text(open_page(app, page))
    assert driver.get_panels(click_button(app, "Fit a model"))


def test_threshold_in_column_units_resets_only_when_the_column_changes():
    app = update_settings(
        open_with_file(RATINGS), target="label", score=("rating",), lower=("rating",)
    )
    app = update_settings(
        update_settings(app, threshold=4), goal="recall", score=("rating", "prob_old")
    )
    assert (
        get_readouts(app)["positive_lane_count"]
        == ((RATINGS.rating <= 4) & (RATINGS.label == 1)).sum()
    )
    linked = read_link(driver.get_link_query(app))[0]
    assert (linked.columns.score, linked.columns.lower) == (("rating", "prob_old"), ("rating",))
    assert linked.view.threshold == 4
    assert get_readouts(update_settings(app, score=("prob_old",)))["threshold"] == 0.5


def test_buttons_switch_between_fitting_and_evaluating_a_column():
    app = open_with_file(make_score_frame()[["label", "prob_new"]])
    assert "no fit and no split" in get_text(app)
    assert "300 training" in get_text(click_button(app, "Fit a model instead"))
    assert re.search(r"Flagged: prob_new ≥ 0\.\d+", get_readouts(app)["sentence"])
    assert "no fit and no split" in get_text(click_button(app, "Judge it as it is"))


def test_goal_view_reports_one_precision_and_applies_either_threshold():
    app = update_settings(open_with_file(page="threshold"), goal="recall")
    assert len(re.findall(r"(?i)precision\W+\d", get_text(app))) == 1
    assert "Among 1,000 cases" in get_text(app) and "The margin costs" in get_text(app)
    conservative_threshold = get_readouts(click_button(app, "Use threshold"))["threshold"]
    assert (
        get_readouts(click_button(app, "Use the best estimate"))["threshold"]
        > conservative_threshold
    )
    assert "is in use" in app.button(key="use-threshold").label


def test_pinned_run_is_compared_only_on_the_same_rows():
    app = click_button(driver.open_app(query="source=circles"), "Pin")
    assert "DeLong" not in get_text(app)
    assert "The pinned run ranks better than the present run" in get_text(
        update_settings(app, degree=1)
    )
    assert "can't be paired" in get_text(
        open_page(update_settings(app, seed=5, threshold_view="compare"), "threshold")
    )


def test_exported_predictions_match_the_threshold():
    frame = RATINGS.assign(
        label=RATINGS.label.mask(RATINGS.index < 5), rating=RATINGS.rating.mask(RATINGS.index == 9)
    )
    predictions = evaluate_score_frame(frame, target="label", score=("rating",), lower=("rating",))
    predicted = build_predictions_frame(predictions, 4)["predicted class"]
    assert (predicted == "1").equals(frame.rating <= 4)
    assert np.flatnonzero(predicted.isna()).tolist() == [9]
    table = build_threshold_frame(predictions)
    assert table["true positives"].tolist() == [
        predictions.get_counts(t).tp for t in table.iloc[:, 0]
    ]
    false_negatives = select_confusion_cell_rows(predictions, 4, "fn")
    assert len(false_negatives) == predictions.get_counts(4).fn
    assert false_negatives.rating.is_monotonic_decreasing and false_negatives.rating.min() > 4


def test_infeasible_constraint_offers_a_relaxed_one_and_no_threshold():
    weak_scores = make_score_frame(1000)[["label", "prob_old"]]
    app = update_settings(
        open_with_file(weak_scores, page="threshold"), goal="precision", min_precision=0.99
    )
    assert "out of reach" in get_text(app)
    assert not [button for button in app.button if button.label.startswith("Use ")]
    assert "with 90% confidence" in get_text(click_button(app, "Ask for"))
    assert app.button(key="use-threshold").label.startswith("Use threshold")


def test_aggregated_table_is_reported_in_cases_and_not_rows():
    doses = np.arange(1, 13)
    counts = pd.DataFrame({"dose": doses, "passed": 30 * doses, "failed": 400 - 30 * doses})
    app = open_with_file(counts, page="threshold")
    page_text = f"{get_text(app)} {get_readouts(app)['sentence']}"
    assert "1,200 test cases" in get_readouts(app)["sentence"]
    assert not re.search(r"\d,\d{3} [a-z -]*rows", page_text)
