"""Describe the threshold chosen for a goal, and AUC comparisons, as text and as HTML."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from logreg_core.assess import comparison
from logreg_core.assess.goals import ThresholdCandidate, ThresholdChoice
from logreg_core.assess.intervals import compute_auc_interval
from logreg_core.assess.predictions import Predictions
from logreg_core.assess.proportions import ConfidenceBand, Proportion, ProportionEstimator
from logreg_core.assess.tuning import rescale_per_thousand
from logreg_core.charts.metrics import format_confidence_band
from logreg_core.charts.text import format_metric, format_metric_interval
from logreg_core.errors import Finding
from logreg_core.export import markup
from logreg_core.formatting import format_count, format_number


def render_goal_result(
    choice: ThresholdChoice, predictions: Predictions, *, show_margin: bool = True
) -> Markup:
    """Return HTML of `choice`'s threshold and expected metrics, or of why the goal is infeasible.

    `predictions` gives the scale and class names. `show_margin` appends `describe_margin_cost`.
    """
    warning = choice.warning and markup.render_finding(Finding("goal", "warning", choice.warning))
    if not (candidate := choice.recommended):
        goal = markup.render_paragraph(markup.render_strong(f"{choice.goal_description}."))
        fallback = markup.render_paragraph(choice.fallback.description) if choice.fallback else ""
        return markup.render_tag("div", "lab-goal-result", goal, warning, fallback)
    rule = predictions.describe_rule(candidate.threshold)
    statistics = [("Threshold", format_number(candidate.threshold, 15), f"flags {rule}")]
    for label, proportion in _estimate_validation_metrics(candidate).items():
        [value], [interval] = format_confidence_band(proportion.confidence_band)
        statistics.append((f"Expected {label}", value, interval and f"95%: {interval}"))
    method = f"{choice.goal_description}. {choice.method_description}"
    fragments = [
        markup.render_statistics(statistics),
        markup.render_paragraph(_describe_counts_per_thousand(candidate, predictions)),
        markup.render_paragraph(method, muted=True),
        warning,
    ]
    if show_margin and choice.best_estimate:
        fragments.append(markup.render_paragraph(describe_margin_cost(choice)))
    return markup.render_tag("div", "lab-goal-result", *fragments)


def describe_goal_result(choice: ThresholdChoice, predictions: Predictions) -> Iterator[str]:
    """Yield plain sentences on `choice`'s threshold for `predictions`, and its expected metrics."""
    assert choice.selected
    rule = predictions.describe_rule(choice.threshold)
    if choice.fallback:
        yield f"{choice.goal_description}: out of reach. {choice.fallback.description}"
        yield f"The threshold that comes nearest flags {rule}."
        return
    metrics = _estimate_validation_metrics(choice.selected)
    descriptions = (describe_proportion(label, metric) for label, metric in metrics.items())
    yield f"{choice.goal_description}: flag {rule}."
    yield f"Expect, with 95% intervals: {', '.join(descriptions)}."
    yield _describe_counts_per_thousand(choice.selected, predictions)
    yield choice.method_description
    if choice.best_estimate:
        yield describe_margin_cost(choice)


def describe_proportion(label: str, proportion: Proportion, index: int = 0) -> str:
    """Return `label` and element `index` of `proportion`: 'recall 90.0% (85.1% to 93.4%)'."""
    band = ConfidenceBand(*(array.ravel() for array in proportion.confidence_band))
    values, intervals = format_confidence_band(band)
    return f"{label} {values[index]}" + f" ({intervals[index]})" * bool(intervals[index])


def describe_margin_cost(choice: ThresholdChoice) -> str:
    """Return sentences on the errors per 1,000 rows that the confidence margin of `choice` adds."""
    assert choice.selected and choice.best_estimate
    with_margin = rescale_per_thousand(choice.selected.validation_counts)
    without_margin = rescale_per_thousand(choice.best_estimate.validation_counts)
    if (extra_fn := without_margin.tp - with_margin.tp) > 0:
        cost = f"{format_count(extra_fn, 'more miss', 'more misses')} in 1,000 cases"
    elif (extra_fp := with_margin.fp - without_margin.fp) > 0:
        cost = f"{format_count(extra_fp, 'more false alarm')} in 1,000 cases"
    else:
        cost = "next to nothing here"
    threshold = format_number(choice.best_estimate.threshold, 15)
    return (
        f"The margin costs {cost}. The best estimate is {threshold}, "
        "at which new rows may well fall short of the floor."
    )


def _estimate_validation_metrics(candidate: ThresholdCandidate) -> dict[str, Proportion]:
    """Return the metrics of `candidate` on its validation rows, by label."""
    validation = candidate.validation_predictions
    estimator, indices = ProportionEstimator(validation), validation.sweep.find_indices([1])
    names = "precision", "recall", "share_flagged"
    return {name.replace("_", " "): estimator.estimate_metric(name, indices) for name in names}


def _describe_counts_per_thousand(candidate: ThresholdCandidate, predictions: Predictions) -> str:
    """Return sentences with the validation counts of `candidate`, rescaled to 1,000 cases."""
    counts = rescale_per_thousand(candidate.validation_counts)
    return (
        f"Among 1,000 cases, {counts.positives:,} are “{predictions.positive_name}”: it catches "
        f"{counts.tp:,} and misses {counts.fn:,}. Of the other {counts.negatives:,}, it falsely "
        f"flags {counts.fp:,}."
    )


def render_auc_comparison(comparisons: Sequence[Predictions]) -> tuple[Markup, Markup]:
    """Return a summary paragraph and a table of the AUCs of `comparisons`, which share their rows.

    With more than two, the table adds a paired test of each AUC against the first.
    """
    pairs = comparison.compare_all_pairs(comparisons)
    header = [comparisons[0].rows_label.capitalize(), "AUC", "95% interval", "Average precision"]
    rows = [
        [
            predictions.label + " (lower is positive)" * predictions.scale.is_reversed,
            format_metric(predictions.sweep.auc),
            format_metric_interval(compute_auc_interval(predictions)),
            format_metric(predictions.sweep.average_precision),
        ]
        for predictions in comparisons
    ]
    if len(comparisons) > 2:
        header += ["AUC less the first's", "Paired test"]
        for row, cells in zip(rows, [["", ""], *map(_format_pair_cells, pairs)], strict=False):
            row += cells
    summary = markup.render_paragraph(comparison.describe_top_pair(pairs))
    return summary, markup.render_table(header, rows)


def _format_pair_cells(pair: comparison.AucComparison) -> list[str]:
    """Return two cells: AUC(b) − AUC(a) with its interval, and the p-value."""
    difference = f"{-pair.difference:+z.3f}"
    if pair.interval:
        difference += f" ({format_metric_interval((-pair.interval[1], -pair.interval[0]))})"
    p_value = "" if pair.p_value is None else comparison.format_p_value(pair.p_value)
    return [difference.replace("-", "−"), p_value]
