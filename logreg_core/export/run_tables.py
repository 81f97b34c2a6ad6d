"""Render a run's settings and per-class metrics as HTML, for the pages and the report."""

from markupsafe import Markup

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.text import format_fixed_percent, format_metric, truncate_middle
from logreg_core.experiment.settings import SECTION_OF, SETTINGS
from logreg_core.export import markup
from logreg_core.fit_descriptions import describe_outcome
from logreg_core.formatting import format_count
from logreg_core.results import Run, get_class_metrics, get_run


def _describe_settings(run: Run) -> dict[str, str]:
    """Return the formatted, resolved value of each setting that affected `run`, by label."""
    config = run.run_config.model_copy(update={"columns": run.dataset.column_settings})
    data, values = config.data, config.get_settings() | vars(run.model.params)
    unused_sections = ("reading", "columns" if data.is_generated else "data")
    unused = {"source", "multiclass" if run.model.strategy == "binary" else "positive_share"}
    if run.model.params.solver == "newton":
        unused |= {"learning_rate", "batch_size", "max_epochs"}
    if not run.model.params.firth:
        unused.add("firth")
    descriptions = {"Data": data.title}
    for name, value in values.items():
        setting, section = SETTINGS[name], SECTION_OF[name]
        is_empty = section == "columns" and value in (None, (), "")
        if setting.label and not (name in unused or section in unused_sections or is_empty):
            descriptions[setting.label] = setting.format_value(value)
    if data.drawn or data.erased:
        descriptions["Drawing"] = f"{len(data.drawn):,} drawn, {len(data.erased):,} erased"
    return descriptions


def render_settings_table(run: Run) -> Markup:
    """Return a table of the settings that affected `run`, its split and its training outcome."""
    rows = _describe_settings(run).items()
    outcome = ("Split", run.split_description), ("Training", describe_outcome(run.model))
    return markup.render_table(["Setting", "Value"], [*rows, *outcome], numeric=False)


def render_pinned_changes(current: Predictions, pinned: Predictions) -> Markup:
    """Return a line that shows how settings and metrics changed from `pinned` to `current`."""
    before, after = _describe_settings(get_run(pinned)), _describe_settings(get_run(current))
    changed = [label for label in after if before.get(label, after[label]) != after[label]]
    changed += ["Drawing"] * (("Drawing" in before) != ("Drawing" in after))
    changes = {
        label: [truncate_middle(settings.get(label, "none"), 32) for settings in (before, after)]
        for label in changed[:5]
    }
    sweeps = pinned.sweep, current.sweep
    changes["AUC"] = [format_metric(sweep.auc) for sweep in sweeps]
    changes["Average precision"] = [format_metric(sweep.average_precision) for sweep in sweeps]
    items = (f"{name} " + markup.render_strong(" → ".join(pair)) for name, pair in changes.items())
    prefix = markup.render_tag("span", "lab-muted", f"Pinned → now, on {current.rows_label}:")
    hint = markup.render_tag("span", "lab-muted", "Change anything to compare.") * (not changed)
    return markup.render_tag("p", "lab-pinned", prefix, markup.render_tags("span", items), hint)


def render_class_table(predictions: Predictions) -> Markup:
    """Return an HTML table of the per-class and macro-averaged metrics of `predictions`."""
    metrics, rows = get_class_metrics(predictions), []
    per_class = zip(predictions.class_names, metrics.counts, metrics.sweeps, strict=True)
    for name, counts, sweep in per_class:
        cells = _format_metrics(counts.precision, counts.recall, counts.f1, sweep.auc)
        rows.append([name, f"{counts.positives:,}", *cells])
    averages = map(metrics.compute_macro_average, ("precision", "recall", "f1", "auc"))
    rows.append([markup.render_strong("Macro average"), "", *_format_metrics(*averages)])
    header = ["Class", predictions.rows_label.capitalize(), "Precision", "Recall", "F1", "AUC"]
    accuracy, baseline = map(format_fixed_percent, (metrics.accuracy, metrics.baseline_accuracy))
    caption = f"Accuracy {accuracy}, against {baseline} by always saying the largest class."
    if get_run(predictions).model.strategy == "ovo":
        ties = format_count(metrics.tie_count, predictions.row_noun)
        caption += f" Votes tie on {ties}; the largest summed score then wins."
    return markup.render_table(header, rows) + markup.render_paragraph(caption, muted=True)


def _format_metrics(
    precision: float | None, recall: float | None, *rest: float | None
) -> list[str]:
    """Return `precision` and `recall` as percentages, then `rest` with three decimals."""
    return [*map(format_fixed_percent, (precision, recall)), *map(format_metric, rest)]
