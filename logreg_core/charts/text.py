"""Escaping, truncation and number formats for the text of charts and tables."""

import html
from collections.abc import Sequence

UNDEFINED = "undefined"


def escape_for_plotly(text: str, max_length: int = 48) -> str:
    """Return `text` truncated to `max_length` and escaped so that Plotly shows it literally."""
    # Plotly renders some HTML and expands %{...}, but decodes entities afterwards.
    escaped = html.escape(truncate_middle(text, max_length), quote=False)
    return escaped.replace("%", "&#37;").replace("$", "&#36;")


def truncate_middle(text: str, max_length: int) -> str:
    """Return `text` in at most `max_length` characters, keeping both ends around an ellipsis."""
    if len(text) <= max_length:
        return text
    suffix_length = max_length // 3  # long names often differ only in their suffix
    return f"{text[: max_length - suffix_length - 1]}…{text[-suffix_length:]}"


def truncate_unique(names: Sequence[str], max_length: int) -> list[str]:
    """Return `names` truncated to `max_length`. Colliding ones keep the part that differs."""
    labels = [truncate_middle(name, max_length) for name in names]
    prefix_length = max_length // 3
    for duplicate in {label for label in labels if labels.count(label) > 1}:
        colliding = {i: names[i] for i, label in enumerate(labels) if label == duplicate}
        columns = enumerate(zip(*colliding.values(), strict=False))
        start = next((i for i, chars in columns if len(set(chars)) > 1), 0) - prefix_length
        if start > prefix_length:
            end = start + max_length - prefix_length - 2
            for index, name in colliding.items():
                labels[index] = f"{name[:prefix_length]}…{name[start:end]}…"
    return labels


def join_clauses(*clauses: str) -> str:
    """Return the non-empty `clauses` joined with semicolons."""
    return "; ".join(filter(None, clauses))


def format_fixed_percent(fraction: float | None) -> str:
    """Format `fraction` as a percentage with one decimal, never rounded to 0% or 100%."""
    if fraction is None:
        return UNDEFINED
    if 0.9995 <= fraction < 1:
        return ">99.9%"
    return "<0.1%" if 0 < fraction < 0.0005 else f"{fraction:.1%}"


def format_metric(value: float | None) -> str:
    """Format a `value` in [0, 1], such as an AUC, with three decimals, never rounded up to 1."""
    if value is None:
        return UNDEFINED
    return ">0.999" if 0.9995 <= value < 1 else f"{value:.3f}"


def format_metric_interval(interval: tuple[float, float] | None) -> str:
    """Format a metric's `interval` as "low to high", or as "none" if it is None."""
    return " to ".join(map(format_metric, interval)) if interval else "none"
