"""The ways of cutting a stream into segments. Positions are samples at 16 kHz."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.conditioning import MIN_SECONDS
from webser.engine.sound.lanes import Flags
from webser.engine.sound.segments import Frame, Span, SpeechCutter

_SILENCE_PEAK = 10 ** (-20 / 20)


class Cutter(Protocol):
    def feed(self, samples: Floats) -> list[Span]:
        """The segments that these samples close."""

    def finish(self) -> list[Span]:
        """The segment that was open when the stream ended, if any."""

    @property
    def open_from(self) -> int | None:
        """Where the open segment starts, once it holds enough to be worth classifying."""

    @property
    def needs_from(self) -> int:
        """The earliest sample that a later segment can hold."""


class LaneCutter(SpeechCutter):
    """For a lane of a file. It remembers where the speech was, so that it can be cut again."""

    def __init__(self, leaks: Flags) -> None:
        """`leaks` marks the frames in which the lane only hears another."""
        super().__init__()
        self._leaks = leaks.tobytes()
        self.probabilities = array("f")
        """Of speech, in every frame so far."""

    def take(self, frames: Iterable[Frame]) -> list[Span]:
        own = [
            (0 if at < len(self._leaks) and self._leaks[at] else probability, energy)
            for at, (probability, energy) in enumerate(frames, len(self.probabilities))
        ]
        self.probabilities.extend(probability for probability, _ in own)
        return super().take(own)


@dataclass
class FrameCutter:
    """EmoRec2's way: frames of one length, whatever they hold."""

    length: int
    needs_from: int = 0
    open_from: None = None
    _filled: int = 0

    def feed(self, samples: Floats) -> list[Span]:
        spans = []
        while len(samples):
            part, samples = np.split(samples, [self.length - self._filled])
            self._filled += len(part)
            if self._filled == self.length:
                spans += self.finish()
        return spans

    def finish(self) -> list[Span]:
        span = (self.needs_from, self.needs_from + self._filled)
        long_enough = self._filled >= MIN_SECONDS * SPEECH_RATE
        self.needs_from, self._filled = span[1], 0
        return [span] if long_enough else []


def is_silent(frame: Floats) -> bool:
    """EmoRec2's rule: a frame is silent unless some sample exceeds -20 dB."""
    return bool(np.abs(frame).max() <= _SILENCE_PEAK)
