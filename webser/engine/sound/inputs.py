"""The forms in which a Python caller may hand sound over."""

import io
from os import PathLike, fsdecode
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.sound.audio import SPEECH_RATE, OnNote, Source, read_audio
from webser.engine.sound.pcm import to_float_wav

type Sound = str | PathLike[str] | bytes | IO[bytes] | ArrayLike
"""A path, a file's bytes, an open file, or samples: mono, or with channels along the shorter axis."""

_MOST_CHANNELS = 64
_RATES = (4_000, 384_000)


def as_source(sound: Sound, rate: int = SPEECH_RATE) -> Source:
    """What the decoder reads, as often as need be. `rate` is that of samples: a file states its own."""
    if isinstance(sound, str | PathLike):
        return fsdecode(sound)
    if isinstance(sound, bytes | bytearray | memoryview):
        return io.BytesIO(sound)
    if hasattr(sound, "read"):
        return _rewound(sound)
    if not _RATES[0] <= rate <= _RATES[1]:
        raise AudioError("The rate must be from {:,} to {:,} Hz.".format(*_RATES))
    return io.BytesIO(to_float_wav(_frames(np.asarray(sound)), int(rate)))


def as_samples(
    sound: Sound,
    rate: int = SPEECH_RATE,
    *,
    max_seconds: float = np.inf,
    on_note: OnNote | None = None,
) -> Floats:
    """Mono samples at 16 kHz. Those that are so already are not copied."""
    if isinstance(sound, np.ndarray) and (sound.ndim, sound.dtype, rate) == (1, "f4", SPEECH_RATE):
        return _frames(sound)[:, 0]
    return read_audio(as_source(sound, rate), max_seconds=max_seconds, on_note=on_note)


def _rewound(file: Any) -> IO[bytes]:
    if isinstance(file, io.TextIOBase):
        raise AudioError('This file is open as text. Open it with the mode "rb".')
    if not file.seekable():
        return io.BytesIO(file.read())
    file.seek(0)
    rewound: IO[bytes] = file
    return rewound


def _frames(samples: NDArray[Any]) -> Floats:
    """In the shape (frames, channels), with full scale at 1."""
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise AudioError(
            "Give a path, a file's bytes, an open file, or an array of numbers with one or two axes."
        )
    if samples.ndim == 1 or not samples.size:
        samples = samples.reshape(-1, 1)
    elif samples.shape[0] < samples.shape[1]:
        samples = samples.T
    if samples.shape[1] > _MOST_CHANNELS:
        raise AudioError(f"An array of the shape {samples.shape} is not one sound's channels.")
    if samples.dtype.kind == "f":
        if not np.isfinite(samples).all():
            raise AudioError("These samples hold NaN or infinity. Replace those with 0.")
        return samples.astype(np.float32, copy=False)
    # NumPy makes 64-bit integers of a list, and no recorder does: they are taken for 16-bit values.
    half = 2.0 ** (15 if samples.itemsize == 8 else 8 * samples.itemsize - 1)
    return np.asarray((samples - half * (samples.dtype.kind == "u")) / half, np.float32)
