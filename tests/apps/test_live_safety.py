"""A live stream stores what it shows, once, and only for as long as its caller may."""

import numpy as np
import pytest
from asgiref.sync import sync_to_async
from django.utils import timezone

from apps.analysis.live import seats
from apps.analysis.live.journal import Journal
from apps.analysis.live.messages import RefusedError, Start
from apps.analysis.models import Seat, Segment
from apps.registry.services import default_model
from apps.teams.models import Membership, Role, Team
from tests import sounds
from tests.apps.test_journal import say
from tests.apps.test_live import Socket, on_a_loop


@on_a_loop
async def test_a_segment_is_stored_before_it_is_shown(owner, team, starter, acted, monkeypatch):
    monkeypatch.setattr("apps.analysis.live.consumer._SAVE_SECONDS", 600)
    socket = Socket(owner, team)
    await socket.start()
    await socket.play(np.concatenate([acted("angry"), sounds.silence(1)]))
    shown = await socket.until("segment")
    assert (await Segment.objects.afirst()).end == shown["end"]
    await socket.disconnect(timeout=60)


@on_a_loop
async def test_speech_that_is_still_open_is_not_settled(owner, team, starter, acted, monkeypatch):
    monkeypatch.setattr("apps.analysis.live.consumer._SAVE_SECONDS", 0.1)
    socket = Socket(owner, team)
    await socket.start(acknowledge=True)
    await socket.play(acted("angry")[:40_000])
    opened = await socket.until("provisional", "behind")
    settled = await socket.until("settled")
    (segment,) = await socket.hang_up()
    assert opened["type"] != "error"
    assert settled["seconds"] <= segment["start"]


@pytest.mark.parametrize(
    ("event", "code"), [("sign-out", 4403), ("demotion", 4403), ("deletion", 4410)]
)
@on_a_loop
async def test_a_stream_ends_with_what_it_depends_on(
    owner, team, starter, monkeypatch, event, code
):
    monkeypatch.setattr("apps.analysis.live.consumer._SAVE_SECONDS", 0.1)
    socket = Socket(owner, team)
    await socket.start()
    if event == "sign-out":
        await sync_to_async(owner.post)("/sign-out/")
    elif event == "demotion":
        await Membership.objects.aupdate(role=Role.VIEWER)
    else:
        await team.recording_set.all().adelete()
    assert (await socket.until())["code"] == code
    await socket.disconnect(timeout=60)
    assert not await Seat.objects.aexists()


def test_of_two_resumptions_only_the_later_writes(owner, team):
    model = default_model(team)
    recording = Journal(owner.membership, model, Start.model_construct()).recording
    first, second = (
        Journal(owner.membership, model, Start.model_construct(resume=recording.pk)) for _ in "ab"
    )
    say(second, recording.labels[0], 0, 1)
    with pytest.raises(RefusedError, match="Another connection"):
        say(first, recording.labels[0], 0, 1)
    assert recording.segment_set.count() == 1


def test_no_user_or_team_takes_every_stream(team, person):
    def fill(of):
        membership, before = person(of, Role.VIEWER).membership, Seat.objects.count()
        with pytest.raises(RefusedError, match="busy"):
            [seats.take(membership, None) for _ in range(33)]
        return Seat.objects.count() - before

    assert [fill(team), fill(team), fill(team)] == [16, 8, 0]
    assert fill(Team.objects.create(name="Rivals")) == 4
    Seat.objects.update(seen=timezone.now().replace(year=2020))
    seats.take(person(team, Role.VIEWER).membership, None)
    assert Seat.objects.count() == 1
