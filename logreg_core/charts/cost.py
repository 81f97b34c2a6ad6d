"""The chart of the cost at each training step."""

from operator import attrgetter

from logreg_core.charts.curves import PINNED_LINE_STYLE
from logreg_core.charts.figures import build_axis, build_figure, build_line
from logreg_core.charts.scene import Panel
from logreg_core.fit_descriptions import describe_outcome, format_submodel_name
from logreg_core.learn.history import History
from logreg_core.learn.model import Model
from logreg_core.results import Run

COST_NAMES = {
    "logistic": "Log loss",
    "adaline": "Squared error",
    "sigmoid-squared": "Squared error",
}


def find_submodel_index(model: Model, class_code: int) -> int:
    """Return the index of `model`'s first submodel whose classes include `class_code`, or 0."""
    return next((i for i, each in enumerate(model.submodels) if class_code in each.classes), 0)


def get_training_history(run: Run, submodel_index: int) -> History:
    """Return the history of the submodel at `submodel_index`, which `run` must have recorded."""
    history = run.model.submodels[submodel_index].history
    assert history is not None, "run was fitted without recording its history"
    return history


def get_step_label(model: Model) -> str:
    """Return the display name of one iteration of `model`'s solver."""
    return "Newton step" if model.params.solver == "newton" else "Epoch"


def build_cost_panel(run: Run, submodel_index: int, pinned: Run | None = None) -> Panel:
    """Return the training and test cost curves of `run`'s submodel at `submodel_index`.

    The training cost of the `pinned` run is added in grey if its loss and solver are the same.
    """
    model, history = run.model, get_training_history(run, submodel_index)
    # The training cost includes the penalty, and the test cost does not.
    label = "training + penalty" if model.params.is_penalized else "training"
    traces = [build_line(history.steps, history.train_cost, label)]
    if history.test_cost is not None:
        traces.append(build_line(history.steps, history.test_cost, "test", dash="dot", width=1.6))
    # Different losses cannot share an axis, and neither can epochs and Newton steps.
    get_units = attrgetter("loss", "solver")
    if pinned and get_units(pinned.model.params) == get_units(model.params):
        other = get_training_history(pinned, min(submodel_index, len(pinned.model.submodels) - 1))
        traces.insert(0, build_line(other.steps, other.train_cost, "pinned", **PINNED_LINE_STYLE))

    last_step = max(trace["x"][-1] for trace in traces)
    x_axis = build_axis(get_step_label(model), nticks=6)
    if 1 <= last_step <= 5:
        x_axis["dtick"] = 1
    x_axis["range"] = [0, _round_up_step_count(max(1, last_step))]
    max_cost = max(trace["y"].max() for trace in traces)
    y_axis = build_axis("Cost", rangemode="tozero", nticks=5)
    if max_cost > 20 * history.train_cost[0]:  # keeps the start of a diverging run legible
        y_axis = build_axis("Cost (log scale)", type="log", exponentformat="power", nticks=5)
    elif max_cost > 0:
        y_axis["range"] = [0, 1.05 * max_cost]
    note = describe_outcome(model)
    if len(model.submodels) > 1:
        note = format_submodel_name(model, model.submodels[submodel_index], run.class_names)
    title = f"Cost: {COST_NAMES[model.params.loss].lower()}"
    return Panel("cost", title, note, build_figure(traces, x_axis, y_axis))


def _round_up_step_count(step_count: int) -> float:
    """Return a round upper bound, so that the axis rarely needs redrawing between runs."""
    magnitude = 10 ** (len(str(step_count)) - 1)
    bounds = (mantissa * magnitude for mantissa in (1, 1.5, 2, 3, 4, 5, 6, 8, 10))
    return next(bound for bound in bounds if bound >= step_count)
