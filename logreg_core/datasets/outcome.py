"""The guesses at the target, its positive class and its cut."""

from collections.abc import Collection, Mapping

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.datasets import vocabulary
from logreg_core.datasets.columns import MOSTLY_EMPTY, Column
from logreg_core.datasets.follow_up import MOST_STATES, follow_up_times, names_status
from logreg_core.io.spelling import make_label_key, tokenize_name
from logreg_core.limits import MAX_CLASSES


def likely_targets(columns: Collection[Column]) -> list[Column]:
    """The likeliest by name, classes and place, then those that come close. Of equals, the last."""
    fit = _fit(columns)
    scores = {column: _likelihood(column, fit) for column in columns if column.can_be_target}
    ranked = sorted(scores, key=scores.__getitem__)[::-1]
    if not ranked:
        return []
    # Place alone settles nothing: only a name that speaks for it makes the lead safe.
    best, named = ranked[0], _name_score(ranked[0])
    safe = named >= 4 or (named >= 2 and best in (fit[:1] + fit[-1:]))
    safe = safe and (named == 5 or not best.is_continuous)  # "success" may be a rate
    if named < 5 and best.level_count > 2:  # "disease" may be the kind that a patient came with
        safe = safe and not any(it.level_count == 2 and _name_score(it) > 0 for it in fit)
    reach = 1 if safe else 3 if best.is_continuous else 2 + max(named, 0)
    benefit = {it: 3 * (not safe and _name_score(it) > 0) for it in ranked}
    rivals = (it for it in ranked[1:] if it in fit and not (safe and _name_score(it) < 2))
    close = [it for it in rivals if scores[it] + benefit[it] >= scores[best] - reach]
    # The only column of two classes is still a guess if it is a trait, as sex is.
    return [best, *(close or [it for it in ranked[1:] if it in fit and named < 0][:1])]


def _fit(columns: Collection[Column]) -> list[Column]:
    return [column for column in columns if column.exclusion_reason in (None, MOSTLY_EMPTY)]


def _likelihood(column: Column, fit: list[Column]) -> float:
    score: float = _name_score(column) - 5 * (column not in fit)
    score += (
        2 * (column in fit[-1:]) + (column in fit[:1]) - 2 * (column.exclusion_reason is not None)
    )
    if column.is_continuous:
        return score - 3
    if follow_up_times(column, fit):
        score += max(0, 3.75 - _name_score(column))  # nearly as good as an outcome's name
    # A stray label, such as a remark in one row, doesn't stop a column from being yes or no.
    counts = column.labels.value_counts()
    classes = int((counts > 1).sum())
    if 2 not in (classes, column.level_count):
        return score - 1.5 * (classes > 10)
    # One of "type1", "type2" and "type3" is a level, and a lone row is no class to learn.
    score -= 2 * (sum(other.words == column.words for other in fit) > 2) + 4 * (classes < 2)
    keys = {make_label_key(str(label)) for label in counts.index}
    return (
        score
        + 2.5
        + 1.5 * bool(keys & vocabulary.EVENTS)
        - 2 * bool(keys & vocabulary.TRAITS and _name_score(column) >= 0)
    )


def detect_target(columns: Collection[Column]) -> Column | None:
    best = next(iter(likely_targets(columns)), None)
    # A file of one class, or of too many, should be told so, and not have a feature stand in.
    for place, column in enumerate(reversed(list(columns))):
        named = column.name.casefold() in vocabulary.TARGET_NAMES and not column.can_be_target
        crowded = named and MAX_CLASSES < column.level_count <= column.non_missing_count / 5
        if crowded and (best is None or _name_score(best) < 2):
            return column
        if column.level_count != 1:
            continue
        if best is None or _name_score(column) > max(2, _name_score(best) + 1):
            return column
        if place == 0 and (best.is_continuous or _likelihood(best, _fit(columns)) <= 0):
            return column
    return best


def is_named_outcome(column: Column) -> bool:
    return _name_score(column) >= 2


def is_trait(column: Column) -> bool:
    return _name_score(column) < 0


def _name_score(column: Column) -> int:
    return _score_words(column.name, column.words)


def _score_words(name: str, words: list[str]) -> int:
    targets, outcomes = vocabulary.TARGET_NAMES, vocabulary.OUTCOMES
    if vocabulary.PREDICTIONS.intersection(words):
        return -3
    if len(words) == 1 and words[0] in targets | outcomes:
        is_year = words == ["y"] and name[-2:].isdigit()  # as in "y85"
        return 0 if is_year else 5 if words[0] in targets else 4
    if vocabulary.TRAITS.intersection(words[-1:]):
        return -3
    if (targets - {"y"} | outcomes).intersection(words) or "".join(words).startswith("是否"):
        return 2
    return int(bool(vocabulary.WEAK_OUTCOMES.intersection(words)))


def _event_of_two(labels: list[str], target: str) -> str | None:
    """The one that the other denies, that the target is named for, or that names an event."""
    keys = ["".join(tokenize_name(label)) for label in labels]
    words = [set(tokenize_name(label)) for label in labels]
    denials = [vocabulary.NEGATIONS & each for each in words]
    signs = [
        [
            bool(keys[k]) and keys[1 - k] in {no + keys[k] for no in vocabulary.NEGATIONS}
            for k in (0, 1)
        ],
        [bool(key) and key == "".join(tokenize_name(target)) for key in keys],
        [bool(words[k] & vocabulary.EVENTS) and not denials[k] for k in (0, 1)],
        [bool(words[1 - k] & vocabulary.NON_EVENTS) or "not" in words[1 - k] for k in (0, 1)],
    ]
    return next((labels[sign.index(True)] for sign in signs if sum(sign) == 1), None)


def bare_codes(labels: Collection[str]) -> list[str]:
    """Two whole numbers, in order, that don't say which is the event as 0 and 1 do; else none."""
    if len(labels) != 2 or not all(label.isdecimal() for label in labels):
        return []
    codes = sorted(labels, key=float)
    return [] if codes == ["0", "1"] else codes


def larger_is_event(target: str) -> bool:
    """The convention for an outcome's codes, as in R's survival data."""
    words = tokenize_name(target)
    return _score_words(target, words) > 0 or names_status(words)


def are_states(labels: Collection[str], target: str) -> bool:
    """A few codes for how a case ended, of which some are events: no kinds, and no grades."""
    words = tokenize_name(target)
    of_ending = names_status(words) or vocabulary.ENDINGS.intersection(words[-1:])
    return bool(of_ending) and len(labels) <= MOST_STATES and all(map(str.isdecimal, labels))


def detect_positive_label(counts: Mapping[str, int], target: str = "") -> str:
    """1, yes or true; of two classes, the event; else the rarest class, and of equals the last."""
    if codes := bare_codes(counts):
        return codes[1] if larger_is_event(target) else min(codes[::-1], key=counts.__getitem__)
    keys = {make_label_key(label): label for label in counts}
    for key, label in keys.items():
        if key in vocabulary.YES or key == "1":
            return label
        if set(keys) == {key, vocabulary.YES_LETTERS.get(key)}:
            return label
    if len(counts) == 2 and (event := _event_of_two(list(counts), target)):
        return event
    # Of many classes, the very rarest would leave the threshold a handful of rows to work on.
    least = sum(counts.values()) / (4 * len(counts)) if len(counts) > 2 else 0
    usable = [label for label in reversed(list(counts)) if counts[label] >= least]
    return min(usable, key=counts.__getitem__)


def choose_target_cutoff(values: Floats) -> float:
    """The median, or the next value up if that would leave nothing below."""
    known = values[~np.isnan(values)]
    median = float(np.quantile(known, 0.5, method="higher"))
    cut = median if median > known.min() else float(known[known > median].min())
    if float(f"{cut:.6g}") == cut:
        return cut
    # The cut names the classes, so a shorter number that parts the same rows reads better.
    below = float(known[known < cut].max())
    rounded = (float(f"{below / 2 + cut / 2:.{digits}g}") for digits in range(3, 16))
    return next((short for short in rounded if below < short <= cut), cut)
