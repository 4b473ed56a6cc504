"""The emotion of short clips, answered at once."""

import threading
from typing import Any

from ninja import File, Router, UploadedFile
from ninja.errors import HttpError

from apps.registry import services as registry
from apps.teams.access import TeamRequest
from webser.engine.model.answer import FileAnswer
from webser.engine.model.classifier import describe_clip
from webser.engine.parallel import core_count, thread_map

router = Router(tags=["speech"])


# Each request has a thread of its own, and each clip takes a core and up to 100 MB.
_PREDICTING = threading.Semaphore(core_count())


@router.post("/predict", response=list[FileAnswer])
def predict(request: TeamRequest, files: File[list[UploadedFile]], model: str = "") -> Any:
    """The emotion of each clip, for up to 16 MB of clips at a time. Nothing is kept."""
    chosen = registry.choose(request.team, model)
    classifier = registry.classifier_of(chosen)
    if not classifier.pipeline.front_end.ready():
        job = registry.start_preparing(chosen)
        raise HttpError(
            503,
            f"The model's encoder is being fetched by job {job.pk}. Try again when that is done.",
        )

    def describe(file: UploadedFile) -> FileAnswer:
        with _PREDICTING:
            return describe_clip(classifier, str(file.name), file)

    return list((thread_map if len(files) > 1 else map)(describe, files))
