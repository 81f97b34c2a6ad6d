"""The colors and marker symbols of all charts."""

from collections.abc import Sequence
from typing import Any

from logreg_core.assess.predictions import Predictions
from logreg_core.datasets.synthetic import CLASS_NAMES

# The browser resolves "@" colors from the light or dark theme.
TEXT_COLOR, MUTED_COLOR, FAINT_COLOR = "@foreground", "@muted", "@faint"
GRID_COLOR, BACKGROUND_COLOR = "@grid", "@background"
# Okabe and Ito's palette, with the lightness adjusted for both white and near-black backgrounds.
PALETTE = ("#2E86D1", "#E8820C", "#00A37A", "#D67AB1", "#C9B400", "#8468D9", "#D1463B", "#8A9099")
GREEN, PURPLE, RED = PALETTE[2], PALETTE[5], PALETTE[6]
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "triangle-down", "x", "star")
NEUTRAL_COLOR = "#7D8590"  # for elements that belong to no single class
CONTRAST_TEXT_COLOR = "#000000"  # legible on every palette color, in either theme
TRANSPARENT = "rgba(0,0,0,0)"
PRECISION_COLOR, RECALL_COLOR = PURPLE, GREEN
# The outlines of misclassified rows. False positives lower precision, so they share its color.
ERROR_STYLES = {
    "fn": {"name": "miss", "symbol": "square-open", "color": "#E0304F"},
    "fp": {"name": "false alarm", "symbol": "circle-open", "color": PRECISION_COLOR},
}


def get_class_markers(class_names: Sequence[str]) -> list[dict[str, Any]]:
    """Return the marker color and symbol of each of `class_names`."""
    # Synthetic classes are named after their colors, whichever of them are present.
    all_names = CLASS_NAMES if set(class_names) <= set(CLASS_NAMES) else None
    markers = []
    for index, name in enumerate(class_names):
        cycle, offset = divmod(all_names.index(name) if all_names else index, len(PALETTE))
        # Symbols shift by one in each cycle of the palette, so that the pairs stay distinct.
        symbol = SYMBOLS[(cycle + offset) % len(SYMBOLS)]
        markers.append({"color": PALETTE[offset], "symbol": symbol})
    return markers


def get_class_colors(class_names: Sequence[str]) -> list[str]:
    """Return the color of each of `class_names`."""
    return [marker["color"] for marker in get_class_markers(class_names)]


def get_positive_color(predictions: Predictions) -> str:
    """Return the color of the positive class of `predictions`."""
    return get_class_colors(predictions.class_names)[predictions.positive_class]


def get_binary_colors(class_names: Sequence[str], positive_class: int) -> tuple[str, str]:
    """Return (negative color, `positive_class`'s color); negative is grey if 3+ `class_names`."""
    colors = get_class_colors(class_names)
    return colors[0] if len(colors) == 2 else NEUTRAL_COLOR, colors[positive_class]


def to_rgba(color: str, alpha: float) -> str:
    """Convert a "#RRGGBB" `color` to a CSS rgba() color with opacity `alpha`."""
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{alpha})"


def build_diverging_colorscale(low_color: str, high_color: str, alpha: float) -> list[list[Any]]:
    """Return a colorscale from `low_color` to `high_color`: opacity `alpha` to 0 to `alpha`."""
    stops = (0, low_color, alpha), (0.5, low_color, 0), (0.5, high_color, 0), (1, high_color, alpha)
    return [[position, to_rgba(color, opacity)] for position, color, opacity in stops]
