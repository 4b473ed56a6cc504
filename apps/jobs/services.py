"""Queueing, cancelling and retrying jobs, and putting right what crashes leave behind."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import cache
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from apps.jobs.models import ACTIVE, Job, State, Worker, lease_horizon
from apps.teams.models import Team
from webser.engine.errors import WebserError

log = logging.getLogger(__name__)

MAX_CRASHES = 3
KEEP_LEFTOVERS = timedelta(days=3)
_RESEND_WHEN_BUSY = timedelta(minutes=10)
# A broker that hangs holds up this thread, and no request.
_sender = ThreadPoolExecutor(1, "webser-sender")


def enqueue(
    team: Team, kind: str, title: str, *, queue: str = "default", link: str = "", **payload: Any
) -> Job:
    job = Job.objects.create(
        team=team, kind=kind, title=title, queue=queue, link=link, payload=payload
    )
    transaction.on_commit(lambda: _send(job))
    return job


def _celery() -> Any:
    # Celery and its broker take half a second to load, and a command that runs its own job never sends.
    from webser import celery

    return celery


@cache
def _open_broker() -> None:
    _celery().open_broker()


def _send(job: Job) -> None:
    if Job.objects.filter(pk=job.pk, state=State.QUEUED).update(sent=Now()):
        _sender.submit(_publish, _celery(), job)


def _publish(celery: Any, job: Job) -> None:
    try:
        _open_broker()
        celery.app.send_task(celery.RUN_JOB, [job.pk], queue=job.queue, retry=False)
    except Exception as error:
        # Each transport has its own errors, and the row is safe whichever it is.
        log.warning("Job %s will be sent again later, as the broker failed: %s", job.pk, error)


def cancel(job: Job) -> None:
    """A waiting job ends at once. A running one is flagged, and its worker stops it."""
    this = Job.objects.filter(pk=job.pk)
    unattended = Q(state__in=(State.QUEUED, State.ASKING)) | Q(
        state=State.RUNNING, heartbeat__lt=lease_horizon()
    )
    this.filter(unattended).update(state=State.CANCELLED, finished=Now())
    this.filter(state=State.RUNNING).update(cancelling=True)


def retry(job: Job, **answers: Any) -> None:
    """Queue a job again, with any answers added to its payload. It resumes from its checkpoints."""
    stopped = Job.objects.filter(pk=job.pk, state__in=(State.FAILED, State.CANCELLED, State.ASKING))
    fresh = {
        "crashes": 0,
        "cancelling": False,
        "error": "",
        "stage": "",
        "progress": 0,
        "finished": None,
    }
    if not stopped.update(state=State.QUEUED, payload=job.payload | answers, **fresh):
        raise WebserError("Only a job that has failed or was cancelled can be retried.")
    transaction.on_commit(lambda: _send(job))


def crashed(jobs: QuerySet[Job], reason: str) -> None:
    """Deal with running jobs whose process is gone: try again, but not for ever."""
    running, now = jobs.filter(state=State.RUNNING), Now()
    running.filter(cancelling=True).update(state=State.CANCELLED, finished=now)
    running.filter(crashes__gte=MAX_CRASHES - 1).update(
        state=State.FAILED, error=reason, finished=now
    )
    running.update(
        state=State.QUEUED, crashes=F("crashes") + 1, sent=None, stage="Interrupted; will resume"
    )


def take_back() -> None:
    """Free the jobs whose worker has fallen silent."""
    expired = Job.objects.filter(state=State.RUNNING, heartbeat__lt=lease_horizon())
    if expired.exists():
        crashed(
            expired,
            f"Its worker stopped {MAX_CRASHES} times while running it. Check its log, then retry.",
        )


def reconcile() -> None:
    """Take back expired leases, and send again what the broker may have lost."""
    take_back()
    horizon = lease_horizon()
    busy = Job.objects.filter(state=State.RUNNING).values("queue")
    # Behind a long training a job is expected to wait, and repeats would pile up in the broker.
    overdue = Q(sent__lt=horizon) & ~Q(queue__in=busy) | Q(sent__lt=Now() - _RESEND_WHEN_BUSY)
    served = list(Worker.count_by_queue())
    for job in Job.objects.filter(
        Q(sent=None) | overdue, state=State.QUEUED, queue__in=served
    ).reverse():
        _send(job)


def clear_scratch(job: Job) -> None:
    folder = job.folder
    transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))


def forget_checkpoints(team_id: int) -> None:
    """They hold each clip's predictions, so after a deletion no run may leave its own lying about."""
    drop_checkpoints(Job.objects.filter(team=team_id, kind="train"))


def drop_checkpoints(jobs: QuerySet[Job]) -> None:
    """At once or, for a job that is still active, when it has stopped."""
    jobs.exclude(state=State.DONE).update(stale_scratch=True)
    clear_stale_scratch()


def clear_stale_scratch() -> None:
    for job in Job.objects.filter(stale_scratch=True).exclude(state__in=ACTIVE):
        clear_scratch(job)
        Job.objects.filter(pk=job.pk).update(stale_scratch=False)


def sweep() -> None:
    """Remove the scratch files of long-stopped jobs, and departed workers."""
    clear_stale_scratch()
    long_ago = Now() - KEEP_LEFTOVERS
    with_files = [path.name for path in settings.HOME.glob("teams/*/job/*") if path.name.isdigit()]
    for job in Job.objects.filter(pk__in=with_files, finished__lt=long_ago).exclude(
        state__in=ACTIVE
    ):
        clear_scratch(job)
    Worker.objects.filter(seen__lt=long_ago).delete()
