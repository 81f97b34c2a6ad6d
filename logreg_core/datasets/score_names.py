"""Whether columns are a model's predictions, by their names and values."""

from collections.abc import Sequence

import numpy as np

from logreg_core.datasets.columns import Column
from logreg_core.datasets.target import Target
from logreg_core.formatting import parse_word_set
from logreg_core.io.header import make_default_column_name
from logreg_core.io.spelling import tokenize_name

PREDICTED = parse_word_set(
    """pred preds predict predicted prediction predictions prob probs proba probas probability
    probabilities logit logits hat yhat phat ypred yprob yscore posterior propensity oof softmax
    sigmoid xgb xgboost lgb lgbm lightgbm catboost logreg classifier clf
    wahrscheinlichkeit vorhersage probabilité prédiction probabilidad predicción"""
)
# These are as often the name of a measurement.
SCORED = parse_word_set(
    """score scores risk p confidence margin output decision model forest rf gbm svm nn mlp knn lr
    logistic boosting rating"""
)
FILLER = parse_word_set(
    """y a b c v of the old new baseline raw calibrated final test class positive pos function
    value random gradient regression"""
)
TRUTHS = parse_word_set("true truth actual observed gold gt ytrue")
LABELS = TRUTHS | parse_word_set("y label labels target class outcome")
MOST_MEASURES = 2  # that are offered as scores for their values alone


def hint_at_scores(column: Column) -> bool:
    """Where no column does, `sure_scores` finds none, whichever is the target."""
    unnamed = column.name in map(make_default_column_name, range(2))
    return unnamed or not (PREDICTED | SCORED | TRUTHS).isdisjoint(column.words)


def sure_scores(others: Sequence[Column], target: Target) -> tuple[str, ...]:
    """The predictions, if the usable columns beside the target are nothing else."""
    words = set(tokenize_name(target.name))
    is_label = bool(words & TRUTHS) or bool(words and words <= LABELS)
    numeric = [column for column in others if column.is_numeric]
    # A predicted class beside its probability adds nothing.
    graded = [c for c in numeric if c.level_count > 2] or numeric
    # Beside a column that is called the truth, the others describe the cases and are no features.
    if words & TRUTHS and any(map(is_prediction, graded)):
        return tuple(c.name for c in graded if is_prediction(c) or SCORED.intersection(c.words))
    if not is_label and any(c not in graded and not is_prediction(c) for c in others):
        return ()

    def sure(column: Column) -> bool:
        bounded = _is_unit(column) or _is_margin(column)
        if is_prediction(column) or (words & TRUTHS and _is_unit(column)):
            return True
        if column.name in map(make_default_column_name, range(2)):
            return len(others) == 1 and _is_unit(column)
        own = set(column.words)
        known = (
            SCORED
            | FILLER
            | words
            | {w for c in target.labels.categories for w in tokenize_name(c)}
        )
        if not (own & SCORED and own <= known):
            return False
        if len(graded) == 1:
            return is_label or bounded
        return bounded and (is_label or "model" in own)

    if not all(map(sure, graded)):
        return ()
    return tuple(column.name for column in graded)


def possible_scores(features: Sequence[Column]) -> tuple[str, ...]:
    """Features that could as well be scores."""
    numeric = [column for column in features if column.is_numeric and column.level_count > 2]
    named = [column for column in numeric if is_prediction(column)]
    if not named and len(numeric) <= MOST_MEASURES:
        alone = len(features) == len(numeric)
        named = [c for c in numeric if SCORED.intersection(c.words) or (alone and _is_unit(c))]
    return tuple(column.name for column in named)


def is_prediction(column: Column) -> bool:
    return bool(PREDICTED.intersection(column.words))


def complementary(first: Column, second: Column) -> bool:
    """As the probabilities of two classes are."""
    total = (first.values + second.values).dropna()
    return bool(np.allclose(total, 1, rtol=0, atol=0.011))


def _is_unit(column: Column) -> bool:
    return not column.is_integer_valued and bool(
        column.values.min() >= 0 and column.values.max() <= 1
    )


def _is_margin(column: Column) -> bool:
    named = {"decision", "margin", "model", "svm", "score"}.intersection(column.words)
    return bool(
        named and not column.is_integer_valued and column.values.min() < 0 < column.values.max()
    )
