"""The settings for column roles and for the train/test split."""

from functools import partial

from logreg_core.experiment import declaration
from logreg_core.experiment.declaration import Names, Settings, declare_columns, declare_setting

FREQUENCY_SETTINGS = ("counts", "trials", "non_events")

# Version 1 had none of these settings, so they are disabled in its links and files.
_declare_pairs = partial(declare_columns, column_reference="pair", legacy_defaults={1: ()})
_declare_frequency_column = partial(
    declaration.declare_column, legacy_defaults={1: ""}, disabled_value=""
)


class ColumnSettings(Settings):
    """The role and preprocessing of a table's columns."""

    target: str | None = declaration.declare_column(
        None, "Target", "The column to predict.", cli_option="--target COL"
    )
    positive: str | None = declare_setting(
        None,
        "Positive class",
        "The class that precision and recall are about.",
        cli_option="--positive LABEL",
    )
    one_vs_rest: bool = declare_setting(
        False, "One against the rest", "Merge all the other classes into one."
    )
    target_cut: float | None = declare_setting(
        None,
        "Cut the target at",
        "Values at or above this form one class, the rest another.",
        cli_option="--cut X",
    )
    features: Names | None = declare_columns(
        None, "Features", "The columns to predict from.", cli_option="--features COL ..."
    )
    score: Names | None = declare_columns(
        None,
        "Already a score",
        "Judge these columns as they are, on all rows, with no fit; the threshold is on the first.",
        legacy_defaults={1: ()},
        cli_option="--score COL ...",
        disabled_value=(),
    )
    lower: Names = declare_columns(
        (),
        "Lower means positive in",
        "In these scores, values at or below the threshold are flagged.",
        cli_option="--lower COL ...",
    )
    categorical: Names = declare_columns(
        (),
        "Numbers that are categories",
        "Each value of these numeric columns gets its own term.",
        cli_option="--categorical COL ...",
    )
    zero_is_missing: Names = declare_columns(
        (),
        "Zero means missing in",
        "Zeros in these columns count as missing values.",
        cli_option="--zero-is-missing COL ...",
    )
    missing_codes: Names | None = _declare_pairs(
        None,
        "Codes for missing",
        "Values that stand for a gap, each as column=value.",
        cli_option="--missing-codes COL=X ...",
        disabled_value=(),
    )
    fill_missing: bool | None = declare_setting(
        None,
        "Fill missing values",
        "Keep incomplete rows, with the training rows' median or most common value filled in.",
        legacy_defaults={1: False},
        cli_option="--fill-missing",
    )
    mark_gaps: bool = declare_setting(
        True,
        "Let the model see the gaps",
        "A column with filled gaps also gets a term for “was missing”.",
        legacy_defaults={1: False},
        cli_option="--mark-gaps",
    )
    drop_duplicates: bool = declare_setting(
        False,
        "Drop duplicate rows",
        "Keep only the first of identical rows.",
        cli_option="--drop-duplicates",
    )
    reference: Names | None = _declare_pairs(
        None,
        "Reference levels",
        "The level that a category's others are compared with, as column=level.",
        cli_option="--reference COL=LEVEL ...",
    )
    log: Names = declare_columns(
        (),
        "Take the log of",
        "For amounts that act by their ratio; the effect is then per doubling.",
        cli_option="--log COL ...",
    )
    bend: Names = declare_columns(
        (),
        "Let bend",
        "The effect of these may follow a smooth curve in place of a line.",
        cli_option="--bend COL ...",
    )
    interaction: Names = declare_columns(
        (),
        "Interaction",
        "Two features, each of which may change the effect of the other.",
        cli_option="--interaction COL ...",
    )
    counts: str | None = _declare_frequency_column(
        None,
        "Cases in each row",
        "The column that says how many cases each row stands for.",
        cli_option="--counts COL",
    )
    trials: str | None = _declare_frequency_column(
        None,
        "Target is out of",
        "The target counts events, out of as many trials as this column says.",
        cli_option="--trials COL",
    )
    non_events: str | None = _declare_frequency_column(
        None,
        "Cases without the event",
        "The target counts events, and this column counts the other cases.",
        cli_option="--non-events COL",
    )
    split: str | None = declare_setting(
        None,
        "Test on",
        "Test rows should be new in the way that future cases will be.",
        options={
            "random": "Random rows",
            "group": "Whole groups",
            "time": "The latest rows",
            "value": "Rows with chosen values",
            "file": "A second file",
        },
        legacy_defaults={1: "random"},
        cli_option="--split KIND",
    )
    split_by: Names = declare_columns(
        (),
        "Split by",
        "The column that holds the group, the time or the values; a group may take several.",
        cli_option="--split-by COL ...",
    )
    test_values: Names = declaration.declare_list(
        (),
        "Test on these values",
        "Rows with one of these values are held out.",
        cli_option="--test-values V ...",
    )
    test_file_name: str = declare_setting(
        "", "", "The name of the file to test on.", max_length=255
    )
    test_file_hash: str = declare_setting(
        "", "", "The SHA-256 of the file to test on.", pattern=declaration.SHA256_PATTERN
    )

    @property
    def frequency_columns(self) -> dict[str, str]:
        """The column of each frequency-weight setting that is in use, by setting name."""
        return {name: column for name in FREQUENCY_SETTINGS if (column := getattr(self, name))}


class SplitSettings(Settings):
    """The size and seed of the test set."""

    test_size: float = declare_setting(
        0.25,
        "Test share",
        "The share that is kept out of training; with none, all rows are fitted and scored.",
        ge=0,
        le=0.9,
        is_percent=True,
        steps=(0.0, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 0.9),
        cli_option="--test-size F",
    )
    split_seed: int = declare_setting(
        0, "Split seed", "Another number holds out other rows.", ge=0, le=declaration.MAX_SEED
    )
