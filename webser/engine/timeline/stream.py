"""The one `Timeline` that the microphone and files both feed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import soxr

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.model.answer import Answer
from webser.engine.model.classifier import Classifier
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.segments import Span, SpeechCutter
from webser.engine.sound.voice import Voice
from webser.engine.timeline.cutters import Cutter, FrameCutter, is_silent

FRAME_SECONDS = (0.5, 10)
"""The least and greatest length of a fixed frame."""
PEAKS_PER_SECOND = 50
FIRST_SPEAKER = "Speaker 1"

_SILENCE = Answer(emotion="silent", probabilities={}, unsure=False)
_PEAK_HOP = SPEECH_RATE // PEAKS_PER_SECOND


def check_frame(seconds: float | None) -> None:
    if seconds is not None and not FRAME_SECONDS[0] <= seconds <= FRAME_SECONDS[1]:
        raise AudioError("A frame must last from {:g} to {:g} seconds.".format(*FRAME_SECONDS))


def lane_names(channels: Collection[int], tracks: Mapping[int, int]) -> dict[int, str]:
    """What each lane's speaker is called. `tracks` gives the channels of each, by its number."""
    return {c: _lane_name(c, tracks) if len(channels) > 1 else FIRST_SPEAKER for c in channels}


def _lane_name(channel: int, tracks: Mapping[int, int]) -> str:
    for number, width in tracks.items():
        if channel < width:
            side = ("left", "right")[channel] if width == 2 else f"channel {channel + 1}"
            if len(tracks) == 1:
                return side
            return f"track {number + 1}" + (f" {side}" if channel else "")
        channel -= width
    raise ValueError("The file has no such channel.")


class Segment(Answer):
    """An answer, and the seconds, channel and speaker that it is about."""

    start: float
    end: float
    channel: int
    speaker: str = FIRST_SPEAKER
    model_emotion: str | None = None
    """What the model said, where `emotion` is a user's own label. Otherwise null."""
    voice: Voice | None = None
    """Null unless the voice was measured."""

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def is_silent(self) -> bool:
        """Whether it is a fixed frame that was too faint to classify."""
        return not self.probabilities

    @property
    def caption(self) -> str:
        if self.model_emotion in (None, self.emotion):
            return super().caption
        return f"{self.emotion} (model: {self.model_emotion})"

    def in_order(self, labels: Sequence[str]) -> Self:
        return self if self.is_silent else super().in_order(labels)

    def corrected(self, label: str) -> Self:
        """With a user's label in place of the model's."""
        changes = {"emotion": label, "unsure": False, "model_emotion": self.emotion}
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class Utterance:
    """A stretch of speech that has been cut out but not yet classified.

    The two steps are apart so that the caller decides on which thread, and how soon, to classify.
    """

    first: int
    channel: int
    samples: Floats
    speaker: str = FIRST_SPEAKER
    silent: bool = False

    @property
    def span(self) -> Span:
        return self.first, self.first + len(self.samples)

    def classify(self, classifier: Classifier) -> Segment:
        return self.answered(_SILENCE if self.silent else classifier.answer([self.samples]))

    def answered(self, answer: Answer) -> Segment:
        start, end = (position / SPEECH_RATE for position in self.span)
        return Segment(
            start=start, end=end, channel=self.channel, speaker=self.speaker, **answer.model_dump()
        )


class Timeline:
    """Cuts one mono stream into utterances, in flat memory. Chunking does not change them."""

    def __init__(
        self,
        rate: int,
        *,
        channel: int = 0,
        speaker: str = FIRST_SPEAKER,
        frame_seconds: float | None = None,
        cutter: SpeechCutter | None = None,
    ) -> None:
        """Segments follow the speech, unless `frame_seconds` asks for EmoRec2's fixed frames."""
        check_frame(frame_seconds)
        self._in_frames = frame_seconds is not None
        self._cutter: Cutter = (
            FrameCutter(round(frame_seconds * SPEECH_RATE))
            if frame_seconds
            else cutter or SpeechCutter()
        )
        self._resampler = None if rate == SPEECH_RATE else soxr.ResampleStream(rate, SPEECH_RATE, 1)
        self._channel, self._speaker = channel, speaker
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
        samples = self._held[first:last].copy()
        silent = self._in_frames and is_silent(samples)
        return Utterance(span[0], self._channel, samples, self._speaker, silent)

    def _outline(self, samples: Floats) -> None:
        joined = np.concatenate([self._unpeaked, samples])
        whole, self._unpeaked = np.split(joined, [len(joined) // _PEAK_HOP * _PEAK_HOP])
        peaks = np.abs(whole).reshape(-1, _PEAK_HOP).max(1)
        self.peaks += (255 * np.sqrt(peaks.clip(0, 1))).astype(np.uint8).tobytes()
