"""The settings that select or generate the data."""

from typing import Annotated

from pydantic import Field

from logreg_core.experiment.declaration import MAX_SEED, SHA256_PATTERN, Settings, declare_setting
from logreg_core.experiment.examples import EXAMPLES, GENERATORS, STORIES, Story
from logreg_core.limits import MAX_DRAWN_POINTS

MAX_GENERATED_CLASSES = 8
Coordinate = Annotated[float, Field(ge=-1e4, le=1e4)]
DrawnPoint = tuple[Coordinate, Coordinate, Annotated[int, Field(ge=0, lt=MAX_GENERATED_CLASSES)]]
MovedPoint = tuple[Annotated[int, Field(ge=0)], Coordinate, Coordinate]


class DataSettings(Settings):
    """The data source, the generator's parameters and the user's edits to its points."""

    source: str = declare_setting(
        "blobs",
        "Data",
        "Generated points, a real sample, or your own file.",
        options={name: example.title for name, example in EXAMPLES.items()} | {"file": "Your file"},
    )
    size: int = declare_setting(
        600,
        "Rows",
        "How many points to generate.",
        ge=20,
        le=1_000_000,
        steps=(20, 50, 100, 200, 400, 600, 1000, 2000, 4000, 10_000, 100_000, 1_000_000),
    )
    first_size: int | None = declare_setting(
        None,
        "",
        "The rows before their number was changed; those points stay as others come and go.",
        ge=20,
        le=1_000_000,
    )
    noise: float = declare_setting(
        0.5,
        "Noise",
        "How much the classes spread into each other.",
        ge=0,
        le=1,
        steps=[step / 20 for step in range(21)],
    )
    positive_share: float = declare_setting(
        0.5,
        "Share of positives",
        "How many of the points are of the positive, orange class.",
        ge=0.005,
        le=0.95,
        is_percent=True,
        steps=(0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    )
    flipped: float = declare_setting(
        0.0,
        "Flipped labels",
        "The share of points that are given a wrong class at random.",
        ge=0,
        le=0.5,
        is_percent=True,
        steps=(0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5),
    )
    classes: int = declare_setting(
        2,
        "Classes",
        "How many colours there are.",
        ge=2,
        le=MAX_GENERATED_CLASSES,
        steps=range(2, 9),
    )
    seed: int = declare_setting(
        1, "Seed", "Another number gives other points of the same shape.", ge=0, le=MAX_SEED
    )
    drawn: tuple[DrawnPoint, ...] = declare_setting(
        (), "", "The points that were drawn: x, y and colour.", max_length=MAX_DRAWN_POINTS
    )
    erased: tuple[Annotated[int, Field(ge=0)], ...] = declare_setting(
        (),
        "",
        "The erased points, numbered from 0, generated ones first.",
        max_length=MAX_DRAWN_POINTS,
    )
    moved: tuple[MovedPoint, ...] = declare_setting(
        (),
        "",
        "The generated points that were moved: number, x and y.",
        max_length=MAX_DRAWN_POINTS,
    )
    file_name: str = declare_setting("", "", "The uploaded file's name.", max_length=255)
    file_hash: str = declare_setting("", "", "The uploaded file's SHA-256.", pattern=SHA256_PATTERN)

    @property
    def is_generated(self) -> bool:
        """Whether the source is synthetic, including the blank canvas, and not a sample or file."""
        return self.source in GENERATORS

    @property
    def story(self) -> Story | None:
        """The synthetic scenario that `source` names, such as card fraud, or None."""
        return STORIES.get(self.source)

    @property
    def title(self) -> str:
        """The display name of the data source."""
        titles = {"file": self.file_name, "blank": "Your drawing"}
        if self.source in titles:
            return titles[self.source]
        return EXAMPLES[self.source].title + " (made-up data)" * self.is_generated
