"""The one Celery task, and the chores that every worker does beside it."""

import logging
import os
import signal
import socket
import threading
import time
import warnings
from collections.abc import Sequence
from functools import partial

from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import close_old_connections, connection
from django.db.models.functions import Now

from apps.corpora import features
from apps.jobs import services, webhooks
from apps.jobs.lease import Lease
from apps.jobs.models import Job, Worker
from apps.teams import folders
from apps.uploads import services as uploads
from webser.celery import RUN_JOB, app, open_broker, purge_delivered
from webser.disk import keep_reserve
from webser.wal import empty_log
from worker.supervisor import supervise

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 900
_HAND_BACK_SECONDS = 10
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_held: set[Lease] = set()
_claiming = threading.Lock()


@app.task(name=RUN_JOB)  # type: ignore[untyped-decorator]
def run_job(job_id: int) -> None:
    try:
        with _claiming:
            if lease := Lease.claim(job_id):
                _held.add(lease)
        if lease:
            log.info("Job %s started: %s", job_id, lease.job)
            try:
                supervise(lease)
            finally:
                _held.discard(lease)
            outcome = Job.objects.filter(pk=job_id).values_list("state", "error").first()
            log.info("Job %s is %s", job_id, " ".join(outcome or ["deleted"]).strip())
    finally:
        connection.close()


def _sweep() -> None:
    # The engine is otherwise needed by the jobs' own processes alone.
    from apps.analysis.services import delete_expired

    services.sweep()
    uploads.sweep()
    delete_expired()
    folders.sweep()
    purge_delivered()
    features.prune()
    empty_log()


def _do_chores(name: str, queues: Sequence[str], device: str) -> None:
    sweep_at = time.monotonic() + 60
    while True:
        try:
            keep_reserve()
            close_old_connections()
            description = {"queues": ",".join(queues), "device": device, "seen": Now()}
            Worker.objects.update_or_create(name=name, defaults=description)
            services.reconcile()
            if "default" in queues and time.monotonic() > sweep_at:
                sweep_at = time.monotonic() + _SWEEP_SECONDS
                _sweep()
        except Exception:
            log.exception("The worker's chores failed, and will be tried again.")
        time.sleep(min(3, settings.LEASE_SECONDS / 4))


def _announce_jobs() -> None:
    """Apart from the other chores, which a slow receiver must not hold up."""
    while True:
        try:
            close_old_connections()
            while webhooks.announce():
                pass
        except Exception:
            log.exception("Webhooks could not be sent, and will be tried again.")
        time.sleep(1)


def _stop(name: str, *_: object) -> None:
    """Hand the running jobs back and exit, where Celery would wait for them. Their processes follow."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    # The leases expire by themselves if the database does not answer.
    threading.Timer(_HAND_BACK_SECONDS, os._exit, [1]).start()
    try:
        with _claiming:
            for lease in list(_held):
                lease.hand_back()
            Worker.objects.filter(name=name).delete()
            os._exit(0)
    finally:
        os._exit(1)


def work(queues: Sequence[str], *, concurrency: int, device: str) -> None:
    """Take jobs from these queues until the process is stopped."""
    name = f"{socket.gethostname()}/{os.getpid()}"
    open_broker()
    threading.Thread(target=_do_chores, args=(name, queues, device), daemon=True).start()
    if "default" in queues:
        threading.Thread(target=_announce_jobs, daemon=True).start()
    # Celery's warning about root concerns pickled messages. These are JSON, and hold one number.
    warnings.simplefilter("ignore", SecurityWarning)
    worker = app.Worker(
        hostname=name,
        queues=list(queues),
        pool_cls="threads",
        concurrency=concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        loglevel="WARNING",
    )
    # That is where Celery would put its own signal handlers in place of these.
    worker.install_platform_tweaks = lambda _: None
    for number in _STOP_SIGNALS:
        signal.signal(number, partial(_stop, name))
    worker.start()
