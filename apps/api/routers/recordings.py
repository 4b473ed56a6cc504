"""Recordings and their timelines."""

from typing import Any

from ninja import Field, Router, Schema

from apps.analysis import services as analysis
from apps.analysis.models import Recording
from apps.analysis.services import segments_of
from apps.api.auth import member
from apps.api.schemas import Body, Id, JobOut
from apps.registry import services as registry
from apps.teams.access import TeamRequest, owned
from apps.uploads import services as uploads
from webser.engine.records import Text
from webser.engine.timeline.stream import Segment

router = Router(tags=["speech"])


class AnalysisIn(Body):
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


@router.post("/recordings", response=list[RecordingOut], auth=member)
def analyze(request: TeamRequest, body: AnalysisIn) -> Any:
    """Queue a timeline for each file of an upload."""
    model = registry.choose(request.team, body.model)
    upload = uploads.mine(request.membership, body.upload)
    return analysis.start_analyses(model, upload, **body.model_dump(exclude={"model", "upload"}))


@router.get("/recordings/{int:pk}", response=RecordingOut)
def recording(request: TeamRequest, pk: int) -> Any:
    return owned(request.team, Recording, pk)
