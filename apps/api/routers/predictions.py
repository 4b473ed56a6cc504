"""The emotions of short files, answered at once."""

import threading
from typing import Any

from ninja import File, Query, Router, UploadedFile
from ninja.errors import HttpError

from apps.api.routers.recordings import Listening, TimelineOut
from apps.registry import services as registry
from apps.registry.models import Model
from apps.registry.names import STARTER
from apps.teams.access import TeamRequest
from webser.engine.limits import max_clip_seconds
from webser.engine.model.answer import FileAnswer
from webser.engine.model.classifier import Classifier, describe_clip
from webser.engine.parallel import core_count, thread_map
from webser.engine.timeline import recording
from webser.engine.timeline.exports import document
from webser.engine.timeline.turn_files import read_turns
from webser.engine.timeline.voices import ENCODER

router = Router(tags=["speech"])


# Each request has a thread of its own, and each clip takes a core and up to 100 MB.
_PREDICTING = threading.Semaphore(core_count())


class Prediction(FileAnswer):
    model: str


def _ready(model: Model) -> Classifier:
    classifier = registry.classifier_of(model)
    if not classifier.pipeline.front_end.ready():
        job = registry.start_preparing(model)
        raise HttpError(
            503,
            f"The model's encoder is being fetched by job {job.pk}. Try again when that is done.",
        )
    return classifier


@router.post("/predict", response=list[Prediction])
def predict(request: TeamRequest, files: File[list[UploadedFile]], model: str = "") -> Any:
    """The emotion of each clip, for up to 16 MB of clips at a time. Nothing is kept."""
    chosen = registry.choose(request.team, model)
    classifier = _ready(chosen)

    def describe(file: UploadedFile) -> Prediction:
        with _PREDICTING:
            answer = describe_clip(classifier, str(file.name), file)
        return Prediction(model=chosen.name, **dict(answer))

    return list((thread_map if len(files) > 1 else map)(describe, files))


@router.post("/analyze", response=TimelineOut)
def analyze_now(
    request: TeamRequest,
    asked: Query[Listening],
    file: File[UploadedFile],
    turns: File[UploadedFile | None] = None,
) -> Any:
    """The timeline of one file of up to 16 MB and 5 minutes. Nothing is kept."""
    if len(request.FILES.getlist("file")) > 1:
        raise HttpError(422, "Send one file at a time.")
    chosen, name = registry.choose(request.team, asked.model), str(file.name)
    given = read_turns(str(turns.name), turns.read()).of(name, alone=True) if turns else []
    classifier = _ready(chosen)
    if asked.speakers != 1 and not given and not asked.frame_seconds and not ENCODER.ready():
        # The starter's encoder is the one that tells voices apart.
        _ready(registry.choose(request.team, STARTER))
    with _PREDICTING:
        analysis = recording.analyze(
            classifier,
            file,
            turns=given,
            max_seconds=max_clip_seconds(),
            **asked.model_dump(exclude={"model"}),
        )
    return document(analysis, name, chosen.name)
