"""Shapes that several topics of the API share. Scores are fractions, and times are seconds."""

from typing import Annotated, Any

from ninja import Field, Schema
from ninja.pagination import LimitOffsetPagination
from pydantic import BaseModel, ConfigDict

Id = Annotated[int, Field(ge=0, lt=2**63)]


class Body(BaseModel):
    """What a request sends as JSON. A misspelt field is refused, where a Schema would drop it."""

    model_config = ConfigDict(extra="forbid")


class Paging(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=1_000)
        offset: int = Field(0, ge=0, lt=2**31)


class JobOut(Schema):
    id: int
    kind: str
    title: str
    state: str = Field(description="queued, running, asking, done, failed or cancelled")
    stage: str
    progress: float
    seconds_left: float | None
    error: str
    result: dict[str, Any]
