"""Sending files. Django's FileResponse reads a whole file under ASGI, and ignores Range."""

import asyncio
import re
from collections.abc import AsyncIterator
from pathlib import Path

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

_CHUNK_BYTES = 2**18
# A paused player would hold its connection, and a proxy all of an open-ended range.
_MAX_RANGE_BYTES = 4 * 2**20


def _name_it(response: HttpResponseBase, name: str) -> None:
    plain = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", name)
    response["Content-Disposition"] = content_disposition_header(True, plain) or ""


def text_download(text: str, name: str, content_type: str = "text/plain") -> HttpResponse:
    response = HttpResponse(text, content_type=f"{content_type}; charset=utf-8")
    _name_it(response, name)
    return response


def ranged(
    request: HttpRequest,
    content_type: str,
    *,
    head: bytes = b"",
    path: Path | None = None,
    name: str = "",
) -> HttpResponseBase:
    """Send `head` followed by the file at `path`, or the part of them that a player asks for."""
    if path and not path.is_file():
        raise Http404
    size = len(head) + (path.stat().st_size if path else 0)
    start, stop = 0, size
    asked = re.fullmatch(r"bytes=(\d{1,18})-(\d{0,18})", request.headers.get("Range", ""))
    if asked:
        start = int(asked[1])
        stop = min(size, int(asked[2] or size) + 1, start + _MAX_RANGE_BYTES)
        if start >= stop:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})

    async def chunks() -> AsyncIterator[bytes]:
        yield head[start:stop]
        if path:
            with path.open("rb") as file:
                first = file.seek(max(0, start - len(head)))
                for at in range(first, stop - len(head), _CHUNK_BYTES):
                    yield await asyncio.to_thread(
                        file.read, min(_CHUNK_BYTES, stop - len(head) - at)
                    )

    response = StreamingHttpResponse(
        chunks(), content_type=content_type, status=206 if asked else 200
    )
    response["Accept-Ranges"], response["Content-Length"] = "bytes", stop - start
    response["Cache-Control"] = "private, no-cache"
    if asked:
        response["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    if name:
        _name_it(response, name)
    return response
