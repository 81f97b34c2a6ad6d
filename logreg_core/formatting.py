"""Format numbers, labels and lists for messages."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

# Class labels that are ambiguous without their column's name.
_GENERIC_LABEL = re.compile(r"(?i)[-+\d.,]+|.|yes|no|true|false")


def format_number(value: float, digits: int = 3) -> str:
    """Return `value` with `digits` significant digits and a Unicode minus: '−0.0176', '3.03e−06'.

    Large values keep all their integer digits: '12,345'.
    """
    magnitude = abs(value)
    if magnitude and not 1e-5 <= magnitude < 1e12:
        text = f"{value:.{digits}g}"
    elif magnitude >= 1000 and (magnitude >= 10**digits or magnitude == round(magnitude)):
        text = f"{value:,.0f}"
    else:
        text = np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
    return text.replace("-", "−")


def format_significant(value: float, digits: int) -> str:
    """Return `value` with `digits` significant digits, keeping trailing zeros: '1.50'."""
    if not 1e-4 <= abs(value) < 10 ** (digits - 1):
        return format_number(value, digits)
    return f"{value:#.{digits}g}".rstrip(".").replace("-", "−")


def format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage, such as '91.3%', never rounded to 0% or 100%."""
    if 0.9995 <= fraction < 1:
        return "over 99.9%"
    return f"{format_number(100 * fraction, 3 if fraction >= 0.1 else 2)}%"


def format_class_name(label: str, target: str) -> str:
    """Return the class `label`, prefixed with the `target` column if it is generic: 'sick = 1'."""
    relation, _, value = label.rpartition(" ")
    operator = {"": "=", "not": "≠", "<": "<", "≥": "≥"}.get(relation)
    return f"{target} {operator} {value}" if operator and _GENERIC_LABEL.fullmatch(value) else label


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return `count` with `noun` or its `plural` (by default with an s): '1 row', '1,200 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_list(names: Iterable[str], max_count: int = 6, conjunction: str = "and") -> str:
    """Return `names` quoted and joined with `conjunction`: '“a”, “b” and 2 more'.

    Names after the first `max_count` are replaced by their count, if there are at least two.
    """
    phrases = [f"“{name}”" for name in names]
    if len(phrases) > max_count + 1:
        phrases[max_count:] = [f"{len(phrases) - max_count:,} more"]
    return join_phrases(phrases, conjunction)


def join_phrases(phrases: Sequence[str], conjunction: str = "and") -> str:
    """Return `phrases` joined by commas, with `conjunction` before the last: 'a, b and c'."""
    return f" {conjunction} ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def parse_word_set(text: str) -> frozenset[str]:
    """Return the set of whitespace-separated words in `text`."""
    return frozenset(text.split())
