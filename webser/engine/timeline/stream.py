"""The one `Timeline` that the microphone and files both feed."""

from dataclasses import dataclass

import numpy as np
import soxr

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.model.answer import Answer
from webser.engine.model.classifier import Classifier
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.segments import Span, SpeechCutter
from webser.engine.timeline.cutters import Cutter, FrameCutter

FRAME_SECONDS = (0.5, 10)
"""The least and greatest length of a fixed frame."""
PEAKS_PER_SECOND = 50

_PEAK_HOP = SPEECH_RATE // PEAKS_PER_SECOND


def check_frame(seconds: float | None) -> None:
    if seconds is not None and not FRAME_SECONDS[0] <= seconds <= FRAME_SECONDS[1]:
        raise AudioError("A frame must last from {:g} to {:g} seconds.".format(*FRAME_SECONDS))


class Segment(Answer):
    """An answer, and the seconds and channel that it is about."""

    start: float
    end: float
    channel: int


@dataclass(frozen=True)
class Utterance:
    """A stretch of speech that has been cut out but not yet classified.

    The two steps are apart so that the caller decides on which thread, and how soon, to classify.
    """

    first: int
    channel: int
    samples: Floats

    def classify(self, classifier: Classifier) -> Segment:
        start, end = self.first / SPEECH_RATE, (self.first + len(self.samples)) / SPEECH_RATE
        return Segment(
            start=start,
            end=end,
            channel=self.channel,
            **classifier.answer([self.samples]).model_dump(),
        )


class Timeline:
    """Cuts one mono stream into utterances, in flat memory. Chunking does not change them."""

    def __init__(self, rate: int, *, channel: int = 0, frame_seconds: float | None = None) -> None:
        """Segments follow the speech, unless `frame_seconds` asks for EmoRec2's fixed frames."""
        check_frame(frame_seconds)
        self._cutter: Cutter = (
            FrameCutter(round(frame_seconds * SPEECH_RATE)) if frame_seconds else SpeechCutter()
        )
        self._resampler = None if rate == SPEECH_RATE else soxr.ResampleStream(rate, SPEECH_RATE, 1)
        self._channel = channel
        self._held: Floats = np.zeros(0, np.float32)
        self._held_from = 0
        self._unpeaked = self._held
        self.latest = self._held
        """What the last `feed` added, at 16 kHz, for a caller that keeps the sound."""
        self.peaks = bytearray()
        """The waveform's outline: the square root of each 20 ms's peak, from 0 to 255."""

    @property
    def seconds(self) -> float:
        return (self._held_from + len(self._held)) / SPEECH_RATE

    @property
    def settled_seconds(self) -> float:
        """How much of the stream no later utterance can hold."""
        return self._held_from / SPEECH_RATE

    def feed(self, samples: Floats, *, last: bool = False) -> list[Utterance]:
        """Take more samples, and give the utterances that they close. `last` ends the stream."""
        if self._resampler:
            samples = self._resampler.resample_chunk(np.ascontiguousarray(samples), last)
        self.latest = samples
        self._outline(samples)
        self._held = np.concatenate([self._held, samples])
        spans = self._cutter.feed(samples) + (self._cutter.finish() if last else [])
        utterances = [self._cut(span) for span in spans]
        needed = self._cutter.needs_from
        self._held, self._held_from = self._held[needed - self._held_from :], needed
        return utterances

    def open_utterance(self) -> Utterance | None:
        """The speech so far of the segment that is still open, for a provisional result."""
        first = self._cutter.open_from
        return None if first is None else self._cut((first, self._held_from + len(self._held)))

    def _cut(self, span: Span) -> Utterance:
        first, last = (position - self._held_from for position in span)
        return Utterance(span[0], self._channel, self._held[first:last].copy())

    def _outline(self, samples: Floats) -> None:
        joined = np.concatenate([self._unpeaked, samples])
        whole, self._unpeaked = np.split(joined, [len(joined) // _PEAK_HOP * _PEAK_HOP])
        peaks = np.abs(whole).reshape(-1, _PEAK_HOP).max(1)
        self.peaks += (255 * np.sqrt(peaks.clip(0, 1))).astype(np.uint8).tobytes()
