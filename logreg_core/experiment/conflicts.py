"""Detect and resolve incompatible combinations of model settings."""

from dataclasses import dataclass
from typing import Any

from logreg_core.experiment.settings import ModelSettings


@dataclass(frozen=True)
class Conflict:
    """Why a setting, or only its `option`, is unavailable, and the `fallback` value to use."""

    reason: str
    fallback: Any
    option: str | None = None


def find_conflicts(model: ModelSettings, class_count: int) -> dict[str, Conflict]:
    """Return a Conflict by name for each setting unavailable with `model` and `class_count`."""
    by_name = {}
    if model.loss != "logistic" or class_count > 2:
        by_name["firth"] = Conflict("Firth's fit is for logistic regression of two classes.", False)
    elif model.l2 or model.l1:
        by_name["firth"] = Conflict("The penalty that you chose takes its place.", False)
    elif model.firth:
        by_name["solver"] = Conflict("Firth's fit takes Newton steps.", "newton")
    if model.loss == "sigmoid-squared":
        by_name["solver"] = Conflict(
            "Newton's method needs a convex cost, and squared error on a sigmoid is not convex.",
            fallback="gradient-descent",
            option="newton",
        )
    elif model.solver == "newton" or "solver" in by_name:
        by_name["learning_rate"] = Conflict("Newton's method finds its own step length.", None)
        by_name["batch_size"] = Conflict("Newton's method uses all rows in every step.", None)
    if class_count == 2:
        by_name["multiclass"] = Conflict("Two classes need only one binary model.", "ova")
    elif model.loss != "logistic":
        by_name["multiclass"] = Conflict("Softmax is a model with log loss.", "ova", "softmax")
    return by_name


def resolve_conflicts(model: ModelSettings, class_count: int) -> ModelSettings:
    """Return `model` with each setting that is in conflict at `class_count` set to its fallback."""
    fallbacks = {
        name: conflict.fallback
        for name, conflict in find_conflicts(model, class_count).items()
        if conflict.option in (None, getattr(model, name))
    }
    return model.model_copy(update=fallbacks)
