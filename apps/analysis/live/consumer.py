"""The live socket: who may use it, and the order of its messages. `docs/api.md` has the protocol."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import numpy as np
from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer

from apps.analysis.live import messages, seats
from apps.analysis.live.callers import Caller
from apps.analysis.live.inference import Urgency, classify
from apps.analysis.live.journal import Journal
from apps.analysis.live.messages import Close, RefusedError, Start
from apps.analysis.live.session import Session
from apps.analysis.models import Seat
from apps.jobs.failures import explain
from apps.jobs.models import Job
from apps.registry.models import Model
from apps.registry.services import choose, classifier_of, start_preparing
from apps.ui.palette import colours
from webser.engine.errors import ModelError, WebserError
from webser.engine.model.classifier import Classifier
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.timeline.stream import Utterance, check_frame

log = logging.getLogger(__name__)

_SAVE_SECONDS = 3
_IDLE_SECONDS = 30


class NoSuchSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        await self.close()


class LiveConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        self._session: Session | None = None
        self._seat: Seat | None = None
        self._ending: asyncio.Task[None] | None = None
        self._start: asyncio.Future[Start] = asyncio.Future()
        self._closed = False
        self._task = asyncio.create_task(self._run())
        self._caller = Caller(self.scope)
        await (self.accept() if self._caller.may_connect else self.close())

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels would first wait for the one thread that does every socket's database work.
        is_data = message["type"] == "websocket.receive"
        await (self.websocket_receive if is_data else super().dispatch)(message)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self._closed:
            return
        async with self._closing_on_error():
            if bytes_data is not None:
                if self._session is None:
                    raise RefusedError(
                        Close.NONSENSE,
                        "Send a start message, and wait for ready, before any audio.",
                    )
                await self._session.feed(bytes_data)
            elif not isinstance(message := messages.parse(text_data or ""), Start):
                await self._end()
                await self._say({"type": "stopped"})
                await self._close(1000)
            elif self._start.done():
                raise RefusedError(Close.NONSENSE, "This stream has already started.")
            else:
                self._start.set_result(message)

    async def disconnect(self, code: int) -> None:
        self._closed = True
        self._task.cancel()
        await self._end_quietly()

    async def _run(self) -> None:
        """Set the stream up, then save it and check on it every few seconds."""
        async with self._closing_on_error():
            try:
                start = await asyncio.wait_for(asyncio.shield(self._start), _IDLE_SECONDS)
            except TimeoutError:
                raise RefusedError(Close.IDLE, "No start message came.") from None
            session = await self._open(start)
            while not self._ending:
                await asyncio.wait([session.worker], timeout=_SAVE_SECONDS)
                if self._ending:
                    return
                if session.worker.done():
                    session.worker.result()
                if session.idle_seconds > _IDLE_SECONDS:
                    raise RefusedError(Close.IDLE, f"No audio came for {_IDLE_SECONDS} s.")
                # Plain `sync_to_async` keeps the connection, which costs more to open than to use.
                membership = await sync_to_async(self._caller.membership)(start)
                if session.journal and not membership.can_edit:
                    raise RefusedError(Close.FORBIDDEN, "You are now a viewer, who cannot save.")
                seconds = await asyncio.shield(session.save())
                await self._keep_seat()
                if start.acknowledge:
                    await self._say({"type": "settled", "seconds": seconds})

    async def _open(self, start: Start) -> Session:
        membership = await database_sync_to_async(self._caller.membership)(start)
        try:
            check_frame(start.frame_seconds)
        except WebserError as error:
            raise RefusedError(Close.NONSENSE, str(error)) from error
        self._seat = await database_sync_to_async(seats.take)(membership, start.resume)
        model = await database_sync_to_async(choose)(membership.team, start.model)
        classifier = await self._load(model)
        saves = start.save and membership.can_edit
        journal = await database_sync_to_async(Journal)(membership, model, start) if saves else None
        self._session = Session(start, model.name, classifier, journal, self._say)
        await self._keep_seat()
        await self._say(
            {
                "type": "ready",
                "model": model.name,
                "labels": classifier.labels,
                "colours": colours(classifier.labels),
                "unsure_below": classifier.manifest.unsure_below,
                "recording": journal.recording.pk if journal else None,
                "offset": journal.offset if journal else 0,
            }
        )
        return self._session

    async def _keep_seat(self) -> None:
        assert self._seat
        journal = self._session.journal if self._session else None
        await sync_to_async(seats.keep)(self._seat, journal.recording if journal else None)

    async def _load(self, model: Model) -> Classifier:
        """Downloads and TensorFlow belong in a worker, so a missing encoder becomes a job to wait for."""
        classifier = await asyncio.to_thread(classifier_of, model)
        if not classifier.pipeline.front_end.ready():
            job = await database_sync_to_async(start_preparing)(model)
            while await database_sync_to_async(_still_active)(job):
                stage = (
                    "No worker is running"
                    if await database_sync_to_async(lambda: job.lacks_worker)()
                    else job.stage
                )
                await self._say(
                    {
                        "type": "loading",
                        "stage": stage or "Waiting for a worker",
                        "progress": job.progress,
                    }
                )
                await self._keep_seat()
                await asyncio.sleep(0.5)
            if not classifier.pipeline.front_end.ready():
                raise ModelError(job.error or "The encoder's download was cancelled.")
        await self._say({"type": "loading", "stage": "Loading the model", "progress": 1})
        # The first call opens the graphs. Better now than in the middle of the user's first word.
        silence = Utterance(0, 0, np.zeros(SPEECH_RATE // 2, np.float32))
        await classify(classifier, silence, Urgency.FINAL)
        return classifier

    @asynccontextmanager
    async def _closing_on_error(self) -> AsyncIterator[None]:
        try:
            yield
        except RefusedError as error:
            await self._refuse(error.code, str(error))
        except WebserError as error:
            await self._refuse(Close.NO_MODEL, str(error))
        except Exception as error:
            log.exception("A live stream failed.")
            reason = explain(error) or "The server failed. Its log has the details."
            await self._refuse(Close.FAILED, reason)

    async def _refuse(self, code: Close, reason: str) -> None:
        # Daphne drops a close frame's reason, so it goes ahead as a message.
        await self._say({"type": "error", "code": code, "reason": reason})
        await self._close(code)
        await self._end_quietly()

    async def _close(self, code: int) -> None:
        if not self._closed:
            self._closed = True
            await self.close(int(code))

    async def _say(self, message: dict[str, Any]) -> None:
        if not self._closed:
            await self.send(json.dumps(message))

    async def _end(self) -> None:
        """Finish the timeline exactly once, whoever asks and even if they are cancelled meanwhile."""
        if self._ending is None:
            self._ending = asyncio.create_task(self._finish())
        await asyncio.shield(self._ending)

    async def _end_quietly(self) -> None:
        """For when the client can no longer be told of a failure."""
        try:
            await self._end()
        except RefusedError:
            pass
        except Exception:
            log.exception("A live stream could not be finished.")

    async def _finish(self) -> None:
        try:
            if self._session:
                await self._session.finish()
        finally:
            if self._seat:
                await database_sync_to_async(seats.leave)(self._seat)


def _still_active(job: Job) -> bool:
    job.refresh_from_db()
    return job.is_active
