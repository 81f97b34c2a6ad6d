"""Problems with the input: a `Finding` if processing can continue, an `InputError` if not."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Severity = Literal["serious", "warning", "note"]


@dataclass(frozen=True)
class Fix:
    """A labelled settings change that resolves a problem."""

    label: str
    changes: Mapping[str, Any]  # keyword arguments of `Experiment.replace_settings`


@dataclass(frozen=True)
class Finding:
    """A non-fatal problem. Its texts quote user data unescaped, so renderers must escape them."""

    code: str
    severity: Severity
    summary: str
    explanation: str = ""
    advice: str = ""
    fix: Fix | None = None
    other_fixes: tuple[Fix, ...] = ()

    @property
    def message(self) -> str:
        """The summary, explanation and advice joined into one string."""
        return " ".join(filter(None, [self.summary, self.explanation, self.advice]))


class InputError(ValueError):
    """Invalid data or settings. `message` is one line for the user: the cause and the remedy."""

    def __init__(self, message: str, fix: Fix | None = None) -> None:
        super().__init__(message)
        self.fix = fix
