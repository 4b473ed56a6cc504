import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from django.db import connection
from django.utils import timezone

from apps.jobs.services import enqueue
from apps.uploads.models import Upload
from apps.uploads.services import begin, sweep, write_slice
from tests.apps.helpers import JSON, at, upload


def test_an_upload_resumes_and_refuses_gaps_and_excess(owner, team):
    def begin():
        return owner.post(at(team, "uploads/"), {"size": 6, "count": 1, "fingerprint": "f"}).json()

    def put(offset, data, path="a/b.zip"):
        return owner.put(
            at(team, f"uploads/{made}/"),
            data,
            query_params={"path": path, "offset": offset},
            **JSON,
        ).status_code

    made = begin()["id"]
    assert [
        put(0, b"abc"),
        put(0, b"abc"),
        put(4, b"ef"),
        put(3, b"defg"),
        put(0, b"", "../x"),
    ] == [200, 200, 400, 400, 400]
    assert (
        "not complete"
        in owner.post(at(team, "corpora/new/"), {"upload": made, "name": "x"}, **JSON).json()[
            "detail"
        ]
    )
    assert (begin()["id"], begin()["received"]) == (made, {"a/b.zip": 3})
    assert put(3, b"def") == 200
    assert (Upload.objects.get().folder / "a/b.zip").read_bytes() == b"abcdef"


def test_an_upload_above_the_limit_is_refused_at_once(owner, team, settings):
    settings.MAX_UPLOAD_BYTES = 10**9
    assert (
        "at most 1 GB"
        in owner.post(at(team, "uploads/"), {"size": 10**9 + 1, "count": 1}, **JSON).json()[
            "detail"
        ]
    )


def test_abandoned_uploads_are_swept_but_awaited_ones_are_not(owner, team):
    abandoned, awaited = (Upload.objects.get(pk=upload(owner, {"a": b"x"})) for _ in range(2))
    enqueue(team, "import", "Waiting", upload=awaited.pk)
    Upload.objects.update(touched=timezone.now() - timedelta(days=9))
    sweep()
    assert (abandoned.folder.exists(), awaited.folder.exists()) == (False, True)


def test_a_slice_that_arrives_twice_at_once_counts_once(owner):
    made = begin(owner.membership, size=6, files=1)

    def send(offset):
        write_slice(Upload.objects.get(), path="a", offset=offset, data=b"abc")
        connection.close()

    # Both find the file absent, unless one waits for the other.
    together, mkdir = threading.Barrier(2), Path.mkdir

    def meet(*arguments, **options):
        with suppress(threading.BrokenBarrierError):
            together.wait(1)
        mkdir(*arguments, **options)

    with patch.object(Path, "mkdir", meet), ThreadPoolExecutor(2) as pool:
        list(pool.map(send, [0, 0]))
    send(3)
    assert (made.folder / "a").read_bytes() == b"abcabc"
