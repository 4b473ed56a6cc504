"""Watching one attempt of a job."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from apps.jobs.lease import Lease, LeaseLost
from apps.jobs.models import Job, State
from apps.jobs.services import clear_stale_scratch, crashed
from worker.launcher import launch

_BEAT_SECONDS = 0.5


def supervise(lease: Lease, on_beat: Callable[[], None] = lambda: None) -> None:
    """Return once this attempt is over, and its process and that one's children are gone."""
    with launch(lease.job.kind, lease.job.pk, lease.job.attempt) as child:
        try:
            next_beat = 0.0
            while child.poll() is None:
                if time.monotonic() > next_beat:
                    lease.beat()
                    on_beat()
                    next_beat = time.monotonic() + _BEAT_SECONDS
                time.sleep(0.02)
        except LeaseLost:
            # A job that has just finished is given time to remove its scratch files.
            if Job.objects.filter(pk=lease.job.pk, state=State.DONE).exists():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(60)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
    cause = (
        "was killed, most likely for lack of memory"
        if child.returncode == -signal.SIGKILL
        else "crashed"
    )
    crashed(
        lease.row,
        f"Its process {cause}. Try a smaller batch, picture or corpus, or see the worker's log.",
    )
    clear_stale_scratch()
