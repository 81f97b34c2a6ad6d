"""The result of reading a file: its columns, and metadata on how they were parsed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from logreg_core.arrays import Bools
from logreg_core.errors import Finding
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io.cells import ColumnStyle
from logreg_core.io.header import HeaderLayout


@dataclass(frozen=True, eq=False)
class Table:
    """A parsed file. `frame` holds the data rows in order, under unique string column names."""

    frame: pd.DataFrame
    format: str = ""  # such as "text", "Excel" or "SPSS"; empty when not from a file
    reading: ReadingSettings = field(default_factory=ReadingSettings)  # with detected values
    sheets: tuple[str, ...] = ()  # or the tables of an archive or an R workspace
    findings: tuple[Finding, ...] = ()
    content: bytes = field(default=b"", repr=False)  # exports parse the raw cells from this
    requested_settings: ReadingSettings = field(default_factory=ReadingSettings)
    layout: HeaderLayout | None = None
    styles: Mapping[str, ColumnStyle] = field(default_factory=dict)
    original_names: Mapping[str, str] = field(default_factory=dict)  # by display name
    row_errors: Mapping[str, Bools] = field(default_factory=dict)  # unscorable rows, by reason
    external_test_set: "ExternalTestSet | None" = None

    def get_style(self, name: str) -> ColumnStyle:
        """Return how column `name` is written; by default, with the file's decimal mark."""
        return self.styles.get(name) or ColumnStyle(self.reading.decimal or ".")

    def get_original_name(self, name: str) -> str:
        """Return the file's name for the column whose display name is `name`."""
        return self.original_names.get(name, name)


@dataclass(frozen=True, eq=False)
class ExternalTestSet:
    """A separate test file, whose rows are appended to those of the training table."""

    table: Table  # has no columns if they can be parsed again from its `content`
    column_names: Mapping[str, str]  # name in the training table: name in the test file
