"""Format a `CheckResult` as text for a terminal."""

import textwrap
from collections.abc import Iterator

import numpy as np

from logreg_core.assess.comparison import compare_all_pairs
from logreg_core.assess.groups import GROUP_METRIC_LABELS, GroupedPredictions
from logreg_core.check import CheckResult
from logreg_core.cli.check_options import format_as_options
from logreg_core.export.threshold_results import describe_goal_result, describe_proportion
from logreg_core.formatting import format_count, format_list, format_percent

LINE_WIDTH = 80
INDENT = " " * 9


def format_text_lines(result: CheckResult) -> Iterator[str]:
    """Yield the lines that `check` prints for `result`: the verdict, a summary and the findings."""
    yield from _wrap_text("", result.verdict.sentence, indent="")
    yield ""
    for label, text in _summarize_result(result):
        yield from _wrap_text(label, text)
    for finding in result.verdict.findings:
        yield ""
        yield from _wrap_text(finding.severity.capitalize(), finding.message)
        for fix in (finding.fix, *finding.other_fixes):
            if fix and (options := format_as_options(fix.changes)):
                yield f"{INDENT}{fix.label}: {options}"  # unwrapped, so that it can be pasted
    yield ""
    yield from _wrap_text("", result.verdict.checked, indent="")


def _summarize_result(result: CheckResult) -> Iterator[tuple[str, str]]:
    """Yield (label, text) pairs about the data and the metrics."""
    predictions = result.predictions
    source, dataset = predictions.source, predictions.dataset
    row_count, column_count = dataset.table.frame.shape
    size = f"{format_count(row_count, 'row')}, {column_count:,} columns"
    yield "File", f"{source.run_config.data.file_name}: {size}"
    yield "Rows", f"{dataset.used_row_count:,} used: {source.split_description}"
    names = dataset.classes
    classes = format_list(names) if len(names) > 2 else f"“{names[1]}” against “{names[0]}”"
    yield "Target", f"“{dataset.target}”: {classes}"
    yield source.predictors_label, format_list(dataset.predictors.columns, 12)
    if result.threshold_choice and result.threshold_choice.selected:
        yield "Goal", " ".join(describe_goal_result(result.threshold_choice, predictions))
    else:
        yield "Result", _describe_metrics(result)
    pairs = compare_all_pairs(result.comparisons)
    for pair in pairs:
        yield "Compare", pair.describe_result(len(pairs))
    if result.groups:
        yield from _summarize_groups(result.groups, predictions.get_cutoff(result.threshold))


def _summarize_groups(groups: GroupedPredictions, cutoff: float) -> Iterator[tuple[str, str]]:
    """Yield (label, text) pairs: the group differences at `cutoff`, then each group's metrics."""
    metrics = groups.estimate_metrics(np.array([cutoff]))
    yield "Groups", f"by “{groups.column}”. {groups.describe_differences(metrics)[0]}"
    for index, (level, predictions) in enumerate(groups.by_level.items()):
        descriptions = (
            describe_proportion(GROUP_METRIC_LABELS[name].lower(), proportion, index)
            for name, proportion in metrics.items()
        )
        size = format_count(len(predictions.actual), predictions.row_noun)
        yield "", f"“{level}”, {size}: {', '.join(descriptions)}"


def _describe_metrics(result: CheckResult) -> str:
    """Return a phrase with the accuracy of `result`, plus precision and recall for 2 classes."""
    predictions, threshold = result.predictions, result.threshold
    rows = f"on the {len(predictions.rows):,} {predictions.rows_label}"
    if len(predictions.dataset.classes) > 2:
        y = predictions.dataset.y[predictions.rows]
        baseline = np.bincount(y).max() / len(y)
        return f"{rows}: {_describe_accuracy(predictions.multiclass_accuracy or 0, baseline)}"
    counts = predictions.get_counts(threshold)
    precision, recall = (
        "undefined" if value is None else format_percent(value)
        for value in (counts.precision, counts.recall)
    )
    rule = f" at a threshold of {threshold:g}"
    if predictions.scale.is_prediction_column or predictions.feature_units:
        rule = f", flagging {predictions.describe_rule(threshold)}"
    accuracy = _describe_accuracy(counts.accuracy, counts.baseline)
    return f"{rows}{rule}: precision {precision}, recall {recall}, {accuracy}"


def _describe_accuracy(accuracy: float, baseline: float) -> str:
    """Return a phrase with `accuracy` and the majority-class `baseline` as percentages."""
    majority = f"always the most common class: {format_percent(baseline)}"
    return f"accuracy {format_percent(accuracy)} ({majority})"


def _wrap_text(label: str, text: str, indent: str = INDENT) -> list[str]:
    """Return `text` wrapped into lines that start with `indent`, or with `label` on the first."""
    return textwrap.wrap(
        text,
        LINE_WIDTH,
        initial_indent=label.ljust(len(indent)),
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
