"""When two spellings are one label or one name, and the order that labels come in."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from logreg_core.arrays import Floats
from logreg_core.io.spelling import format_label, make_label_key

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")


def sort_naturally(labels: Iterable[str]) -> list[str]:
    """Numbers by value, then text without regard to case, with "A2" before "A10"."""

    def position(label: str) -> tuple[float, str, str]:
        value = float(label) if _PLAIN_NUMBER.fullmatch(label) else math.inf
        padded = re.sub("[0-9]+", lambda digits: digits[0].zfill(20), label.casefold())
        return value, padded, label

    return sorted(labels, key=position)


def to_categorical(column: pd.Series) -> pd.Categorical:
    """The column as text labels in natural order, each in its most common spelling."""
    codes, values = pd.factorize(column)
    counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    spellings = [format_label(value) for value in values]
    keys = [make_label_key(spelling) for spelling in spellings]
    usual: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable"):
        usual.setdefault(keys[index], spellings[index])
    labels = sort_naturally(filter(None, usual.values()))
    position = {label: index for index, label in enumerate(labels)}
    recoded = np.array([*(position.get(usual[key], -1) for key in keys), -1], dtype=np.int32)
    return pd.Categorical.from_codes(recoded[codes], pd.Index(labels, dtype="str"))


def drop_unused_categories(labels: "pd.Categorical[Any]") -> "pd.Categorical[Any]":
    """pandas sorts every row to find the unused labels, and as a rule there are none."""
    used = np.zeros(len(labels.categories) + 1, dtype=bool)
    used[labels.codes] = True
    return labels if used[:-1].all() else labels.set_categories(labels.categories[used[:-1]])


def factorize_labels(column: pd.Series) -> Floats:
    """Equal where `to_categorical` is, and NaN for a missing value. It avoids a sort."""
    codes, values = pd.factorize(column)
    keys = np.array([make_label_key(str(value)) or None for value in values.tolist()], dtype=object)
    recoded = np.append(pd.factorize(keys)[0], -1)[codes]
    return np.where(recoded < 0, np.nan, recoded)


def find_merged_spellings(column: pd.Series, labels: pd.Categorical) -> dict[str, str]:
    """The spellings in `column` that `to_categorical` gave another label, with that label."""
    usual = {make_label_key(label): label for label in labels.categories}
    spellings = filter(None, map(format_label, column.dropna().unique()))
    return {
        spelling: label
        for spelling in spellings
        if (label := usual.get(make_label_key(spelling), spelling)) != spelling
    }
