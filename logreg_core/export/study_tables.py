"""Tables and summaries of the Training page's studies: learning rate, loss, strategy and degree."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.text import format_fixed_percent, format_metric
from logreg_core.experiment.settings import SETTINGS
from logreg_core.explain.studies import DegreeFit, select_best_degree
from logreg_core.export import markup
from logreg_core.fit_descriptions import describe_outcome
from logreg_core.formatting import format_number, join_phrases
from logreg_core.learn.history import FitStatus
from logreg_core.results import Run, get_class_metrics, get_run
from logreg_core.verdict.fixes import UNCONVERGED_STATUSES, suggest_fixes, suggest_penalty_fixes

OVERFIT_COST_RATIO = 1.1  # relative to the lowest test cost


def render_learning_rate_table(runs: Mapping[str, Run], submodel_index: int) -> Markup:
    """Return an HTML table of `runs`: submodel `submodel_index`'s learning rate and final cost."""
    rows = []
    for label, run in runs.items():
        submodel = run.model.submodels[submodel_index]
        cells = format_number(submodel.learning_rate or 0), format_number(submodel.cost, 4)
        rows.append([label, *cells, describe_outcome(run.model), _describe_best_fix(run)])
    header = ["", "Learning rate", "Last cost", "Outcome", "What to change"]
    return markup.render_table(header, rows, numeric=False)


def _describe_best_fix(run: Run) -> str:
    """Return the description of the first suggested fix for `run`; "nothing" if it converged."""
    if run.model.status is FitStatus.CONVERGED:
        return "nothing"
    is_separated = run.model.status is FitStatus.SEPARATED
    fixes = suggest_fixes(run) or (suggest_penalty_fixes(run) if is_separated else [])
    return fixes[0].description if fixes else "none of the usual changes helps"


def render_loss_comparison_table(variants: Sequence[Predictions]) -> Markup:
    """Return an HTML table of the metrics of `variants`, one per loss; macro if multiclass."""
    rows, is_multiclass = [], len(variants[0].class_names) > 2
    for predictions in variants:
        if is_multiclass:
            metrics = get_class_metrics(predictions)
            auc, *rates = map(metrics.compute_macro_average, ("auc", "precision", "recall"))
            rates.append(metrics.accuracy)
        else:
            counts = predictions.get_counts(None)
            auc, rates = predictions.sweep.auc, [counts.precision, counts.recall, counts.accuracy]
        run, cells = get_run(predictions), [format_metric(auc), *map(format_fixed_percent, rates)]
        rows.append([SETTINGS["loss"].options[run.model.params.loss], *_append_outcome(cells, run)])
    names = ["AUC", "Precision", "Recall"]
    if is_multiclass:
        names = ["Macro AUC", "Macro precision", "Macro recall"]
    header = [f"On {variants[0].rows_label}", *names, "Accuracy", "Training"]
    return markup.render_table(header, rows)


def render_strategy_table(variants: Sequence[Predictions]) -> Markup:
    """Return an HTML table of the metrics of `variants`, one per multiclass strategy."""
    rows = []
    for predictions in variants:
        run, metrics = get_run(predictions), get_class_metrics(predictions)
        submodels, name = (
            run.model.submodels,
            SETTINGS["multiclass"].format_value(run.model.strategy),
        )
        mean_row_count = sum(submodel.row_count for submodel in submodels) // len(submodels)
        averages = (format_metric(metrics.compute_macro_average(each)) for each in ("f1", "auc"))
        cells = [format_fixed_percent(metrics.accuracy), *averages, f"{metrics.tie_count:,}"]
        rows.append([name, len(submodels), f"{mean_row_count:,}", *_append_outcome(cells, run)])
    header = [f"On {variants[0].rows_label}", "Models", f"Training {variants[0].row_noun}s each"]
    header += ["Accuracy", "Macro F1", "Macro AUC", "Tied votes", "Training"]
    return markup.render_table(header, rows)


def _append_outcome(cells: list[str], run: Run) -> list[str]:
    """Return the metric `cells`, as dashes if `run` diverged, followed by its outcome."""
    has_diverged = run.model.status is FitStatus.DIVERGED
    return [*(["–"] * len(cells) if has_diverged else cells), describe_outcome(run.model)]


def describe_degree_trend(fits: Sequence[DegreeFit]) -> str:
    """Return a sentence on whether the test costs of `fits`, by rising degree, show overfitting."""
    best, last = select_best_degree(fits), fits[-1]
    if best.test_cost is None or last.test_cost is None:
        return "Overfitting shows only on rows that are held out: raise the test share."
    if len(fits) == 1:
        return "There is only one degree to show."
    lowest = f"The test cost is lowest at degree {best.degree} ({format_number(best.test_cost)})"
    if best is last:
        return f"{lowest}, so no overfitting shows."
    final = f"{format_number(last.test_cost)} at degree {last.degree}"
    if last.test_cost < OVERFIT_COST_RATIO * best.test_cost:
        return f"{lowest}, and only {final}: there is little overfitting."
    if last.train_cost < best.train_cost:
        return f"{lowest}. It rises to {final} while the training cost falls: that is overfitting."
    return f"{lowest}, and {final}."


def describe_degree_fits(fits: Sequence[DegreeFit]) -> str:
    """Return sentences on the solver and penalty of `fits`, and on unconverged degrees."""
    params = fits[0].run.model.params
    strengths = {"L2": params.l2, "L1": params.l1}
    penalties = join_phrases(
        [
            f"an {name} penalty of {format_number(value)}"
            for name, value in strengths.items()
            if value
        ]
    )
    solver = "Newton's method" if params.solver == "newton" else "gradient descent"
    text = f"Every degree is fitted by {solver}, with {penalties or 'no penalty'}."
    if separated := _format_degrees(fits, [FitStatus.SEPARATED]):
        text += (
            f" At {separated} training rows are separated, so no best fit exists and the costs are "
            "those at which the solver stopped."
        )
    if unconverged := _format_degrees(fits, UNCONVERGED_STATUSES):
        text += f" At {unconverged} the fit has not converged."
    if fits[-1].degree < 10:
        text += f" Past degree {fits[-1].degree} there would be too many terms."
    return text


def _format_degrees(fits: Sequence[DegreeFit], statuses: Sequence[FitStatus]) -> str:
    """Return the degrees with one of `statuses`: 'degree 3', 'degrees 7 to 10', or ''."""
    degrees = [fit.degree for fit in fits if fit.run.model.status in statuses]
    if len(degrees) > 2 and degrees[-1] - degrees[0] < len(degrees):
        return f"degrees {degrees[0]} to {degrees[-1]}"
    noun = "degrees" if len(degrees) > 1 else "degree"
    return f"{noun} {join_phrases([*map(str, degrees)])}" if degrees else ""
