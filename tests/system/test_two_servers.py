"""Two web processes on one database act as one."""

import json
from contextlib import ExitStack

import pytest
from django.conf import settings
from websockets.sync.client import connect

from tests import sounds
from tests.installation import Installation
from webser.engine.sound.pcm import to_pcm16

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def servers(tmp_path_factory, starter):
    home = tmp_path_factory.mktemp("two") / "home"
    with (
        Installation(home, encoders=settings.HOME / "pretrained", WEBSER_MAX_STREAMS="4") as first,
        Installation(home, WEBSER_MAX_STREAMS="4") as second,
    ):
        second.token = first.make_owner().token
        yield first.serve("--no-workers"), second.serve("--no-workers")


def begin(held, site, **start):
    """An open socket, and the server's `ready` or `error`."""
    live = held.enter_context(connect(f"ws://127.0.0.1:{site.port}/api/live", open_timeout=120))
    live.send(json.dumps({"type": "start", "rate": sounds.RATE, "token": site.token} | start))
    while (message := json.loads(live.recv()))["type"] == "loading":
        pass
    return live, message


def finish(live):
    live.send(json.dumps({"type": "stop"}))
    return [json.loads(message) for message in live]


def test_a_stream_resumed_on_the_other_is_stored_once(servers, acted):
    talk = to_pcm16(acted("angry"))
    with ExitStack() as held:
        old, ready = begin(held, servers[0])
        new, _ = begin(held, servers[1], resume=ready["recording"])
        for at in range(0, len(talk), 32_000):
            new.send(talk[at : at + 32_000])
        shown = [message["start"] for message in finish(new) if message["type"] == "segment"]
        assert json.loads(old.recv(60))["code"] == 4409
    stored = servers[0].api(f"recordings/{ready['recording']}")["segments"]
    assert [segment["start"] for segment in stored] == shown != []


def test_they_count_streams_together(servers):
    with ExitStack() as held:
        streams = [begin(held, servers[number % 2]) for number in range(3)]
        assert [message.get("code") for _, message in streams] == [None, None, 4503]
        for live, _ in streams[:2]:
            finish(live)


def test_they_count_wrong_passwords_together(servers):
    for _ in range(5):
        servers[0].signed_in("a guess").close()
    with servers[1].signed_in() as browser:
        assert "webser_session" not in browser.cookies
