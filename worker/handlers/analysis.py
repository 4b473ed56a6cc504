"""Making a recording's timeline."""

from pathlib import Path

from apps.analysis.models import Recording
from apps.analysis.services import add_segments, summarise
from apps.jobs.lease import Lease
from apps.registry.models import Model
from apps.registry.services import classifier_of
from apps.uploads.services import still_there
from webser.engine.progress import within
from webser.engine.sound.pcm import to_pcm16
from webser.engine.timeline.recording import analyze
from webser.engine.timeline.turns import Turn


def analyze_recording(lease: Lease) -> None:
    job, payload = lease.job, lease.job.payload
    classifier = classifier_of(job.subject(Model))
    path = still_there(job).folder / payload["path"] if payload["upload"] else Path(payload["path"])
    fetching = 0 if classifier.pipeline.front_end.ready() else 0.5
    classifier.pipeline.front_end.prepare(within(lease.progress, 0, fetching))
    job.folder.mkdir(parents=True, exist_ok=True)
    sound = job.folder / f"sound-{job.attempt}.pcm"
    keeps_audio = payload.get("keep_audio", True)
    with sound.open("wb") as file:
        analysis = analyze(
            classifier,
            path,
            channels=payload["channels"],
            speakers=payload.get("speakers", "auto"),
            turns=[Turn(*turn) for turn in payload.get("turns", ())],
            frame_seconds=payload["frame_seconds"],
            voice=payload.get("voice", False),
            keep=(lambda samples: file.write(to_pcm16(samples))) if keeps_audio else None,
            progress=within(lease.progress, fetching, 1),
        )
    with lease.finishing():
        recording = job.subject(Recording)
        recording.seconds, recording.channels = analysis.seconds, list(analysis.peaks)
        recording.notes = analysis.notes
        recording.save(update_fields=["seconds", "channels", "notes"])
        add_segments(recording, analysis.segments)
        summarise(recording)
        recording.folder.mkdir(parents=True, exist_ok=True)
        for channel, peaks in analysis.peaks.items():
            recording.peaks_path(channel).write_bytes(peaks)
        if keeps_audio:
            sound.replace(recording.sound_path)
