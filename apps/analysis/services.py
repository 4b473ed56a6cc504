"""Analysing recordings, and keeping and exporting their timelines."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.analysis.models import Recording, Segment
from apps.jobs.bulk import create_in_batches
from apps.jobs.services import cancel, enqueue
from apps.registry.models import Model
from apps.teams.models import Team
from apps.uploads import services as uploads
from apps.uploads.models import Upload
from webser.engine.errors import WebserError
from webser.engine.sheets import to_csv
from webser.engine.text import tidy
from webser.engine.timeline import exports, stream
from webser.engine.timeline.options import SpeakerCount, check_options
from webser.engine.timeline.summary import Analysis, time_shares
from webser.engine.timeline.tables import Per, Table
from webser.engine.timeline.turn_files import TurnFile
from webser.engine.timeline.turns import Turn

MAX_NAME_LENGTH = 500

_COLUMNS = {"start", "end", "channel", "speaker", "voice"}
"""The fields of a segment that have columns of their own."""


def new_recording(model: Model, name: str, **fields: object) -> Recording:
    labels = model.manifest["labels"]
    return Recording.objects.create(
        team_id=model.team_id, name=name, model_name=model.name, labels=labels, **fields
    )


@transaction.atomic
def start_analysis(
    model: Model,
    path: Path,
    *,
    channels: str = "auto",
    speakers: SpeakerCount = "auto",
    turns: Sequence[Turn] = (),
    frame_seconds: float | None = None,
    voice: bool = False,
    keep_audio: bool = True,
    reference: str = "",
    upload: Upload | None = None,
) -> Recording:
    options: dict[str, Any] = {
        "channels": tidy(channels),
        "speakers": speakers,
        "turns": turns,
        "frame_seconds": frame_seconds,
    }
    check_options(**options)
    # Workers may have the data folder mounted elsewhere.
    place = path.relative_to(upload.folder) if upload else path.resolve()
    name = tidy(place.as_posix() if upload else path.name)
    recording = new_recording(model, name, reference=reference)
    recording.job = enqueue(
        model.team,
        "analyze",
        f"Analyse {recording}",
        link=recording.get_absolute_url(),
        recording=recording.pk,
        reference=reference or None,
        model=model.pk,
        upload=upload.pk if upload else None,
        path=str(place),
        voice=voice,
        keep_audio=keep_audio,
        **options,
    )
    recording.save()
    return recording


@transaction.atomic
def start_analyses(
    model: Model, upload: Upload, *, turns: TurnFile | None = None, **options: Any
) -> list[Recording]:
    """One recording per uploaded file. The options are those of `start_analysis`."""
    paths, recordings = uploads.seal(upload), []
    for path in paths:
        name = path.relative_to(upload.folder).as_posix()
        own = turns.of(name, alone=len(paths) == 1) if turns else []
        recordings.append(start_analysis(model, path, upload=upload, turns=own, **options))
    return recordings


def search(team: Team, *, text: str = "", model: str = "") -> QuerySet[Recording]:
    """`text` may be part of a name, or a whole reference."""
    found = team.recording_set.select_related("job")
    if text := tidy(text):
        found = found.filter(Q(name__icontains=text) | Q(reference=text))
    return found.filter(model_name=tidy(model)) if model else found


def rename(recording: Recording, name: str) -> None:
    if not 0 < len(name := tidy(name)) <= MAX_NAME_LENGTH:
        raise WebserError(f"Give the recording a name of 1 to {MAX_NAME_LENGTH} characters.")
    recording.name = name
    recording.save(update_fields=["name"])


@transaction.atomic
def delete_recording(recording: Recording) -> None:
    """With its job's scratch files, and the uploaded file if that has not been analysed."""
    if job := recording.job:
        cancel(job)
        job.delete()
        uploads.release(job)
    recording.delete()


def delete_expired() -> None:
    """Delete the recordings that are older than their team keeps them."""
    for team in Team.objects.exclude(recording_days=None):
        horizon = timezone.now() - timedelta(days=team.recording_days or 0)
        for recording in team.recording_set.filter(created__lt=horizon):
            delete_recording(recording)


def add_segments(recording: Recording, segments: Iterable[stream.Segment]) -> None:
    create_in_batches(
        Segment(
            recording=recording,
            answer=segment.model_dump(exclude=_COLUMNS | {"model_emotion"}),
            **segment.model_dump(include=_COLUMNS),
        )
        for segment in segments
    )


def segments_of(recording: Recording) -> list[stream.Segment]:
    """With users' own labels in place of the model's."""
    segments = []
    for row in recording.segment_set.values("answer", "correction", *_COLUMNS):
        label = row.pop("correction")
        segment = stream.Segment(**row.pop("answer") | row).in_order(recording.labels)
        segments.append(segment.corrected(label) if label else segment)
    return segments


def analysis_of(recording: Recording) -> Analysis:
    return Analysis(recording.seconds, recording.labels, segments_of(recording), recording.notes)


def summarise(recording: Recording) -> None:
    """Store the shares that lists of recordings show."""
    recording.shares = list(time_shares(segments_of(recording)).items())
    recording.save(update_fields=["shares"])


def export(recording: Recording, form: str) -> str:
    return exports.write(
        form, analysis_of(recording), file=recording.name, model=recording.model_name
    )


def table(recordings: QuerySet[Recording], per: Per) -> str:
    """One CSV of many recordings, oldest first. Those that share a name get their numbers added."""
    oldest_first = list(recordings.select_related("job").order_by("pk"))
    firsts = (each.segment_set.values_list("answer", flat=True).first() for each in oldest_first)
    ratings = {name for answer in firsts if answer for name in answer.get("ratings") or ()}
    labels = dict.fromkeys(label for each in oldest_first for label in each.labels)
    layout, uses = Table(per, list(labels), sorted(ratings)), Counter(map(str, oldest_first))

    def rows(recording: Recording) -> list[list[Any]]:
        name = f"{recording} #{recording.pk}" if uses[recording.name] > 1 else recording.name
        about = {"file": name, "model": recording.model_name}
        if not recording.channels and (job := recording.job):
            return layout.failure(error=job.error or f"Its job is {job.state}.", **about)
        return layout.rows(analysis_of(recording), **about)

    return to_csv(chain([layout.header], chain.from_iterable(map(rows, oldest_first))))
