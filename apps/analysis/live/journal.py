"""Saving a live session as it goes, so that a closed tab or a crash loses at most seconds."""

import os
from collections import defaultdict

from django.db import transaction

from apps.analysis import services
from apps.analysis.live.messages import Close, RefusedError, Start
from apps.analysis.models import Recording
from apps.registry.models import Model
from apps.teams.models import Membership
from webser.disk import require_room
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.timeline.stream import PEAKS_PER_SECOND, Segment
from webser.engine.timeline.summary import emotion_times, shares_of


def resumable(membership: Membership, start: Start) -> Recording | None:
    """The member's own live recording that a reconnecting client names."""
    mine = Recording.objects.filter(
        team=membership.team, user=membership.user, pk=start.resume or 0
    )
    return mine.select_for_update().first()


class Journal:
    @transaction.atomic
    def __init__(self, membership: Membership, model: Model, start: Start) -> None:
        earlier = resumable(membership, start)
        channels = list(range(start.channels))
        # The default model may have changed meanwhile, and a recording has only one.
        if (
            earlier is None
            or earlier.model_name != model.name
            or earlier.labels != model.manifest["labels"]
            or earlier.channels != channels
        ):
            earlier = services.new_recording(model, "Live", user=membership.user, channels=channels)
            services.rename(earlier, f"Live session {earlier.pk}")
            earlier.folder.mkdir(parents=True, exist_ok=True)
            if start.keep_audio:
                earlier.sound_path.touch()
        earlier.writer += 1
        earlier.save(update_fields=["writer"])
        self.recording = earlier
        self.offset = earlier.seconds
        self.keeps_audio = earlier.sound_path.exists()
        self._seconds_by_emotion: dict[str, float] = defaultdict(float)
        self._count(stored := services.segments_of(earlier))
        self.stored_until = {segment.channel: segment.end for segment in stored}
        """By channel. One may have got past the offset while the other's speech was still open."""
        # After a crash the files may be longer than the row says, which would shift all that follows.
        for path in map(earlier.peaks_path, channels):
            path.touch()
            os.truncate(path, round(self.offset * PEAKS_PER_SECOND))
        if self.keeps_audio:
            os.truncate(earlier.sound_path, 2 * len(channels) * round(self.offset * SPEECH_RATE))

    @transaction.atomic
    def append(
        self,
        segments: list[Segment],
        peaks: list[bytes],
        sound: bytes,
        *,
        seconds: float,
        last: bool,
    ) -> None:
        """`seconds` is how much has been dealt with for good: a reconnection carries on from there."""
        recording = self.recording
        recording.seconds = self.offset + seconds
        row = Recording.objects.filter(pk=recording.pk)
        if not row.filter(writer=recording.writer).update(seconds=recording.seconds):
            if row.exists():
                raise RefusedError(Close.REPLACED, "Another connection has resumed this stream.")
            raise RefusedError(Close.DELETED, "The recording was deleted, so nothing is saved.")
        services.add_segments(recording, segments)
        for channel, outline in enumerate(peaks):
            with recording.peaks_path(channel).open("ab") as file:
                file.write(outline)
        if sound:
            require_room(len(sound))
            with recording.sound_path.open("ab") as file:
                file.write(sound)
        if last and not recording.seconds:
            row.delete()
        elif segments:
            self._count(segments)
            recording.shares = list(shares_of(self._seconds_by_emotion.items()).items())
            recording.save(update_fields=["shares"])

    def _count(self, segments: list[Segment]) -> None:
        """Keep running totals, so that saving takes no longer in the tenth hour than in the first."""
        for emotion, seconds in emotion_times(segments):
            self._seconds_by_emotion[emotion] += seconds
