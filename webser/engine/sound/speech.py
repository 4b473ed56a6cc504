"""Speech detection with Silero's network. It hears the signal as it is, before any levelling."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.runtime.sessions import InferenceSession, open_session

DETECTOR = Path(__file__).parents[1] / "assets" / "silero_vad.onnx"
"""Silero's weights, in a graph that `tests/silero.py` has rearranged for speed."""
FRAME = 512
"""Samples at 16 kHz per decision: 32 ms."""
SPEECH_ABOVE = 0.5
LEAST_SPEECH_FRAMES = 10
"""Noise that fools the network does so for a few frames, and the shortest word lasts longer."""

FAINT_GAIN = 10
WORD_WITHIN_FRAMES = 32
CONTEXT = 64
_FRAMES_PER_RUN = 256
# The network loses shouts and screams, which are higher than the speech that it learnt from. So
# frames that it rejects are heard again at a lower pitch, for a while after any hint of speech.
_LOWERED_BY = 1.75
LOWERED_ABOVE = 0.8
AUDIBLE_RMS = 10 ** (-55 / 20)
HINT_ABOVE, HINT_FRAMES = 0.35, 94


@cache
def _session() -> InferenceSession:
    return open_session(DETECTOR)


class _Hearing:
    """The network, with its memory of the frames so far."""

    def __init__(self) -> None:
        self._state = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))

    def __call__(self, windows: Floats) -> Floats:
        found, self._state["h"], self._state["c"] = _session().run(
            ["speech_probs", "hn", "cn"], {"input": np.ascontiguousarray(windows), **self._state}
        )
        probabilities: Floats = found.ravel()
        return probabilities


def _blocks(samples: Floats) -> Iterator[Floats]:
    """So that no step copies a long clip whole."""
    size = _FRAMES_PER_RUN * FRAME
    return (samples[at : at + size] for at in range(0, len(samples), size))


def lowered(windows: Floats) -> Floats:
    """The end of each window, stretched to fill it."""
    length = windows.shape[1]
    at = length - 1 - np.arange(length)[::-1] / _LOWERED_BY
    before = np.minimum(at.astype(int), length - 2)
    past = (at - before).astype(np.float32)
    return np.asarray(windows[:, before] * (1 - past) + windows[:, before + 1] * past)


class SpeechDetector:
    """Follows one stream. How the stream is chunked makes no difference to the result."""

    def __init__(self) -> None:
        self._held: Floats = np.zeros(CONTEXT, np.float32)
        self._hear, self._hear_lowered = _Hearing(), _Hearing()
        self._since_hint = HINT_FRAMES

    def __call__(self, samples: Floats) -> Floats:
        """The probability of speech in each frame that these samples complete."""
        probabilities = [np.zeros(0, np.float32)]
        for block in _blocks(samples):
            held = np.concatenate([self._held, block])
            if count := (len(held) - CONTEXT) // FRAME:
                windows = np.lib.stride_tricks.sliding_window_view(held, CONTEXT + FRAME)[::FRAME]
                probabilities.append(self._judge(windows))
            self._held = held[count * FRAME :]
        return np.concatenate(probabilities)

    def _judge(self, windows: Floats) -> Floats:
        windows = windows - windows.mean(1, keepdims=True)  # A constant offset is no sound.
        found = self._hear(windows)
        frames = np.arange(len(found))
        hints = np.where(found > HINT_ABOVE, frames, -1 - self._since_hint)
        since_hint = frames - np.maximum.accumulate(hints)
        self._since_hint = since_hint[-1]
        doubted = (
            (found <= SPEECH_ABOVE) & (since_hint < HINT_FRAMES) & (windows.std(1) > AUDIBLE_RMS)
        )
        if doubted.any():
            again = self._hear_lowered(lowered(windows[doubted]))
            found[doubted] = np.where(again > LOWERED_ABOVE, again, found[doubted])
        return found


def holds_speech(samples: Floats) -> bool:
    """Whether a clip at 16 kHz has at least a short word's worth of speech in some one second."""
    # A faint clip gets a second hearing. The gain is bounded, so that room noise stays faint.
    gains = [1, FAINT_GAIN] if max(samples.max(), -samples.min()) < 1 / FAINT_GAIN else [1]
    return any(_has_word(samples, gain) for gain in gains)


def _has_word(samples: Floats, gain: int) -> bool:
    detect = SpeechDetector()
    found = np.concatenate([detect(block * np.float32(gain)) for block in _blocks(samples)])
    return bool(
        np.convolve(found > SPEECH_ABOVE, np.ones(WORD_WITHIN_FRAMES)).max() >= LEAST_SPEECH_FRAMES
    )
