"""What the name of a count says about the cases that it counts."""

from collections.abc import Iterator
from itertools import product

from logreg_core.datasets import vocabulary
from logreg_core.datasets.columns import Column
from logreg_core.datasets.outcome import is_named_outcome
from logreg_core.formatting import parse_word_set

COUNT_WORDS = parse_word_set(
    """freq frequency frequencies count counts n num number total cases people persons patients
    respondents weights wt anzahl effectif frecuencia"""
)
TRIAL_WORDS = parse_word_set(
    """n total tot trials trial tested tests exposed treated examined attempts sent shown
    impressions visitors applicants subjects sampled inspected planted risk size cases users
    sessions visits views recipients participants"""
)
# The two sides of a pair of counts.
HITS = (vocabulary.EVENTS | vocabulary.YES) | parse_word_set(
    """success successes events deaths killed positives responders wins won made hits correct
    passed admitted accepted approved converted survived germinated for favor favour support"""
)
MISSES = vocabulary.NON_EVENTS | parse_word_set(
    """failure failures fail failed survivors survived negatives losses lost missed misses wrong
    incorrect rejected denied against oppose"""
)
_FILLER = parse_word_set("n num number count of")
_DENYING_PREFIXES = vocabulary.NEGATIONS | {"dis"}  # "in" as often means within

Pair = tuple[Column, Column]  # the events, then their trials or the cases without the event


def side(column: Column) -> set[str]:
    """The words of a count's name that say what it counts: “ncases” counts cases."""
    bare = (
        next(
            (rest for it in ("num", "n") if (rest := word.removeprefix(it)) in HITS | MISSES), word
        )
        for word in column.words
    )
    return set(bare) - _FILLER


def is_event(column: Column) -> bool:
    return bool(side(column) & HITS) or is_named_outcome(column)


def opposite_pairs(counts: list[Column]) -> Iterator[Pair]:
    sides = {column: side(column) for column in counts}
    denials = MISSES | vocabulary.NEGATIONS | _denied(set().union(*sides.values()))
    for events, others in product(counts, [c for c in counts if sides[c] & denials]):
        if _are_opposites(sides[events], sides[others]):
            yield events, others


def _denied(words: set[str]) -> set[str]:
    return {prefix + word for prefix, word in product(_DENYING_PREFIXES, words)}


def _are_opposites(hit: set[str], miss: set[str]) -> bool:
    if len(own := hit - miss) > 1 or len(other := miss - hit) != 1:
        return False
    if not own:
        return bool(hit) and other <= vocabulary.NEGATIONS
    return (own <= HITS and other <= MISSES) or other <= _denied(own)
