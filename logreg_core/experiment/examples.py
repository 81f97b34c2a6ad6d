"""The built-in data sources, each with initial settings under which training converges."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class StoryFeature:
    """The name and units of one generated feature of a `Story`."""

    name: str
    center: float  # the midpoint between the classes
    scale: float  # multiplies the generated coordinates, which span about ±3


@dataclass(frozen=True)
class Story:
    """A synthetic scenario with class imbalance and unequal error costs."""

    title: str
    target: str
    classes: tuple[str, str]  # negative, positive
    features: tuple[StoryFeature, StoryFeature]
    positive_noun: str  # the plural noun for positive rows
    false_negative_effect: str  # the consequence of a false negative
    false_positive_effect: str  # the consequence of a false positive
    prevalence: float
    noise: float
    seed: int = 1


STORIES = {
    "fraud": Story(
        "Card fraud",
        "Payment",
        ("Honest", "Fraud"),
        (StoryFeature("Amount ($)", 240, 50), StoryFeature("Distance from home (km)", 70, 16)),
        "frauds",
        false_negative_effect="the thief is paid",
        false_positive_effect="a good card is blocked",
        prevalence=0.2,
        noise=0.6,
        seed=7,
    ),
    "screening": Story(
        "Diabetes screening",
        "Patient",
        ("Healthy", "Diabetic"),
        (StoryFeature("Blood sugar (mg/dL)", 118, 12), StoryFeature("Body mass index", 29, 3)),
        "diabetic patients",
        false_negative_effect="illness goes untreated",
        false_positive_effect="one more blood test",
        prevalence=0.12,
        noise=0.5,
        seed=7,
    ),
    "spam": Story(
        "Spam filter",
        "Message",
        ("Wanted", "Spam"),
        (StoryFeature("Capital letters (%)", 16, 3.5), StoryFeature("Sales words in 1,000", 28, 6)),
        "spam messages",
        false_negative_effect="one more to delete",
        false_positive_effect="a real letter is lost",
        prevalence=0.3,
        noise=0.45,
    ),
    "engines": Story(
        "Engine checks",
        "Engine",
        ("Sound", "Failing"),
        (StoryFeature("Vibration (mm/s)", 7, 1.2), StoryFeature("Oil temperature (°C)", 104, 6)),
        "failing engines",
        false_negative_effect="a breakdown at sea",
        false_positive_effect="a day in the dock",
        prevalence=0.08,
        noise=0.4,
    ),
}
DEFAULT_STORY = "fraud"


@dataclass(frozen=True)
class Example:
    """A built-in data source, and the `settings` that it opens with."""

    title: str
    settings: Mapping[str, Any] = field(default_factory=dict)


def _build_story_example(story: Story) -> Example:
    """Return the `Example` that opens `story` with its prevalence, noise and seed."""
    settings = {"positive_share": story.prevalence, "noise": story.noise, "seed": story.seed}
    return Example(story.title, settings)


GENERATORS = {
    **{name: _build_story_example(story) for name, story in STORIES.items()},
    "blobs": Example("Overlapping blobs"),
    "separable": Example("Separable", {"l2": 0.01}),
    "imbalanced": Example("Imbalanced", {"size": 4000, "positive_share": 0.01, "noise": 0.75}),
    "moons": Example("Moons", {"degree": 3, "l2": 0.003, "max_epochs": 5000}),
    "circles": Example("Circles", {"degree": 2, "l2": 0.003}),
    "xor": Example("XOR", {"degree": 2, "l2": 0.003}),
    "spirals": Example("Spirals", {"degree": 5, "l2": 0.001, "max_epochs": 20_000}),
    "outliers": Example("Blobs with outliers", {"noise": 0.35, "l2": 0.001}),
    "blank": Example("Blank: draw your own", {"l2": 0.003}),
}


def _build_sample_example(title: str, target: str, positive: str, *features: str) -> Example:
    """Return the `Example` for a bundled table that predicts `positive` against the rest."""
    settings = {"target": target, "positive": positive, "features": features, "one_vs_rest": True}
    return Example(title, settings)


# Each is a file in data/, and is credited in export/attribution.py.
SAMPLES = {
    "penguins": _build_sample_example(
        "Palmer penguins", "species", "Adelie", "flipper length (mm)", "bill depth (mm)"
    ),
    "iris": _build_sample_example(
        "Iris", "species", "virginica", "sepal length (cm)", "sepal width (cm)"
    ),
    "wine": _build_sample_example("Wine", "cultivar", "Barolo", "alcohol", "malic acid"),
    "breast-cancer": _build_sample_example(
        "Breast cancer", "diagnosis", "malignant", "mean radius", "mean texture"
    ),
    "election": _build_sample_example(
        "1996 US election", "vote", "Dole", "age", "self, left to right (1-7)"
    ),
}
EXAMPLES = GENERATORS | SAMPLES
