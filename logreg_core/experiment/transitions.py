"""Transitions between experiments: a change of settings, and the dependent settings it resets."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

from pydantic import BaseModel, field_validator

from logreg_core.experiment.settings import SETTINGS, ColumnSettings, DataSettings, Experiment
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.experiment.sources import MULTICLASS_DEFAULTS, get_initial_settings

# These determine the index of each generated point.
_POINT_INDEX_SETTINGS = {"size", "first_size", "seed", "classes", "positive_share"}
# These determine a file's column names.
_HEADER_SETTINGS = {"sheet", "separator", "skip_rows", "header"}
# These determine the positive class, and so what a threshold was tuned for.
POSITIVE_CLASS_SETTINGS = ("source", "file_hash", "target", "target_cut", "positive", "focus")
# These have a browser-side control, as does every setting with a slider.
_NON_SLIDER_CONTROLS = {"seed", "split_seed", "loss", "multiclass", "focus", "scale", "solver"}


class SettingEvent(BaseModel):
    """A control's new value, as the browser reports it."""

    kind: Literal["setting"]
    name: str
    value: bool | int | float | str | None
    at: int | None = None  # the sequence number among the tab's events; None during a drag

    @field_validator("name")
    @classmethod
    def _validate_name(cls, name: str) -> str:
        """Return `name`; raise ValueError if that setting has no browser-side control."""
        if not (name in _NON_SLIDER_CONTROLS or (name in SETTINGS and SETTINGS[name].steps)):
            raise ValueError(f"setting {name!r} has no browser-side control")
        return name

    @property
    def changes(self) -> dict[str, Any]:
        """The event as a dict of setting changes: {name: value}."""
        return {self.name: self.value}


def apply_setting_changes(old: Experiment, **changes: Any) -> Experiment:
    """Return `old` with the setting values in `changes`, and any dependent settings reset."""
    new = old.replace_settings(**_derive_dependent_changes(old, changes) | changes)
    if "threshold" not in changes and _invalidates_threshold(old, new):
        return new.replace_settings(threshold=None)
    return new


def _derive_dependent_changes(old: Experiment, changes: dict[str, Any]) -> dict[str, Any]:
    """Return new values for the settings of `old` that `changes` invalidates."""
    modified = {name for name, value in changes.items() if old[name] != value}
    dependent: dict[str, Any] = {}
    if modified & _POINT_INDEX_SETTINGS:
        dependent |= discard_point_edits(old.data)
    if "size" in modified:
        first_size = old.data.first_size or old.data.size
        dependent["first_size"] = None if changes["size"] == first_size else first_size
    if "classes" in modified:
        before = get_initial_settings(old.data.source, old.data.classes)
        after = get_initial_settings(old.data.source, changes["classes"])
        unchanged = (name for name in MULTICLASS_DEFAULTS if old[name] == before[name])
        dependent |= {name: after[name] for name in unchanged}
    if "sheet" in modified:
        dependent |= dict(ReadingSettings())
    if modified & _HEADER_SETTINGS:
        dependent |= dict(ColumnSettings())
    if "target" in modified:
        features = tuple(name for name in old.columns.features or () if name != changes["target"])
        dependent |= {"positive": None, "target_cut": None, "features": features or None}
        dependent |= {"trials": None, "non_events": None}
        if changes["target"] in (scores := old.columns.score or ()):
            dependent["score"] = tuple(name for name in scores if name != changes["target"])
    if "split" in modified:
        dependent |= {"split_by": (), "test_values": (), "test_file_name": "", "test_file_hash": ""}
    if "split_by" in modified:
        dependent["test_values"] = ()
    if "target_cut" in modified:
        dependent["positive"] = None
    if "multiclass" in modified:
        dependent["part"] = 0
    return dependent


def _invalidates_threshold(old: Experiment, new: Experiment) -> bool:
    """Return whether `new` has another positive class or another output scale than `old`."""
    if any(old[name] != new[name] for name in POSITIVE_CLASS_SETTINGS):
        return True
    old_score, new_score = (each.columns.score and each.columns.score[0] for each in (old, new))
    if old_score != new_score:
        return True
    if "ovo" in (old.model.multiclass, new.model.multiclass):
        return any(old[name] != new[name] for name in ("multiclass", "classes", "one_vs_rest"))
    was_adaline = old.model.loss == "adaline" and new.model.loss != "adaline"
    return was_adaline and not 0 <= (new.view.threshold or 0) <= 1


def discard_point_edits(data: DataSettings) -> dict[str, Any]:
    """Return the setting changes that undo every move and erasure of a generated point in `data`.

    Regenerating the points invalidates their indices. User-drawn points are kept unless erased.
    """
    generated_count, erased = 0 if data.source == "blank" else data.size, set(data.erased)
    indexed_points = enumerate(data.drawn, generated_count)
    drawn = tuple(point for index, point in indexed_points if index not in erased)
    return {"drawn": drawn, "erased": (), "moved": ()}


def rename_column(
    experiment: Experiment,
    original_names: Mapping[str, str],
    old: str,
    new: str,
    columns: Collection[str],
) -> Experiment:
    """Return `experiment` with column `old` renamed to `new` in every setting that refers to it.

    `original_names` maps the current display names to the names in the file. A "column=value"
    entry belongs to the longest matching name among `old` and the table's `columns`.
    """
    names = {display: original for display, original in original_names.items() if display != old}
    names[new] = original_names.get(old, old)
    longer_prefixes = tuple(f"{name}=" for name in columns if name.startswith(f"{old}="))

    def rename_in_value(value: Any, is_pair: bool) -> Any:
        if isinstance(value, tuple):
            return tuple(rename_in_value(item, is_pair) for item in value)
        if is_pair and value and value.startswith(f"{old}="):
            return value if value.startswith(longer_prefixes) else new + value.removeprefix(old)
        return new if value == old else value

    pairs = [f"{original}={display}" for display, original in names.items() if original != display]
    changes = {
        name: rename_in_value(experiment[name], declaration.column_reference == "pair")
        for name, declaration in SETTINGS.items()
        if declaration.column_reference
    }
    return experiment.replace_settings(display_names=pairs, **changes)
