"""What a model says about itself: all that is needed to serve it, as plain values."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from webser.engine.data.speakers import Speaker
from webser.engine.features.pipeline import Pipeline
from webser.engine.features.scaling import Scaling
from webser.engine.model.answer import Output, Scale
from webser.engine.records import Record, Text


class Source(Record):
    """A corpus that a model was trained on. The model inherits its terms."""

    name: Text
    licence: Text = ""
    credit: Text = ""
    plain: bool = False
    """Whether it served as plain speech, to learn what to ignore."""


class Score(Record):
    """A score from the run that made a model, so that it travels with the file."""

    tested_on: Text
    protocol: Text
    clips: int
    uar: Annotated[float, Field(ge=0, le=1)] | None = None
    rating: Text = ""
    """The rating that `ccc` is of. Empty for a test of emotions."""
    ccc: Annotated[float, Field(ge=-1, le=1)] | None = None


class Manifest(Record):
    format: Literal[2] = 2

    pipeline: Pipeline
    scaling: Scaling
    """Which arrays act on the features before the head does."""
    outputs: tuple[Output, ...] = ("probabilities",)
    """The names of the head's outputs, in order."""
    labels: Annotated[list[Text], Field(min_length=1, max_length=1_000)]
    """In the order of the probabilities."""
    ratings: Annotated[list[Scale], Field(max_length=1_000)] = []
    """In the order of the output `ratings`."""
    unsure_below: Annotated[float, Field(ge=0, le=1)] = 0
    linear_head: bool = False
    """Whether the head ends in one linear step, which can be taught a voice."""

    # The rest says where the model came from. Serving reads none of it.
    recipe: Annotated[Text, Field(max_length=50)]
    settings: dict[Text, bool | int | float]
    sources: list[Source] = []
    scores: list[Score] = []
    clips: int = 0
    plain_clips: int = 0
    speakers: list[Speaker] = []
    """By which a later test is known to be on unseen ones."""
    seed: int = 0
    device: Text = "CPU"
    versions: dict[Text, Text] = {}

    @field_validator("labels", "outputs")
    @classmethod
    def _each_once(cls, names: list[str]) -> list[str]:
        if not names or len(set(names)) < len(names):
            raise ValueError("each must be named once")
        return names

    @model_validator(mode="after")
    def _gives_what_it_names(self) -> Self:
        if bool(self.ratings) != ("ratings" in self.outputs):
            raise ValueError("its ratings and its outputs disagree")
        if len(self.labels) < 2 and not self.ratings:
            raise ValueError("a model needs two labels, or a rating")
        return self

    @property
    def emotions(self) -> list[str]:
        """The labels, unless it has learnt ratings alone."""
        return self.labels if len(self.labels) > 1 else []
