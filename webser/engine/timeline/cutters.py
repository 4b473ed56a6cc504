"""The ways of cutting a stream into segments. Positions are samples at 16 kHz."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.conditioning import MIN_SECONDS
from webser.engine.sound.segments import Span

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


@dataclass
class FrameCutter:
    """EmoRec2's way: frames of one length, each silent unless some sample exceeds -20 dB."""

    length: int
    needs_from: int = 0
    open_from: None = None
    _filled: int = 0
    _peak: float = 0

    def feed(self, samples: Floats) -> list[Span]:
        spans = []
        while len(samples):
            part, samples = np.split(samples, [self.length - self._filled])
            self._filled += len(part)
            self._peak = max(self._peak, float(np.abs(part).max()))
            if self._filled == self.length:
                spans += self.finish()
        return spans

    def finish(self) -> list[Span]:
        span = (self.needs_from, self.needs_from + self._filled)
        audible = self._peak > _SILENCE_PEAK and self._filled >= MIN_SECONDS * SPEECH_RATE
        self.needs_from, self._filled, self._peak = span[1], 0, 0
        return [span] if audible else []
