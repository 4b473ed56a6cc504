"""Running a job from a command, with or without a server."""

import time
from collections.abc import Callable

from django.db import transaction

from apps.jobs.lease import Lease
from apps.jobs.models import Job, State
from apps.jobs.services import cancel, crashed, take_back
from webser.cli.meter import Meter
from webser.engine.errors import WebserError
from worker.supervisor import supervise


def run_here(start: Callable[[], Job]) -> Job:
    """Start a job and see it through. It is claimed before any worker can hear of it."""
    with transaction.atomic():
        job = start()
        lease = _claim(job)
    meter = Meter()

    def report() -> None:
        if (
            row := Job.objects.filter(pk=job.pk)
            .values_list("stage", "progress", "seconds_left")
            .first()
        ):
            meter(*row)

    try:
        while job.is_active:
            if lease:
                supervise(lease, report)
            else:
                report()
                time.sleep(0.5)
                take_back()
            lease = _claim(job)
            job.refresh_from_db()
    except KeyboardInterrupt:
        cancel(job)
        if lease:
            crashed(lease.row, "")
        raise
    finally:
        meter.clear()
    if job.state in (State.FAILED, State.CANCELLED):
        raise WebserError(job.error or "The job was cancelled.")
    return job


def _claim(job: Job) -> Lease | None:
    """A job that needs a GPU is left for a worker that has one."""
    return None if job.queue == "gpu" else Lease.claim(job.pk)
