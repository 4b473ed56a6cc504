"""What a model file says about itself."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Text = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]


class Source(BaseModel):
    """A corpus that a model was trained on. The model inherits its terms."""

    name: Text
    licence: Text = ""
    credit: Text = ""


class Score(BaseModel):
    """A score from the run that made a model, so that it travels with the file."""

    tested_on: Text
    protocol: Text
    clips: int
    uar: Annotated[float, Field(ge=0, le=1)]


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: Literal[1] = 1
    recipe: Text
    settings: dict[Text, bool | int | float]
    labels: Annotated[list[Text], Field(min_length=2, max_length=1_000)]
    """In the order of the probabilities."""
    features: Text
    """The fingerprint of the pipeline that the model learnt from."""
    pretrained_sha256: Text = ""
    sources: list[Source] = []
    scores: list[Score] = []
    clips: int = 0
    voices: list[Text] = []
    """The training speakers, by which a later test is known to be on unseen ones."""
    unsure_below: Annotated[float, Field(ge=0, le=1)] = 0
    seed: int = 0
    device: Text = "CPU"
    versions: dict[Text, Text] = {}
