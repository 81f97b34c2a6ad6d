"""Patterns and parsers for written numbers, quantities with units, dates and missing values.

The patterns are valid both in `re`, for single cells, and in Arrow, for whole columns.
"""

import re
from collections.abc import Iterable
from string import ascii_lowercase
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from logreg_core.arrays import Bools, Floats

DecimalMark = Literal[".", ","]
OTHER_DECIMAL_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}

# Markers are in lower case.
MISSING_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "<na>", "nat", "null", "(null)", "\\n", "?", "."}
    | {"#n/a", "#na", "#nv", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!"}
)
EXTRA_SPREADSHEET_ERRORS = (  # version 1 links read these as text
    *("#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!"),
    *("#error!", "#getting_data"),
)
DASHES = frozenset({"-", "--", "---", "–", "—"})
# "None" and "unknown" are valid labels, so they are missing values only in numeric columns.
NUMERIC_MISSING_MARKERS = (
    MISSING_MARKERS
    | DASHES
    | {"none", "nil", "missing", "unknown", "..", "...", "*"}
    | {f".{letter}" for letter in ascii_lowercase}  # Stata and SAS
)

MONEY_NAME_REGEX = re.compile(
    "amount|balance|cost|income|pay|paid|price|revenue|salary|sales|total|value|wage|worth",
    re.IGNORECASE,
)

_CURRENCY = r"(?:(?:US|R|A|C|NZ|HK)?\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|kr|zł)"
_SPACE = "[ \u00a0\u202f\u2009]"
_EXPONENT = r"(?:[eE][-+]?[0-9]{1,3})?"


def _build_number_pattern(decimal: DecimalMark) -> str:
    """Return a regex for a number with the `decimal` mark and optional grouping, currency or %."""
    thousands_separator = f"(?:[{OTHER_DECIMAL_MARK[decimal]}'’]|{_SPACE})"
    grouped = f"[1-9][0-9]{{0,2}}(?:{thousands_separator}[0-9]{{3}})+"
    if decimal == ".":
        grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
    digits = f"(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}"
    amount = f"(?:{_CURRENCY}{_SPACE}*)?{digits}(?:{_SPACE}*(?:%|{_CURRENCY}))?"
    return (
        f"^'?(?:[-+−–]?{amount}|{_CURRENCY}{_SPACE}*[-−]{digits}|{amount}-"
        f"|{_CURRENCY}?{_SPACE}*\\({amount}\\)|{_CURRENCY}{_SPACE}*-|-{_SPACE}*{_CURRENCY})$"
    )


NUMBER_PATTERNS = {mark: _build_number_pattern(mark) for mark in OTHER_DECIMAL_MARK}
_NUMBER_REGEXES = {mark: re.compile(pattern) for mark, pattern in NUMBER_PATTERNS.items()}
UNIT_SYMBOL_PATTERN = f"%|{_CURRENCY}"
# Parsed as numbers, these would lose their leading zeros, their plus sign or their last digits.
ZERO_PADDED_PATTERN = "^0[0-9]+$"
LONG_INTEGER_PATTERN = "^-?[0-9]{16,}$"
NUMERIC_CODE_PATTERN = LONG_INTEGER_PATTERN + r"|^\+[0-9]{8,}$"  # or a phone number

# One dict for each set of convertible units, as multiples of its first unit.
_UNIT_SCALES: list[dict[str, float]] = [
    {"g": 1, "kg": 1e3, "mg": 1e-3, "μg": 1e-6, "ug": 1e-6, "mcg": 1e-6, "lb": 453.59237},
    {"m": 1, "km": 1e3, "cm": 1e-2, "mm": 1e-3, "ft": 0.3048, "in": 0.0254},
    {"l": 1, "dl": 0.1, "cl": 1e-2, "ml": 1e-3},
    {"s": 1, "sec": 1, "ms": 1e-3, "min": 60, "h": 3600, "hr": 3600, "hour": 3600},
    {"day": 1, "week": 7},
    {"month": 1, "year": 12, "yr": 12},
]
# Without a preceding space, only a known unit matches: "4WD", "12B" and "3rd" are labels.
_KNOWN_UNITS = "|".join(unit for scales in _UNIT_SCALES for unit in scales if unit != "s")
QUANTITY_PATTERN = (
    r"^(?P<comparison>[<>]=?|[≤≥])? ?(?P<number>[-+−]?[0-9.,]*[0-9] ?%?)"
    rf"(?P<unit> ?(?:{_KNOWN_UNITS}|mL|L|lbs|yrs|hrs|mmHg|bpm|°[CF]?)(?:/\pL+[23]?)?"
    r"| [\pL°][\pL/.23²³]*)?$"
)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:[0-9]{4}|[0-9]{2})"
    rf"|(?:19|20)[0-9]{{2}}-[01][0-9]|(?:[0-9]{{1,2}}\.?[- ])?{_MONTH}[- ][0-9]{{2,4}}"
    rf"|{_MONTH} [0-9]{{1,2}},? [0-9]{{4}}"
)
_TIME = r"[0-9]{1,2}:[0-9]{2}(?::[0-9.]+)? ?(?:[ap]m|z|utc|[-+][0-9:]+)?"
_DATETIME_REGEX = re.compile(f"(?:{_DATE})(?:,?[ t]{_TIME})?|{_TIME}", re.IGNORECASE)


class DetectedDecimal(NamedTuple):
    """The decimal mark of a file, and any evidence that it is ambiguous."""

    mark: DecimalMark
    ambiguous_cell: str = ""  # such as "1,234", if no other cell determines the mark


def is_date(cell: str) -> bool:
    """Return whether `cell` is written as a date, a time or both."""
    return _DATETIME_REGEX.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number under either decimal mark."""
    return any(regex.match(cell) for regex in _NUMBER_REGEXES.values())


def is_number_or_date(cell: str) -> bool:
    """Return whether the text in `cell` is formatted as a number or a date."""
    return is_number(cell) or is_date(cell)


def detect_decimal_mark(cells: Iterable[str], separator: str | None) -> DetectedDecimal:
    """Return the decimal mark that most `cells` require, or else the usual one for `separator`."""
    votes = dict.fromkeys(OTHER_DECIMAL_MARK, 0)
    ambiguous = {}
    for cell in cells:
        if "," not in cell and "." not in cell:
            continue
        valid_marks = [mark for mark, regex in _NUMBER_REGEXES.items() if regex.match(cell)]
        if len(valid_marks) == 1:
            votes[valid_marks[0]] += 1
        elif valid_marks:
            ambiguous["," if "," in cell else "."] = cell
    if any(votes.values()):
        return DetectedDecimal(max(votes, key=votes.__getitem__))
    # Locales that separate fields with semicolons use the decimal comma.
    if separator == ";" and ambiguous:
        return DetectedDecimal(",", ambiguous.get(",") or ambiguous["."])
    return DetectedDecimal(".", ambiguous.get(",", ""))


def match_pattern(cells: pa.Array, pattern: str) -> Bools:
    """Return a mask of the `cells` that contain a match of the regular expression `pattern`."""
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def match_any(cells: pa.Array, values: Iterable[str]) -> Bools:
    """Return a mask of the `cells` whose lower-case form is one of `values`."""
    mask = pc.is_in(pc.utf8_lower(cells), pa.array(list(values), cells.type))
    return mask.to_numpy(zero_copy_only=False)


def parse_numbers(cells: pa.Array, decimal: DecimalMark) -> Floats:
    """Parse `cells` with the mark `decimal`: "12%" is 12, "(5)" is −5, and a non-number is NaN."""

    def to_floats(texts: pa.Array) -> Floats:
        return pc.cast(pc.replace_substring(texts, decimal, "."), pa.float64()).to_numpy()

    numbers = np.full(len(cells), np.nan)
    is_plain = match_pattern(
        cells, f"^[-+]?(?:[0-9]+(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_EXPONENT}$"
    )
    numbers[is_plain] = to_floats(cells.filter(is_plain))
    if not is_plain.all():
        remaining = pc.utf8_normalize(cells.filter(~is_plain), "NFKC")
        is_formatted = match_pattern(remaining, NUMBER_PATTERNS[decimal])
        formatted = remaining.filter(is_formatted)
        digits = pc.replace_substring_regex(
            formatted, f"^[^0-9{decimal}]+|[^0-9]+$|[ '’{OTHER_DECIMAL_MARK[decimal]}]", ""
        )
        digits = pc.replace_substring_regex(digits, "^$", "0")  # accounting format: "$ -" is 0
        signs = np.where(match_pattern(formatted, "^[^0-9]*[-−–(]|-$"), -1, 1)
        numbers[np.flatnonzero(~is_plain)[is_formatted]] = signs * to_floats(digits) + 0.0
    numbers[np.isinf(numbers)] = np.nan
    return numbers


def parse_with_both_marks(cells: pa.Array, decimal: DecimalMark) -> tuple[Floats, Floats]:
    """Return `cells` parsed with the mark `decimal`, and parsed with the other mark.

    If `decimal` parses every non-missing cell, both results are the same array.
    """
    numbers = parse_numbers(cells, decimal)
    if (np.isnan(numbers) & ~match_any(cells, NUMERIC_MISSING_MARKERS)).any():
        return numbers, parse_numbers(cells, OTHER_DECIMAL_MARK[decimal])
    return numbers, numbers


def split_quantities(cells: pa.Array) -> tuple[pa.Array, np.ndarray, Bools]:
    """Split `cells` such as "<5 mg" into (number texts, units, mask of those with <, >, ≤ or ≥).

    Units are lower case and singular, or "". A cell that is not a quantity is returned whole.
    """
    groups = pc.extract_regex(pc.utf8_normalize(cells, "NFKC"), QUANTITY_PATTERN)
    comparison, number, unit = (pc.struct_field(groups, index) for index in range(3))
    unit = pc.utf8_lower(pc.utf8_trim(unit.fill_null(""), " ."))
    return (
        pc.coalesce(pc.utf8_trim_whitespace(number), cells),
        pc.replace_substring_regex(unit, r"^(\pL{2,})s$", r"\1").to_numpy(zero_copy_only=False),
        pc.not_equal(comparison.fill_null(""), "").to_numpy(zero_copy_only=False),
    )


def get_conversion_factors(units: np.ndarray, target_unit: str) -> Floats:
    """Return the factor from each of `units` to `target_unit`: 1 for "", NaN if incompatible."""
    scales = next((scales for scales in _UNIT_SCALES if target_unit in scales), {target_unit: 1})
    factors = {unit: scale / scales[target_unit] for unit, scale in scales.items()} | {"": 1.0}
    return np.array(pd.Series(units).map(factors), dtype=np.float64)
