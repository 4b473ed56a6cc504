"""One real server under many kinds of load at once, and one on a disk that is really full."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests
import soundfile
from django.conf import settings
from websockets.sync.client import connect

from tests import sounds
from tests.installation import Installation
from webser.engine.sound.pcm import from_pcm16, to_pcm16
from webser.engine.timeline.stream import Timeline

pytestmark = pytest.mark.slow

SET_UP = """
from django.test import Client
from apps.analysis.services import new_recording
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
print(browser.cookies["webser_session"].value, services.create_token(rivals.membership_set.get(), "t"))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, starter):
    home = tmp_path_factory.mktemp("limits") / "home"
    with Installation(home, encoders=settings.HOME / "pretrained") as site:
        site.cookie, site.rival = site.make_owner().python(SET_UP).split()
        yield site.serve("--no-workers")


def stream(site, start, messages):
    """The types of all that the server says."""
    with connect(
        f"ws://127.0.0.1:{site.port}/api/live", open_timeout=120, ping_interval=None
    ) as live:
        live.send(json.dumps({"type": "start", "token": site.rival} | start))
        while (message := json.loads(live.recv()))["type"] != "ready":
            assert message["type"] != "error", message
        for data in messages:
            live.send(data)
        live.send(json.dumps({"type": "stop"}))
        return [json.loads(message)["type"] for message in live]


def test_the_longest_documented_message_is_taken(site):
    assert "stopped" in stream(site, {"rate": 192_000, "format": "f32"}, [bytes(2 * 192_000 * 4)])


def peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1_024 * int(status.partition("VmHWM:")[2].split()[0])


def test_load_of_every_kind_takes_little_memory_and_no_speech(site, acted, tmp_path):
    talk = to_pcm16(np.concatenate([acted("angry"), acted("sad")]))
    chunks = [talk[at : at + 3_200] for at in range(0, len(talk), 3_200)]
    with soundfile.SoundFile(tmp_path / "a.flac", "w", 384_000, 1) as file:
        for _ in range(290):
            file.write(np.zeros(384_000, np.int16))
    form, token = b"a=" + b"x" * 16_000_000, {"Authorization": f"Bearer {site.token}"}

    def post(path="/sign-in/"):
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        cookies = {"webser_csrf": "x" * 32}
        return requests.post(site.url + path, form, headers=headers, cookies=cookies)

    def predict():
        files = {"files": (tmp_path / "a.flac").read_bytes()}
        return requests.post(f"{site.url}/api/predict", files=files, headers=token)

    stream(site, {"rate": sounds.RATE}, chunks)
    before = psutil.Process(site.server.pid).memory_info().rss
    with ExitStack() as unread, ThreadPoolExecutor(90) as pool:
        for _ in range(4):
            reader = unread.enter_context(socket.create_connection(("127.0.0.1", site.port)))
            reader.sendall(
                b"GET /t/1/recordings/1/audio/ HTTP/1.1\r\nHost: localhost\r\n"
                + f"Cookie: webser_session={site.cookie}\r\n\r\n".encode()
            )
            assert reader.recv(12) == b"HTTP/1.1 200"
        heard = pool.submit(stream, site, {"rate": sounds.RATE}, chunks)
        load = [pool.submit(work) for work in [predict] * 2 + [post] * 80]
        assert [each.result().status_code for each in load] == [200] * 2 + [413] * 80
        expected = Timeline(sounds.RATE).feed(from_pcm16(talk), last=True)
        assert heard.result().count("segment") == len(expected)
        # An address that takes large bodies takes them in turn.
        assert {each.status_code for each in pool.map(post, ["/t/1/team/rename/"] * 40)} == {403}
        assert peak_bytes(site.server) - before < 550e6
        # A reader that was held back still gets all of it.
        reader.settimeout(120)
        received = 0
        while received < 2 * 16_000 * 7_200:
            part = reader.recv(2**20)
            assert part
            received += len(part)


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
