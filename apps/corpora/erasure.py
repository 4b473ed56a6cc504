"""Removing every other copy and trace of clips that are being deleted."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal

from apps.corpora import features
from apps.corpora.models import Corpus
from apps.jobs.models import STOPPED, Job, State
from apps.jobs.services import cancel, clear_scratch, forget_checkpoints
from apps.uploads import services as uploads
from webser.wal import empty_log

clips_deleted = Signal()
"""Sent with `corpus` and `clips` just before those rows go, for the apps above this one."""


def erase_traces(corpus: Corpus, digests: Collection[str]) -> None:
    """What an import that did not finish holds is unknown, so none of the team's keeps its files."""
    team_id = corpus.team_id
    imports = Job.objects.filter(team=team_id, kind="import")
    asking = Q(state=State.ASKING, payload__name=corpus.name)
    for job in imports.filter(Q(state__in=STOPPED) | asking):
        cancel(job)
        uploads.discard(job)
        clear_scratch(job)
    uploads.discard_abandoned(team_id)
    forget_checkpoints(team_id)
    if digests:
        transaction.on_commit(lambda: features.forget(team_id, digests))
    transaction.on_commit(empty_log)


def before_corpus_goes(instance: Corpus, **_: Any) -> None:
    clips_deleted.send(Corpus, corpus=instance, clips=instance.clip_set.all())
    erase_traces(instance, set(instance.clip_set.values_list("digest", flat=True)))
