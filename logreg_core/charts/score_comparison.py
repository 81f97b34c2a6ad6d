"""Boards that overlay the ROC and precision-recall curves of several predictions."""

from collections.abc import Sequence

from logreg_core.assess.predictions import Predictions
from logreg_core.charts.board import ThresholdBoard, build_threshold_board
from logreg_core.charts.curves import build_precision_recall_panel, build_roc_panel
from logreg_core.charts.matrix import build_matrix_panel
from logreg_core.charts.scene import Panel


def build_overlaid_curve_panels(
    comparisons: Sequence[Predictions], pinned: Predictions | None = None
) -> list[Panel]:
    """Return ROC and precision-recall panels that overlay `comparisons` and `pinned`."""
    first, *others = comparisons
    builders = build_roc_panel, build_precision_recall_panel
    return [build_panel(first, pinned, others).with_size(6) for build_panel in builders]


def build_prediction_column_board(
    predictions: Predictions, comparisons: Sequence[Predictions]
) -> ThresholdBoard:
    """Return the Playground's board for a prediction column: the confusion matrix and curves.

    The curves are those of `comparisons` if these include all rows of `predictions`.
    """
    is_overlaid = len(comparisons) > 1 and len(comparisons[0].actual) == len(predictions.actual)
    curves = build_overlaid_curve_panels(comparisons if is_overlaid else [predictions])
    panels = [build_matrix_panel(predictions).with_size(4, narrow_columns=12)]
    panels += [panel.with_size(4) for panel in curves]
    return build_threshold_board(predictions, panels, row_height=240, fill_viewport=True)


def build_comparison_board(
    comparisons: Sequence[Predictions], pinned: Predictions | None
) -> ThresholdBoard:
    """Return a board of the curves of `comparisons`, with the threshold on the first of them.

    If there is only one, `pinned` (a run on other rows) is plotted in grey.
    """
    panels = build_overlaid_curve_panels(comparisons, pinned if len(comparisons) == 1 else None)
    return build_threshold_board(
        comparisons[0], panels, tiles=[], row_height=230, fill_viewport=True
    )
