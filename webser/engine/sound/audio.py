"""Reading a file as one channel, in which no track is dropped and no speech cancels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import soxr

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.sound.decoding import AudioFile, open_file
from webser.engine.sound.decoding import Source as Source
from webser.engine.sound.lanes import Lane, find_lanes, mix

SPEECH_RATE = 16_000
"""The rate of the speech detector and of every built-in recipe, in Hz."""

OnNote = Callable[[str], object]
"""Is told, in a sentence, of each thing that was lost or left out."""

_HIGHEST_HELD_RATE = 96_000


@dataclass(frozen=True)
class AudioStream:
    """An open file, as blocks of mono samples."""

    rate: int
    blocks: Iterator[Floats]


def lanes_of(file: AudioFile, blocks: Iterator[Floats]) -> list[Lane]:
    """From a first pass over a file's blocks at 16 kHz, which one channel does not need."""
    return [Lane(0, [0])] if file.channels == 1 else find_lanes(blocks, file.channels)


@contextmanager
def open_audio(
    source: Source,
    *,
    rate: int | None = None,
    max_seconds: float = np.inf,
    on_note: OnNote | None = None,
) -> Iterator[AudioStream]:
    """Decode a file block by block, in flat memory, at `rate` or else at its own."""
    with open_file(source) as file:
        new_rate = rate or file.rate
        longest = longest_held(max_seconds, new_rate)

        def blocks() -> Iterator[Floats]:
            lanes = lanes_of(file, blocks_within(file, SPEECH_RATE, longest))
            yield from (mix(lanes, block) for block in blocks_within(file, new_rate, longest))
            for note in file.notes:
                if on_note:
                    on_note(note)

        yield AudioStream(new_rate, blocks())


def blocks_within(file: AudioFile, rate: int, max_seconds: float) -> Iterator[Floats]:
    frames = 0
    for block in file.blocks(rate):
        frames += len(block)
        if frames > max_seconds * rate:
            raise AudioError(
                f"This is longer than {max_seconds:g} s, the limit for one clip. "
                "Cut it up, or analyse it as a recording."
            )
        yield block


def longest_held(max_seconds: float, rate: int) -> float:
    """The limit for a clip that is held at its own rate, which is lower at the highest rates."""
    return max_seconds * min(1, _HIGHEST_HELD_RATE / rate)


def decode(
    source: Source,
    *,
    rate: int | None = None,
    max_seconds: float = np.inf,
    on_note: OnNote | None = None,
) -> tuple[Floats, int]:
    """A whole file as mono samples, at its own rate unless another is given, and that rate."""
    with open_audio(source, rate=rate, max_seconds=max_seconds, on_note=on_note) as stream:
        # It grows in place, where joining the blocks would hold the sound twice.
        held = bytearray()
        for block in stream.blocks:
            held += block.astype(np.float32, copy=False).tobytes()
        return np.frombuffer(held, np.float32), stream.rate


def read_audio(
    source: Source,
    *,
    rate: int = SPEECH_RATE,
    max_seconds: float = np.inf,
    on_note: OnNote | None = None,
) -> Floats:
    """A whole file as mono samples at `rate`. It is never held at its own rate, which may be far higher."""
    return decode(source, rate=rate, max_seconds=max_seconds, on_note=on_note)[0]


def resample(samples: Floats, rate: float, new_rate: float) -> Floats:
    """Band-limited resampling of mono samples."""
    resampled: Floats = samples if rate == new_rate else soxr.resample(samples, rate, new_rate)
    return resampled
