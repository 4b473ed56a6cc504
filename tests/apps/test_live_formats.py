"""Telephone formats, two channels and fast senders on the live socket."""

import io

import numpy as np
import pytest
import soundfile
from asgiref.sync import sync_to_async

from apps.analysis.models import Recording
from apps.analysis.services import segments_of
from tests import sounds
from tests.apps.test_live import Socket, on_a_loop
from webser.engine.sound.audio import resample
from webser.engine.sound.pcm import from_pcm16, to_pcm16
from webser.engine.timeline.stream import Timeline


def plainly(model, samples, rate=sounds.RATE, channel=0):
    utterances = Timeline(rate, channel=channel).feed(samples, last=True)
    return [gist(utterance.classify(model).model_dump()) for utterance in utterances]


def gist(message):
    return [message[key] for key in ("channel", "start", "end", "probabilities")]


@pytest.mark.parametrize(("name", "subtype"), [("mulaw", "ULAW"), ("alaw", "ALAW")])
@on_a_loop
async def test_a_telephone_stream_gives_what_its_samples_give(owner, starter, acted, name, subtype):
    file, raw = io.BytesIO(), {"samplerate": 8_000, "format": "RAW", "subtype": subtype}
    soundfile.write(file, resample(acted("angry"), sounds.RATE, 8_000), **raw)
    data = file.getvalue()
    samples, _ = soundfile.read(io.BytesIO(data), dtype="float32", channels=1, **raw)
    socket = Socket(owner)
    await socket.start(rate=8_000, format=name)
    for at in range(0, len(data), 160):
        await socket.send_to(bytes_data=data[at : at + 160])
    (segment,) = await socket.hang_up()
    assert [gist(segment)] == plainly(starter, samples, 8_000)
    assert segment["model"] == "starter"


@pytest.fixture
def call(acted):
    """The right side starts to speak while the left one still does."""
    left = np.concatenate([acted("angry"), sounds.silence(4)])[:112_000]
    right = np.concatenate([sounds.silence(1.5), acted("sad"), sounds.silence(4)])[:112_000]
    return from_pcm16(to_pcm16(np.column_stack([left, right]))).reshape(-1, 2)


@on_a_loop
async def test_each_of_two_channels_gets_its_lane(owner, team, starter, call):
    socket = Socket(owner)
    await socket.start(channels=2, keep_audio=True)
    await socket.play(call)
    expected = [s for c in (0, 1) for s in plainly(starter, call[:, c].copy(), channel=c)]
    assert [gist(message) for message in await socket.hang_up()] == expected
    recording = await team.recording_set.aget()
    assert recording.channels == [0, 1]
    assert recording.sound_path.read_bytes() == to_pcm16(call)
    assert [recording.peaks_path(c).stat().st_size for c in (0, 1)] == [350, 350]


@on_a_loop
async def test_sound_that_is_sent_again_stores_no_segment_twice(owner, team, starter, call):
    first, second = Socket(owner), Socket(owner)
    recording = (await first.start(channels=2))["recording"]
    await first.play(call[:64_000])
    shown = await first.until("segment")
    offset = (await second.start(channels=2, resume=recording))["offset"]
    assert offset < shown["end"] - 0.5
    await first.disconnect(timeout=60)
    await second.play(call[round(offset * sounds.RATE) :])
    await second.hang_up()
    stored = await sync_to_async(segments_of)(await Recording.objects.aget())
    assert [segment.channel for segment in stored] == [0, 1]


@on_a_loop
async def test_a_sender_far_ahead_of_real_time_loses_nothing(owner, starter, acted):
    talk = from_pcm16(to_pcm16(np.tile(acted("angry"), 12)))
    socket = Socket(owner)
    await socket.start()
    await socket.play(talk)
    assert [gist(message) for message in await socket.hang_up()] == plainly(starter, talk)
