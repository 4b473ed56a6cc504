"""Daphne, made to refuse a large body while it arrives instead of holding all of it in memory."""

from collections.abc import Callable
from typing import Any

from daphne import http_protocol
from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server
from django.conf import settings

from webser.asgi import application
from webser.engine.errors import WebserError

_REFUSAL = (
    b"HTTP/1.1 413 Content Too Large\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
    b"A request may carry at most 16 MB. Send larger files in slices, as an upload.\n"
)


class BoundedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    _received = 0
    _refused = False

    def __init__(self, *args: Any, **options: Any) -> None:
        # Django parses forms. Twisted doing so as well takes many times a body's size in memory.
        super().__init__(*args, **options | {"parsePOSTFormSubmission": False})

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        self._refuse_above(length or 0)
        super().gotLength(0 if self._refused else length)

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self._received += len(data)
        self._refuse_above(self._received)
        if not self._refused:
            super().handleContentChunk(data)

    def requestReceived(self, *request_line: bytes) -> None:  # noqa: N802
        if not self._refused:
            super().requestReceived(*request_line)

    def _refuse_above(self, size: int) -> None:
        if size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and not self._refused:
            self._refused = True
            self.channel.transport.write(_REFUSAL)
            self.channel.transport.loseConnection()


class _Server(Server):  # type: ignore[misc]
    failure = ""

    def listen_error(self, failure: Any) -> None:
        self.failure = failure.getErrorMessage()
        self.stop()


def serve(host: str, port: int, on_ready: Callable[[], None]) -> None:
    """Answer requests until the process is interrupted."""
    http_protocol.WebRequest = BoundedRequest
    server = _Server(
        application,
        build_endpoint_description_strings(host=host, port=port),
        request_buffer_size=2**18,
        proxy_forwarded_address_header="X-Forwarded-For" if settings.BEHIND_PROXY else None,
        ready_callable=on_ready,
    )
    server.run()
    if server.failure:
        raise WebserError(f"{server.failure} Choose another with --host or --port.")
