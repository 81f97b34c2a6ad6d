"""Splitting K classes among submodels, and combining the submodels' scores.

Scores have shape (rows, columns), with a column per binary submodel or per softmax class.
"""

from itertools import combinations

import numpy as np

from logreg_core.arrays import Floats, Ints


def list_submodel_classes(strategy: str, class_count: int) -> list[tuple[int, ...]]:
    """Return the class codes of each submodel that `strategy` needs for `class_count` classes.

    In a binary submodel, the last code is the positive class.
    """
    classes = range(class_count)
    if strategy == "ovo":
        return list(combinations(classes, 2))
    if strategy == "ova":
        return [(code,) for code in classes]
    return [tuple(classes)] if strategy == "softmax" else [(1,)]


def find_pair_rows(classes: tuple[int, ...], y: Ints) -> Ints | None:
    """Return the indices where `y` is one of the two `classes`; None unless `classes` is a pair."""
    return np.flatnonzero((y == classes[0]) | (y == classes[1])) if len(classes) == 2 else None


def binarize_labels(classes: tuple[int, ...], y: Ints) -> Floats:
    """Return codes `y` as 0.0/1.0 labels for the submodel of `classes`; one-hot for softmax.

    The shape is (rows,), with the last of `classes` positive, or (K, rows) for softmax.
    """
    positive = np.array(classes)[:, None] if len(classes) > 2 else classes[-1]
    return (y == positive).astype(float)


def count_votes(scores: Floats, class_count: int) -> tuple[Floats, Floats]:
    """Return votes and summed scores, both (`class_count`, rows), from one-vs-one `scores`."""
    votes, score_sums = np.zeros((2, class_count, len(scores)))
    pairs = list_submodel_classes("ovo", class_count)
    for z, (negative, positive) in zip(scores.T, pairs, strict=True):
        votes[positive] += z >= 0
        votes[negative] += z < 0
        score_sums[positive] += z
        score_sums[negative] -= z
    return votes, score_sums


def combine_pairwise_scores(scores: Floats, class_count: int) -> Floats:
    """Return votes plus a tie-breaker, shape (rows, `class_count`), from one-vs-one `scores`."""
    votes, score_sums = count_votes(scores, class_count)
    # Mapped into (−⅓, ⅓), the summed score breaks a tie but never outweighs a vote.
    return (votes + score_sums / (3 * (np.abs(score_sums) + 1))).T
