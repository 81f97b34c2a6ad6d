"""Render the full report, or the current view of the app, as an interactive offline HTML page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from logreg_core.assess.predictions import Predictions
from logreg_core.charts import score_comparison
from logreg_core.charts.board import ThresholdBoard
from logreg_core.charts.groups import MAX_GROUPS, build_groups_board
from logreg_core.charts.playground import build_playground_board
from logreg_core.charts.scene import Scene, build_scene
from logreg_core.check import CheckResult
from logreg_core.errors import InputError
from logreg_core.experiment.settings import DataSettings
from logreg_core.explain import odds
from logreg_core.explain.alignment import group_predictions
from logreg_core.explain.coefficients import build_coefficient_table
from logreg_core.export import markup, model_tables, run_tables
from logreg_core.export.attribution import render_attribution
from logreg_core.export.page import Block, BoardBlock, render_page
from logreg_core.export.threshold_results import render_auc_comparison, render_goal_result
from logreg_core.results import Run, find_run, get_run

MAX_SUBMODELS = 10


def render_report(result: CheckResult, *, compact: bool = False) -> str:
    """Return the HTML report of `result`. `compact` collapses the model tables, for notebooks."""
    data = result.experiment.data
    blocks = [*_build_report_blocks(result, compact), render_attribution(data)]
    return render_page(data.title, blocks, layout="compact" if compact else "report")


def write_report(result: CheckResult, path: Path) -> None:
    """Write the HTML report of `result` to `path`. Raise `InputError` if it is not writable."""
    text = render_report(result)
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"“{path}” can't be written: {error.strerror}.") from error


def _build_report_blocks(result: CheckResult, compact: bool) -> Iterator[Block]:
    """Yield the HTML fragments and chart boards of the report on `result`, in display order."""
    predictions, verdict, source = result.predictions, result.verdict, result.predictions.source
    yield markup.render_paragraph(
        f"{source.description}, predicting “{source.dataset.target}”; {source.split_description}.",
        " This file holds the plotted points and works offline." * (not compact),
        muted=True,
    )
    yield markup.render_verdict_sentence(verdict)
    yield from map(markup.render_finding, verdict.findings)
    yield markup.render_paragraph(verdict.checked, muted=True)
    if choice := result.threshold_choice:
        yield markup.render_heading("The goal") + render_goal_result(choice, predictions)
    if not compact:
        explanation = markup.render_paragraph(_explain_threshold(result))
        yield markup.render_heading("The threshold") + explanation

    view, comparisons, run = result.experiment.view, result.comparisons, find_run(predictions)
    if run:
        board = build_playground_board(predictions, result.pinned, view.axis)
    else:
        board = score_comparison.build_prediction_column_board(predictions, comparisons)
    yield BoardBlock(board, result.threshold)
    if len(comparisons) > 1:
        yield markup.render_heading("Compared")
        yield from render_auc_comparison(comparisons)
        if run:  # the board of a prediction column already has these curves
            curves = score_comparison.build_overlaid_curve_panels(comparisons)
            panels = [replace(panel, marks=()) for panel in curves]
            yield BoardBlock(build_scene(panels, row_height=360))
    if result.groups:
        groups = group_predictions(predictions, result.groups.column, MAX_GROUPS)
        yield markup.render_heading("By group")
        yield BoardBlock(build_groups_board(predictions, groups), result.threshold)
    for title, body in _render_model_sections(predictions, view.estimates) if run else ():
        yield markup.render_details(title, body) if compact else markup.render_heading(title) + body


def _explain_threshold(result: CheckResult) -> str:
    """Return sentences on the decision rule of `result` and on how its threshold was chosen."""
    scale, threshold, choice = result.predictions.scale, result.threshold, result.threshold_choice
    if choice and choice.threshold == threshold:
        reason = "it meets the goal above"
        if not choice.recommended:
            reason = "it comes nearest to the goal above, which is out of reach"
    elif threshold == scale.default_threshold:
        reason = "that is where it starts, and no goal chose it"
    else:
        reason = "it was set by hand"
    rule = scale.describe_rule(threshold)
    return f"Rows with {rule} are flagged: {reason}. Drag it to see others."


def _render_model_sections(
    predictions: Predictions, estimates: str
) -> Iterator[tuple[str, Markup]]:
    """Yield (title, body) pairs. `estimates` selects the rows that coefficients are fitted to."""
    run = get_run(predictions)
    if len(run.class_names) > 2:
        yield "Each class", run_tables.render_class_table(predictions)
    effects_run, submodel_count = odds.fit_for_effects(run, estimates), run.scores.shape[1]
    description = f"These are {odds.describe_fitted_rows(effects_run, run)}."
    body = markup.render_paragraph(description, muted=True)
    for index in range(min(MAX_SUBMODELS, submodel_count)):
        body += _render_submodel(effects_run, index)
    if (omitted_count := submodel_count - MAX_SUBMODELS) > 0:
        body += markup.render_paragraph(f"{omitted_count} more models are not listed.", muted=True)
    yield "Coefficients", body
    yield "Settings", run_tables.render_settings_table(run)


def _render_submodel(run: Run, index: int) -> Markup:
    """Return HTML with the equation, odds ratios and fit statistics of the submodel at `index`."""
    try:
        table = build_coefficient_table(run, index)
    except InputError as error:
        return markup.render_paragraph(str(error))
    odds_table = odds.build_odds_table(run, table, index)
    interpretations = model_tables.render_interpretations(odds_table)
    if not model_tables.should_expand_interpretations(odds_table):
        interpretations = markup.render_details("In words", interpretations)
    fragments = [
        markup.render_tag("h3", "", table.title),
        markup.render_equation(table.equation),
        model_tables.render_odds_ratio_table(odds_table) if odds_table.rows else "",
        *map(markup.render_paragraph, odds_table.sign_reversals),
        markup.render_paragraph(odds_table.method or table.reason or "", muted=True),
        interpretations,
        model_tables.render_coefficient_table(table),
        model_tables.render_fit_statistics(table),
    ]
    return Markup().join(fragments)


def render_view_page(predictions: Predictions, view: str, blocks: Sequence[Block]) -> str:
    """Return an HTML page of `blocks`, titled `view`, with the settings behind `predictions`."""
    source, data = predictions.source, predictions.source.run_config.data
    embedded = describe_embedded_data(data, blocks)
    description = f"{source.description}; {source.split_description}. {embedded}"
    body = [markup.render_paragraph(description, muted=True), *blocks]
    if run := find_run(predictions):
        body += [markup.render_heading("Settings"), run_tables.render_settings_table(run)]
    return render_page(f"{data.title}: {view}", [*body, render_attribution(data)], layout="view")


def describe_embedded_data(data: DataSettings, blocks: Sequence[Block]) -> str:
    """Return a sentence on what an export of `blocks` discloses of the dataset `data` selects."""
    if data.source != "file":
        return "It holds none of your own data."
    contents = [block.content for block in blocks if isinstance(block, BoardBlock)]
    if any(isinstance(each, Scene | ThresholdBoard) and each.has_row_data for each in contents):
        return f"It holds rows of “{data.file_name}”: the plotted points, with their classes."
    disclosed = "column names, labels and summaries"
    if any(isinstance(each, ThresholdBoard) for each in contents):
        disclosed += ", and curves that show the cases' scores and classes"
    return f"It holds no rows of “{data.file_name}”, only {disclosed}."
