"""Keeping runs and results true when a model or a corpus is renamed, and when anything is deleted.

Those apps lie below this one and cannot call it, so this listens to their rows.
"""

from collections.abc import Collection
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from apps.corpora.erasure import clips_deleted
from apps.corpora.models import Clip, Corpus
from apps.experiments.exports import fewer_folds_csv
from apps.experiments.models import Prediction, Result, Run
from apps.experiments.spec import ROLES
from apps.jobs.models import Job
from apps.registry.models import Model


def _may_be_renamed(
    *, created: bool, raw: bool, update_fields: Collection[str] | None, **_: Any
) -> bool:
    return not (created or raw) and (update_fields is None or "name" in update_fields)


@receiver(post_save, sender=Model)
def _model_saved(instance: Model, **how: Any) -> None:
    if _may_be_renamed(**how):
        instance.result_set.update(name=instance.name)
        Run.objects.filter(model=instance).update(name=instance.name)


@receiver(post_save, sender=Corpus)
def _corpus_saved(instance: Corpus, **how: Any) -> None:
    if not _may_be_renamed(**how):
        return
    for run in instance.team.run_set.only("spec", "corpus_ids"):
        if any(instance.pk in run.corpus_ids[role] for role in ROLES):
            for role in ROLES:
                pairs = zip(run.corpus_ids[role], run.spec.get(role, []), strict=True)
                run.spec[role] = [instance.name if pk == instance.pk else old for pk, old in pairs]
            run.trained_on = " + ".join(run.spec["corpora"])
            run.save(update_fields=["spec", "trained_on"])
            run.result_set.update(trained_on=run.trained_on)
    for result in instance.team.result_set.only("tested"):
        if entry := next((each for each in result.tested if each["id"] == instance.pk), None):
            entry["name"] = instance.name
            result.tested_on = " + ".join(each["name"] for each in result.tested)
            result.save(update_fields=["tested", "tested_on"])


@receiver(clips_deleted)
def _clips_going(corpus: Corpus, clips: QuerySet[Clip], **_: Any) -> None:
    """Their predictions go with them. So must their names, and their speakers' own scores."""
    affected = Prediction.objects.filter(clip__in=clips).values("result")
    for result in Result.objects.filter(pk__in=affected):
        left = result.prediction_set.exclude(clip__in=clips).values_list("origin", "speaker")
        names = {name for who in left.distinct() for name in (who[1], "/".join(who))}
        result.scores["speakers"] = [s for s in result.scores["speakers"] if s["name"] in names]
        result.save(update_fields=["scores"])
    for run in corpus.runs.only("team", "warnings", "corpus_ids"):
        kept = Clip.objects.filter(corpus__in=run.corpus_ids["corpora"]).exclude(pk__in=clips)
        if run.folds_path.exists():
            files = set(kept.values_list("name", flat=True))
            folds = fewer_folds_csv(run.folds_path.read_bytes().decode("utf-8-sig"), files)
            transaction.on_commit(partial(run.folds_path.write_bytes, folds.encode()))
        if run.warnings:
            gone = list(clips.values_list("name", flat=True))
            run.warnings = [w for w in run.warnings if not any(name in w for name in gone)]
            run.save(update_fields=["warnings"])


@receiver(post_delete, sender=Corpus)
@receiver(post_delete, sender=Model)
@receiver(post_delete, sender=Result)
@receiver(post_delete, sender=Run)
def _deleted(instance: Corpus | Model | Result | Run, **_: Any) -> None:
    """No job offers to open what has gone."""
    Job.objects.filter(team=instance.team_id, link=instance.get_absolute_url()).update(link="")
