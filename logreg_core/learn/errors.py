"""The errors that `fit` raises. They hold numbers and enums; the pipeline writes the messages."""

from dataclasses import dataclass
from enum import Enum, auto


class TrainingError(ValueError):
    """The data cannot be fitted with the given hyperparameters."""


class DataProblem(Enum):
    TOO_FEW_CLASSES = auto()
    EMPTY_CLASS_PAIR = auto()  # a one-vs-one submodel has no training rows
    NOT_FINITE = auto()
    OVERFLOW = auto()  # even with standardization
    UNSCALED_OVERFLOW = auto()


@dataclass(eq=False)
class InvalidDataError(TrainingError):
    problem: DataProblem


@dataclass(eq=False)
class TooManyTermsError(TrainingError):
    row_count: int
    column_count: int
    degree: int
    term_count: int
    max_terms: int
    max_degree: int | None  # the highest degree within `max_terms`, if there is one


@dataclass(eq=False)
class TooManySubmodelsError(TrainingError):
    row_count: int
    submodel_count: int


@dataclass(eq=False)
class WorkLimitError(TrainingError):
    class_count: int
    term_count: int
    degree: int
    is_descent_affordable: bool  # only Newton's method exceeds the limit
