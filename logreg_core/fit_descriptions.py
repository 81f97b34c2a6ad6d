"""Text that describes a fitted model: how training ended, and the names of its submodels."""

from collections.abc import Sequence

from logreg_core.formatting import format_count, format_number
from logreg_core.learn.diagnosis import CostPattern
from logreg_core.learn.history import FitStatus
from logreg_core.learn.model import Model
from logreg_core.learn.submodel import Submodel


def describe_outcome(model: Model) -> str:
    """Return how the training of `model` ended: 'diverged after 9 epochs (2 of 5 models)'."""
    label, total = format_status(model.worst_submodel), len(model.submodels)
    count = sum(format_status(submodel) == label for submodel in model.submodels)
    joiners = {FitStatus.CONVERGED: " in", FitStatus.SEPARATED: "; stopped after"}
    steps = format_step_count(model, model.worst_submodel)
    suffix = f" ({count} of {total} models)" if count < total else ""
    return f"{label}{joiners.get(model.status, ' after')} {steps}{suffix}"


def format_status(submodel: Submodel) -> str:
    """Return a label for how `submodel` ended, such as 'converged', 'bouncing' or 'diverged'."""
    diagnosis = submodel.diagnosis
    if diagnosis.status is FitStatus.DIVERGED:
        return "diverged and stuck" if diagnosis.pattern is CostPattern.STUCK else "diverged"
    if diagnosis.status is not FitStatus.OUT_OF_STEPS:
        return diagnosis.status.value
    return diagnosis.pattern.value if diagnosis.is_learning_rate_too_high else "not converged"


def describe_cost_curve(submodel: Submodel) -> str:
    """Return one sentence that describes the cost curve of `submodel`."""
    diagnosis = submodel.diagnosis
    if diagnosis.pattern is CostPattern.STUCK:
        return (
            f"Long steps threw it onto a plateau, at a cost of {format_number(submodel.cost)} "
            f"where {format_number(diagnosis.reference_cost or 0)} is reachable."
        )
    if diagnosis.pattern is CostPattern.EXPLODING:
        return "The cost blows up."
    if diagnosis.status is FitStatus.DIVERGED:
        return "The steps throw the cost above its start."
    if diagnosis.pattern is CostPattern.OSCILLATING:
        return "The steps are too long to settle at the lowest cost."
    if diagnosis.status is FitStatus.SEPARATED:
        return "The classes are separated, so the cost has no lowest point."
    if diagnosis.status is FitStatus.CONVERGED:
        return "The cost has settled."
    return "The cost can still fall."


def format_step_count(model: Model, submodel: Submodel) -> str:
    """Return the step count of `submodel` of `model` with its unit: '2,000 epochs'."""
    unit = "Newton step" if model.params.solver == "newton" else "epoch"
    return format_count(submodel.step_count, unit)


def format_submodel_name(model: Model, submodel: Submodel, class_names: Sequence[str]) -> str:
    """Return a name for `submodel` of `model` from `class_names`: 'setosa against the rest'."""
    if model.strategy == "softmax":
        return "all classes"
    if model.strategy == "ova":
        return f"{class_names[submodel.classes[0]]} against the rest"
    negative, positive = submodel.classes if model.strategy == "ovo" else (0, 1)
    return f"{class_names[positive]} against {class_names[negative]}"
