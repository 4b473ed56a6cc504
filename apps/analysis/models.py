"""Timelines of recordings and of live sessions, and the takes that teach a model one voice."""

from functools import cached_property
from pathlib import Path

from django.db import models

from apps.jobs.models import Job, lease_horizon
from apps.teams.models import Team, TeamOwned, User, owns_files


class Recording(TeamOwned):
    name = models.TextField()
    reference = models.CharField(
        max_length=200, blank=True, db_index=True, help_text="An API caller's own."
    )
    user = models.ForeignKey(
        User, models.SET_NULL, null=True, help_text="Who may resume it, if it is live."
    )
    job = models.OneToOneField(Job, models.SET_NULL, null=True)
    model_name = models.CharField(max_length=100)
    labels = models.JSONField()
    seconds = models.FloatField(default=0)
    channels = models.JSONField(default=list, help_text="Those that have a lane.")
    shares = models.JSONField(default=list)
    notes = models.JSONField(default=list, help_text="What was lost or left out, in sentences.")
    writer = models.IntegerField(default=0, help_text="Only its latest live connection may write.")

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return self.name

    @property
    def sound_path(self) -> Path:
        """16-bit samples at 16 kHz, with the lanes interleaved. Absent unless the sound was kept."""
        return self.folder / "sound.pcm"

    def peaks_path(self, channel: int) -> Path:
        return self.folder / f"peaks-{channel}"

    @cached_property
    def is_live(self) -> bool:
        """Whether a stream is still adding to it."""
        return self.job_id is None and self.seat_set.filter(seen__gte=lease_horizon()).exists()


class Segment(models.Model):
    recording = models.ForeignKey(Recording, models.CASCADE)
    start = models.FloatField()
    end = models.FloatField()
    channel = models.IntegerField()
    speaker = models.CharField(max_length=100, default="Speaker 1")
    voice = models.JSONField(null=True, help_text="The engine's `Voice`, if that was measured.")
    answer = models.JSONField(help_text="What the model said: the engine's `Answer`.")
    correction = models.CharField(max_length=100, blank=True, help_text="A user's own label.")

    class Meta:
        ordering = ("start", "channel", "pk")

    def __str__(self) -> str:
        return f"{self.answer['emotion']} at {self.start:.1f} s"


class Seat(models.Model):
    """A live stream's place among those that all the web processes serve at once."""

    team = models.ForeignKey(Team, models.CASCADE)
    user = models.ForeignKey(User, models.CASCADE)
    recording = models.ForeignKey(Recording, models.SET_NULL, null=True)
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return f"Seat {self.pk}"


class VoiceTake(TeamOwned):
    """One sentence in one emotion. Only its speaker can hear or delete it."""

    user = models.ForeignKey(User, models.CASCADE)
    emotion = models.CharField(max_length=100)
    sentence = models.IntegerField()

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["team", "user", "emotion", "sentence"], name="one_take"
            ),
        )

    def __str__(self) -> str:
        return f"{self.emotion} {self.sentence}"

    @property
    def path(self) -> Path:
        return self.folder / "take.wav"


owns_files(Recording)
owns_files(VoiceTake)
