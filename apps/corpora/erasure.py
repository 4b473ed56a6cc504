"""Removing every other copy and trace of clips that are being deleted."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Q

from apps.corpora import features
from apps.corpora.models import Corpus
from apps.jobs.models import STOPPED, Job, State
from apps.jobs.services import cancel, clear_scratch
from apps.uploads import services as uploads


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
    transaction.on_commit(lambda: features.forget(team_id, digests))


def before_corpus_goes(instance: Corpus, **_: Any) -> None:
    erase_traces(instance, set(instance.clip_set.values_list("digest", flat=True)))
