"""The settings that define the goal of threshold selection."""

from logreg_core.experiment.declaration import Settings, declare_setting


class GoalSettings(Settings):
    """What the threshold should achieve."""

    goal: str = declare_setting(
        "f-beta",
        "Goal",
        "What the threshold should achieve.",
        options={
            "f-beta": "Best F1 or F-beta",
            "youden": "Best Youden's J",
            "recall": "Catch at least…",
            "precision": "Be right at least…",
            "budget": "Flag at most…",
            "cost": "Lowest cost",
        },
    )
    beta: float = declare_setting(
        1.0, "Beta", "How many times as much recall counts as precision; 1 gives F1.", ge=0.1, le=10
    )
    min_recall: float = declare_setting(
        0.9,
        "Recall of at least (%)",
        "The share of the positives that must be caught.",
        ge=0.001,
        le=1,
        is_percent=True,
        cli_option="--min-recall X",
    )
    min_precision: float = declare_setting(
        0.9,
        "Precision of at least (%)",
        "The share of the flags that must be right.",
        ge=0.001,
        le=1,
        is_percent=True,
        cli_option="--min-precision X",
    )
    margin: bool = declare_setting(
        True,
        "With 90% confidence",
        "Leave a margin, so that new rows meet the floor nine times in ten and not just half.",
        legacy_defaults={1: False},
        cli_option="--margin",
    )
    budget: int = declare_setting(
        50, "Flag at most", "How many cases can be reviewed.", ge=1, le=10**9
    )
    budget_of: int | None = declare_setting(
        None,
        "Out of",
        "How many cases there will be in all; at first, the rows of the file.",
        ge=1,
        le=10**9,
    )
    miss_cost: float = declare_setting(
        5.0, "Price of a miss", "What a positive that goes unflagged costs.", ge=1e-6, le=1e9
    )
    alarm_cost: float = declare_setting(
        1.0, "Price of a false alarm", "What a negative that is flagged costs.", ge=1e-6, le=1e9
    )

    @property
    def minimum(self) -> float | None:
        """The minimum recall or precision, or None if the goal is not such a constraint."""
        return {"recall": self.min_recall, "precision": self.min_precision}.get(self.goal)


# The settings that parameterize each goal.
GOAL_SETTINGS = {
    "f-beta": ["beta"],
    "youden": [],
    "recall": ["min_recall"],
    "precision": ["min_precision"],
    "budget": ["budget", "budget_of"],
    "cost": ["miss_cost", "alarm_cost"],
}
