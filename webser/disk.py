"""Staying usable on a full disk. Even deleting writes to the database, so some room is kept back."""

import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from webser.engine.errors import WebserError
from webser.engine.storage import atomic

_MOST_RESERVED_BYTES = 64 * 2**20


def _reserve() -> Path:
    return Path(settings.HOME) / "reserve"


def _free_and_reserved() -> tuple[int, int]:
    usage = shutil.disk_usage(settings.HOME)
    return usage.free, min(_MOST_RESERVED_BYTES, usage.total // 50)


def free_reserve_if_full() -> None:
    free, reserved = _free_and_reserved()
    if free < reserved:
        _reserve().unlink(missing_ok=True)


def has_room(size: int = 0) -> bool:
    """Whether that many bytes can be added."""
    free_reserve_if_full()
    free, reserved = _free_and_reserved()
    # What the reserve frees is for the database alone.
    return free - size >= 2 * reserved


def require_room(size: int = 0) -> None:
    if not has_room(size):
        raise WebserError("The disk is full. Delete something or free some space, then retry.")


def keep_reserve() -> None:
    """Hold room in a file, against the day that some other program fills the disk."""
    _, reserved = _free_and_reserved()
    if has_room(2 * reserved) and not _reserve().exists():
        with suppress(OSError), atomic(_reserve()) as scratch:
            scratch.write_bytes(bytes(reserved))
