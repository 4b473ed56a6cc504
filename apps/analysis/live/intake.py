"""A stream's binary messages: what they may hold, and how fast they are taken."""

import time
from collections.abc import Callable

import numpy as np

from apps.analysis.live.messages import Close, RefusedError, Start
from webser.engine.arrays import Floats
from webser.engine.sound.pcm import from_alaw, from_mulaw, from_pcm16

_FORMATS: dict[str, tuple[int, Callable[[bytes], Floats]]] = {
    "s16": (2, from_pcm16),
    "f32": (4, lambda data: np.frombuffer(data, "<f4")),
    "mulaw": (1, from_mulaw),
    "alaw": (1, from_alaw),
}
_LONGEST_MESSAGE_SECONDS = 2
# Finding speech in telephony's 20 ms messages one by one would cost five times as much.
_LEAST_BLOCK_SECONDS = 0.09
# Speech is found on the thread that serves every socket, so even silence may not come at any pace.
_FASTEST = 50
_LEAST_COST_SECONDS = 0.02
_AHEAD_SECONDS = 5


class Intake:
    def __init__(self, start: Start) -> None:
        self._start = start
        width, self._decode = _FORMATS[start.format]
        self._frame_bytes = width * start.channels
        self._held: list[Floats] = []
        self._taken = 0
        self._lead, self._at = 0.0, time.monotonic()
        self.frames = 0
        """How many samples of each channel have arrived."""

    def add(self, data: bytes) -> float:
        """Take a message, and give the seconds to wait before the next."""
        frames, rest = divmod(len(data), self._frame_bytes)
        seconds = frames / self._start.rate
        if rest or seconds > _LONGEST_MESSAGE_SECONDS:
            raise RefusedError(
                Close.NONSENSE,
                f"Send whole samples of every channel, at most {_LONGEST_MESSAGE_SECONDS} s at a time.",
            )
        if not (np.abs(samples := self._decode(data)) <= 16).all():
            raise RefusedError(Close.NONSENSE, "Samples must be numbers from -1 to 1.")
        self._held += [samples] if frames else []
        self.frames += frames
        cost, now = max(seconds, _LEAST_COST_SECONDS), time.monotonic()
        # The lead is soon forgotten, so that a burst after a stall in the network does not count.
        self._lead = min(max(0, self._lead - 2 * (now - self._at)) + cost, 2 * _AHEAD_SECONDS)
        self._at = now
        return self._start.channels * cost / _FASTEST if self.is_ahead else 0

    @property
    def is_ahead(self) -> bool:
        """Whether sound has lately come at over twice real time, as from a file."""
        return self._lead > _AHEAD_SECONDS

    @property
    def has_block(self) -> bool:
        return self.frames - self._taken >= _LEAST_BLOCK_SECONDS * self._start.rate

    def take(self) -> Floats:
        """What has arrived since the last call, in the shape (frames, channels)."""
        samples = np.concatenate([np.zeros(0, np.float32), *self._held])
        self._held, self._taken = [], self.frames
        return samples.reshape(-1, self._start.channels)
