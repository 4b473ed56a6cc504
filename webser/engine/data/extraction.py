"""Computing the features of many clips on every core, through the cache."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from webser.engine.arrays import Floats
from webser.engine.data import cache
from webser.engine.data.augmentation import Variant
from webser.engine.data.clips import Clip
from webser.engine.errors import AudioError
from webser.engine.features.pipeline import Pipeline
from webser.engine.features.rows import Rows
from webser.engine.parallel import core_count, thread_map
from webser.engine.progress import Progress, silent
from webser.engine.sound.audio import read_audio

_WORTH_PROCESSES = 100


@contextmanager
def _naming(clip: Clip) -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        raise AudioError(f"The clip {clip.name} is unusable or was deleted. {error}") from error


def read_clip(clip: Clip, rate: int) -> Floats:
    with _naming(clip):
        return read_audio(clip.path, rate=rate)


def _of_one_clip(
    pipeline: Pipeline, featurise: Callable[[Floats], NDArray[Any]], variants: list[Variant]
) -> list[cache.Pieces]:
    """Load or compute the variants of one clip, decoding it at most once."""
    clip, samples, found = variants[0].clip, None, []
    for variant in variants:
        path = cache.entry_path(pipeline.fingerprint, variant.key)
        if (pieces := cache.recall(path)) is None:
            samples = read_clip(clip, pipeline.rate) if samples is None else samples
            with _naming(clip):
                sound = variant.render(samples, pipeline.rate)
                pieces = [(len(piece), featurise(piece)) for piece in pipeline.pieces(sound)]
            cache.store(path, pieces)
        found.append(pieces)
    return found


def _of_each(pipeline: Pipeline, variants: Sequence[Variant]) -> Iterator[cache.Pieces]:
    work = partial(_of_one_clip, pipeline, pipeline.in_bulk())
    groups = (list(group) for _, group in groupby(variants, lambda variant: variant.clip))
    if not pipeline.front_end.holds_gil:
        return chain.from_iterable(thread_map(work, groups))
    paths = (cache.entry_path(pipeline.fingerprint, variant.key) for variant in variants)
    if sum(not path.exists() for path in paths) <= _WORTH_PROCESSES:
        return chain.from_iterable(map(work, groups))
    from joblib import Parallel, delayed

    pool = Parallel(core_count(), return_as="generator")
    return chain.from_iterable(pool(delayed(work)(group) for group in groups))


def extract(pipeline: Pipeline, variants: Sequence[Variant], progress: Progress = silent) -> Rows:
    """The variants' rows, mapped from a nameless file so that memory stays bounded."""
    cache.root().mkdir(parents=True, exist_ok=True)
    owners, lengths, heights = [], [], []
    with tempfile.TemporaryFile(dir=cache.root()) as file, threadpool_limits(1, "blas"):
        for owner, pieces in enumerate(_of_each(pipeline, variants)):
            for length, row in pieces:
                # Written rather than mapped: a full disk is then an error, not a crash.
                file.write(row.tobytes())
                owners.append(owner)
                lengths.append(length)
                heights.append(len(row))
            progress("Computing features", (owner + 1) / len(variants))
        file.flush()
        joined = np.asarray(np.memmap(file, row.dtype, "r", shape=(sum(heights), *row.shape[1:])))
    if pipeline.front_end.ragged:
        features = np.fromiter(np.split(joined, np.cumsum(heights)[:-1]), object)
    else:
        features = joined.reshape(-1, *row.shape)
    return Rows(features, np.array(owners), np.array(lengths))
