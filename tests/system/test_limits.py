"""One real server under many kinds of load at once, and one on a disk that is really full."""

import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests
from django.conf import settings
from websockets.sync.client import connect

from tests import needs, sounds
from tests.installation import Installation, wait_for
from tests.system import overloads
from webser.engine.sound.pcm import from_pcm16, to_pcm16
from webser.engine.timeline.stream import Timeline

pytestmark = pytest.mark.slow

SET_UP = """
from django.test import Client
from apps.analysis.services import new_recording
from apps.corpora.models import Clip
from apps.registry.services import default_model
from apps.teams import models, services
owner = models.Membership.objects.get()
recording = new_recording(default_model(owner.team), "long", channels=[0])
recording.folder.mkdir(parents=True)
with recording.sound_path.open("wb") as file:
    file.truncate(2 * 16_000 * 7_200)
browser = Client()
browser.force_login(owner.user)
rivals = services.create_team(name="Rivals", owner=models.User.objects.create(username="rival"))
viewer = owner.team.membership_set.create(user=models.User.objects.create(username="v"), role=1)
crowd = owner.team.corpus_set.create(name="crowd", layout="folders")
Clip.objects.bulk_create(
    Clip(corpus=crowd, name=n, digest=f"{n:032}", emotion="ab"[n % 2], speaker=n, seconds=1)
    for n in range(20_000)
)
tokens = [services.create_token(member, "t") for member in (rivals.membership_set.get(), viewer)]
print(browser.cookies["webser_session"].value, *tokens)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, starter):
    home = tmp_path_factory.mktemp("limits") / "home"
    with Installation(home, encoders=settings.HOME / "pretrained") as site:
        site.cookie, site.rival, site.viewer = site.make_owner().python(SET_UP).split()
        # No process may take more than this, the workers and their jobs included.
        site.program = (needs.program("prlimit"), f"--data={3 * 2**29}", *site.program)
        site.serve("--no-workers").start("worker", "--queue", "default", "--concurrency", 2)
        yield site


def stream(site, start, messages):
    """All that the server says."""
    with connect(
        f"ws://127.0.0.1:{site.port}/api/live", open_timeout=120, ping_interval=None, max_queue=None
    ) as live:
        live.send(json.dumps({"type": "start", "token": site.rival} | start))
        while (message := json.loads(live.recv()))["type"] != "ready":
            assert message["type"] != "error", message
        for data in messages:
            live.send(data)
        live.send(json.dumps({"type": "stop"}))
        return [json.loads(message) for message in live]


def peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1_024 * int(status.partition("VmHWM:")[2].split()[0])


def speak(site, talk, until):
    """Another team's stream, in real time. Gives the sound sent, and the segments that came back."""
    sent = bytearray()

    def messages():
        began = time.monotonic()
        for at in cycle(range(0, len(talk), 3_200)):
            if until.wait(began + len(sent) / 32_000 - time.monotonic()) and not at:
                return
            sent.extend(part := talk[at : at + 3_200])
            yield part

    heard = stream(site, {"rate": sounds.RATE}, messages())
    return bytes(sent), [message for message in heard if message["type"] == "segment"]


def test_every_limit_holds_at_once_in_little_memory_and_loses_no_speech(site, acted, tmp_path):
    talk, over = to_pcm16(np.concatenate([acted("angry"), acted("sad")])), threading.Event()
    with ThreadPoolExecutor(1 + len(overloads.ALL)) as pool, overloads.unread_audio(site) as rest:
        spoken = pool.submit(speak, site, talk, over)
        try:
            for outcome in [pool.submit(load, site, tmp_path) for load in overloads.ALL]:
                outcome.result()
        finally:
            over.set()
        sent, heard = spoken.result()
        print(f"The web process peaked at {peak_bytes(site.server) / 1e6:.0f} MB.")
        assert peak_bytes(site.server) < 600e6
        rest()
    expected = Timeline(sounds.RATE).feed(from_pcm16(sent), last=True)
    assert [segment["start"] for segment in heard] == [u.first / sounds.RATE for u in expected]
    assert heard


def test_bodies_that_wait_have_a_total_cap(site):
    head = b"PUT /api/uploads/0 HTTP/1.1\r\nHost: localhost\r\nContent-Length: 16000001\r\n\r\n"

    def status():
        return requests.put(f"{site.url}/api/uploads/0", bytes(16_000_000)).status_code

    with ExitStack() as unfinished:
        for _ in range(40):
            sender = unfinished.enter_context(socket.create_connection(("127.0.0.1", site.port)))
            sender.sendall(head + bytes(16_000_000))
        files = Path(f"/proc/{site.server.pid}/fd").iterdir()
        assert sum(f.stat().st_size for f in files if "(deleted)" in str(f.readlink())) <= 2**29
        wait_for(lambda: status() == 503)
        assert site.api("models")
    wait_for(lambda: status() == 401)


def test_a_fast_sender_of_the_longest_messages_is_slowed_and_not_buffered(site):
    before, message = psutil.Process(site.server.pid).memory_info().rss, bytes(2 * 192_000 * 4)
    growth = []

    def messages():
        for _ in range(80):
            growth.append(psutil.Process(site.server.pid).memory_info().rss - before)
            yield message

    assert stream(site, {"rate": 192_000, "format": "f32"}, messages())[-1]["type"] == "stopped"
    assert max(growth) < 60e6


ON_A_FULL_DISK = """
import os
from django.conf import settings
from django.db import connection
from django.test import Client
from apps.teams import models, services
from webser.disk import keep_reserve
user = models.User(username="owner")
team = services.make_first_account(user)
recording = team.recording_set.create(name="call", labels=[])
browser = Client(HTTP_HOST="localhost")
browser.force_login(user)
keep_reserve()
connection.close()
os.system(f"cat /dev/zero > {settings.HOME}/filler")
deleted = browser.post(f"{recording.get_absolute_url()}delete/")
print(deleted.status_code, team.recording_set.count(), browser.get("/healthz").status_code)
"""


def test_deleting_works_on_a_disk_that_another_program_has_filled(install):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run(["sh", "-c", " ".join([*own_mounts, "true"])]).returncode:
        pytest.skip("needs unshare, to mount a small disk")
    script = 'mount -t tmpfs -o size=32m tmpfs "$WEBSER_HOME" && "$0" -c "$1"'
    code = f"from webser.cli.common import set_up; set_up()\n{ON_A_FULL_DISK}"
    done = subprocess.run(
        [*own_mounts, "sh", "-c", script, sys.executable, code],
        env=install().environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["302", "0", "503"], done.stderr
