"""Starting the process in which an attempt runs. It needs no Django, so a command can do it first.

TensorFlow hangs after a fork, and gives GPU memory back only on exit. A process can also be
killed at any point, which is what makes Cancel quick.
"""

import os
import subprocess
import sys
from contextlib import suppress

# glibc would hand each large tensor back to the kernel and fault it in again, at every step.
_KEEP_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**29),
    "MALLOC_TOP_PAD_": str(2**26),
}

_waiting: dict[str, subprocess.Popen[bytes]] = {}


def _spawn(kind: str) -> subprocess.Popen[bytes]:
    # Its stdin closes when this process dies, however it dies, and the child then ends itself.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "worker.attempt", kind],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        env=_KEEP_MEMORY | os.environ | {"DJANGO_SETTINGS_MODULE": "webser.settings"},
    )


def warm_up(kind: str) -> None:
    """Have a process load its libraries now, on another core, for a job that is yet to be made."""
    _waiting[kind] = _spawn(kind)


def launch(kind: str, job_id: int, attempt: int) -> subprocess.Popen[bytes]:
    child = _waiting.pop(kind, None) or _spawn(kind)
    assert child.stdin
    # A child that has already died is for its supervisor to notice.
    with suppress(BrokenPipeError):
        child.stdin.write(f"{job_id} {attempt}".encode())
    return child
