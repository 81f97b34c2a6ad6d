"""The computational core of Logreg Lab. Its public names are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from logreg_core.assess.sweep import threshold_sweep
    from logreg_core.estimators import AdalineClassifier, LogisticClassifier
    from logreg_core.export.notebook import show

__all__ = ["AdalineClassifier", "LogisticClassifier", "show", "threshold_sweep"]
_MODULES = {"show": "export.notebook", "threshold_sweep": "assess.sweep"}


def __getattr__(name: str) -> Any:
    # scikit-learn takes about a second to import, which would slow the app and the command.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = _MODULES.get(name, "estimators")
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
