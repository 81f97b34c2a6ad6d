"""Render a model's coefficients and odds ratios as HTML, for the Model page and the report."""

from collections.abc import Iterable
from itertools import groupby

from markupsafe import Markup

from logreg_core.explain.coefficients import CoefficientTable
from logreg_core.explain.interpretation import format_odds_ratios
from logreg_core.explain.odds import LogOdds, OddsTable
from logreg_core.export import markup
from logreg_core.formatting import format_number, format_significant

MAX_EXPANDED_INTERPRETATIONS = 4
MAX_UNWRAPPED_LABEL_LENGTH = 28


def render_coefficient_table(table: CoefficientTable) -> Markup:
    """Return an HTML table of `table`'s coefficients and any standard errors, CIs and p-values."""
    columns = {
        "Coefficient": _format_values(table.values, 4),
        "Standardised": _format_values(table.standardised, 3),
    }
    if estimates := table.estimates:
        intervals = [" to ".join(_format_values(bounds, 3)) for bounds in estimates.interval.T]
        columns["Standard error"] = _format_values(estimates.standard_errors, 4)
        columns["95% interval"] = intervals
        columns["p"] = [*map(_format_p_value, estimates.p_values)]
    return markup.render_table(["Term", *columns], zip(table.terms, *columns.values(), strict=True))


def render_odds_ratio_table(table: OddsTable) -> Markup:
    """Return an HTML table of the crude and adjusted odds ratios in `table`, grouped by feature."""
    has_crude = any(row.crude for row in table.rows)
    has_p_values = table.rows[0].adjusted.p_value is not None
    rows: list[list[str]] = []
    for feature, feature_rows in groupby(table.rows, key=lambda row: row.feature):
        for index, row in enumerate(feature_rows):
            label = f"{row.label}, where {row.condition}" if row.condition else row.label
            cells = _format_odds_cells(row.crude) * has_crude + _format_odds_cells(row.adjusted)
            rows.append(["" if index else feature, label, *cells])
        if p_values := table.category_p_values.get(feature):
            crude, adjusted = (["", _format_p_value(p_value)] for p_value in p_values)
            rows.append(["", "all its levels", *crude * has_crude, *adjusted])
    suffix = " (95% interval)" * has_p_values
    header = ["Feature", "For", f"Odds ratio{suffix}", "p"]
    if has_crude:
        header = ["Feature", "Odds ratio for", f"Crude{suffix}", "p", f"Adjusted{suffix}", "p"]
    stop = None if has_p_values else -1
    content = markup.render_table(header[:stop], (row[:stop] for row in rows), numeric=False)
    has_short_labels = all(len(row[1]) <= MAX_UNWRAPPED_LABEL_LENGTH for row in rows)
    return markup.render_tag("div", "lab-odds" + " lab-nowrap" * has_short_labels, content)


def should_expand_interpretations(table: OddsTable) -> bool:
    """Return whether `table`'s interpretations start expanded: they are few, or it has no rows."""
    return len(table.interpretations) <= MAX_EXPANDED_INTERPRETATIONS or not table.rows


def render_interpretations(table: OddsTable) -> Markup:
    """Return an HTML list of the sentences that interpret the odds ratios in `table`."""
    return markup.render_tag("ul", "lab-text", markup.render_tags("li", table.interpretations))


def render_fit_statistics(table: CoefficientTable) -> Markup:
    """Return HTML of the deviances, AIC and McFadden's R² of `table`, omitting undefined ones."""
    if not (fit := table.goodness_of_fit):
        return markup.render_statistics([])
    values = {"Deviance": fit.deviance, "Null deviance": fit.null_deviance, "AIC": fit.aic}
    statistics = [(name, f"{value:,.2f}") for name, value in values.items() if value is not None]
    if fit.mcfadden_r2 is not None:
        statistics.append(("McFadden's R²", format_number(round(fit.mcfadden_r2, 3))))
    return markup.render_statistics(statistics)


def _format_odds_cells(log_odds: LogOdds | None) -> list[str]:
    """Return two cells: the odds ratio with its interval, and its p-value."""
    if not log_odds:
        return ["", ""]
    ratio, *bounds = format_odds_ratios(log_odds.value, log_odds.interval)
    return [
        f"{ratio} ({' to '.join(bounds)})" if bounds else ratio,
        _format_p_value(log_odds.p_value),
    ]


def _format_p_value(p_value: float | None) -> str:
    """Return `p_value` with 3 decimals, "<0.001" if it is smaller, or "" if it is None."""
    return "" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _format_values(values: Iterable[float], digits: int) -> list[str]:
    """Return each of `values` as text with `digits` significant digits."""
    return [format_significant(value, digits) for value in values]
