"""Corpora and their clips. The sound lies in the corpus's folder, named by its digest."""

from pathlib import Path

from django.db import models

from apps.teams.models import TeamOwned, owns_files
from webser.engine.corpora.ingest import stored_path
from webser.engine.corpora.public import PUBLIC_KEYS


class Corpus(TeamOwned):
    name = models.CharField(max_length=100)
    layout = models.CharField(max_length=20)
    choices = models.JSONField(default=dict, help_text="How its labels were last read.")
    licence = models.CharField(max_length=1000, blank=True)
    language = models.CharField(max_length=1000, blank=True)
    source = models.CharField(max_length=1000, blank=True)
    summary = models.JSONField(
        default=dict, help_text="Counts and health, renewed at every change."
    )

    state = models.CharField(
        max_length=16, blank=True, help_text="A hash of its clips and their labels."
    )

    class Meta:
        ordering = ("name",)
        verbose_name_plural = "corpora"
        constraints = (
            models.UniqueConstraint(fields=["team", "name"], name="corpus_name_in_team"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def origin(self) -> str:
        """Two imports of one public corpus share their speakers. Other corpora have their own."""
        return self.layout if self.layout in PUBLIC_KEYS else self.name


class Clip(models.Model):
    corpus = models.ForeignKey(Corpus, models.CASCADE)
    name = models.TextField()
    digest = models.CharField(max_length=32)
    emotion = models.CharField(
        max_length=100, blank=True, help_text="Empty if it has only ratings."
    )
    ratings = models.JSONField(
        default=dict, blank=True, help_text="By name, the mean over its raters."
    )
    judgements = models.JSONField(
        default=dict,
        blank=True,
        help_text="For each rating that several raters gave, their values.",
    )
    votes = models.JSONField(
        default=dict, blank=True, help_text="How many listeners heard each emotion."
    )
    rows = models.JSONField(
        default=list, blank=True, help_text="What its sheets said, so that it can be labelled anew."
    )
    origin = models.CharField(
        max_length=20, blank=True, help_text="The public corpus that it is from, if any."
    )
    split = models.CharField(
        max_length=5, blank=True, help_text="Its part in the official split: train, dev or test."
    )
    speaker = models.CharField(max_length=100, blank=True)
    sex = models.CharField(max_length=100, blank=True)
    seconds = models.FloatField()
    flag = models.CharField(
        max_length=10, blank=True, help_text="What the health report says of it."
    )
    fault = models.CharField(
        max_length=10, blank=True, help_text="What is wrong with the sound itself."
    )
    excluded = models.BooleanField(default=False)

    class Meta:
        ordering = ("pk",)
        indexes = tuple(
            models.Index(fields=["corpus", field])
            for field in ("digest", "emotion", "speaker", "flag")
        )

    def __str__(self) -> str:
        return self.name

    @property
    def file(self) -> str:
        """Its name without the times of a stretch."""
        return self.name.rpartition(" [")[0] if self.name.endswith(" s]") else self.name

    @property
    def path(self) -> Path:
        return stored_path(self.corpus.folder, self.digest)


class SkippedFile(models.Model):
    corpus = models.ForeignKey(Corpus, models.CASCADE)
    file = models.TextField()
    reason = models.TextField()

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.file


owns_files(Corpus)
