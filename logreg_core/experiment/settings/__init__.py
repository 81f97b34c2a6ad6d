"""Every user setting, each declared once.

Names are unique across the sections, so widgets, links, lessons and fixes refer to a setting
without its section.
"""

from __future__ import annotations

from typing import Any, Self

from logreg_core.experiment.declaration import Settings, get_declarations
from logreg_core.experiment.settings.columns import ColumnSettings, SplitSettings
from logreg_core.experiment.settings.data import DataSettings
from logreg_core.experiment.settings.goal import GoalSettings
from logreg_core.experiment.settings.model import ModelSettings
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.experiment.settings.view import ViewSettings


class RunConfig(Settings):
    """The settings that determine a run. It is the run's cache key."""

    data: DataSettings = DataSettings()
    reading: ReadingSettings = ReadingSettings()
    columns: ColumnSettings = ColumnSettings()
    split: SplitSettings = SplitSettings()
    model: ModelSettings = ModelSettings()

    def __getitem__(self, name: str) -> Any:
        return getattr(getattr(self, SECTION_OF[name]), name)

    def get_settings(self) -> dict[str, Any]:
        """Return every setting's value by name."""
        return {name: self[name] for name, section in SECTION_OF.items() if hasattr(self, section)}

    def replace_settings(self, **changes: Any) -> Self:
        """Return a validated copy with the values in `changes`, keyed by setting name."""
        sections: dict[str, dict[str, Any]] = {}
        for name, value in changes.items():
            section = SECTION_OF[name]
            sections.setdefault(section, dict(getattr(self, section)))[name] = value
        return type(self)(**{**dict(self), **sections})

    @property
    def run_config(self) -> RunConfig:
        """A plain `RunConfig`, without the fields that a subclass adds."""
        return RunConfig(**{section: getattr(self, section) for section in RunConfig.model_fields})


class PinnedRunConfig(RunConfig):
    """The configuration of a run kept for comparison, with a fixed threshold class `focus`."""

    focus: str | None = None

    def get_settings(self) -> dict[str, Any]:
        """Return every setting's value by name, including `focus`."""
        return super().get_settings() | {"focus": self.focus}


class Experiment(RunConfig):
    """A run's configuration with the threshold goal, the view and the pinned run."""

    aim: GoalSettings = GoalSettings()
    view: ViewSettings = ViewSettings()
    pinned: RunConfig | None = None


_SECTIONS = {name: get_declarations(type(section)) for name, section in Experiment() if section}
SECTION_OF = {name: section for section, names in _SECTIONS.items() for name in names}
SETTINGS = {name: _SECTIONS[section][name] for name, section in SECTION_OF.items()}
