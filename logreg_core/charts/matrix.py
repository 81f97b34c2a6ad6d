"""The 2×2 confusion matrix that follows the threshold."""

import numpy as np

from logreg_core.arrays import Ints
from logreg_core.assess.confusion import Counts
from logreg_core.assess.predictions import Predictions
from logreg_core.charts.figures import Spec, build_category_axis, build_empty_figure
from logreg_core.charts.scene import Panel
from logreg_core.charts.text import truncate_unique
from logreg_core.charts.theme import ERROR_STYLES, get_binary_colors

# Each cell's column, row and label. The positive class comes first on both axes.
MATRIX_CELLS = {
    "tp": (0, 0, "true positives"),
    "fn": (1, 0, "false negatives"),
    "fp": (0, 1, "false positives"),
    "tn": (1, 1, "true negatives"),
}


def build_matrix_panel(
    predictions: Predictions, *, prefix: str = "", clickable: bool = False
) -> Panel:
    """Return the confusion matrix panel of `predictions`. A `clickable` cell lists its rows.

    The cells read the snapshot columns that `build_matrix_columns` names with the same `prefix`.
    """
    names = [predictions.positive_name, predictions.negative_name]
    colors = get_binary_colors(predictions.class_names, predictions.positive_class)[::-1]
    marks: list[Spec] = [
        {"kind": "cell", "name": prefix + cell, "x": x, "y": y, "label": label, "cell": cell}
        | {"color": colors[y], "is_clickable": clickable, "error_style": ERROR_STYLES.get(cell)}
        for cell, (x, y, label) in MATRIX_CELLS.items()
    ]
    marks += [
        {"kind": "class_label", "side": side, "position": index, "text": name}
        for side, max_length in (("left", 16), ("bottom", 20))
        for index, name in enumerate(truncate_unique(names, max_length))
    ]
    # Blank ticks reserve space for the class names, which the marks fit to their cells.
    blank = {"showline": False, "automargin": False}
    x_axis = build_category_axis("Predicted", [" ", " "]) | blank
    y_axis = build_category_axis("Actual", [" ", " "], reverse=True) | blank | {"tickangle": -90}
    note = f"{len(predictions.actual):,} {predictions.rows_label}"
    return Panel("matrix", "Confusion matrix", note, build_empty_figure(x_axis, y_axis), marks)


def build_matrix_columns(counts: Counts[Ints], prefix: str = "") -> Spec:
    """Return snapshot columns, named with `prefix`, of each cell's text and opacity at `counts`."""
    columns: Spec = {}
    for cell, (_, row, _) in MATRIX_CELLS.items():
        # Normalizing by the actual class keeps a rare class visible.
        count, class_size = getattr(counts, cell), counts.negatives if row else counts.positives
        columns[prefix + cell] = [f"{value:,}" for value in count.tolist()]
        columns[f"{prefix}{cell}_shade"] = (0.06 + 0.5 * count / np.maximum(class_size, 1)).round(2)
    return columns
