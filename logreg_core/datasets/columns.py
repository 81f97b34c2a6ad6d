"""What a table's columns look like, and which of them can be features."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from logreg_core.arrays import Bools
from logreg_core.datasets import vocabulary
from logreg_core.datasets.labels import to_categorical
from logreg_core.io.header import make_default_column_name
from logreg_core.io.notation import MONEY_NAME_REGEX, is_date
from logreg_core.io.spelling import tokenize_name
from logreg_core.io.table import Table
from logreg_core.limits import MAX_CLASSES, MAX_TERMS

MOST_LEVELS = 60  # more categories than this make a feature only on request
_FIRST_ROWS = 5000
_KEY_NAME = re.compile(
    f"(?:{'|'.join(sorted(vocabulary.ENTITIES))})(id|n[or]?|num|number|key|code)?"
)
_DAY_NUMBERS = (36_526, 47_848)  # the years 2000 to 2030, as spreadsheets count days

# Names of quantities that can truly be nothing, and are never dates.
AMOUNT_NAME_REGEX = re.compile(
    r"amount|balance|bonus|charge|cost|count|debt|earn|fee|gain|hours|hrs|income|loss|paid|pay"
    r"|revenue|salary|sales|spend|spent|wage",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ExclusionReason:
    """Why a column is no feature by default, and the code of the finding that says so."""

    code: str
    text: str


EMPTY = ExclusionReason("empty", "empty")
MOSTLY_EMPTY = ExclusionReason("missing", "mostly empty")
COSTLY_GAPS = ExclusionReason("missing", "missing in too many of the rows")
CONSTANT = ExclusionReason("constant", "the same in every row")
ONE_VALUE = ExclusionReason("constant", "the same wherever it is filled in")
DATE = ExclusionReason("date", "a date or time")
DAY_NUMBERS = ExclusionReason("date", "probably dates, saved as a spreadsheet's day numbers")
TOO_MANY_TERMS = ExclusionReason("too-many-terms", "past the limit on model terms")
IDENTIFIER = ExclusionReason("identifier", "an identifier")
FOLLOW_UP = ExclusionReason(
    "follow-up", "probably the time until the outcome, or until follow-up ended"
)
GROUP_NUMBERS = ExclusionReason("group-numbers", "numbers that name groups")
FREE_TEXT = ExclusionReason("free-text", "free text, or too many categories")


@dataclass(frozen=True, eq=False)
class Column:
    """A column with the facts that the guesses need, each worked out when first asked for."""

    name: str
    values: pd.Series
    holds_row_names: bool = False  # first, and under a blank name, as R and pandas write them

    @cached_property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "iuf"

    @cached_property
    def missing_mask(self) -> Bools:
        return self.values.isna().to_numpy()

    @cached_property
    def non_missing_count(self) -> int:
        return len(self.values) - int(self.missing_mask.sum())

    @cached_property
    def labels(self) -> pd.Categorical:
        return to_categorical(self.values)

    @cached_property
    def distinct_count(self) -> int:
        return self.values.nunique()

    @cached_property
    def level_count(self) -> int:
        """Exact up to MAX_TERMS + 1, the most that a feature can have; else some larger count."""
        count = self.values.iloc[:_FIRST_ROWS].nunique()
        if count <= 2 * MAX_TERMS:
            count = self.distinct_count
        return count if self.is_numeric or count > 2 * MAX_TERMS else len(self.labels.categories)

    @cached_property
    def words(self) -> list[str]:
        return tokenize_name(self.name)

    @cached_property
    def is_integer_valued(self) -> bool:
        if not self.is_numeric:
            return False
        first = self.values.iloc[:_FIRST_ROWS].dropna().to_numpy()
        return bool((first == np.rint(first)).all())

    @property
    def is_continuous(self) -> bool:
        """Numbers that measure something, and so need a cut to become classes."""
        count = self.level_count
        if not self.is_numeric or count <= 2:
            return False
        if count <= 5:
            return count > 0.75 * self.non_missing_count
        rows_a_class = 4 if count <= 10 else 10
        return not self.is_integer_valued or count > min(
            MAX_CLASSES, self.non_missing_count / rows_a_class
        )

    @property
    def can_be_target(self) -> bool:
        return self.level_count >= 2 and (self.is_numeric or self.level_count <= MAX_CLASSES)

    @property
    def could_be_factor(self) -> bool:
        """Whether it holds few enough labels, however seldom each occurs."""
        return (
            not self.is_numeric
            and 2 <= self.level_count <= MOST_LEVELS
            and self.exclusion_reason != DATE
        )

    @cached_property
    def exclusion_reason(self) -> ExclusionReason | None:
        if not self.level_count:
            return EMPTY
        if self.level_count == 1:
            return ONE_VALUE if self.missing_mask.any() else CONSTANT
        if self._is_date():
            return DATE
        if self._is_identifier():
            return IDENTIFIER
        if self._is_day_number():
            return DAY_NUMBERS
        if 2 * self.non_missing_count < len(self.values):
            return MOSTLY_EMPTY
        most_levels = min(MOST_LEVELS, max(10, self.non_missing_count // 3))
        return FREE_TEXT if not self.is_numeric and self.level_count > most_levels else None

    def _is_date(self) -> bool:
        if self.is_numeric:
            named = vocabulary.DATES.intersection(self.words) or self.words[-1:] == ["at"]
            return bool(named) and not self._is_amount() and self.values.min() > 1e4
        cells = self.values.dropna().iloc[:100]
        return sum(is_date(str(cell)) for cell in cells) >= 0.8 * len(cells)

    def _is_amount(self) -> bool:
        return bool(AMOUNT_NAME_REGEX.search(self.name) or MONEY_NAME_REGEX.search(self.name))

    def _is_day_number(self) -> bool:
        """Prices and mileages fall in this range too, so the name must speak of a time."""
        timely = vocabulary.MOMENTS.intersection(self.words) or self.name.casefold().endswith("ed")
        if not timely or not self.is_integer_valued or self.level_count < 20 or self._is_amount():
            return False
        return bool(self.values.min() >= _DAY_NUMBERS[0] and self.values.max() <= _DAY_NUMBERS[1])

    def _is_identifier(self) -> bool:
        if self.is_numeric and not self.is_integer_valued:
            return False
        first = self.values.iloc[:_FIRST_ROWS].dropna()
        count, distinct = len(first), first.nunique()
        ends = {*self.words[:1], *self.words[-1:]}
        # "Index" beside other words is a measure, as in "body mass index".
        named = bool(ends & (vocabulary.IDENTIFIERS - ({"index"} if len(ends) > 1 else set())))
        keyed = _KEY_NAME.fullmatch("".join(self.words))
        if named or (keyed and keyed[1]) or self.name.startswith("__index_level"):
            return distinct > min(MOST_LEVELS, count / 2)
        if count < 3 or distinct < 0.95 * count:
            return False
        if not self.is_numeric:
            return count >= 5 or bool(ends & vocabulary.NUMBERINGS)
        if self.holds_row_names or self.name == "#" or vocabulary.NUMBERINGS & set(self.words[-1:]):
            return True
        span = float(self.values.max()) - float(self.values.min()) + 1
        numbers_rows = count >= 20 and distinct == count and span <= 1.05 * self.non_missing_count
        unnamed_key = self.name == make_default_column_name(0) and distinct == count >= 100
        # Quantities vary in their number of digits, and seldom have so many.
        digits = {len(f"{end:.0f}") for end in (first.min(), first.max())}
        long_key = count >= 20 and len(digits) == 1 and min(digits) >= 8
        return numbers_rows or unnamed_key or (long_key and not self._is_amount())


def profile_columns(table: Table) -> dict[str, Column]:
    row_names = make_default_column_name(0) if table.reading.header else None
    return {
        name: Column(
            name,
            table.frame[name],
            table.get_original_name(name) == row_names or table.get_style(name).is_index,
        )
        for name in table.frame.columns
    }


def is_numeric(table: Table, name: str) -> bool:
    return Column(name, table.frame[name]).is_numeric


def list_target_candidates(table: Table) -> list[str]:
    """The columns that have classes, or numbers that can be cut into two."""
    return [name for name, column in profile_columns(table).items() if column.can_be_target]


def list_feature_candidates(table: Table) -> list[str]:
    """The columns that hold numbers, or few enough labels to become terms."""
    return [
        name
        for name, column in profile_columns(table).items()
        if column.non_missing_count and (column.is_numeric or column.level_count <= MAX_TERMS)
    ]
