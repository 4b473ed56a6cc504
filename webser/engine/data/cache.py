"""Features on disk, shared between recipes and runs."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.storage import atomic, home

Pieces = list[tuple[int, NDArray[Any]]]
"""The length in samples, and the features, of each piece of one sound."""


# In the environment, so that the processes that compute features find it too.
_FOLDER = "WEBSER_FEATURES"
_ENTRIES = "*/*/*.npy"


def root() -> Path:
    return Path(os.environ.get(_FOLDER) or home() / "cache" / "features")


@contextmanager
def kept_in(folder: Path) -> Iterator[None]:
    """Have this process use a cache of its own meanwhile."""
    os.environ[_FOLDER] = str(folder)
    try:
        yield
    finally:
        del os.environ[_FOLDER]


def entry_path(pipeline: str, key: str) -> Path:
    """Where the features of one sound are kept, by the pipeline's fingerprint and the sound's key."""
    return root() / pipeline / key[:2] / f"{key}.npy"


def recall(path: Path) -> Pieces | None:
    try:
        with path.open("rb") as file:
            return [(length, np.load(file)) for length in np.load(file).tolist()]
    except OSError, ValueError, EOFError:  # Not cached, or cut short by a power failure.
        return None


def store(path: Path, pieces: Pieces) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.save(file, [length for length, _ in pieces])
        for _, features in pieces:
            np.save(file, features)


def _entries(folders: Iterable[Path] | None) -> Iterator[Path]:
    for folder in [root()] if folders is None else folders:
        yield from folder.glob(_ENTRIES)


def forget(digests: Collection[str], folders: Iterable[Path] | None = None) -> None:
    """Remove all that was cached from these clips, and every altered variant, as any may mix them in."""
    for path in _entries(folders):
        if path.stem in digests or "-" in path.stem:
            path.unlink(missing_ok=True)


def prune(max_bytes: int, folders: Iterable[Path] | None = None) -> None:
    """Remove the features that were read longest ago until the rest fit."""
    entries = []
    for path in _entries(folders):
        with suppress(FileNotFoundError):
            status = os.stat(path)  # noqa: PTH116
            entries.append((status.st_atime, status.st_size, path))
    excess = sum(size for _, size, _ in entries) - max_bytes
    for _, size, path in sorted(entries):
        if excess <= 0:
            break
        path.unlink(missing_ok=True)
        excess -= size
