"""The shapes of what the API takes and gives. Scores are fractions, and times are seconds."""

from datetime import datetime
from typing import Annotated, Any

from ninja import Field, Schema
from ninja.pagination import LimitOffsetPagination

from apps.analysis.models import Recording
from apps.analysis.services import segments_of
from apps.corpora.models import Corpus
from apps.experiments.models import Run
from apps.registry.models import Model
from webser.engine.records import Text
from webser.engine.timeline.stream import Segment

Id = Annotated[int, Field(ge=0, lt=2**63)]


class Paging(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=1_000)
        offset: int = Field(0, ge=0, lt=2**31)


class JobOut(Schema):
    id: int
    title: str
    state: str = Field(description="queued, running, asking, done, failed or cancelled")
    stage: str
    progress: float
    seconds_left: float | None
    error: str
    result: dict[str, Any]


class UploadIn(Schema):
    size: int = Field(description="Of all the files together, in bytes.")
    files: int = 1
    fingerprint: Annotated[
        Text, Field(max_length=100, description="Give the same again to resume.")
    ] = ""


class UploadOut(Schema):
    id: int
    received: dict[str, int]


class CorpusIn(Schema):
    upload: Id
    name: Text
    add: bool = False
    fields: dict[Text, Text] = Field(
        {}, description="Where the labels are, if the layout is not recognised."
    )
    labels: dict[Text, Text] = Field({}, description="Labels to rename.")
    plain: bool = Field(
        False, description="Take every file as plain speech, which counts as neutral."
    )


class CorpusOut(Schema):
    id: int
    name: str
    licence: str
    language: str
    source: str
    clips: int = Field(alias="summary.clips")
    speakers: int = Field(alias="summary.speakers")
    warnings: list[str] = Field(alias="summary.warnings")
    emotions: dict[str, int]

    @staticmethod
    def resolve_emotions(corpus: Corpus) -> dict[str, int]:
        return dict(corpus.summary["emotions"])


class ModelOut(Schema):
    id: int
    name: str
    recipe: str
    is_default: bool
    labels: list[str]
    trained_on: str

    @staticmethod
    def resolve_labels(model: Model) -> list[str]:
        return list(model.manifest["labels"])


class EvaluationIn(Schema):
    corpus: Text
    stress: bool = False


class ResultOut(Schema):
    id: int
    model: str = Field(alias="name")
    recipe: str
    trained_on: str
    tested_on: str
    protocol: str = Field(
        description="speakers, corpus, random or seen. Compare scores within one only."
    )
    stress: str
    clips: int
    uar: float
    accuracy: float
    macro_f1: float


class RunOut(Schema):
    id: int
    name: str
    recipe: str
    trained_on: str
    created: datetime
    job: JobOut | None
    results: list[ResultOut]

    @staticmethod
    def resolve_results(run: Run) -> Any:
        return run.result_set.all()


class AnalysisIn(Schema):
    upload: Id
    model: Text = ""
    channels: Text = "auto"
    frame_seconds: float | None = None
    keep_audio: bool = Field(True, description="Without it, only the timeline is kept.")


class RecordingOut(Schema):
    id: int
    name: str
    seconds: float
    job: JobOut | None
    segments: list[Segment]

    @staticmethod
    def resolve_segments(recording: Recording) -> list[Segment]:
        return segments_of(recording)
