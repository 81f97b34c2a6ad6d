"""Synthetic generators, bundled samples and drawn points."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logreg_core import pipeline
from logreg_core.datasets import drawing
from logreg_core.datasets.split import Splitter
from logreg_core.datasets.synthetic import generate_points
from logreg_core.errors import InputError
from logreg_core.evaluation import evaluate_run
from logreg_core.experiment.examples import GENERATORS, SAMPLES
from logreg_core.experiment.settings import DataSettings, Experiment
from logreg_core.experiment.sources import build_file_settings, get_initial_settings
from logreg_core.experiment.transitions import discard_point_edits
from logreg_core.learn.history import FitStatus
from logreg_core.verdict.training import list_training_findings

GENERATOR_NAMES = [name for name in GENERATORS if name != "blank"]
property_settings = settings(max_examples=60, derandomize=True, deadline=None)


def make_config(source, class_count=2, **changes):
    return (
        Experiment()
        .replace_settings(
            **get_initial_settings(source, class_count) | changes, classes=class_count
        )
        .run_config
    )


def fit_config(config, content=b""):
    return pipeline.split_and_train(
        config,
        pipeline.load_dataset(
            config, lambda file_config: pipeline.load_table(file_config, content)
        ),
    )


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("source", GENERATOR_NAMES)
def test_each_generator_converges_and_fits_with_its_initial_settings(source, seed):
    run = fit_config(make_config(source, seed=seed))
    assert (run.model.params.solver, run.model.status) == ("gradient-descent", FitStatus.CONVERGED)
    assert not list_training_findings(run)
    assert evaluate_run(run).sweep.auc > (0.75 if source == "imbalanced" else 0.85)


@pytest.mark.parametrize("strategy", ["ova", "ovo", "softmax"])
@pytest.mark.parametrize("source", GENERATOR_NAMES)
def test_each_generator_converges_with_five_classes(source, strategy):
    run = fit_config(make_config(source, 5, multiclass=strategy))
    assert run.model.status is FitStatus.CONVERGED
    assert np.mean(run.model.predict(run.scores) == run.dataset.y) > 0.5


def test_prevalence_and_flipped_label_count_are_exact():
    labels = generate_points(DataSettings(size=2000, positive_share=0.005))[1]
    flipped_labels = generate_points(DataSettings(size=2000, positive_share=0.005, flipped=0.1))[1]
    assert (labels.sum(), (labels != flipped_labels).sum()) == (10, 200)


def test_separable_points_stay_separable_at_maximum_noise():
    assert fit_config(make_config("separable", noise=1, l2=0)).model.status is FitStatus.SEPARATED


@pytest.mark.parametrize("source", SAMPLES)
def test_each_sample_converges_on_two_features_with_overlapping_classes(source):
    run = fit_config(make_config(source))
    assert (run.model.params.solver, run.model.status) == ("newton", FitStatus.CONVERGED)
    assert run.term_names == SAMPLES[source].settings["features"]
    assert run.dataset.classes[1] == SAMPLES[source].settings["positive"]
    counts = evaluate_run(run).get_counts(0.5)
    assert min(counts.tp, counts.fp, counts.fn, counts.tn) > 0


@property_settings
@given(
    st.lists(st.integers(2, 60), min_size=2, max_size=6), st.floats(0.01, 0.9), st.integers(0, 99)
)
def test_split_is_stratified_with_every_class_in_both_partitions(class_sizes, test_fraction, seed):
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    test_counts = np.bincount(y[Splitter(y, seed).make_test_mask(test_fraction)])
    assert ((test_counts >= 1) & (test_counts < class_sizes)).all()
    assert (abs(test_counts - test_fraction * np.array(class_sizes)) <= 1).all()


def test_separation_triggers_a_penalized_refit_unless_l2_is_explicitly_zero():
    content = b"x,y\n1,0\n2,0\n3,0\n4,1\n5,1\n6,1\n"
    config = (
        Experiment()
        .replace_settings(**build_file_settings("f.csv", content))
        .replace_settings(test_size=0, firth=False)
        .run_config
    )
    refitted, unpenalized = (
        fit_config(config, content),
        fit_config(config.replace_settings(l2=0), content),
    )
    assert (refitted.model.params.l2, unpenalized.model.params.l2) == (1 / 6, 0)
    for run in (refitted, unpenalized):
        assert [finding.code for finding in list_training_findings(run)] == ["separation"]
        intercept, slope = run.model.compute_coefficients()[:, 0]
        assert 3 < -intercept / slope < 4


def get_test_membership(config):
    """Return a dict from each point's coordinates to whether it is in the test set."""
    dataset = pipeline.load_dataset(config)
    test_rows = set(pipeline.split_rows(config, dataset)[1])
    return {tuple(point): row in test_rows for row, point in enumerate(dataset.features.to_numpy())}


@pytest.mark.parametrize("source", ["blobs", "blank"])
def test_drawing_and_erasing_keep_other_points_in_their_partition(source):
    rng = np.random.default_rng(0)
    initial_points = [
        (x, 20.0 + class_index, class_index) for x in range(3, 8) for class_index in (0, 1)
    ]
    config = make_config(source, drawn=initial_points)
    for stroke_index in range(12):
        before, points = get_test_membership(config), rng.uniform([2, 8], [8, 32], (5, 2)).tolist()
        if stroke_index % 3 == 2:
            config = config.replace_settings(
                **drawing.compute_erase_changes(config.data, points[:1], (1, 4))
            )
        else:
            config = config.replace_settings(
                **drawing.compute_add_changes(config.data, points, stroke_index % 2)
            )
        after = get_test_membership(config)
        assert all(after[point] == before[point] for point in before.keys() & after.keys())
    assert config.data.erased
    assert 0.15 < np.mean(list(after.values())) < 0.4


def test_eraser_removes_only_points_within_its_radius():
    data = DataSettings(source="blank", drawn=[(1, 10, 0), (1.9, 10, 0), (2.1, 10, 1), (1, 15, 1)])
    changes = drawing.compute_erase_changes(data, [(1, 10)], (1, 4))
    assert changes == {"erased": (0, 1)}
    assert discard_point_edits(data.model_copy(update=changes))["drawn"] == data.drawn[2:]


def test_drawing_above_the_point_limit_raises_input_error():
    with pytest.raises(InputError, match="5,000 points"):
        drawing.compute_add_changes(DataSettings(), [(1, 1)] * 5001, 0)
