"""The hyperparameters of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Hyperparameters:
    """The model settings, after automatic penalties and conflicts have been resolved."""

    loss: str
    solver: str
    degree: int
    scale: bool
    l2: float
    l1: float
    learning_rate: float | None  # None: the automatic rate
    batch_size: int | None  # None: all rows
    max_epochs: int
    multiclass: str
    firth: bool = False

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Build from `settings`, keyed by field name. An `l2` or `firth` of None means off."""
        return cls(**{**settings, "l2": settings["l2"] or 0.0, "firth": bool(settings["firth"])})

    @property
    def is_penalized(self) -> bool:
        """Whether the L1 or L2 penalty is positive."""
        return self.l2 > 0 or self.l1 > 0
