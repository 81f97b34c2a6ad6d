"""The state of one browser tab, and the user actions that change it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel

from logreg_core.experiment.examples import STORIES
from logreg_core.experiment.history import History
from logreg_core.experiment.links import get_explicit_settings, restore_experiment
from logreg_core.experiment.settings import Experiment, PinnedRunConfig, RunConfig
from logreg_core.experiment.sources import get_dataset_key, get_initial_settings, get_required_files
from logreg_core.experiment.transitions import apply_setting_changes

# These persist across datasets, and a change to one is not an undo step.
_NAVIGATION_SETTINGS = (
    *("rows", "drawing", "presenting", "lesson"),
    *("data_view", "training_view", "threshold_view", "model_view"),
)
# A newly opened dataset inherits these, so that one model can be tried on several datasets.
_INHERITED_SETTINGS = ("loss", "multiclass", "classes")
LESSON_DATASET_PREFIX = "lesson on "  # starts the key of a dataset that was opened from a lesson


class WorkspaceState(BaseModel):
    """The state that undo restores, as plain values. Browser storage uses these field names."""

    shown: str = ""  # the key of the active dataset
    data_sets: dict[str, dict[str, Any]] = {}  # the settings, by dataset key
    lessons: dict[str, dict[str, Any]] = {}  # the changed controls, by lesson name
    pinned: dict[str, Any] = {}


class _StoredWorkspace(BaseModel):
    """The JSON document in the tab's session storage."""

    history: History
    looking: dict[str, Any]  # the navigation settings
    unasked: bool  # `Workspace.needs_confirmation`


@dataclass
class Workspace:
    """The active experiment of one tab, with its uploads, stored datasets and undo history."""

    experiment: Experiment
    files: dict[str, bytes] = field(default_factory=dict)  # by SHA-256; never sent to the tab
    needs_confirmation: bool = False  # a link or saved file has not been confirmed to run yet

    def __post_init__(self) -> None:
        self.state = WorkspaceState()
        dataset_key = get_dataset_key(self.experiment.data)
        self.history = History(now=self._store_experiment(self.experiment, dataset_key))

    def update_settings(self, **changes: Any) -> None:
        """Apply the setting values in `changes`, and their dependent resets, as one undo step."""
        experiment = apply_setting_changes(self.experiment, **changes)
        is_same_dataset = get_dataset_key(experiment.data) == get_dataset_key(self.experiment.data)
        self.open_experiment(experiment, self.state.shown if is_same_dataset else None)

    def amend_settings(self, **changes: Any) -> None:
        """Apply the automatic correction `changes` as part of the last undo step."""
        experiment = self.experiment.replace_settings(**changes)
        self.history.amend_step(self._store_experiment(experiment, self.state.shown))

    def open_experiment(self, experiment: Experiment, dataset_key: str | None = None) -> None:
        """Make `experiment` the active experiment, and record the change as one undo step.

        Its settings are stored under `dataset_key`; None means `get_dataset_key(experiment.data)`.
        """
        dataset_key = dataset_key or get_dataset_key(experiment.data)
        self.history.record_step(self._store_experiment(experiment, dataset_key))

    def select_dataset(self, dataset_key: str) -> None:
        """Switch to `dataset_key` with its stored settings, or its initial ones if it has none."""
        if stored := self.state.data_sets.get(dataset_key):
            self.switch_dataset(restore_experiment(stored)[0], dataset_key)
        else:
            self.switch_dataset(self.create_experiment(dataset_key), dataset_key)

    def create_experiment(self, source: str) -> Experiment:
        """Return a new experiment on `source`, with the current loss, strategy and class count.

        Nothing is inherited from a dataset that a lesson opened.
        """
        is_from_lesson = self.state.shown.startswith(LESSON_DATASET_PREFIX)
        previous = Experiment() if is_from_lesson else self.experiment
        settings = {name: previous[name] for name in _INHERITED_SETTINGS}
        if source in STORIES:
            settings["classes"] = 2
        settings |= get_initial_settings(source, settings["classes"])
        return Experiment().replace_settings(**settings)

    def switch_dataset(self, experiment: Experiment, dataset_key: str | None = None) -> None:
        """Activate `experiment` under `dataset_key`, keeping `pinned` and navigation settings."""
        is_blank = experiment.data.source == "blank"
        self.open_experiment(self._inherit_view(experiment, drawing=is_blank), dataset_key)

    def build_initial_experiment(self) -> Experiment:
        """Return the active dataset's experiment with its initial settings."""
        data = self.experiment.data
        identity = {"file_name": data.file_name, "file_hash": data.file_hash}
        initial = Experiment().replace_settings(**get_initial_settings(data.source) | identity)
        return self._inherit_view(initial)

    def reset_settings(self) -> None:
        """Restore the active dataset's initial settings, as one undo step."""
        self.open_experiment(self.build_initial_experiment(), self.state.shown)

    def _inherit_view(self, experiment: Experiment, **overrides: Any) -> Experiment:
        """Return `experiment` with the current `pinned`, navigation settings and `overrides`."""
        experiment = experiment.replace_settings(**self._navigation_settings | overrides)
        return experiment.model_copy(update={"pinned": self.experiment.pinned})

    def add_dataset(self, experiment: Experiment) -> None:
        """Add `experiment`'s dataset to the Data menu, if absent, without activating it."""
        settings = get_explicit_settings(experiment)
        self.state.data_sets.setdefault(get_dataset_key(experiment.data), settings)
        if (state_json := self.state.model_dump_json()) != self.history.now:
            self.history.amend_step(state_json)

    def pin_run(self, config: RunConfig | None) -> None:
        """Pin `config` for comparison, with the current threshold class; None unpins."""
        pinned = config and PinnedRunConfig(**dict(config), focus=self.experiment.view.focus)
        experiment = self.experiment.model_copy(update={"pinned": pinned})
        self.open_experiment(experiment, self.state.shown)

    def set_lesson_changes(self, name: str, changes: dict[str, Any]) -> None:
        """Replace the changed controls of lesson `name` with `changes`, as one undo step."""
        if changes:
            self.state.lessons = self.state.lessons | {name: changes}
        else:
            self.state.lessons.pop(name, None)
        self.history.record_step(self.state.model_dump_json())

    def open_lesson(self, experiment: Experiment) -> None:
        """Activate a lesson's `experiment` under a lesson key, preserving the user's datasets."""
        self.switch_dataset(experiment, LESSON_DATASET_PREFIX + experiment.data.source)

    def undo(self) -> None:
        """Restore the workspace state from before the latest undo step, if there is one."""
        self._step_history(self.history.undo)

    def redo(self) -> None:
        """Restore the most recently undone workspace state, if there is one."""
        self._step_history(self.history.redo)

    def _step_history(self, step: Callable[[], None]) -> None:
        """Call `step`, the history's undo or redo, and load the resulting state."""
        previous_key = self.state.shown
        step()
        self._load_state(self._navigation_settings)
        if self.state.shown != previous_key:
            self.update_settings(drawing=self.experiment.data.source == "blank")

    def to_json(self) -> str:
        """Return the workspace as JSON for the tab's session storage, without uploaded files."""
        document = _StoredWorkspace(
            history=self.history, looking=self._navigation_settings, unasked=self.needs_confirmation
        )
        return document.model_dump_json()

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Return the workspace that `to_json` serialized as `text`."""
        document, workspace = _StoredWorkspace.model_validate_json(text), cls(Experiment())
        workspace.history, workspace.needs_confirmation = document.history, document.unasked
        workspace._load_state(document.looking)
        return workspace

    @property
    def _navigation_settings(self) -> dict[str, Any]:
        """The active experiment's values of the `_NAVIGATION_SETTINGS`, by name."""
        return {name: self.experiment[name] for name in _NAVIGATION_SETTINGS}

    def _store_experiment(self, experiment: Experiment, dataset_key: str) -> str:
        """Make `experiment` the active one under `dataset_key`, and return the state as JSON."""
        self.experiment, self.state.shown = experiment, dataset_key
        self.state.data_sets[dataset_key] = {
            name: value
            for name, value in get_explicit_settings(experiment).items()
            if name not in _NAVIGATION_SETTINGS
        }
        self.state.pinned = get_explicit_settings(experiment.pinned) if experiment.pinned else {}
        return self.state.model_dump_json()

    def _load_state(self, navigation_settings: dict[str, Any]) -> None:
        """Rebuild `state` and `experiment` from the history's current text."""
        self.state = WorkspaceState.model_validate_json(self.history.now)
        settings = self.state.data_sets[self.state.shown] | navigation_settings
        self.experiment = restore_experiment(settings, self.state.pinned)[0]

    def get_file_content(self, config: RunConfig) -> bytes:
        """Return the bytes of `config`'s uploaded data file, or b"" if there are none."""
        return self.files.get(config.data.file_hash, b"") if config.data.source == "file" else b""

    def find_missing_files(self, config: RunConfig) -> dict[str, str]:
        """Return the name of each file that `config` needs and `files` lacks, by SHA-256."""
        required = get_required_files(config)
        return {digest: name for digest, name in required.items() if digest not in self.files}

    @property
    def has_missing_files(self) -> bool:
        """Whether the experiment needs a file that was never uploaded or has been evicted."""
        return bool(self.find_missing_files(self.experiment))
