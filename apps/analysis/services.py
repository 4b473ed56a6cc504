"""Analysing recordings, keeping their timelines, and learning from corrections."""

import tempfile
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.analysis.models import Recording, Segment
from apps.corpora.models import Corpus
from apps.corpora.services import add_clips, create_corpus, delete_clips
from apps.jobs.bulk import create_in_batches
from apps.jobs.services import cancel, enqueue
from apps.registry.models import Model
from apps.teams.models import Team
from apps.ui.forms import clean_name
from apps.uploads import services as uploads
from apps.uploads.models import Upload
from webser.engine.corpora.ingest import store_sound
from webser.engine.corpora.records import Entry, Layout
from webser.engine.emotions import emotion_name
from webser.engine.errors import WebserError
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.pcm import from_pcm16
from webser.engine.text import tidy
from webser.engine.timeline import exports, stream
from webser.engine.timeline.summary import Analysis, time_shares

_PLACE = {"start", "end", "channel"}
"""The fields of a segment that have columns of their own."""
_CORRECTIONS = Layout("corrections", "Corrected segments")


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
    frame_seconds: float | None = None,
    keep_audio: bool = True,
    upload: Upload | None = None,
) -> Recording:
    stream.check_frame(frame_seconds)
    recording = new_recording(model, tidy(path.name))
    recording.job = enqueue(
        model.team,
        "analyze",
        f"Analyse {recording}",
        link=recording.get_absolute_url(),
        recording=recording.pk,
        model=model.pk,
        upload=upload.pk if upload else None,
        # Workers may have the data folder mounted elsewhere.
        path=str(path.relative_to(upload.folder) if upload else path.resolve()),
        channels=tidy(channels),
        frame_seconds=frame_seconds,
        keep_audio=keep_audio,
    )
    recording.save()
    return recording


@transaction.atomic
def start_analyses(model: Model, upload: Upload, **options: Any) -> list[Recording]:
    """One recording per uploaded file. The options are those of `start_analysis`."""
    return [start_analysis(model, path, upload=upload, **options) for path in uploads.seal(upload)]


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
            answer=segment.model_dump(exclude=_PLACE),
            **segment.model_dump(include=_PLACE),
        )
        for segment in segments
    )


def segments_of(recording: Recording) -> list[stream.Segment]:
    """What the model said. Corrections are kept apart from that."""
    return [
        stream.Segment(**row.pop("answer"), **row).in_order(recording.labels)
        for row in recording.segment_set.values("answer", *_PLACE)
    ]


def summarise(recording: Recording) -> None:
    recording.shares = list(time_shares(segments_of(recording)).items())
    recording.save(update_fields=["shares", "seconds", "channels"])


def export(recording: Recording, form: str) -> str:
    analysis = Analysis(recording.seconds, recording.labels, segments_of(recording))
    return exports.write(form, analysis, file=recording.name, model=recording.model_name)


def correct(segment: Segment, label: str) -> None:
    segment.correction = emotion_name(clean_name(label, "emotion")) if label else ""
    segment.save(update_fields=["correction"])


@transaction.atomic
def add_corrections(recording: Recording, *, corpus_name: str, speaker: str) -> Corpus:
    """Make a clip of each segment that a user has labelled. Doing so again replaces those clips."""
    corrected = list(recording.segment_set.exclude(correction=""))
    if not corrected or not recording.sound_path.exists():
        raise WebserError(
            "Label at least one segment first. The recording's audio must have been kept."
        )
    name, speaker, lanes = (
        clean_name(corpus_name, "corpus"),
        clean_name(speaker, "speaker"),
        recording.channels,
    )
    prefix = f"recording {recording.pk}/"
    with (
        tempfile.TemporaryDirectory(dir=recording.folder) as scratch,
        recording.sound_path.open("rb") as file,
    ):
        store, sounds = Path(scratch) / "store", []
        for segment in corrected:
            first, last = (
                2 * len(lanes) * round(at * SPEECH_RATE) for at in (segment.start, segment.end)
            )
            file.seek(first)
            samples = from_pcm16(file.read(last - first))[
                lanes.index(segment.channel) :: len(lanes)
            ]
            who = f"{speaker[:90]} {segment.channel}" if len(lanes) > 1 else speaker
            entry = Entry(
                f"{prefix}{segment.channel}-{segment.start:.2f}.wav", segment.correction, who
            )
            sounds.append(store_sound(entry, samples, SPEECH_RATE, store))
        corpus = recording.team.corpus_set.filter(name=name).first() or create_corpus(
            recording.team, name, _CORRECTIONS
        )
        earlier = list(corpus.clip_set.filter(name__startswith=prefix).values_list("pk", flat=True))
        add_clips(corpus, sounds, store)
        if earlier:
            delete_clips(corpus, corpus.clip_set.filter(pk__in=earlier))
    return corpus
