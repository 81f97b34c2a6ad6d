"""HTML fragments for the app and the report. All arguments are escaped unless they are `Markup`."""

import re
from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

from logreg_core.errors import Finding
from logreg_core.verdict import Verdict

MAX_EQUATION_LENGTH = 300


def render_tag(name: str, css_class: str, *children: object) -> Markup:
    """Return the HTML element `name` with the class `css_class` and the escaped `children`."""
    content = Markup().join(map(escape, children))
    return Markup('<{0} class="{1}">{2}</{0}>').format(name, css_class, content)


def render_paragraph(*children: object, muted: bool = False) -> Markup:
    """Return a paragraph of `children`, in the secondary text colour if `muted`."""
    return render_tag("p", "lab-text lab-muted" if muted else "lab-text", *children)


def render_strong(text: str) -> Markup:
    """Return `text` in bold."""
    return render_tag("strong", "", text)


def render_heading(text: str) -> Markup:
    """Return `text` as a section heading."""
    return render_tag("h2", "", text)


def render_details(title: str, content: Markup) -> Markup:
    """Return a collapsed section that shows `title` and expands to `content`."""
    summary = render_tag("summary", "", title)
    return render_tag("details", "lab-collapsible", summary, render_tag("div", "", content))


def render_badge(text: str, severity: str) -> Markup:
    """Return `text` as a badge in the colour of `severity`."""
    return render_tag("span", f"lab-badge lab-{severity}", text)


def render_tags(name: str, children: Iterable[object], css_class: str = "") -> Markup:
    """Return one HTML element `name` with `css_class` for each of `children`, concatenated."""
    return Markup().join(render_tag(name, css_class, child) for child in children)


def render_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, numeric: bool = True
) -> Markup:
    """Return a table of `header` and `rows`. `numeric` right-aligns all columns but the first."""
    header_cells = (render_tag("th" if name else "td", "", name) for name in header)
    head = render_tag("thead", "", render_tag("tr", "", *header_cells))
    row_cells = (render_tag("th", "", name) + render_tags("td", cells) for name, *cells in rows)
    body = render_tag("tbody", "", render_tags("tr", row_cells))
    table = render_tag("table", "lab-numeric" * numeric, head, body)
    return Markup('<div class="lab-table" tabindex="0">{}</div>').format(table)


def render_statistics(statistics: Iterable[Sequence[str]]) -> Markup:
    """Return a row of `statistics`, each a (label, value) or a (label, value, caption)."""
    items = (
        render_tag("dt", "", label)
        + render_tag("dd", "", value, render_tags("div", captions, "lab-stat-note"))
        for label, value, *captions in statistics
    )
    return render_tag("dl", "lab-stats", render_tags("div", items))


def render_equation(text: str) -> Markup:
    """Return the equation `text`, collapsed to its first terms if it is long."""
    if len(text) <= MAX_EQUATION_LENGTH:
        return render_tag("p", "lab-equation", text)
    prefix = text[: MAX_EQUATION_LENGTH // 3]
    partial_term = re.split(" [+−] ", prefix)[-1]
    summary = render_tag("summary", "", prefix.removesuffix(partial_term), "…")
    return render_tag("details", "lab-equation", summary, render_paragraph(text, muted=True))


def render_finding(finding: Finding) -> Markup:
    """Return the severity badge and the message of `finding`."""
    badge = render_badge(finding.severity.capitalize(), finding.severity)
    summary = finding.summary if finding.severity == "note" else render_strong(finding.summary)
    details = " ".join(filter(None, [finding.explanation, finding.advice]))
    message = render_tag("span", "", summary, " ", render_tag("span", "lab-muted", details))
    return render_tag("div", "lab-finding", badge, message)


def render_verdict_sentence(verdict: Verdict) -> Markup:
    """Return the sentence of `verdict`, styled by its signal strength."""
    return render_tag("p", f"lab-verdict lab-signal-{verdict.signal}", verdict.sentence)
