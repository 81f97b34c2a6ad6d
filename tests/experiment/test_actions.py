import json
import random

import pytest

from logreg_core.experiment.settings import Experiment
from logreg_core.experiment.sources import build_file_settings
from logreg_core.experiment.transitions import apply_setting_changes, rename_column
from logreg_core.experiment.workspace import Workspace


@pytest.mark.parametrize(
    ("initial", "changes", "threshold"),
    [
        ({"loss": "adaline", "threshold": 1.75}, {"loss": "logistic"}, None),
        ({"loss": "adaline", "threshold": 0.3}, {"loss": "logistic"}, 0.3),
        ({"classes": 3, "multiclass": "ovo", "threshold": 1.3}, {"classes": 6}, None),
        ({"classes": 3, "multiclass": "ovo", "threshold": 1.3}, {"noise": 0.1}, 1.3),
        ({"classes": 3, "threshold": 0.3}, {"multiclass": "ovo"}, None),
        ({"classes": 3, "threshold": 0.3}, {"focus": "Green"}, None),
        ({"source": "iris", "threshold": 0.3}, {"positive": "setosa"}, None),
    ],
)
def test_threshold_resets_only_if_scale_or_positive_class_changes(initial, changes, threshold):
    workspace = Workspace(Experiment().replace_settings(**initial))
    workspace.update_settings(**changes)
    assert workspace.experiment.view.threshold == threshold


def test_each_dataset_keeps_its_drawing_settings_and_threshold():
    workspace, experiment_by_source = Workspace(Experiment()), {}
    for index, source in enumerate(["blobs", "moons", "blank"]):
        workspace.select_dataset(source)
        assert workspace.experiment.view.threshold is None
        assert workspace.experiment.split.test_size == 0.25
        workspace.update_settings(drawn=[(index, 20, 1)], threshold=index / 10, test_size=0.5)
        experiment_by_source[source] = workspace.experiment
    workspace = Workspace.from_json(workspace.to_json())
    for source, experiment in experiment_by_source.items():
        workspace.select_dataset(source)
        assert workspace.experiment == experiment


@pytest.mark.parametrize(
    ("initial", "changes", "dependent"),
    [
        (
            {"features": ("a", "b"), "positive": "x"},
            {"target": "a"},
            {"features": ("b",), "positive": None},
        ),
        ({"target": "a", "skip_rows": 2}, {"sheet": "Other"}, {"target": None, "skip_rows": None}),
        (
            {"drawn": [(1, 2, 0), (3, 4, 1)], "erased": [600]},
            {"size": 50},
            {"drawn": ((3, 4, 1),), "erased": ()},
        ),
        ({}, {"classes": 5}, {"l2": 0.005}),
        ({"l2": 0.3}, {"classes": 5}, {"l2": 0.3}),
    ],
)
def test_change_resets_dependent_settings(initial, changes, dependent):
    after = apply_setting_changes(Experiment().replace_settings(**initial), **changes)
    assert {name: after[name] for name in changes | dependent} == changes | dependent


@pytest.mark.parametrize("seed", range(5))
def test_every_action_can_be_undone_and_redone_after_serialization(seed):
    rng, workspace = random.Random(seed), Workspace(Experiment())
    lesson = Experiment().replace_settings(source="moons", l2=0.1)
    actions = [
        lambda: workspace.select_dataset(rng.choice(["blobs", "moons", "iris"])),
        lambda: workspace.update_settings(threshold=rng.random(), degree=rng.randint(1, 4)),
        lambda: workspace.update_settings(
            drawn=[*workspace.experiment.data.drawn, (rng.random(), 2, 0)]
        ),
        lambda: workspace.switch_dataset(
            Experiment().replace_settings(**build_file_settings("é.csv", rng.randbytes(1)))
        ),
        lambda: workspace.pin_run(rng.choice([None, workspace.experiment.run_config])),
        lambda: workspace.set_lesson_changes("lesson", rng.choice([{}, {"l2": 0.1}, {"l2": 1.0}])),
        lambda: workspace.open_lesson(lesson),
        workspace.reset_settings,
    ]

    def capture_state():
        return workspace.experiment, dict(workspace.state.lessons), workspace.state.shown

    states = [capture_state()]
    for _ in range(40):
        rng.choice(actions)()
        states += [capture_state()] * (capture_state() != states[-1])
    workspace = Workspace.from_json(workspace.to_json())
    for step_history, expected in (workspace.undo, states[-2::-1]), (workspace.redo, states[1:]):
        for state in expected:
            step_history()
            assert capture_state() == state


def test_navigation_adds_no_undo_step_and_keeps_redo_stack():
    workspace = Workspace(Experiment())
    workspace.update_settings(degree=3)
    workspace.undo()
    workspace.update_settings(presenting=True, training_view="rates")
    workspace.redo()
    assert (workspace.experiment["degree"], workspace.experiment["presenting"]) == (3, True)
    assert len(workspace.history.past) == 1


def test_history_of_100_strokes_adds_under_20_percent_to_stored_size():
    workspace = Workspace(Experiment())
    for stroke in range(120):
        workspace.update_settings(
            drawn=[*workspace.experiment.data.drawn, *[(stroke / 8, 20.25, 1)] * 10]
        )
    assert len(workspace.history.past) == 100
    assert len(workspace.to_json()) < 1.2 * len(workspace.history.now)


def test_workspace_stored_by_earlier_release_is_restored():
    state = {"shown": "moons", "data_sets": {"moons": {"source": "moons", "degree": 3}}}
    history = {"now": json.dumps(state), "past": [], "future": []}
    stored = {"history": history, "looking": {"rows": "train"}, "unasked": True}
    workspace = Workspace.from_json(json.dumps(stored))
    assert workspace.experiment == Experiment().replace_settings(
        source="moons", degree=3, rows="train"
    )
    assert workspace.needs_confirmation
    assert json.loads(workspace.to_json())["history"] == history


def test_renaming_a_column_updates_only_settings_that_refer_to_columns():
    before = Experiment().replace_settings(
        target="a", axis="a", log=["a", "b"], reference=["a=1"], positive="a", test_values=["a"]
    )
    assert rename_column(before, {}, "a", "z", ["a"]) == before.replace_settings(
        target="z", axis="z", log=["z", "b"], reference=["z=1"], display_names=["a=z"]
    )


def test_renaming_a_column_does_not_rename_one_with_the_same_prefix():
    before = Experiment().replace_settings(target="a=b", log=["a", "a=b"], missing_codes=["a=9"])
    assert rename_column(before, {}, "a", "z", ["a"]) == before.replace_settings(
        log=["z", "a=b"], missing_codes=["z=9"], display_names=["a=z"]
    )


@pytest.mark.parametrize("setting", ["reference", "missing_codes"])
@pytest.mark.parametrize(("old", "expected"), [("a", ("z=1", "a=b=2")), ("a=b", ("a=1", "z=2"))])
def test_column_value_pair_belongs_to_the_longest_column_name(setting, old, expected):
    before = Experiment().replace_settings(**{setting: ["a=1", "a=b=2"]})
    assert rename_column(before, {}, old, "z", ["a", "a=b"])[setting] == expected
