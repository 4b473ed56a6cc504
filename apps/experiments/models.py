"""Runs, their results and every prediction. A result keeps its figures when its model or corpus goes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from django.db import models
from django.db.models.functions import Abs, Concat

from apps.corpora.models import Clip, Corpus
from apps.jobs.models import Job
from apps.registry.models import Model
from apps.teams.models import TeamOwned, owns_files
from webser.engine.data.augmentation import STRESSES
from webser.engine.experiments.evaluation import PROTOCOLS

METRICS = {"uar": "UAR", "accuracy": "Accuracy", "macro_f1": "Macro-F1"}
RATING_METRICS = {"ccc": "CCC", "correlation": "Correlation", "mean_error": "Mean error"}
_PLOTTED_CLIPS, _LISTED_CLIPS = 2_000, 20


def corpus_states(team_id: int) -> dict[int, str]:
    return dict(Corpus.objects.filter(team=team_id).values_list("pk", "state"))


def staleness(tested: Sequence[Mapping[str, Any]], states: Mapping[int, str]) -> str:
    """What has become of a result's corpora, in two words. Empty if they are as they were."""
    if any(each["id"] not in states for each in tested):
        return "corpus deleted"
    return "changed since" if any(states[each["id"]] != each["state"] for each in tested) else ""


def score_text(value: float, *, is_rating: bool) -> str:
    """Scores of emotions are shown in percent."""
    return f"{value:.3f}" if is_rating else f"{100 * value:.1f}"


def spread(values: Sequence[float]) -> dict[str, float]:
    return {"mean": fmean(values), "sd": stdev(values) if len(values) > 1 else 0}


class Run(TeamOwned):
    name = models.CharField(max_length=100)
    recipe = models.CharField(max_length=50)
    spec = models.JSONField(help_text="All that is needed to run it again.")
    corpora = models.ManyToManyField(Corpus, related_name="runs")
    corpus_ids = models.JSONField(
        default=dict, help_text="For each list of corpora in the spec, the id of each."
    )
    trained_on = models.TextField()
    split = models.CharField(max_length=200, blank=True, help_text="The one that was really made.")
    fills = models.CharField(
        max_length=20, blank=True, help_text="The table that it is for: a paper's, or the grid."
    )
    job = models.OneToOneField(Job, models.SET_NULL, null=True)
    model = models.OneToOneField(Model, models.SET_NULL, null=True)
    curves = models.JSONField(default=list)
    choices = models.JSONField(default=list, help_text="How its settings did on validation clips.")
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
    """One model's emotions, or one of its ratings, on one test set."""

    run = models.ForeignKey(Run, models.SET_NULL, null=True)
    from_run = models.BooleanField(default=False, help_text="Rather than from a later test.")
    model = models.ForeignKey(Model, models.SET_NULL, null=True)
    model_number = models.BigIntegerField(
        null=True, help_text="Its model's id, which stays when that goes. 0 if it is not known."
    )
    name = models.CharField(max_length=100)
    recipe = models.CharField(max_length=50)
    trained_on = models.TextField()
    tested_on = models.TextField()
    tested = models.JSONField(default=list, help_text="Each corpus's id, name and state as it was.")
    test_key = models.CharField(
        max_length=16, default="", help_text="Equal for the results that may be ranked together."
    )
    labels = models.JSONField(default=list, help_text="The emotions that were tested.")
    rating = models.CharField(max_length=100, blank=True, help_text="Empty for a test of emotions.")
    seed = models.IntegerField(null=True, help_text="If its run had several.")
    is_repeat = models.BooleanField(default=False, help_text="From a seed other than the first.")
    protocol = models.CharField(max_length=20, choices=PROTOCOLS)
    stress = models.CharField(max_length=20, choices=STRESSES, blank=True)
    held_out = models.BooleanField(
        help_text="From the run's folds, rather than from its final model."
    )
    clips = models.IntegerField()
    uar = models.FloatField(null=True)
    accuracy = models.FloatField(null=True)
    macro_f1 = models.FloatField(null=True)
    ccc = models.FloatField(null=True)
    correlation = models.FloatField(null=True)
    mean_error = models.FloatField(null=True)
    scores = models.JSONField()
    warnings = models.JSONField(default=list)
    left_out = models.JSONField(default=dict)

    stale = ""
    """Set by `with_staleness`."""

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        seed = "" if self.seed is None else f"seed {self.seed}"
        return ", ".join(filter(None, [f"{self.name} on {self.tested_on}", self.rating, seed]))

    @property
    def metrics(self) -> dict[str, str]:
        return RATING_METRICS if self.rating else METRICS

    @property
    def figures(self) -> dict[str, str]:
        """Each metric's value as text, by its title. The main one comes first."""
        return {
            title: score_text(getattr(self, name), is_rating=bool(self.rating))
            for name, title in self.metrics.items()
        }

    @property
    def by_fold(self) -> str:
        """Such as “UAR by fold: 71.0, 68.2”."""
        metric, title = next(iter(self.metrics.items()))
        values = (fold[metric] for fold in self.scores["folds"])
        texts = (score_text(value, is_rating=bool(self.rating)) for value in values)
        return f"{title} by fold: {', '.join(texts)}"

    @cached_property
    def seeds(self) -> list[Result]:
        """The same test with each of its run's seeds, if there were several."""
        if self.seed is None:
            return []
        same = {"test_key": self.test_key, "stress": self.stress, "seed__isnull": False}
        origin = {"run": self.run_id, "model_number": self.model_number}
        return list(Result.objects.filter(team=self.team_id, **same, **origin).defer("scores"))

    @property
    def over_seeds(self) -> dict[str, dict[str, float]]:
        """Each metric's mean and standard deviation."""
        metrics = self.metrics if self.seeds else {}
        return {name: spread([getattr(each, name) for each in self.seeds]) for name in metrics}

    @property
    def seed_summary(self) -> str:
        """Such as “UAR 71.0 ± 1.2, Accuracy 70.3 ± 0.9”."""
        text = partial(score_text, is_rating=bool(self.rating))
        return ", ".join(
            f"{self.metrics[name]} {text(over['mean'])} ± {text(over['sd'])}"
            for name, over in self.over_seeds.items()
        )

    @cached_property
    def changes(self) -> list[str]:
        """What has changed or gone since it was measured, in sentences."""
        states = corpus_states(self.team_id)
        gone = [each["name"] for each in self.tested if each["id"] not in states]
        changes = [f"The corpus “{name}” has been deleted." for name in gone]
        if not gone and staleness(self.tested, states):
            changes.append(
                f"{self.tested_on} has changed since{self._changed_clips()}. "
                "This score is not ranked against newer ones."
            )
        if self.model_number is not None and self.model_id is None:
            changes.append("Its model has been deleted.")
        return changes

    def _changed_clips(self) -> str:
        kept = self.prediction_set.all()
        relabelled = kept.none() if self.rating else kept.exclude(clip__emotion=models.F("truth"))
        spellings = [models.F("speaker"), Concat("origin", models.Value("/"), "speaker")]
        counts = {
            "deleted": self.clips - kept.count(),
            "relabelled": relabelled.count(),
            "excluded": kept.filter(clip__excluded=True).count(),
            "given to another speaker": kept.exclude(clip__speaker__in=spellings).count(),
        }
        listed = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        return f" (of the clips tested here: {listed})" if listed else ""

    @property
    def matrix(self) -> dict[str, Any]:
        return {key: self.scores[key] for key in ("labels", "confusion")}

    @cached_property
    def scatter(self) -> dict[str, Any]:
        """Some predictions, chosen in an order that has nothing to do with their scores."""
        sample = self.prediction_set.order_by("digest")[:_PLOTTED_CLIPS]
        return {
            "rating": self.rating,
            "points": list(sample.values_list("pk", "rated", "estimate")),
        }

    @property
    def furthest_off(self) -> models.QuerySet[Prediction]:
        error = Abs(models.F("rated") - models.F("estimate"))
        return self.prediction_set.order_by(error.desc())[:_LISTED_CLIPS]


def with_staleness(results: Iterable[Result], team_id: int) -> list[Result]:
    """For a list of results, in which each says in two words what has become of its corpora."""
    listed, states = list(results), corpus_states(team_id)
    for result in listed:
        result.stale = staleness(result.tested, states)
    return listed


class Prediction(models.Model):
    """What was said of one clip: an emotion, or an estimate of a rating. It goes with its clip."""

    result = models.ForeignKey(Result, models.CASCADE)
    clip = models.ForeignKey(Clip, models.CASCADE)
    name = models.TextField()
    digest = models.CharField(max_length=32)
    origin = models.CharField(max_length=100)
    speaker = models.CharField(max_length=100)
    fold = models.IntegerField()
    truth = models.CharField(max_length=100)
    predicted = models.CharField(max_length=100)
    confidence = models.FloatField(null=True)
    probabilities = models.JSONField(default=list, help_text="In the order of the result's labels.")
    rated = models.FloatField(null=True)
    estimate = models.FloatField(null=True)

    def __str__(self) -> str:
        return self.name


owns_files(Run)
