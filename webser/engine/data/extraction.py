"""Computing the features of many clips on every core, through the cache."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from webser.engine.data import cache
from webser.engine.data.augmentation import Variant
from webser.engine.errors import AudioError
from webser.engine.features.pipeline import Pipeline
from webser.engine.parallel import core_count, thread_map
from webser.engine.progress import Progress, silent
from webser.engine.sound.audio import read_audio

_WORTH_PROCESSES = 100


def _of_one_clip(
    pipeline: Pipeline, fingerprint: str, variants: list[Variant]
) -> list[NDArray[Any]]:
    """Load or compute the variants of one clip, decoding it at most once."""
    clip, samples, rows = variants[0].clip, None, []
    for variant in variants:
        path = cache.entry_path(fingerprint, variant.key)
        if (features := cache.recall(path)) is None:
            try:
                samples = read_audio(clip.path, rate=pipeline.rate) if samples is None else samples
                features = pipeline(variant.render(samples, pipeline.rate))
            except AudioError as error:
                raise AudioError(
                    f"The clip {clip.name} is unusable or was deleted. {error}"
                ) from error
            cache.store(path, features)
        rows.append(features)
    return rows


def _rows(pipeline: Pipeline, variants: Sequence[Variant]) -> Iterator[NDArray[Any]]:
    fingerprint = pipeline.fingerprint
    work = partial(
        _of_one_clip, replace(pipeline, front_end=pipeline.front_end.in_bulk()), fingerprint
    )
    groups = (list(group) for _, group in groupby(variants, lambda variant: variant.clip))
    gil_bound = pipeline.front_end.holds_gil
    if (
        gil_bound
        and sum(not cache.entry_path(fingerprint, variant.key).exists() for variant in variants)
        > _WORTH_PROCESSES
    ):
        from joblib import Parallel, delayed

        pool = Parallel(core_count(), return_as="generator")
        return chain.from_iterable(pool(delayed(work)(group) for group in groups))
    return chain.from_iterable(map(work, groups) if gil_bound else thread_map(work, groups))


def extract(
    pipeline: Pipeline, variants: Sequence[Variant], progress: Progress = silent
) -> NDArray[Any]:
    """One row per variant, mapped from a nameless file so that memory stays bounded."""
    cache.root().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache.root()) as file, threadpool_limits(1, "blas"):
        for done, row in enumerate(_rows(pipeline, variants), 1):
            # Written rather than mapped: a full disk is then an error, not a crash.
            file.write(row.tobytes())
            progress("Computing features", done / len(variants))
        file.flush()
        return np.asarray(np.memmap(file, row.dtype, "r", shape=(len(variants), *row.shape)))
