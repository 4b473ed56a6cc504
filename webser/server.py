"""Daphne, made to keep its memory bounded whatever clients send, and however slowly they read."""

import asyncio
import ctypes
import gc
import json
import platform
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from daphne import http_protocol, ws_protocol
from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server
from django.conf import settings
from twisted.internet.defer import CancelledError, Deferred, DeferredSemaphore

from webser.asgi import application
from webser.engine.errors import WebserError

_REFUSAL = (
    b"HTTP/1.1 413 Content Too Large\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
    b"A request may carry at most 16 MB. Send larger files in slices, as an upload.\n"
)
# A body waits in a temporary file, and is several times its size in memory once it is handed over.
_LARGE_BODY_BYTES = 2**18
_TAKE_LARGE_BODIES = (b"/t/", b"/api/")
_MOST_WAITING_BYTES = 2**29
_RETRY_AFTER_SECONDS = 5
_large_bodies = DeferredSemaphore(2)
# So that two slow predictions cannot hold up everyone's uploads.
_LONGEST_TURN_SECONDS = 10
_COLLECT_AFTER_BYTES = 24 * 2**20
# The live socket takes 2 s of 32-bit samples at 192 kHz.
_SOCKET_MESSAGE_BYTES = 2**21
_MOST_QUEUED_MESSAGES = 4
_POLL_SECONDS = 0.005
_M_MMAP_THRESHOLD = -3


class BoundedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    _uncollected = 0
    _waiting = 0
    """The bytes that all large bodies hold until they are answered, or their turn is over."""
    _counted = 0
    _received = 0
    _turned_away: tuple[int, str] | None = None
    _refused = False
    _turn: Deferred[DeferredSemaphore] | None = None
    _has_turn = False

    def __init__(self, *args: Any, **options: Any) -> None:
        # Django parses forms. Twisted doing so as well takes many times a body's size in memory.
        super().__init__(*args, **options | {"parsePOSTFormSubmission": False})
        self.writable = asyncio.Event()
        self.writable.set()

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        self._refuse_above(length or 0)
        super().gotLength(0 if self._refused else length)

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self._received += len(data)
        self._refuse_above(self._received)
        if self._received > _LARGE_BODY_BYTES and not self._turned_away:
            self._make_room()
        if not (self._refused or self._turned_away):
            super().handleContentChunk(data)

    def _make_room(self) -> None:
        """The rest of a body that gets none is read and dropped, so that its sender sees the answer."""
        BoundedRequest._waiting += self._received - self._counted
        self._counted = self._received
        # Twisted tells a request its own path only once the body is whole.
        if not self.channel._path.startswith(_TAKE_LARGE_BODIES):
            self._turned_away = 413, "This address takes at most 256 KB."
        elif BoundedRequest._waiting > _MOST_WAITING_BYTES:
            self._turned_away = 503, "Too many large requests are waiting. Try again shortly."
            self.setHeader(b"Retry-After", b"%d" % _RETRY_AFTER_SECONDS)
        if self._turned_away:
            self.content.truncate(0)
            self._stop_waiting()

    def _stop_waiting(self) -> None:
        BoundedRequest._waiting -= self._counted
        self._counted = 0

    def requestReceived(self, *request_line: bytes) -> None:  # noqa: N802
        if not self._refused:
            super().requestReceived(*request_line)

    def process(self) -> None:
        if settings.BEHIND_PROXY:
            self._trust_only_the_proxy()
        if self._received <= _LARGE_BODY_BYTES:
            super().process()
            return
        if self._turned_away:
            status, reason = self._turned_away
            self.setResponseCode(status)
            self.setHeader(b"Content-Type", b"application/json")
            self.write(json.dumps({"detail": reason}).encode())
            self.finish()
            return
        # An upgrade to a socket gets no reply here, and so would never end its turn.
        self.requestHeaders.removeHeader(b"Upgrade")
        self._turn = _large_bodies.acquire()
        self._turn.addCallbacks(self._take_turn, lambda failure: failure.trap(CancelledError))

    def _trust_only_the_proxy(self) -> None:
        """The proxy may name another host, and adds the client's address after any that it claims."""
        headers = self.requestHeaders
        headers.setRawHeaders(b"Host", [urlsplit(settings.PUBLIC_URL).netloc])
        if addresses := headers.getRawHeaders(b"X-Forwarded-For"):
            headers.setRawHeaders(b"X-Forwarded-For", [addresses[-1].split(b",")[-1].strip()])

    def _take_turn(self, _: DeferredSemaphore) -> None:
        self._has_turn = True
        asyncio.get_event_loop().call_later(_LONGEST_TURN_SECONDS, self._end_turn)
        # Finished requests lie in reference cycles, and the collector counts objects, not their size.
        BoundedRequest._uncollected += self._received
        if BoundedRequest._uncollected > _COLLECT_AFTER_BYTES:
            BoundedRequest._uncollected = 0
            gc.collect()
        super().process()

    def _end_turn(self) -> None:
        self._stop_waiting()
        if self._has_turn:
            self._has_turn = False
            _large_bodies.release()
        elif self._turn:
            self._turn.cancel()

    def handle_reply(self, message: dict[str, Any]) -> None:
        self._end_turn()
        if self.channel and not self.finished:
            if message.get("more_body") and not self.producer:
                self.registerProducer(self, True)
            elif not message.get("more_body") and self.producer:
                self.unregisterProducer()
        super().handle_reply(message)

    def connectionLost(self, reason: Any) -> None:  # noqa: N802
        self._end_turn()
        self.writable.set()
        super().connectionLost(reason)

    # Twisted calls these three as the client stops reading, reads again or leaves.
    def pauseProducing(self) -> None:  # noqa: N802
        self.writable.clear()

    def resumeProducing(self) -> None:  # noqa: N802
        self.writable.set()

    stopProducing = resumeProducing  # noqa: N815

    def _refuse_above(self, size: int) -> None:
        if size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and not self._refused:
            self._refused = True
            self.channel.transport.write(_REFUSAL)
            self.channel.transport.loseConnection()


class BoundedSocket(ws_protocol.WebSocketProtocol):  # type: ignore[misc]
    """Stops reading while the application has messages to get through, which slows the sender."""

    # After this the connection is reset, and a busy client would never read why it was closed.
    closeHandshakeTimeout = 20  # noqa: N815
    _is_paused = False

    def onMessage(self, payload: bytes, isBinary: bool) -> None:  # noqa: N802, N803
        super().onMessage(payload, isBinary)
        if self.application_queue.qsize() > _MOST_QUEUED_MESSAGES and not self._is_paused:
            self._is_paused = True
            self.transport.pauseProducing()
            self._resume_when_drained()

    def _resume_when_drained(self) -> None:
        if self.application_queue.qsize() > _MOST_QUEUED_MESSAGES and self.state == self.STATE_OPEN:
            asyncio.get_event_loop().call_later(_POLL_SECONDS, self._resume_when_drained)
        elif self.state != self.STATE_CLOSED:
            self._is_paused = False
            self.transport.resumeProducing()


class _Server(Server):  # type: ignore[misc]
    failure = ""

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        if isinstance(protocol, BoundedRequest) and message.get("more_body"):
            await protocol.writable.wait()

    def listen_error(self, failure: Any) -> None:
        self.failure = failure.getErrorMessage()
        self.stop()


def _give_back_large_blocks() -> None:
    """Once glibc has seen a large block freed, each thread keeps blocks of up to 32 MB for good."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**20)


def serve(host: str, port: int, on_ready: Callable[[], None]) -> None:
    """Answer requests until the process is interrupted."""
    _give_back_large_blocks()
    http_protocol.WebRequest = BoundedRequest
    ws_protocol.WebSocketFactory.protocol = BoundedSocket
    server = _Server(
        application,
        build_endpoint_description_strings(host=host, port=port),
        request_buffer_size=2**18,
        proxy_forwarded_address_header="X-Forwarded-For" if settings.BEHIND_PROXY else None,
        websocket_max_message_size=_SOCKET_MESSAGE_BYTES,
        websocket_max_frame_size=_SOCKET_MESSAGE_BYTES,
        ready_callable=on_ready,
    )
    # Spares each collection all that has been imported.
    gc.freeze()
    server.run()
    if server.failure:
        raise WebserError(f"{server.failure} Choose another with --host or --port.")
