"""Small inputs that could cost a server a great deal. Each sends one, and checks how it is met."""

import io
import json
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import openpyxl
import requests
import soundfile
from websockets.sync.client import connect

from tests import sounds
from tests.engine.test_limits import with_waste


def call(site, method, path, **options):
    headers = {"Authorization": f"Bearer {site.token}"}
    return requests.request(method, f"{site.url}/api/{path}", headers=headers, **options)


def at_once(count, action):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: action(), range(count)))


def hundred_hours(site, folder):
    """Only the header of such a file is read, so this one's is rewritten rather than earned."""
    soundfile.write(path := folder / "silence.flac", np.zeros(16_000, np.int16), 16_000)
    data = bytearray(path.read_bytes())
    layout = int.from_bytes(data[18:26]) >> 36 << 36
    data[18:26] = (layout | 100 * 3_600 * 16_000).to_bytes(8)
    path.write_bytes(data)
    (recording,) = site.api("recordings", {"upload": site.upload(path)})
    assert "24 hours" in site.ended(recording["job"])["error"]


def strangers_posts(site, folder):
    form = b"a=" + b"x" * 16_000_000

    def post(path):
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        cookies = {"webser_csrf": "x" * 32}
        return requests.post(site.url + path, form, headers=headers, cookies=cookies).status_code

    assert set(at_once(80, lambda: post("/sign-in/"))) == {413}
    # An address that takes large bodies takes them in turn.
    assert set(at_once(20, lambda: post("/t/1/team/rename/"))) == {403}


def highest_rate(site, folder):
    with soundfile.SoundFile(path := folder / "high.flac", "w", 384_000, 1) as file:
        for _ in range(290):
            file.write(np.zeros(384_000, np.int16))
    answers = at_once(2, lambda: call(site, "POST", "predict", files={"files": path.read_bytes()}))
    assert [answer.json()[0]["note"] for answer in answers] == ["No speech was found."] * 2


def a_fold_for_each_of_a_crowd(site, folder):
    asked = {"recipe": "tree", "corpora": ["crowd"], "folds": 0}
    assert "at most 250" in call(site, "POST", "runs", json=asked).json()["detail"]


def wasteful_models(site, folder):
    cookies = {"webser_session": site.cookie, "webser_csrf": "x" * 32}
    for side, products, limit in [(18_000, 0, "512 MB"), (1_000, 31, "60 GFLOP")]:
        form = {"upload": site.upload(with_waste(folder, side, products))}
        page = f"{site.url}/t/1/models/import/"
        sent = requests.post(page, form, cookies=cookies, headers={"X-CSRFToken": "x" * 32})
        assert limit in site.ended({"id": sent.json()["next"].split("/")[-2]})["error"]


def far_cell(site, folder):
    workbook, sheet = openpyxl.Workbook(), io.BytesIO()
    workbook.active["Z1048576"] = "x"
    workbook.save(sheet)
    with zipfile.ZipFile(path := folder / "corpus.zip", "w") as archive:
        archive.writestr("labels.xlsx", sheet.getvalue())
        archive.write(sounds.write(folder / "a.wav"), "a.wav")
    job = site.ended(site.api("corpora", {"upload": site.upload(path), "name": "far"}))
    assert "cells" in json.dumps(job)


def a_viewers_streams(site, folder):
    def answer(live):
        while (message := json.loads(live.recv()))["type"] == "loading":
            pass
        return message.get("code", "ready")

    def start(token):
        live = held.enter_context(connect(f"ws://127.0.0.1:{site.port}/api/live", open_timeout=120))
        live.send(json.dumps({"type": "start", "rate": 16_000, "token": token}))
        return live

    with ExitStack() as held:
        assert set(map(answer, at_once(32, lambda: start(site.viewer)))) == {"ready", 4503}
        assert answer(start(site.rival)) == "ready"


def a_slice_twice(site, folder):
    upload = site.api("uploads", {"size": 2_000_000})["id"]
    for offset, copies in [(0, 2), (1_000_000, 1)]:
        path = f"uploads/{upload}?path=a.wav&offset={offset}"
        sent = at_once(copies, lambda path=path: call(site, "PUT", path, data=bytes(1_000_000)))
        assert {answer.status_code for answer in sent} == {200}


@contextmanager
def unread_audio(site):
    """Ask four times for two hours of sound. Yields a function that reads one answer to its end."""

    def read_the_rest():
        received = 0
        while received < 2 * 16_000 * 7_200:
            part = reader.recv(2**20)
            assert part
            received += len(part)

    with ExitStack() as unread:
        for _ in range(4):
            reader = unread.enter_context(socket.create_connection(("127.0.0.1", site.port), 120))
            reader.sendall(
                b"GET /t/1/recordings/1/audio/ HTTP/1.1\r\nHost: localhost\r\n"
                + f"Cookie: webser_session={site.cookie}\r\n\r\n".encode()
            )
            assert reader.recv(12) == b"HTTP/1.1 200"
        yield read_the_rest


ALL = (
    hundred_hours,
    strangers_posts,
    highest_rate,
    a_fold_for_each_of_a_crowd,
    wasteful_models,
    far_cell,
    a_viewers_streams,
    a_slice_twice,
)
