import asyncio
import contextlib
import functools

import numpy as np
import pytest
from asgiref.sync import async_to_sync, sync_to_async
from channels.testing import WebsocketCommunicator
from hypothesis import given
from hypothesis import strategies as st

from apps.analysis.live import messages
from apps.analysis.services import segments_of
from apps.teams.models import Role, Team
from tests import sounds
from webser.asgi import application
from webser.engine.sound.pcm import to_pcm16
from webser.engine.timeline.recording import analyze
from webser.engine.timeline.summary import time_shares

START = {"type": "start", "rate": 16_000}


def on_a_loop(test):
    return functools.wraps(test)(lambda *args, **named: async_to_sync(test)(*args, **named))


class Socket(WebsocketCommunicator):
    def __init__(self, client, team=None, origin="http://testserver"):
        """With a team, as a browser with its cookie. Without, as a program with its token."""
        if team:
            cookie = f"webser_session={client.cookies['webser_session'].value}" if client else ""
            headers = {"cookie": cookie, "origin": origin, "host": "testserver"}
        else:
            headers = {"authorization": f"Bearer {client.token}"} if client else {}
        path = f"/t/{team.pk}/live/socket" if team else "/api/live"
        super().__init__(
            application, path, [(name.encode(), value.encode()) for name, value in headers.items()]
        )

    async def until(self, *types):
        self.heard = [await self.receive_json_from(60)]
        while self.heard[-1]["type"] not in (*types, "error"):
            self.heard.append(await self.receive_json_from(60))
        return self.heard[-1]

    async def start(self, **options):
        if not (await self.connect())[0]:
            return {"type": "refused"}
        await self.send_json_to(START | options)
        return await self.until("ready")

    async def play(self, samples, pause=0):
        for at in range(0, len(samples), 1_600):
            await self.send_to(bytes_data=to_pcm16(samples[at : at + 1_600]))
            await asyncio.sleep(pause)

    async def hang_up(self):
        await self.send_json_to({"type": "stop"})
        await self.until("stopped")
        await self.disconnect()
        return [message for message in self.heard if message["type"] == "segment"]


@pytest.fixture
def callers(team, person, starter):
    return {role: person(team, role) for role in Role} | {
        "outsider": person(Team.objects.create(name="Rivals"), Role.OWNER)
    }


@on_a_loop
async def test_who_may_listen_and_whose_timeline_is_saved(team, callers):
    async def answer(*arguments, **options):
        socket = Socket(*arguments, **options)
        message = await socket.start()
        await socket.disconnect()
        return message.get("code", message["type"]), bool(message.get("recording"))

    for role in Role:
        assert (
            await answer(callers[role], team)
            == await answer(callers[role])
            == ("ready", role >= Role.MEMBER)
        )
    assert await answer(callers["outsider"], team) == await answer(None) == (4403, False)
    assert await answer(None, team) == ("refused", False)
    assert await answer(callers[Role.OWNER], team, origin="http://testserver:9") == (
        "refused",
        False,
    )
    assert not await team.recording_set.aexists()


@on_a_loop
async def test_live_gives_what_the_file_gives_and_keeps_no_audio_unasked(
    owner, team, starter, acted, tmp_path
):
    talk = np.concatenate([acted("happy"), acted("angry")])
    socket = Socket(owner, team)
    await socket.start()
    await socket.play(talk, pause=0.03)
    live = await socket.hang_up()
    filed = analyze(starter, sounds.write(tmp_path / "a.wav", talk)).segments
    assert [{key: message[key] for key in filed[0].model_dump()} for message in live] == [
        s.model_dump() for s in filed
    ]
    assert "provisional" in {message["type"] for message in socket.heard}
    recording = await team.recording_set.aget()
    assert await sync_to_async(segments_of)(recording) == filed
    assert not recording.sound_path.exists()


@on_a_loop
async def test_a_closed_tab_is_saved_and_a_reconnection_carries_on(owner, team, starter, acted):
    cut_off, second = acted("angry")[:44_800], acted("disgust")
    first = Socket(owner, team)
    recording = (await first.start(keep_audio=True))["recording"]
    await first.play(cut_off)
    await first.disconnect(timeout=30)
    half_dead, resumed = Socket(owner, team), Socket(owner, team)
    await half_dead.start(resume=recording)
    assert (await resumed.start(resume=recording))["offset"] == 2.8
    assert (await half_dead.until())["code"] == 4409
    await half_dead.disconnect()
    await resumed.play(second)
    await resumed.hang_up()
    saved = await team.recording_set.aget()
    segments = await sync_to_async(segments_of)(saved)
    assert [segment.start > 2.8 for segment in segments] == [False, True]
    assert dict(saved.shares) == pytest.approx(time_shares(segments))
    assert saved.sound_path.read_bytes() == to_pcm16(np.concatenate([cut_off, second]))


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (["{"], 4400),
        (['{"type": "start", "rate": 16000}'], 4400),
        ([b"odd"], 4400),
        ([bytes(4 * 16_000 * 3)], 4400),
        ([np.full(100, np.nan, "<f4").tobytes()], 4400),
    ],
    ids=["not JSON", "second start", "half a sample", "too long", "NaN"],
)
@on_a_loop
async def test_a_misbehaving_client_is_closed_and_nobody_else_notices(
    owner, team, starter, acted, sent, code
):
    bad, bystander = Socket(owner), Socket(owner)
    await bad.start(format="f32")
    await bystander.start()
    for data in sent:
        await bad.send_to(**{"text_data" if isinstance(data, str) else "bytes_data": data})
    await bystander.play(acted("angry"))
    refusal = await bad.until()
    assert refusal["code"] == (await bad.receive_output())["code"] == code
    assert refusal["reason"]
    await bad.disconnect()
    assert len(await bystander.hang_up()) == 1


@on_a_loop
async def test_a_full_server_and_an_unknown_model_say_so(owner, starter, settings):
    settings.MAX_STREAMS = 1
    lost, first, second = Socket(owner), Socket(owner), Socket(owner)
    assert "no model “other”" in (await lost.start(model="other"))["reason"]
    await lost.disconnect()
    assert (await first.start())["type"] == "ready"
    assert (await second.start())["code"] == 4503
    await first.disconnect()
    await second.disconnect()


@on_a_loop
async def test_falling_behind_drops_provisional_results_and_no_final_one(
    owner, starter, acted, monkeypatch
):
    monkeypatch.setattr("apps.analysis.live.inference._STALE_SECONDS", -1)
    socket = Socket(owner)
    await socket.start()
    await socket.play(acted("angry"), pause=0.01)
    assert len(await socket.hang_up()) == 1
    assert {message["type"] for message in socket.heard} == {
        "behind",
        "segment",
        "stopped",
    }


@given(
    st.text()
    | st.from_regex(
        r'\{"type":"start","(rate|model|resume|frame_seconds)":(-?\d+(e\d+)?|"\w*"|null|NaN)\}',
        fullmatch=True,
    )
)
def test_any_text_is_a_message_or_a_refusal(text):
    with contextlib.suppress(messages.RefusedError):
        assert messages.parse(text).type in ("start", "stop")
