"""Numbers that stand for a gap, such as 99 in a rating or −999 in a measurement."""

import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats
from logreg_core.datasets.columns import AMOUNT_NAME_REGEX, Column
from logreg_core.errors import Finding, Fix, InputError
from logreg_core.formatting import format_count, format_list, format_number
from logreg_core.io.spelling import format_label, match_name

# Nines, and the neighbours that surveys use for "refused" and "don't know".
_CODE = re.compile(r"-?(9+[5-9]?(\.9+)?|7{2,}|8{2,}|6{3,})|-[178]")
MOST_CODES = 4  # at one end of a column


def detect_sentinels(column: Column) -> tuple[float, ...]:
    """Values that look like codes, repeat, and lie far outside the column's other values."""
    if not column.is_numeric or not column.non_missing_count:
        return ()
    values, found = column.values.to_numpy(dtype=float), []
    for side in (1, -1):
        end = (np.fmax if side > 0 else np.fmin).reduce(values)
        codes = _far_end(side * values, side, column.name) if _is_code(end) else []
        values = values[~np.isin(values, codes)] if codes else values
        found += codes
    return tuple(sorted(found))


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.12g}"))


def _far_end(values: Floats, side: int, name: str) -> list[float]:
    """The codes among the largest values. For the low end, `values` come negated."""
    suspects: list[float] = []
    found: list[float] = []
    repeats, top = 0, np.fmax.reduce(values)
    while len(suspects) < MOST_CODES and top > 0 and _is_code(side * top):
        suspects.append(side * float(top))
        repeats += int(np.count_nonzero(values == top))
        if not len(values := values[values < top]):
            break
        if repeats >= (3 if abs(top) < 10 else 2) and _stands_apart(top, values, side, name):
            found = suspects.copy()
        top = values.max()
    return found


def _stands_apart(code: float, others: Floats, side: int, name: str) -> bool:
    low, high, distinct = others.min(), others.max(), len(np.unique(others[:5000]))
    least = max(2 if distinct <= 10 or side > 0 else 0, code / 10)
    if code - high < least:  # the next step of −1, 0, 1, or of the years 92, 95, 99
        return False
    # A few scattered values, such as the prices 9, 29 and 99, are all alike in being apart.
    if distinct < 2 or (distinct <= 10 and high - low > 2 * distinct and abs(code) < 900):
        return False
    if side < 0 and code >= 7 and high <= 0:
        return True  # the only negative value of a quantity that has none
    median = np.median(others)
    long_tail = high - median > 10 * (median - low) and distinct > 10
    return bool(
        code - high >= (high - low) * (2 if long_tail or AMOUNT_NAME_REGEX.search(name) else 0.5)
    )


def parse_sentinel_entries(
    entries: Iterable[str], columns: Mapping[str, Column]
) -> dict[str, tuple[float, ...]]:
    """From the setting's entries, such as "age=999"."""
    codes: dict[str, tuple[float, ...]] = {}
    for entry in entries:
        wanted, _, text = entry.rpartition("=")
        name = match_name(wanted, [name for name in columns if columns[name].is_numeric])
        value = pd.to_numeric(text, errors="coerce")
        if name is None or pd.isna(value):
            raise InputError(
                f"“{entry}” is no code for missing. Give a numeric column and a number: age=999.",
                Fix("Guess the codes", {"missing_codes": None}),
            )
        codes[name] = (*codes.get(name, ()), float(value))
    return codes


def format_sentinel_entries(codes: Mapping[str, Iterable[float]]) -> tuple[str, ...]:
    return tuple(f"{name}={format_label(code)}" for name in codes for code in codes[name])


def report_sentinels(
    codes: Mapping[str, tuple[float, ...]], columns: Mapping[str, Column]
) -> Iterator[Finding]:
    """`columns` are those in use, with their codes still in them."""
    by_codes: dict[tuple[float, ...], list[str]] = {}
    for name in filter(columns.__contains__, codes):
        by_codes.setdefault(codes[name], []).append(name)
    if not by_codes:
        return
    places = [
        f"{' and '.join(format_number(code, 12) for code in each)} in {format_list(names, 4)}"
        for each, names in by_codes.items()
    ]
    cells = sum(
        int(columns[name].values.isin(codes[name]).sum()) for name in codes if name in columns
    )
    yield Finding(
        "missing-codes",
        "note",
        f"Read as missing: {'; '.join(places)} ({format_count(cells, 'cell')}).",
        "Such a value, far outside the others, is a code and not a measurement.",
        fix=Fix("Read them as values", {"missing_codes": ()}),
    )
