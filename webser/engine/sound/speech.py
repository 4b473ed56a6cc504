"""Speech detection with Silero's network. It hears the signal as it is, before any levelling."""

from functools import cache
from pathlib import Path

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.runtime.sessions import Session, open_session

FRAME = 512
"""Samples at 16 kHz per decision: 32 ms."""
SPEECH_ABOVE = 0.5
LEAST_SPEECH_FRAMES = 10
"""Noise that fools the network does so for a few frames, and the shortest word lasts longer."""

_FAINT_GAIN = 10
_CONTEXT = 64
_FRAMES_PER_RUN = 512


@cache
def _session() -> Session:
    return open_session(Path(__file__).parents[1] / "assets" / "silero_vad.onnx")


class SpeechDetector:
    """Follows one stream. How the stream is chunked makes no difference to the result."""

    def __init__(self) -> None:
        self._held: Floats = np.zeros(_CONTEXT, np.float32)
        self._state = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))

    def __call__(self, samples: Floats) -> Floats:
        """The probability of speech in each frame that these samples complete."""
        held = np.concatenate([self._held, samples])
        count = (len(held) - _CONTEXT) // FRAME
        self._held = held[count * FRAME :]
        probabilities = [np.zeros(0, np.float32)]
        for first in range(0, count, _FRAMES_PER_RUN):
            windows = np.lib.stride_tricks.sliding_window_view(held, _CONTEXT + FRAME)[::FRAME]
            feed = {"input": windows[first : first + _FRAMES_PER_RUN].copy(), **self._state}
            found, self._state["h"], self._state["c"] = _session().run(
                ["speech_probs", "hn", "cn"], feed
            )
            probabilities.append(found.ravel())
        return np.concatenate(probabilities)


def holds_speech(samples: Floats) -> bool:
    """Whether a clip at 16 kHz has at least a short word's worth of speech in some one second."""
    # A faint clip gets a second hearing. The gain is bounded, so that room noise stays faint.
    gains = [1, _FAINT_GAIN] if np.abs(samples).max() < 1 / _FAINT_GAIN else [1]
    voiced = (SpeechDetector()(samples * np.float32(gain)) > SPEECH_ABOVE for gain in gains)
    return any(np.convolve(frames, np.ones(32)).max() >= LEAST_SPEECH_FRAMES for frames in voiced)
