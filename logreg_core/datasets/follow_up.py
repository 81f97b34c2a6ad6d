"""Survival data: a status, beside the time for which each case was followed."""

import re
from collections.abc import Iterable

from logreg_core.datasets.columns import MOSTLY_EMPTY, Column
from logreg_core.formatting import parse_word_set

_STATUS_WORDS = parse_word_set(
    """status fustat event cens censor censored delta dead death died deceased mortality relapse
    recurrence survived alive"""
)
MOST_STATES = 4  # censored, and a few competing events
_UNIT = "(?:time|duration|days?|weeks?|months?|years?|yrs)"
_FOLLOWED = "(?:surv|survival|fu|followup|os|pfs|dfs|rfs|event|death|relapse|recurrence|cens)"
# A bare "duration" or "years" is as often known beforehand, as a loan's is.
_FOLLOW_UP = re.compile(
    f"(?:s?time|followup|{_FOLLOWED}{_UNIT}|{_UNIT}(?:to|of)?{_FOLLOWED})(?:(?:in)?{_UNIT})?"
)


def names_status(words: list[str]) -> bool:
    """As “status” and “vital status” do, and “marital status” does not."""
    rest = (word in _STATUS_WORDS or re.fullmatch(f"{_FOLLOWED}|vital|is", word) for word in words)
    return bool(_STATUS_WORDS.intersection(words[-1:])) and all(rest)


def follow_up_times(status: Column, columns: Iterable[Column]) -> list[Column]:
    """Empty unless `status` says how following a case ended. A few visits are no such time."""
    if not names_status(status.words) or status.level_count > MOST_STATES:
        return []
    return [
        column
        for column in columns
        if _FOLLOW_UP.fullmatch("".join(column.words))
        and column.is_continuous
        and column.exclusion_reason in (None, MOSTLY_EMPTY)
        and column.values.min() >= 0
    ]
