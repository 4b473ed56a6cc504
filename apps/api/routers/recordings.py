"""Recordings and their timelines."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from ninja import Field, Query, Router, Schema
from ninja.pagination import paginate
from pydantic import AwareDatetime, BaseModel

from apps.analysis import corrections, services
from apps.analysis.models import Recording
from apps.analysis.views import export_download, table_download
from apps.api.auth import member
from apps.api.schemas import Body, Id, JobOut, Paging
from apps.jobs.models import State
from apps.registry import services as registry
from apps.teams.access import TeamRequest, owned
from apps.uploads import services as uploads
from webser.engine.errors import WebserError
from webser.engine.records import Text
from webser.engine.timeline.exports import document
from webser.engine.timeline.options import MAX_SPEAKERS
from webser.engine.timeline.stream import Segment
from webser.engine.timeline.summary import Speaker
from webser.engine.timeline.tables import Per
from webser.engine.timeline.turn_files import TurnFile, checked_turn

router = Router(tags=["speech"])

Reference = Annotated[Text, Field(max_length=200, description="Your own, to find it by.")]


class Listening(BaseModel):
    model: Text = ""
    channels: Text = "auto"
    speakers: Annotated[int, Field(ge=1, le=MAX_SPEAKERS)] | Literal["auto"] = "auto"
    frame_seconds: float | None = None
    voice: bool = Field(False, description="Whether to measure pitch, loudness and pauses too.")


class TurnIn(Body):
    start: float
    end: float
    speaker: Text
    file: Text = Field("", description="Needed if the upload has several.")


class AnalysisIn(Listening, Body):
    upload: Id
    turns: list[TurnIn] = Field([], description="Who speaks when, in place of `speakers`.")
    keep_audio: bool = Field(True, description="Without it, only the timeline is kept.")
    reference: Reference = ""


class SegmentChange(Body):
    number: Id = Field(description="Its place among the segments, from 0.")
    emotion: Text | None = Field(None, description="Empty gives the model's label back.")
    speaker: Text | None = None


class Changes(Body):
    name: Text | None = None
    reference: Reference | None = None
    speakers: dict[Text, Text] = Field({}, description="New names by old. Equal ones merge.")
    segments: list[SegmentChange] = Field([])


class Search(BaseModel):
    q: Text = Field("", description="Part of a name, or a whole reference.")
    model: Text = ""
    reference: Text | None = None
    state: State | None = Field(None, description="Of its job.")
    since: AwareDatetime | None = None
    before: AwareDatetime | None = None

    def among(self, request: TeamRequest) -> QuerySet[Recording]:
        wanted = {
            "reference": self.reference,
            "job__state": self.state,
            "created__gte": self.since,
            "created__lt": self.before,
        }
        found = services.search(request.team, text=self.q, model=self.model)
        return found.filter(**{name: value for name, value in wanted.items() if value is not None})


class Found(Schema):
    notes: list[str] = Field(description="What was lost or left out.")
    speakers: list[Speaker]
    segments: list[Segment]


class TimelineOut(Found):
    file: str
    model: str
    seconds: float


class ListedRecording(Schema):
    id: int
    name: str
    reference: str
    model: str = Field(validation_alias="model_name")
    created: datetime
    seconds: float
    is_live: bool
    job: JobOut | None


class RecordingOut(Found, ListedRecording):
    pass


def _whole(recording: Recording) -> dict[str, Any]:
    found = document(services.analysis_of(recording), recording.name, recording.model_name)
    return found | vars(recording) | {"is_live": recording.is_live, "job": recording.job}


@router.post("/recordings", response=list[RecordingOut], auth=member)
def analyze(request: TeamRequest, body: AnalysisIn) -> Any:
    """Queue a timeline for each file of an upload."""
    model = registry.choose(request.team, body.model)
    upload = uploads.mine(request.membership, body.upload)
    turns = TurnFile(
        (turn.file, checked_turn(turn.start, turn.end, turn.speaker, f"Turn {number}"))
        for number, turn in enumerate(body.turns)
    )
    options = body.model_dump(exclude={"model", "upload", "turns"})
    started = services.start_analyses(model, upload, turns=turns if body.turns else None, **options)
    return list(map(_whole, started))


@router.get("/recordings", response=list[ListedRecording])
@paginate(Paging)
def recordings(request: TeamRequest, search: Query[Search]) -> Any:
    """Newest first, without their timelines."""
    return search.among(request)


@router.get("/recordings/table.csv")
def table(request: TeamRequest, search: Query[Search], per: Per = "segment") -> HttpResponse:
    """One CSV of all the recordings that are found."""
    return table_download(search.among(request), per)


@router.get("/recordings/{int:pk}", response=RecordingOut)
def recording(request: TeamRequest, pk: int) -> Any:
    return _whole(owned(request.team, Recording, pk))


@router.get("/recordings/{int:pk}/export")
def export(
    request: TeamRequest,
    pk: int,
    format: Literal["csv", "json", "vtt", "txt", "TextGrid", "rttm"] = "csv",  # noqa: A002
) -> HttpResponse:
    return export_download(owned(request.team, Recording, pk), format)


@router.patch("/recordings/{int:pk}", response=RecordingOut, auth=member)
def change(request: TeamRequest, pk: int, body: Changes) -> Any:
    """All of the changes are made, or none. Segments are changed before speakers are renamed."""
    recording = owned(request.team, Recording, pk)
    with transaction.atomic():
        if body.name is not None:
            services.rename(recording, body.name)
        if body.reference is not None:
            recording.reference = body.reference
            recording.save(update_fields=["reference"])
        rows = list(recording.segment_set.all()) if body.segments else []
        for each in body.segments:
            if each.number >= len(rows):
                raise WebserError(f"There is no segment {each.number}. They count from 0.")
            corrections.change(rows[each.number], label=each.emotion, speaker=each.speaker)
        services.summarise(recording)
        corrections.rename_speakers(recording, body.speakers)
    return _whole(recording)


@router.delete("/recordings/{int:pk}", response={204: None}, auth=member)
def delete(request: TeamRequest, pk: int) -> None:
    """With its audio. Its job is cancelled if that is still running."""
    services.delete_recording(owned(request.team, Recording, pk))
