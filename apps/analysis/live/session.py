"""One live stream, from its first sample to its saved timeline. It knows nothing of sockets."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np
from channels.db import database_sync_to_async

from apps.analysis.live.inference import classify
from apps.analysis.live.journal import Journal
from apps.analysis.live.messages import Close, RefusedError, Start
from webser.engine.arrays import Floats
from webser.engine.model.classifier import Classifier
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.pcm import from_pcm16, to_pcm16
from webser.engine.timeline.stream import Segment, Timeline, Utterance

Send = Callable[[dict[str, Any]], Awaitable[None]]

_PROVISIONAL_SECONDS = 0.5
_LONGEST_MESSAGE_SECONDS = 2
_MAX_BACKLOG = 30
# A client may run at twice real time, and this far ahead of that, as after a stall in the network.
_BURST_SECONDS = 30
_LEAST_COST_SECONDS = 0.005


class Session:
    def __init__(
        self, start: Start, classifier: Classifier, journal: Journal | None, send: Send
    ) -> None:
        self.journal = journal
        self.heard_at = time.monotonic()
        self._start, self._classifier, self._send = start, classifier, send
        self._timeline = Timeline(start.rate, frame_seconds=start.frame_seconds)
        self._allowance: float = _BURST_SECONDS
        self._received = 0
        self._provisional_at = 0.0
        self._provisional: asyncio.Task[None] | None = None
        self._finals: asyncio.Queue[tuple[Utterance, int] | None] = asyncio.Queue()
        self._unsaved_from: deque[float] = deque()
        """The second at which each closed utterance starts, until its segment is stored."""
        self._saving = asyncio.Lock()
        self._offset = journal.offset if journal else 0
        self._unsaved_sound = bytearray()
        self.worker = asyncio.create_task(self._classify_finals())

    def feed(self, data: bytes) -> None:
        """Take one binary message. Speech detection costs under 1% of real time, so it is done here."""
        samples = self._decode(data)
        self._charge(len(samples) / self._start.rate)
        self._received += len(samples)
        self._take(samples, last=False)
        if self._finals.qsize() > _MAX_BACKLOG:
            raise RefusedError(
                Close.BUSY, "The server cannot keep up. Choose a smaller model, or try later."
            )
        utterance, now = self._timeline.open_utterance(), self._received / self._start.rate
        if utterance and now >= self._provisional_at:
            on_the_beat = now - self._provisional_at < _PROVISIONAL_SECONDS
            self._provisional_at = (
                self._provisional_at if on_the_beat else now
            ) + _PROVISIONAL_SECONDS
            if self._provisional is None or self._provisional.done():
                self._provisional = asyncio.create_task(
                    self._report(utterance, self._received, final=False)
                )

    def _decode(self, data: bytes) -> Floats:
        width = 2 if self._start.format == "s16" else 4
        if len(data) % width or len(data) > _LONGEST_MESSAGE_SECONDS * self._start.rate * width:
            raise RefusedError(
                Close.NONSENSE,
                f"Send whole samples, at most {_LONGEST_MESSAGE_SECONDS} s at a time.",
            )
        samples = from_pcm16(data) if width == 2 else np.frombuffer(data, "<f4")
        if not (np.abs(samples) <= 16).all():
            raise RefusedError(Close.NONSENSE, "Samples must be numbers from -1 to 1.")
        return samples

    def _charge(self, seconds: float) -> None:
        now = time.monotonic()
        earned = min(_BURST_SECONDS, self._allowance + 2 * (now - self.heard_at))
        self._allowance, self.heard_at = earned - max(seconds, _LEAST_COST_SECONDS), now
        if self._allowance < 0:
            raise RefusedError(
                Close.FLOODING, "Audio is arriving far faster than real time. Upload files instead."
            )

    def _take(self, samples: Floats, *, last: bool) -> None:
        for utterance in self._timeline.feed(samples, last=last):
            self._unsaved_from.append(utterance.first / SPEECH_RATE)
            self._finals.put_nowait((utterance, self._received))
        if self.journal and self.journal.keeps_audio:
            self._unsaved_sound += to_pcm16(self._timeline.latest)

    async def _classify_finals(self) -> None:
        while item := await self._finals.get():
            await self._report(*item, final=True)

    async def _report(self, utterance: Utterance, received: int, *, final: bool) -> None:
        segment = await classify(self._classifier, utterance, final=final)
        if segment is None:
            await self._send({"type": "behind"})
            return
        segment = segment.model_copy(
            update={"start": segment.start + self._offset, "end": segment.end + self._offset}
        )
        if final:
            # Stored before it is shown, so that nothing can take back what a user has seen.
            await self.save(segment)
        await self._send(
            {
                "type": "segment" if final else "provisional",
                "samples": received,
                **segment.model_dump(),
            }
        )

    async def save(self, segment: Segment | None = None, *, last: bool = False) -> float:
        """Store the sound so far, and the next final segment. Gives the second to resume from."""
        async with self._saving:
            timeline, segments = self._timeline, [segment] if segment else []
            waiting = list(self._unsaved_from)[len(segments) :]
            seconds = min([*waiting, timeline.seconds if last else timeline.settled_seconds])
            peaks, sound = bytes(timeline.peaks), bytes(self._unsaved_sound)
            if self.journal:
                append = database_sync_to_async(self.journal.append)
                await append(segments, peaks, sound, seconds=seconds, last=last)
            del timeline.peaks[: len(peaks)], self._unsaved_sound[: len(sound)]
            if segment:
                self._unsaved_from.popleft()
            return self._offset + seconds

    async def finish(self) -> None:
        """Classify the speech that is still open, and save the rest."""
        if self._provisional:
            self._provisional.cancel()
        self._take(np.zeros(0, np.float32), last=True)
        self._finals.put_nowait(None)
        try:
            await self.worker
        finally:
            await self.save(last=True)
