"""Live updates during a drag: stable synthetic points, accurate previews and their work limits."""

from itertools import count

import numpy as np
import pytest

from logreg_core import pipeline
from logreg_core.datasets.drawing import compute_move_changes
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.examples import STORIES
from logreg_core.experiment.links import parse_link_url, read_link, write_link
from logreg_core.experiment.transitions import apply_setting_changes
from logreg_core.experiment.workspace import Workspace
from logreg_core.explain.preview import PreviewTooSlowError, fit_final, fit_preview


def parse_experiment(query):
    return read_link(parse_link_url(f"?{query}"))[0]


def round_trip_link(experiment):
    return read_link(parse_link_url(write_link(experiment).relative_url))[0]


def train_run(experiment):
    config = experiment.run_config
    return pipeline.split_and_train(config, pipeline.load_dataset(config), record=True)


def get_test_membership(run):
    """Return whether each point of `run` is in the test set, by its coordinates."""
    return dict(zip(map(tuple, run.dataset.features.to_numpy()), run.is_test, strict=True))


def test_default_story_opens_only_without_version_or_run_settings():
    for query in ("", "presenting=true"):
        assert parse_experiment(query).data.story == STORIES["fraud"]
    for query in ("v=1", "v=2", "noise=0.2"):
        assert parse_experiment(query).data.source == "blobs"


@pytest.mark.parametrize("name", STORIES)
def test_story_has_class_imbalance_and_both_error_types(name):
    workspace = Workspace(parse_experiment("classes=4"))
    workspace.select_dataset(name)
    counts = evaluate_run(train_run(workspace.experiment)).get_counts(0.5)
    assert counts.negatives > 2 * counts.positives
    assert counts.fp and counts.fn
    assert "made-up" in workspace.experiment.data.title
    noisy_run = train_run(workspace.experiment.replace_settings(noise=1))
    assert noisy_run.dataset.features.min().min() >= 0


@pytest.mark.parametrize("query", ["", "source=moons", "source=xor&classes=3&flipped=0.1"])
def test_resizing_preserves_points_and_85_percent_of_split_assignments(query):
    initial = experiment = parse_experiment(query)
    run = train_run(initial)
    for size in (560, 200, 680, 3000, 3400):
        experiment = apply_setting_changes(experiment, size=size)
        previous_run, run = run, train_run(experiment)
        smaller, larger = sorted(map(get_test_membership, [previous_run, run]), key=len)
        assert len(run.dataset.y) == size
        assert smaller.keys() <= larger.keys()
        assert np.mean([larger[point] == is_test for point, is_test in smaller.items()]) > 0.85
        assert round_trip_link(experiment) == experiment
    assert apply_setting_changes(experiment, size=600) == initial


def test_outlier_changes_adaline_predictions_but_not_logistic():
    changed_fraction = {}
    for loss in ("adaline", "logistic"):
        initial = parse_experiment(f"source=blobs&size=20&test_size=0&loss={loss}")
        run = train_run(initial)
        top_point = run.dataset.features.to_numpy()[run.scores.argmax()]
        edited = initial.replace_settings(
            **compute_move_changes(initial.data, top_point, (14, 40), (0.1, 0.1))
        )
        assert round_trip_link(edited) == edited
        is_changed = train_run(edited).predicted_classes != run.predicted_classes
        changed_fraction[loss] = is_changed.mean()
    assert changed_fraction["adaline"] > changed_fraction["logistic"] == 0


@pytest.mark.parametrize("prefer_speed", [False, True])
@pytest.mark.parametrize(
    ("query", "changes"),
    [
        ("", {"noise": 0.8}),
        ("", {"learning_rate": 0.01}),
        ("source=moons", {"flipped": 0.2}),
        ("size=30000", {"l2": 0.1}),
        ("source=election", {"degree": 3}),
    ],
)
def test_preview_scores_match_full_fit(query, changes, prefer_speed):
    initial = parse_experiment(query)
    changed = apply_setting_changes(initial, **changes)
    preview = fit_preview(train_run(initial), changed.run_config, prefer_speed=prefer_speed)
    assert preview.run.scores == pytest.approx(train_run(changed).scores, abs=0.01)
    assert preview.is_newton_substitute == (preview.run.model.params.solver != changed.model.solver)


@pytest.mark.parametrize("changes", [{"size": 10**6}, {"size": 100_000, "degree": 10}])
def test_preview_rejects_large_problem(changes):
    initial = parse_experiment("")
    with pytest.raises(PreviewTooSlowError):
        fit_preview(train_run(initial), apply_setting_changes(initial, **changes).run_config)


def test_large_data_gets_single_preview_only_if_faster_than_full_fit():
    run, config = train_run(parse_experiment("")), parse_experiment("size=250000").run_config
    assert fit_preview(run, config, is_single=True).is_newton_substitute
    with pytest.raises(PreviewTooSlowError):
        fit_preview(run, config.replace_settings(solver="newton"), is_single=True)


def test_final_fit_is_rejected_if_large_or_slow(monkeypatch):
    initial = parse_experiment("source=moons")
    run = train_run(initial)
    for changes in {"size": 250_000}, {"size": 50_000, "batch_size": 1}:
        with pytest.raises(PreviewTooSlowError):
            fit_final(run, apply_setting_changes(initial, **changes).run_config)
    monkeypatch.setattr("time.thread_time", count(step=0.05).__next__)
    with pytest.raises(PreviewTooSlowError):
        fit_final(run, apply_setting_changes(initial, learning_rate=1e-4).run_config)
