"""Features on disk, computed once on all cores and shared between recipes and runs."""

import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from webser.engine.audio import read_audio
from webser.engine.augmentation import Take
from webser.engine.errors import AudioError
from webser.engine.features.pipeline import Pipeline
from webser.engine.parallel import core_count, thread_map
from webser.engine.progress import Progress, silent
from webser.engine.storage import atomic, home

_WORTH_PROCESSES = 100


def _root() -> Path:
    return home() / "cache" / "features"


def _path(folder: Path, take: Take) -> Path:
    return folder / take.key[:2] / f"{take.key}.npy"


def _of_one_clip(pipeline: Pipeline, folder: Path, takes: list[Take]) -> list[NDArray[Any]]:
    """Load or compute the takes of one clip, decoding it at most once."""
    clip, samples, rows = takes[0].clip, None, []
    for take in takes:
        path = _path(folder, take)
        try:
            rows.append(np.load(path))
            continue
        except (OSError, ValueError, EOFError):  # Not cached, or cut short by a power failure.
            pass
        try:
            samples = read_audio(clip.path, rate=pipeline.rate) if samples is None else samples
            rows.append(pipeline(take.render(samples, pipeline.rate)))
        except AudioError as error:
            raise AudioError(f"The clip {clip.name} is unusable or was deleted. {error}") from error
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.save(file, rows[-1])
    return rows


def _rows(pipeline: Pipeline, takes: Sequence[Take]) -> Iterator[NDArray[Any]]:
    folder = _root() / pipeline.fingerprint
    work = partial(_of_one_clip, replace(pipeline, front_end=pipeline.front_end.in_bulk()), folder)
    groups = (list(group) for _, group in groupby(takes, lambda take: take.clip))
    gil_bound = pipeline.front_end.holds_gil
    if gil_bound and sum(not _path(folder, take).exists() for take in takes) > _WORTH_PROCESSES:
        from joblib import Parallel, delayed

        pool = Parallel(core_count(), return_as="generator")
        return chain.from_iterable(pool(delayed(work)(group) for group in groups))
    return chain.from_iterable(map(work, groups) if gil_bound else thread_map(work, groups))


def extract(pipeline: Pipeline, takes: Sequence[Take], progress: Progress = silent) -> NDArray[Any]:
    """One row per take, mapped from a nameless file so that memory stays bounded."""
    _root().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=_root()) as file, threadpool_limits(1, "blas"):
        for done, row in enumerate(_rows(pipeline, takes), 1):
            # Written rather than mapped: a full disk is then an error, not a crash.
            file.write(row.tobytes())
            progress("Computing features", done / len(takes))
        file.flush()
        return np.asarray(np.memmap(file, row.dtype, "r", shape=(len(takes), *row.shape)))


def forget(digests: Collection[str]) -> None:
    """Remove all that was cached from these clips, and every altered take, as any may mix them in."""
    for path in _root().glob("*/*/*.npy"):
        if path.stem in digests or "-" in path.stem:
            path.unlink(missing_ok=True)


def prune(max_bytes: int) -> None:
    """Remove the features that were read longest ago until the rest fit."""
    entries = []
    for path in _root().glob("*/*/*.npy"):
        with suppress(FileNotFoundError):
            status = os.stat(path)  # noqa: PTH116
            entries.append((status.st_atime, status.st_size, path))
    excess = sum(size for _, size, _ in entries) - max_bytes
    for _, size, path in sorted(entries):
        if excess <= 0:
            break
        path.unlink(missing_ok=True)
        excess -= size
