"""Runs, their results and every prediction. A result stays whole when its model or corpus goes."""

from pathlib import Path
from typing import Any

from django.db import models

from apps.corpora.models import Clip, Corpus
from apps.jobs.models import Job
from apps.registry.models import Model
from apps.teams.models import TeamOwned, owns_files
from webser.engine.data.augmentation import STRESSES
from webser.engine.experiments.evaluation import PROTOCOLS


class Run(TeamOwned):
    name = models.CharField(max_length=100)
    recipe = models.CharField(max_length=50)
    spec = models.JSONField(help_text="All that is needed to run it again.")
    corpora = models.ManyToManyField(Corpus, related_name="runs")
    trained_on = models.TextField()
    paper = models.CharField(max_length=20, blank=True)
    job = models.OneToOneField(Job, models.SET_NULL, null=True)
    model = models.OneToOneField(Model, models.SET_NULL, null=True)
    curves = models.JSONField(default=list)
    warnings = models.JSONField(default=list)
    notes = models.TextField(blank=True)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return self.name

    @property
    def noise_path(self) -> Path:
        return self.folder / "noise"

    @property
    def folds_path(self) -> Path:
        return self.folder / "folds.csv"


class Result(TeamOwned):
    """One model on one test set."""

    run = models.ForeignKey(Run, models.CASCADE, null=True)
    model = models.ForeignKey(Model, models.SET_NULL, null=True)
    name = models.CharField(max_length=100)
    recipe = models.CharField(max_length=50)
    trained_on = models.TextField()
    tested_on = models.TextField()
    layout = models.CharField(
        max_length=20, blank=True, help_text="Of the test corpus, if it is one."
    )
    protocol = models.CharField(max_length=20, choices=PROTOCOLS)
    stress = models.CharField(max_length=20, choices=STRESSES, blank=True)
    held_out = models.BooleanField(
        help_text="From the run's folds, rather than from its final model."
    )
    clips = models.IntegerField()
    classes = models.IntegerField()
    uar = models.FloatField()
    accuracy = models.FloatField()
    macro_f1 = models.FloatField()
    scores = models.JSONField()
    warnings = models.JSONField(default=list)
    left_out = models.JSONField(default=dict)

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.name} on {self.tested_on}"

    @property
    def matrix(self) -> dict[str, Any]:
        return {key: self.scores[key] for key in ("labels", "confusion")}


class Prediction(models.Model):
    result = models.ForeignKey(Result, models.CASCADE)
    clip = models.ForeignKey(Clip, models.SET_NULL, null=True)
    name = models.TextField()
    digest = models.CharField(max_length=32)
    origin = models.CharField(max_length=100)
    speaker = models.CharField(max_length=100)
    fold = models.IntegerField()
    truth = models.CharField(max_length=100)
    predicted = models.CharField(max_length=100)
    confidence = models.FloatField()
    probabilities = models.JSONField(help_text="In the order of the result's labels.")

    def __str__(self) -> str:
        return self.name


owns_files(Run)
