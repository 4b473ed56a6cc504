"""One attempt's right to run a job. Every write through it fails once that right is gone."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from apps.jobs.models import Job, State
from webser.disk import free_reserve_if_full, require_room

_REPORT_SECONDS = 0.4
_PACE_REPORTS = 1_200


class LeaseLost(BaseException):
    """The job was cancelled, deleted or taken over. No library's `except Exception` may hide that."""


class Lease:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._reports: deque[tuple[float, float]] = deque(maxlen=_PACE_REPORTS)

    @classmethod
    def claim(cls, job_id: int) -> Lease | None:
        """Of all who ask for a queued job, however many times, exactly one gets it."""
        with transaction.atomic():
            queued = Job.objects.filter(pk=job_id, state=State.QUEUED)
            won = (before := queued.first()) and queued.update(
                state=State.RUNNING,
                earlier_seconds=before.seconds_so_far,
                attempt=F("attempt") + 1,
                started=Now(),
                heartbeat=Now(),
                stage="Starting",
                seconds_left=None,
            )
            return cls(Job.objects.get(pk=job_id)) if won else None

    @property
    def row(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt holds it."""
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=State.RUNNING)

    def _write(self, **fields: Any) -> None:
        free_reserve_if_full()
        if not self.row.filter(cancelling=False).update(**fields):
            raise LeaseLost

    def beat(self) -> None:
        self._write(heartbeat=Now())

    def progress(self, stage: str, fraction: float) -> None:
        now = time.monotonic()
        if self._reports and now - self._reports[-1][0] < _REPORT_SECONDS:
            return
        require_room()
        self._reports.append((now, fraction))
        self._write(stage=stage, progress=fraction, seconds_left=self._seconds_left())

    def _seconds_left(self) -> float | None:
        """From the recent pace, once there is one. Cached steps at the start would flatter it."""
        (then, before) = self._reports[len(self._reports) // 2]
        (now, fraction) = self._reports[-1]
        if now - then < 2 or fraction - before < 1e-4:
            return None
        return (1 - fraction) * (now - then) / (fraction - before)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """A transaction that happens only if this attempt still holds the job."""
        with transaction.atomic():
            self.beat()
            yield

    @contextmanager
    def finishing(self) -> Iterator[Job]:
        """Store what the job made and mark it done, both or neither. Set `result` and `link` inside."""
        with self.holding():
            yield self.job
            self.end(State.DONE, progress=1, result=self.job.result, link=self.job.link)

    def hand_back(self) -> None:
        """Queue the job again, as its worker is being stopped. That does not count as a crash."""
        self.row.filter(cancelling=True).update(state=State.CANCELLED, finished=Now())
        self.row.update(state=State.QUEUED, sent=None, stage="Interrupted; will resume")

    def end(self, state: State, **fields: Any) -> None:
        free_reserve_if_full()
        self.row.update(state=state, heartbeat=Now(), finished=Now(), **fields)
