"""Running one attempt of a job in a fresh process, and watching it.

TensorFlow hangs after a fork, and gives GPU memory back only on exit. A process can also be
killed at any point, which is what makes Cancel quick.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from apps.jobs.lease import Lease, LeaseLost
from apps.jobs.models import Job, State
from apps.jobs.services import crashed

_BEAT_SECONDS = 0.5
# glibc would hand each large tensor back to the kernel and fault it in again, at every step.
_KEEP_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**29),
    "MALLOC_TOP_PAD_": str(2**26),
}


def supervise(lease: Lease, on_beat: Callable[[], None] = lambda: None) -> None:
    """Return once this attempt is over, and its process and that one's children are gone."""
    command = [
        sys.executable,
        "-P",
        "-m",
        "worker.attempt",
        str(lease.job.pk),
        str(lease.job.attempt),
    ]
    # Its stdin closes when this process dies, however it dies, and the child then ends itself.
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        env=_KEEP_MEMORY | os.environ,
    ) as child:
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
