"""The settings of the model and its training."""

from logreg_core.experiment.declaration import Settings, declare_setting
from logreg_core.limits import MAX_ROWS

_PENALTY_STEPS = (0.0, 1e-5, 1e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)


class ModelSettings(Settings):
    """The model, and how it is trained."""

    loss: str = declare_setting(
        "logistic",
        "Model",
        "What turns the score into an output, and how mistakes are charged.",
        options={
            "logistic": "Logistic regression",
            "adaline": "Adaline",
            "sigmoid-squared": "Sigmoid with squared error",
        },
    )
    solver: str = declare_setting(
        "gradient-descent",
        "Solver",
        "How the weights are found.",
        options={"gradient-descent": "Gradient descent", "newton": "Newton's method"},
    )
    degree: int = declare_setting(
        1,
        "Polynomial degree",
        "Above 1, powers and products let the boundary curve.",
        ge=1,
        le=10,
        steps=range(1, 11),
        cli_option="--degree N",
    )
    scale: bool = declare_setting(
        True, "Scale the features", "Give each term mean 0 and deviation 1 before training."
    )
    l2: float | None = declare_setting(
        None,
        "L2 penalty",
        "Pulls weights towards 0; “auto” is none unless the classes separate.",
        ge=0,
        le=1e6,
        steps=(None, *_PENALTY_STEPS, 10.0),
        cli_option="--l2 X",
    )
    l1: float = declare_setting(
        0.0,
        "L1 penalty",
        "Sets the weights that help least to exactly 0.",
        ge=0,
        le=1e6,
        steps=_PENALTY_STEPS,
    )
    learning_rate: float | None = declare_setting(
        None,
        "Learning rate",
        "The length of each step; “auto” cannot diverge.",
        gt=0,
        le=1e6,
        steps=(None, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0),
    )
    batch_size: int | None = declare_setting(
        None,
        "Batch size",
        "Rows behind each step: all is batch descent, 1 is stochastic.",
        ge=1,
        le=MAX_ROWS,
        none_label="all rows",
        steps=(None, 1, 4, 16, 32, 64, 256, 1024),
    )
    max_epochs: int = declare_setting(
        2000,
        "Most epochs",
        "Training stops here if it has not converged before.",
        ge=1,
        le=100_000,
        steps=(1, 5, 20, 100, 500, 2000, 5000, 20_000, 100_000),
    )
    firth: bool | None = declare_setting(
        None,
        "Firth's fit",
        "Finite weights and intervals on separated classes; at first, used if a file needs it.",
        legacy_defaults={1: False},
        cli_option="--firth",
    )
    multiclass: str = declare_setting(
        "ova",
        "Strategy",
        "How a model for two classes is extended to more.",
        options={"ova": "One-vs-all", "ovo": "One-vs-one", "softmax": "Softmax"},
    )
