"""Where webser keeps its state, and how a file gets there whole or not at all."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from webser.engine.progress import Progress


def home() -> Path:
    """The folder named by `WEBSER_HOME`, or else the platform's user data folder."""
    return Path(os.environ.get("WEBSER_HOME") or user_data_path("webser")).expanduser().resolve()


def make_private(folder: Path) -> None:
    """Make a folder if need be, and close it to the machine's other users."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    # A volume of another owner may be shared through its group, but never with everyone.
    if status.st_mode & (0o077 if status.st_uid == os.getuid() else 0o007):
        folder.chmod(0o700)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has ended without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def make_once(path: Path, make: Callable[[], bytes], progress: Progress) -> None:
    """Write `path` unless it exists. Of several processes that want it, one makes it and the rest wait."""
    # The lock lets the scratch file have one name, so that what a kill leaves is written over.
    scratch = path.with_suffix(".part")
    while not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(path.with_suffix(".lock"), timeout=0.5):
                if not path.exists():
                    scratch.write_bytes(make())
                    scratch.replace(path)
        except Timeout:
            progress("Waiting for another job's download", 0)
