"""Cutting speech into segments of at most a few seconds. Positions are samples at 16 kHz."""

from collections.abc import Iterable

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.conditioning import MIN_SECONDS
from webser.engine.sound.speech import FRAME, LEAST_SPEECH_FRAMES, SPEECH_ABOVE, SpeechDetector

Span = tuple[int, int]

# In frames of 32 ms.
PAUSE = 14
MARGIN = 5
LONGEST = 125
CUT_BETWEEN = (62, 100)
QUIET_BELOW = 0.35

Frame = tuple[float, float]
"""The probability of speech in 32 ms, and their energy."""


class Cutting:
    """Cuts at pauses, and cuts speech that runs on for 4 s at its quietest moment."""

    def __init__(self, first: int = 0) -> None:
        """`first` is the number of the frame that it starts at."""
        self._frames: list[Frame] = []
        """Every frame from `_first` on."""
        self._first = first
        self._is_open = False
        self._quiet = 0

    def take(self, frames: Iterable[Frame]) -> list[Span]:
        """The segments that these frames close."""
        return [span for frame in frames for span in self._step(*frame)]

    def _step(self, probability: float, energy: float) -> list[Span]:
        self._frames.append((probability, energy))
        if probability > SPEECH_ABOVE:
            self._is_open, self._quiet = True, 0
        elif not self._is_open:
            self._drop(max(0, len(self._frames) - MARGIN))
        elif self._quiet or probability < QUIET_BELOW:
            self._quiet += 1
        if self._quiet == PAUSE:
            return self.finish()
        if len(self._frames) >= LONGEST and not self._quiet:
            low, high = CUT_BETWEEN
            loudness = np.convolve([energy for _, energy in self._frames], np.ones(3), "same")
            return self._close(low + int(loudness[low:high].argmin()))
        return []

    def finish(self) -> list[Span]:
        if not self._is_open:
            return []
        length = len(self._frames) - max(0, self._quiet - MARGIN)
        self._is_open, self._quiet = False, 0
        return self._close(length)

    def _close(self, length: int) -> list[Span]:
        span = (self._first * FRAME, (self._first + length) * FRAME)
        enough = self._enough(length)
        self._drop(length)
        return [span] if enough else []

    def _enough(self, length: int) -> bool:
        voiced = sum(probability > SPEECH_ABOVE for probability, _ in self._frames[:length])
        return voiced >= LEAST_SPEECH_FRAMES and length * FRAME >= MIN_SECONDS * SPEECH_RATE

    def _drop(self, count: int) -> None:
        del self._frames[:count]
        self._first += count

    @property
    def open_from(self) -> int | None:
        worthwhile = self._is_open and self._enough(len(self._frames))
        return self.needs_from if worthwhile else None

    @property
    def needs_from(self) -> int:
        return self._first * FRAME


class SpeechCutter(Cutting):
    """Finds the speech in a stream, and cuts it."""

    def __init__(self) -> None:
        super().__init__()
        self._detect = SpeechDetector()
        self._unframed: Floats = np.zeros(0, np.float32)

    def feed(self, samples: Floats) -> list[Span]:
        probabilities = self._detect(samples)
        framed, self._unframed = np.split(
            np.append(self._unframed, samples), [len(probabilities) * FRAME]
        )
        energies = framed.reshape(-1, FRAME).var(1)
        return self.take(zip(probabilities.tolist(), energies.tolist(), strict=True))


def speech_segments(samples: Floats) -> list[Floats]:
    """A whole clip's segments: the very ones that its timeline has."""
    cutter = SpeechCutter()
    return [samples[start:end] for start, end in cutter.feed(samples) + cutter.finish()]


def even_segments(samples: Floats) -> list[Floats]:
    """Equal parts of a sound, none longer than a segment of speech."""
    return np.array_split(samples, -(-len(samples) // (LONGEST * FRAME)))
