"""Finding the column that says whose row it is, where one subject has several rows."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats, Ints
from logreg_core.datasets.columns import DATE, Column
from logreg_core.datasets.group_numbers import numbers_groups
from logreg_core.datasets.labels import factorize_labels
from logreg_core.formatting import parse_word_set
from logreg_core.io.column_types import SUBJECT_WORDS

ID_WORDS = frozenset(["id", "ids", "identifier", "uuid", "guid"])
LABEL_WORDS = ID_WORDS | {"no", "nr", "num", "number", "code", "key", "name"}
ID_NAMES = frozenset(["pid", "sid", "uid", "mrn", "usubjid", "seqn"])
SITE_WORDS = frozenset(
    ["center", "centre", "site", "clinic", "hospital", "school", "study", "cohort"]
)
PLACE_WORDS = SITE_WORDS | parse_word_set(
    "class district county city town village commune community state country store provider"
)
FEWEST_SUBJECTS = 5
MANY_SUBJECTS = 20
FEWEST_REPEATS = 0.02  # as a share of the rows
SAMPLE_ROWS = 20_000
_NOUNS = SUBJECT_WORDS | PLACE_WORDS


def detect_group_column(columns: Collection[Column]) -> tuple[str, ...]:
    """Its name, and that of the site if subjects are numbered afresh at each. Empty if none."""
    found = [(rank, column) for column in columns if (rank := _likelihood(column, columns))]
    if not found:
        return ()
    # Of a family and its members, keeping the family together keeps both.
    _, subject = max(found, key=lambda each: (each[0], -each[1].distinct_count))
    others = [column for column in columns if column is not subject]
    for site in others:
        if SITE_WORDS.intersection(site.words) and _renumbers(site, subject, others):
            return subject.name, site.name
    return (subject.name,)


def numbers_subjects(column: Column, columns: Collection[Column]) -> bool:
    """By its name. In a table of counts, a few values under “child” are a factor's levels."""
    many = column.is_numeric and column.level_count >= 2 * FEWEST_SUBJECTS
    return many and _likelihood(column, columns) >= 3


def group_codes(columns: Collection[Column]) -> Ints:
    """A number for each combination of values. A row with a gap is a group by itself."""
    keys = pd.DataFrame(
        {c.name: c.values if c.is_numeric else factorize_labels(c.values) for c in columns}
    )
    codes = (
        keys.groupby(list(keys), observed=True, sort=False).ngroup().fillna(-1).to_numpy(np.intp)
    )
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _likelihood(column: Column, columns: Collection[Column]) -> int:
    """0 for no subject. The less that its name says, the more its values must."""
    words = _split_off_id(column.words)
    labelled = bool(words) and words[-1] in LABEL_WORDS
    noun = words[:-1] if labelled else [word for word in words if word not in ID_WORDS]
    is_id = bool(ID_WORDS.intersection(words[:1] + words[-1:]))
    of_subject = bool(SUBJECT_WORDS.intersection(noun[-1:])) and (len(noun) == 1 or is_id)
    named = of_subject or "".join(words) in ID_NAMES or (is_id and not noun)
    if column.is_numeric and not column.is_integer_valued:
        return 0
    if column.is_numeric and not (named or is_id):
        of_place = labelled or bool(PLACE_WORDS.intersection(noun[-1:]))
        return (1 + of_place) * numbers_groups(column, columns, of_place)
    if column.level_count < FEWEST_SUBJECTS or column.exclusion_reason == DATE:
        return 0
    sizes = column.values.value_counts().to_numpy()
    if column.non_missing_count - len(sizes) < max(2, FEWEST_REPEATS * len(column.values)):
        return 0
    if named:
        # A bare "household" or "child" may be a count, whose small values fill most of the rows.
        counts_things = column.is_numeric and not is_id and sizes[0] > 4 * np.median(sizes)
        return 0 if counts_things and len(sizes) < MANY_SUBJECTS else 4
    small_groups = len(sizes) >= MANY_SUBJECTS and len(sizes) >= sizes.mean() / 2
    if is_id:
        return 3 * (small_groups or (len(sizes) >= 10 and _rows_are_alike(column, columns)))
    return 2 * bool(small_groups and np.median(sizes) >= 2 and _rows_are_alike(column, columns))


def _split_off_id(words: list[str]) -> list[str]:
    """ "patientid" is two words, and "paid" is not."""
    stem = words[-1].removesuffix("id") if words else ""
    return [*words[:-1], stem, "id"] if stem in _NOUNS and stem != words[-1] else words


def _rows_are_alike(key: Column, columns: Collection[Column]) -> bool:
    """Whether two rows of one group resemble each other in half of the other columns."""
    earlier, later = _neighbours(group_codes([key]))
    alike = []
    for column in columns:
        if column is not key and column.exclusion_reason is None:
            if column.is_numeric:
                first, second = column.values.to_numpy(dtype=float)[[earlier, later],]
                alike.append(correlation(first, second) > 0.5)
            else:
                codes = column.labels.codes
                chance = np.mean(codes[earlier] == np.roll(codes[later], len(later) // 2))
                alike.append(np.mean(codes[earlier] == codes[later]) > (1 + chance) / 2)
    return sum(alike) >= max(2, len(alike) / 2)


def _renumbers(site: Column, subject: Column, others: Collection[Column]) -> bool:
    """Whether traits that vary under one number are constant under one number at one site."""

    def constants(*keys: Column) -> int:
        earlier, later = _neighbours(group_codes(keys))
        values = (pd.factorize(column.values)[0] for column in others if column is not site)
        return sum(len(later) > 0 and (each[earlier] == each[later]).all() for each in values)

    return constants(subject, site) > constants(subject)


def _neighbours(groups: Ints) -> tuple[Ints, Ints]:
    """Pairs of rows that share a group."""
    order = np.argsort(groups, kind="stable")
    pairs = np.flatnonzero(np.diff(groups[order]) == 0)[:SAMPLE_ROWS]
    return order[pairs], order[pairs + 1]


@np.errstate(all="ignore")
def correlation(first: Floats, second: Floats) -> float:
    """Of their ranks, so that no single value decides it; 0 if it is undefined."""
    pair = pd.DataFrame({"first": first, "second": second})
    return float(np.nan_to_num(pair.corr("spearman").to_numpy()[0, 1]))
