"""The Training page's text and tables agree with its charts and fits."""

import base64
import re

import numpy as np
import pytest

from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.settings import SETTINGS
from logreg_core.explain import studies
from logreg_core.explain.replay_frames import select_replay_frames
from logreg_core.export import study_tables
from logreg_core.fit_descriptions import describe_outcome
from tests.fitted_runs import train_run
from tests.pages import driver
from tests.pages.driver import get_panels, get_scenes, get_text, open_app


def test_too_large_rate_with_squared_error_is_reported_as_stuck():
    runs = studies.compare_learning_rates(train_run(loss="sigmoid-squared"), 0)
    assert "stuck" in describe_outcome(runs["Too large"].model)
    assert "lower the rate" in study_tables.render_learning_rate_table({"": runs["Too large"]}, 0)


def test_rate_table_replay_and_alert_describe_the_same_diverged_run():
    query = "loss=adaline&learning_rate=1&batch_size=1"
    page_text = get_text(open_app("training", f"{query}&training_view=rates"))
    assert "The run diverged" in page_text
    assert re.search(r"Yours 1 \S+ diverged after 1 epoch lower the rate", page_text)
    (scene,) = get_scenes(open_app("training", query))
    columns = scene["control"]["snapshots"][0]["columns"]
    assert columns["status"][2].startswith("Epoch 1, batch 2 of 450")
    assert columns["cost"][-1] > 1e8


def test_large_learning_rate_is_formatted_without_exponent():
    assert [*map(SETTINGS["learning_rate"].format_value, (1e3, 1e6))] == ["1,000", "1,000,000"]


def test_learning_rate_study_uses_gradient_descent_despite_firth():
    runs = studies.compare_learning_rates(train_run(firth=True), 0)
    assert {run.model.params.solver for run in runs.values()} == {"gradient-descent"}


def test_a_diverged_strategy_has_an_outcome_and_no_accuracy():
    run = train_run("moons", classes=5, degree=3, loss="adaline", learning_rate=1)
    table = study_tables.render_strategy_table(
        [*map(evaluate_run, studies.compare_strategies(run, print))]
    )
    assert table.count("diverged after") == 2
    assert "%" not in table


@pytest.mark.parametrize("view", ["models", "degrees"])
def test_multiclass_accuracy_matches_the_plotted_regions(view):
    app = open_app("training", f"classes=8&solver=newton&training_view={view}")
    run = train_run(classes=8, solver="newton", l2=0.005)
    regions_panel = next(panel for panel in get_panels(app) if panel["name"] == "regions")
    (heatmap,) = (trace for trace in regions_panel["figure"]["data"] if trace["type"] == "heatmap")
    shape = [int(size) for size in heatmap["z"]["shape"].split(",")]
    regions = np.frombuffer(base64.b64decode(heatmap["z"]["bdata"]), np.uint8).reshape(shape)
    origin, spacing = [heatmap["x0"], heatmap["y0"]], [heatmap["dx"], heatmap["dy"]]
    x, y = np.rint((run.encode_rows(run.test_rows) - origin) / spacing).astype(int).T
    expected = 100 * np.mean(regions[y, x] == run.dataset.y[run.test_rows])
    accuracy = float(re.search(r"accuracy ([\d.]+)%", regions_panel["note"])[1])
    assert accuracy == pytest.approx(expected, abs=2)


def test_all_degrees_share_the_automatic_penalty():
    run = train_run("wine")
    fits = studies.compare_degrees(run, print)
    assert {fit.run.model.params.l2 for fit in fits} == {1 / len(run.train_rows)}
    assert max(fit.test_cost for fit in fits) < 1
    inseparable_fits = studies.compare_degrees(train_run(size=2000, noise=1), print)
    assert {fit.run.model.params.l2 for fit in inseparable_fits} == {0}


def test_removing_the_penalty_shows_the_test_cost_minimum_and_keeps_the_solver():
    app = open_app("training", "source=circles&training_view=degrees")
    initial_solver = driver.get_session(app).experiment.model.solver
    driver.click_button(app, "Remove the penalty")
    figure = get_panels(app)[0]["figure"]
    y_axis, test_costs = figure["layout"]["yaxis"], figure["data"][1]["customdata"]
    assert y_axis["type"] == "linear"
    assert test_costs[0] - min(test_costs) > y_axis["range"][1] / 5
    assert f"lowest at degree {np.argmin(test_costs) + 1} (" in get_text(app)
    assert "Newton's method, with no penalty" in get_text(app)
    assert driver.get_session(app).experiment.model.solver == initial_solver


@pytest.mark.parametrize("settings", [{"learning_rate": 30}, {"batch_size": 64, "scale": False}])
def test_requested_replay_epochs_match_the_recorded_history(settings):
    run = train_run(max_epochs=500, **settings)
    assert 401 not in select_replay_frames(run, 0).steps
    frames, history = select_replay_frames(run, 0, center_epoch=400), run.model.submodels[0].history
    assert set(range(380, 421)) <= set(frames.steps)
    _, frame_indices, history_indices = np.intersect1d(
        frames.steps, history.steps, return_indices=True
    )
    assert (frames.thetas[frame_indices] == history.thetas[history_indices]).all()
