"""Recognising a recording after it has been encoded, resampled or levelled again."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.data import cache
from webser.engine.data.clips import Clip
from webser.engine.data.extraction import read_clip
from webser.engine.parallel import thread_map
from webser.engine.progress import Progress, silent
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.spectrum import frames, power_spectrum

Soundprints = NDArray[np.int8]
"""A row for each sound. Models store them, so how they are computed must never change."""

_ORDERS = np.arange(1, 9)
SIZE = len(_ORDERS) ** 2
NONE: Soundprints = np.zeros((0, SIZE), np.int8)

_WINDOW, _HOP = 512, 128
# The band that even a telephone line keeps.
_EDGES = (np.geomspace(250, 3_400, 25) * _WINDOW / SPEECH_RATE).astype(int)
_ACROSS_BANDS = np.cos(np.pi * (np.arange(24)[:, None] + 0.5) * _ORDERS / 24) * np.sqrt(_ORDERS)
# Copies of RAVDESS and TESS clips correlate at about 0.99 with their originals. Other takes of the
# same words by the same speaker stay under 0.93.
ALIKE, IDENTICAL = 0.95, 0.998
_PAIRS_AT_ONCE = 2**24


def soundprint(samples: Floats) -> Soundprints:
    """The slow ups and downs of a sound's spectrum, in 64 bytes."""
    power = power_spectrum(frames(samples, length=_WINDOW, hop=_HOP))
    bands = np.add.reduceat(power, _EDGES, 1)[:, :-1].astype(np.float64) + 1e-20
    # Time is measured from the sound's own centre and spread, since encoders add silence.
    loudness = bands.sum(1)
    weights = (np.sqrt(loudness / loudness.max()) - 0.05).clip(0)
    offsets = np.arange(len(bands)) - np.average(np.arange(len(bands)), weights=weights)
    time = 0.5 + offsets / (3.2 * np.sqrt(np.average(offsets**2, weights=weights)) + 1)
    inside = (time > 0) & (time < 1)
    levels, phase = np.log(bands[inside] + 1e-4 * bands.max()), np.pi * time[inside]
    over_time = np.sin((2 * _ORDERS[:, None] + 1) * phase) * np.sin(phase)
    values = np.sqrt(_ORDERS)[:, None] * over_time @ (levels - levels.mean(0)) @ _ACROSS_BANDS
    # What hardly changes, as silence does, gives zeros and so matches nothing.
    return np.asarray(np.rint(127 * values / max(np.abs(values).max(), 1e-3)).ravel(), np.int8)


def _of_clip(clip: Clip) -> Soundprints:
    path = cache.entry_path("soundprints", clip.digest)
    if (pieces := cache.recall(path)) is None:
        samples = read_clip(clip, SPEECH_RATE)
        pieces = [(len(samples), soundprint(samples))]
        cache.store(path, pieces)
    return pieces[0][1]


def soundprints_of(clips: Sequence[Clip], progress: Progress = silent) -> Soundprints:
    found = np.zeros((len(clips), SIZE), np.int8)
    for at, row in enumerate(thread_map(_of_clip, clips)):
        found[at] = row
        progress("Looking for copies", (at + 1) / len(clips))
    return found


def _unit(prints: Soundprints) -> Floats:
    values = prints.astype(np.float32)
    return np.asarray(values / np.linalg.norm(values, axis=1, keepdims=True).clip(1))


def among(prints: Soundprints, known: Soundprints, least: float = ALIKE) -> NDArray[np.bool_]:
    """For each of `prints`, whether it is of one of the `known` sounds."""
    others, step = _unit(known).T, _PAIRS_AT_ONCE // (len(known) + 1) + 1
    chunks = np.split(_unit(prints), range(step, len(prints), step))
    return np.concatenate([(chunk @ others).max(1, initial=0) > least for chunk in chunks])
