"""`Dataset`: the rows in use, with their labels and their features or prediction columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from logreg_core.arrays import Bools, Floats, Ints
from logreg_core.datasets.split import Grouping, Splitter
from logreg_core.errors import Finding
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.formatting import format_class_name
from logreg_core.io.table import Table


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with its column settings applied: labels, plus features or prediction columns."""

    table: Table
    table_rows: Ints  # indices in `table.frame`; a row with a frequency weight repeats
    features: pd.DataFrame  # float64 or categorical; has missing values only if they are imputed
    y: Ints  # indices in `classes`
    classes: tuple[str, ...]  # two classes are ordered (negative, positive)
    positive_class: int
    target: str
    column_settings: ColumnSettings  # with every inferred setting filled in
    class_counts: Mapping[str, int]  # of every label of the target, over the whole table
    exclusion_reasons: Mapping[str, str] = field(default_factory=dict)  # by column name
    findings: tuple[Finding, ...] = ()
    grouping: Grouping = field(default_factory=Grouping)
    sentinel_values: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # by column name
    batch_ids: Ints | None = None  # a code per table row, if its counted cases may be dependent
    prediction_columns: Mapping[str, Floats] = field(default_factory=dict)  # each of shape (rows,)

    @property
    def predictors(self) -> pd.DataFrame:
        """The prediction columns if there are any, or else the features."""
        if self.prediction_columns:
            return pd.DataFrame(dict(self.prediction_columns), copy=False)
        return self.features

    @property
    def used_row_count(self) -> int:
        """The number of distinct table rows in use, ignoring frequency weights."""
        return int(np.count_nonzero(np.diff(self.table_rows))) + 1

    @property
    def has_frequency_weights(self) -> bool:
        """Whether a table row can represent several cases."""
        return bool(self.column_settings.frequency_columns)

    @property
    def has_event_counts(self) -> bool:
        """Whether the target counts events, so that the classes are named after columns."""
        return bool(self.column_settings.trials or self.column_settings.non_events)

    @property
    def row_noun(self) -> str:
        """The noun for a dataset row in messages: "case" with frequency weights, or "row"."""
        return "case" if self.has_frequency_weights else "row"

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """The display name of each class."""
        if self.has_event_counts:
            return self.classes
        return tuple(format_class_name(label, self.target) for label in self.classes)

    def get_numeric_features(self, rows: Ints | slice = slice(None)) -> dict[str, Floats]:
        """Return the values of each numeric feature on `rows`, by name."""
        numeric = self.features.select_dtypes("number").items()
        return {str(name): column.to_numpy()[rows] for name, column in numeric}

    def get_numeric_column(self, name: str) -> Floats:
        """Return the numeric column `name`, shape (table rows,), with sentinel values as NaN."""
        values = self.table.frame[name]
        return values.mask(values.isin(self.sentinel_values.get(name, ()))).to_numpy(dtype=float)

    def create_splitter(self, seed: int) -> Splitter:
        """Return a splitter with `seed` that stratifies by class and respects the grouping."""
        return Splitter(self.y, seed, self.grouping)

    def sample_rows(
        self, max_count: int, is_test: Bools, among: Ints | slice = slice(None)
    ) -> Ints:
        """Return about `max_count` sampled indices into the row subset `among`.

        The sample is stratified by class and by `is_test`, a mask over all dataset rows.
        """
        return Splitter((2 * self.y + is_test)[among]).sample_rows(max_count)

    def take(self, rows: Ints) -> "Dataset":
        """Return the dataset restricted to the indices `rows`."""
        return replace(
            self,
            table_rows=self.table_rows[rows],
            features=self.features.take(rows),
            y=self.y[rows],
            grouping=self.grouping.take(rows),
            prediction_columns={name: each[rows] for name, each in self.prediction_columns.items()},
        )
