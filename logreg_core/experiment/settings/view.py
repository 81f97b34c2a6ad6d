"""The settings that select what is displayed."""

from typing import Any

from logreg_core.experiment import declaration
from logreg_core.experiment.declaration import Names, Settings, declare_setting
from logreg_core.limits import MAX_TERMS


def _declare_view(**options: str) -> Any:
    """Return the setting that selects one of a page's views; the first option is the default."""
    return declare_setting(next(iter(options)), "View", "What to look at.", options=options)


class ViewSettings(Settings):
    """What is displayed. None of these settings causes a refit."""

    threshold: float | None = declare_setting(
        None,
        "Threshold",
        "Rows at or above it are flagged; at first 0.5 for a probability.",
        cli_option="--threshold T",
    )
    rows: str = declare_setting(
        "test",
        "Rows to judge on",
        "Test rows are the honest check; training rows flatter.",
        options={"test": "Test rows", "train": "Training rows"},
    )
    focus: str | None = declare_setting(
        None, "Threshold class", "The threshold works on this class against the rest."
    )
    axis: str | None = declaration.declare_column(
        None, "Plot scores against", "The feature along the bottom of the boundary chart."
    )
    drawing: bool = declare_setting(False, "Draw", "Add and erase points on the boundary chart.")
    presenting: bool = declare_setting(
        False, "Present", "Hide the controls and enlarge the charts, for a projector."
    )
    prevalence: float | None = declare_setting(
        None,
        "Positives in real use (%)",
        "The share of positives among future cases.",
        ge=0.0001,
        le=0.9999,
        is_percent=True,
    )
    compare: Names = declaration.declare_columns(
        (),
        "Compare with",
        "Columns that are already scores, to set beside the fit on the same rows.",
        cli_option="--compare COL ...",
    )
    by: str | None = declaration.declare_column(
        None, "Group by", "The column whose groups are judged one by one.", cli_option="--by COL"
    )
    data_view: str = _declare_view(
        scatter="Scatter and table",
        columns="Distributions",
        ranking="Ranking",
        correlations="Correlations",
    )
    training_view: str = _declare_view(
        replay="Replay",
        surface="Cost surface",
        rates="Learning rates",
        models="Three models",
        degrees="Overfitting",
        classes="Many classes",
        check="Check against scikit-learn",
    )
    threshold_view: str = _declare_view(
        goal="Goal",
        measures="All measures",
        benefit="Lift and net benefit",
        prevalence="Real use",
        calibration="Calibration",
        compare="Compare",
        groups="By group",
    )
    model_view: str = _declare_view(
        coefficients="Coefficients",
        effects="Effect curves",
        case="Try one case",
        score="Score a file",
    )
    estimates: str = declare_setting(
        "all",
        "Rows behind the coefficients",
        "All rows give the figures to publish; the training rows give the model that predicts.",
        options={"all": "All rows", "train": "Training rows"},
        legacy_defaults={1: "train"},
    )
    part: int = declare_setting(
        0, "Binary model", "Which of the model's parts to look at.", ge=0, le=2000
    )
    surface_x: int = declare_setting(
        1, "Across", "The parameter along the bottom of the surface.", ge=0, le=MAX_TERMS
    )
    surface_y: int = declare_setting(
        2, "Up", "The parameter up the side of the surface.", ge=0, le=MAX_TERMS
    )
    lesson: str | None = declare_setting(
        None, "Lesson", "Each stands on its own; the order is a suggestion.", max_length=100
    )
