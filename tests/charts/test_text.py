import pytest

from logreg_core.charts.text import (
    escape_for_plotly,
    format_fixed_percent,
    format_metric,
    truncate_unique,
)


@pytest.mark.parametrize(
    ("fraction", "expected"),
    [
        (None, "undefined"),
        (0, "0.0%"),
        (1e-5, "<0.1%"),
        (41 / 47, "87.2%"),
        (0.99999, ">99.9%"),
        (1, "100.0%"),
    ],
)
def test_percentages_are_never_rounded_to_0_or_100(fraction, expected):
    assert format_fixed_percent(fraction) == expected


def test_metrics_are_never_rounded_up_to_1():
    assert (format_metric(0.99996), format_metric(1.0)) == (">0.999", "1.000")


def test_html_and_plotly_templates_are_escaped():
    assert escape_for_plotly("<b>%{y}</b>") == "&lt;b&gt;&#37;{y}&lt;/b&gt;"


@pytest.mark.parametrize("template", ["{}" + "a" * 80, "a" * 40 + "{}" + "a" * 40, "a" * 80 + "{}"])
def test_truncated_names_stay_unique_wherever_they_differ(template):
    labels = truncate_unique([template.format(digit) for digit in range(3)], 20)
    assert len(set(labels)) == 3
    assert max(map(len, labels)) <= 20
