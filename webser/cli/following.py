"""Running a job from a command, with or without a server, and showing how far it is."""

import sys
import time
from collections.abc import Callable

import click
from django.db import transaction

from apps.jobs.lease import Lease
from apps.jobs.models import Job, State
from apps.jobs.services import cancel, crashed, take_back
from webser.engine.errors import WebserError
from webser.engine.progress import rough_duration
from worker.supervisor import supervise


class Meter:
    """One line that is rewritten on a terminal, and a line every few seconds in a log."""

    def __init__(self) -> None:
        self._live, self._shown_at = sys.stderr.isatty(), -60.0

    def __call__(self, stage: str, fraction: float, seconds_left: float | None = None) -> None:
        if time.monotonic() - self._shown_at < (0.1 if self._live else 5):
            return
        self._shown_at = time.monotonic()
        line = f"{fraction:4.0%}  {stage}" + (
            f", about {rough_duration(seconds_left)} left" if seconds_left else ""
        )
        click.echo(f"\r\x1b[K{line}" if self._live else line, err=True, nl=not self._live)

    def clear(self) -> None:
        if self._live:
            click.echo("\r\x1b[K", err=True, nl=False)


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
