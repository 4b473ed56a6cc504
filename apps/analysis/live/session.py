"""One live stream, from its first sample to its saved timeline. It knows nothing of sockets."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from asgiref.sync import sync_to_async

from apps.analysis.live.inference import Urgency, classify
from apps.analysis.live.intake import Intake
from apps.analysis.live.journal import Journal
from apps.analysis.live.messages import Start
from webser.engine.model.classifier import Classifier
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.pcm import to_pcm16
from webser.engine.timeline.stream import Segment, Timeline, Utterance, lane_names

Send = Callable[[dict[str, Any]], Awaitable[None]]

_PROVISIONAL_SECONDS = 0.5
_MAX_BACKLOG = 4
_POLL_SECONDS = 0.01


@dataclass
class _Lane:
    timeline: Timeline
    provisional_at: float = 0
    provisional: asyncio.Task[None] | None = None


class Session:
    def __init__(
        self, start: Start, model: str, classifier: Classifier, journal: Journal | None, send: Send
    ) -> None:
        self.journal = journal
        self._start, self._model, self._classifier, self._send = start, model, classifier, send
        self._intake, self._heard_at = Intake(start), time.monotonic()
        self._lanes = [
            _Lane(Timeline(start.rate, channel=at, speaker=name, frame_seconds=start.frame_seconds))
            for at, name in lane_names(range(start.channels), {0: start.channels}).items()
        ]
        self._finals: asyncio.Queue[tuple[Utterance, int, Urgency] | None] = asyncio.Queue()
        self._unsaved_from: deque[float] = deque()
        """The second at which each closed utterance starts, until its segment is stored."""
        self._saving = asyncio.Lock()
        self._offset = journal.offset if journal else 0
        self._unsaved_sound = bytearray()
        self.worker = asyncio.create_task(self._classify_finals())

    @property
    def idle_seconds(self) -> float:
        """For how long the client could have sent sound, and has not."""
        return time.monotonic() - self._heard_at

    async def feed(self, data: bytes) -> None:
        """Take one binary message. It returns when the next is welcome, which slows a fast sender."""
        pause = self._intake.add(data)
        if self._intake.has_block:
            self._take(last=False)
            if not self._intake.is_ahead:
                for lane in self._lanes:
                    self._offer_provisional(lane)
        # Even no pause lets other sockets in, however many messages this one has queued.
        await asyncio.sleep(pause)
        self._heard_at = time.monotonic()
        while self._finals.qsize() > _MAX_BACKLOG and not self.worker.done():
            await asyncio.sleep(_POLL_SECONDS)
            self._heard_at = time.monotonic()

    def _take(self, *, last: bool) -> None:
        """Speech detection costs under 1% of real time, so it is done here."""
        urgency = Urgency.AHEAD if self._intake.is_ahead else Urgency.FINAL
        for lane, samples in zip(self._lanes, self._intake.take().T, strict=True):
            for utterance in filter(self._is_new, lane.timeline.feed(samples, last=last)):
                self._unsaved_from.append(utterance.first / SPEECH_RATE)
                self._finals.put_nowait((utterance, self._intake.frames, urgency))
        if self.journal and self.journal.keeps_audio:
            latest = [lane.timeline.latest for lane in self._lanes]
            self._unsaved_sound += to_pcm16(np.column_stack(latest))

    def _is_new(self, utterance: Utterance) -> bool:
        middle = self._offset + (utterance.first + len(utterance.samples) / 2) / SPEECH_RATE
        return not self.journal or middle > self.journal.stored_until.get(utterance.channel, 0)

    def _offer_provisional(self, lane: _Lane) -> None:
        now = self._intake.frames / self._start.rate
        if now < lane.provisional_at or not (utterance := lane.timeline.open_utterance()):
            return
        on_the_beat = now - lane.provisional_at < _PROVISIONAL_SECONDS
        lane.provisional_at = (lane.provisional_at if on_the_beat else now) + _PROVISIONAL_SECONDS
        if lane.provisional is None or lane.provisional.done():
            report = self._report(utterance, self._intake.frames, Urgency.PROVISIONAL)
            lane.provisional = asyncio.create_task(report)

    async def _classify_finals(self) -> None:
        while item := await self._finals.get():
            await self._report(*item)

    async def _report(self, utterance: Utterance, received: int, urgency: Urgency) -> None:
        segment = await classify(self._classifier, utterance, urgency)
        if segment is None:
            await self._send({"type": "behind"})
            return
        segment = segment.model_copy(
            update={"start": segment.start + self._offset, "end": segment.end + self._offset}
        )
        kind = "provisional" if urgency is Urgency.PROVISIONAL else "segment"
        if kind == "segment":
            # Stored before it is shown, so that nothing can take back what a user has seen.
            await self.save(segment)
        about = {"type": kind, "model": self._model, "samples": received}
        await self._send(about | segment.model_dump())

    async def save(self, segment: Segment | None = None, *, last: bool = False) -> float:
        """Store the sound so far, and the next final segment. Gives the second to resume from."""
        async with self._saving:
            timelines, segments = (
                [lane.timeline for lane in self._lanes],
                [segment] if segment else [],
            )
            waiting = list(self._unsaved_from)[len(segments) :]
            seconds = min(waiting + [t.seconds if last else t.settled_seconds for t in timelines])
            peaks, sound = [bytes(t.peaks) for t in timelines], bytes(self._unsaved_sound)
            if self.journal:
                append = sync_to_async(self.journal.append)
                await append(segments, peaks, sound, seconds=seconds, last=last)
            del self._unsaved_sound[: len(sound)]
            for timeline, saved in zip(timelines, peaks, strict=True):
                del timeline.peaks[: len(saved)]
            if segment:
                self._unsaved_from.popleft()
            return self._offset + seconds

    async def finish(self) -> None:
        """Classify the speech that is still open, and save the rest."""
        for lane in self._lanes:
            if lane.provisional:
                lane.provisional.cancel()
        self._take(last=True)
        self._finals.put_nowait(None)
        try:
            await self.worker
        finally:
            await self.save(last=True)
