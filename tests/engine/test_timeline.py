import csv
import io
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import needs, sounds
from webser.engine.errors import AudioError
from webser.engine.sound.audio import read_audio, resample
from webser.engine.sound.effects import speech_part
from webser.engine.timeline.exports import write
from webser.engine.timeline.recording import analyze
from webser.engine.timeline.stream import Segment, Timeline
from webser.engine.timeline.summary import Analysis, time_shares


def cut(samples, rate=16_000, sizes=(10**9,), **options):
    timeline, utterances, at = Timeline(rate, **options), [], 0
    while at < len(samples):
        for size in sizes:
            utterances += timeline.feed(samples[at : at + size])
            at += size
    utterances += timeline.feed(samples[:0], last=True)
    return [(utterance.first, utterance.samples.tobytes()) for utterance in utterances], bytes(
        timeline.peaks
    )


@pytest.fixture(scope="module")
def dense(acted):
    """Speech without a pause."""
    return lambda emotion, count: np.concatenate(
        [speech_part(acted(emotion, 8, 1 + n % 2, 1 + n // 2 % 2), 16_000) for n in range(count)]
    )


@settings(max_examples=12)
@given(
    sizes=st.lists(st.integers(100, 30_000), min_size=1, max_size=5),
    rate=st.sampled_from([8_000, 16_000, 44_100]),
    frame_seconds=st.sampled_from([None, 1.5]),
)
def test_any_chunking_gives_the_same_segments(acted, dense, sizes, rate, frame_seconds):
    samples = resample(np.concatenate([acted("happy"), dense("angry", 3)]), 16_000, rate)
    whole = cut(samples, rate, frame_seconds=frame_seconds)
    assert len(whole[0]) >= 3
    assert cut(samples, rate, sizes, frame_seconds=frame_seconds) == whole


def test_three_clips_give_three_segments_at_the_right_times(starter, acted, tmp_path):
    emotions = ["happy", "disgust", "angry"]
    parts = [
        part
        for e in emotions
        for part in (sounds.silence(1), speech_part(acted(e, speaker=20), 16_000))
    ]
    edges = np.cumsum([len(part) for part in parts]) / 16_000
    segments = analyze(starter, sounds.write(tmp_path / "a.wav", np.concatenate(parts))).segments
    assert [segment.emotion for segment in segments] == emotions
    assert [time for s in segments for time in (s.start, s.end)] == pytest.approx(edges, abs=0.35)


def test_the_timeline_shows_an_angry_ending(starter, dense, tmp_path):
    samples = np.concatenate(
        [dense("neutral", 16)[: 20 * 16_000], dense("angry", 8)[: 10 * 16_000]]
    )
    segments = analyze(starter, sounds.write(tmp_path / "a.wav", samples)).segments
    assert max(segment.end - segment.start for segment in segments) < 4.5
    assert sum(s.end - s.start for s in segments if s.end > 20 and s.emotion == "angry") > 8
    assert "angry" not in {s.emotion for s in segments if s.end < 20}
    assert sum(s.end - s.start for s in segments) > 28


def test_a_speaker_on_each_side_gets_a_lane_each(starter, acted, tmp_path):
    left, right = acted("angry", 8)[:56_000], acted("happy", 20)[:56_000]
    path = sounds.encode(tmp_path / "call.wav", [left, right], "pcm_s16le")
    assert {(s.channel, s.emotion) for s in analyze(starter, path).segments} == {
        (0, "angry"),
        (1, "happy"),
    }
    assert [(s.channel, s.emotion) for s in analyze(starter, path, channels="1").segments] == [
        (1, "happy")
    ]
    assert list(analyze(starter, path, channels="mix").peaks) == [0]
    with pytest.raises(AudioError, match="some of 0, 1"):
        analyze(starter, path, channels="2")


def test_identical_stereo_is_one_lane(starter, acted, tmp_path):
    mono, stereo = (
        sounds.encode(tmp_path / f"{n}.wav", [acted("sad")] * n, "pcm_s16le") for n in (1, 2)
    )
    assert analyze(starter, stereo) == analyze(starter, mono)


@pytest.mark.parametrize("noise", ["city.ogg", "train.ogg"])
def test_street_noise_has_no_segments(noise):
    assert cut(read_audio(needs.data(f"audio/noise/{noise}")))[0] == []


def test_silence_and_hum_have_no_segments():
    assert cut(np.concatenate([sounds.silence(2), sounds.hum(50, seconds=4)]))[0] == []


def test_fixed_frames_follow_emorec2s_silence_rule():
    loud, faint = sounds.hum(seconds=1), sounds.hum(seconds=1) * np.float32(0.3)
    assert np.abs(faint).max() < 0.1 < np.abs(loud).max()
    frames = Timeline(16_000, frame_seconds=1).feed(np.concatenate([loud, faint, loud]))
    assert [(frame.first, frame.silent) for frame in frames] == [
        (0, False),
        (16_000, True),
        (32_000, False),
    ]


def test_an_hour_of_telephone_sound_takes_the_memory_of_six_minutes(starter, acted, tmp_path):
    minute = np.concatenate([acted("angry"), sounds.silence(60)])[: 60 * 16_000]
    header, _, body = (
        sounds.encode(tmp_path / "minute.wav", [minute], "pcm_mulaw", 8_000)
        .read_bytes()
        .partition(b"data")
    )
    peaks = {}
    for minutes in (6, 60):
        # A size of all ones means "until the end of the file".
        (tmp_path / "call.wav").write_bytes(header + b"data\xff\xff\xff\xff" + body[4:] * minutes)
        tracemalloc.start()
        assert len(analyze(starter, tmp_path / "call.wav").segments) == minutes
        peaks[minutes] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peaks[60] < peaks[6] + 5e6


SEGMENTS = [
    Segment(
        start=0.5,
        end=2.0,
        channel=0,
        speaker="left",
        emotion="=1+1",
        probabilities={"=1+1": 0.75, '<b>"x"': 0.25},
        unsure=False,
    ),
    Segment(
        start=3_601.25,
        end=3_602.0,
        channel=1,
        speaker="right",
        emotion='<b>"x"',
        probabilities={"=1+1": 0.5, '<b>"x"': 0.5},
        unsure=True,
    ),
]


def written(form):
    return write(
        form,
        Analysis(3_700.0, list(SEGMENTS[0].probabilities), SEGMENTS),
        file="a b.wav",
        model="m",
    )


def test_exports_keep_times_and_keep_labels_as_text():
    assert json.loads(written("json"))["segments"][1]["probabilities"] == SEGMENTS[1].probabilities
    row = next(csv.DictReader(io.StringIO(written("csv"))))
    assert (row["start"], row["end"], row["emotion"], row["p_1_1"]) == (
        "0.5",
        "2.0",
        "'=1+1",
        "0.75",
    )
    assert '01:00:01.250 --> 01:00:02.000\n<v right>&lt;b&gt;"x" (unsure)\n' in written("vtt")
    assert written("txt").splitlines()[0] == "0.500\t2.000\tleft: =1+1"


def test_praat_opens_the_textgrid(tmp_path):
    parselmouth = pytest.importorskip("parselmouth", reason="needs the praat extra")
    (tmp_path / "a.TextGrid").write_text(written("TextGrid"))
    grid = parselmouth.read(str(tmp_path / "a.TextGrid"))
    assert parselmouth.praat.call(grid, "Get label of interval", 2, 2) == '<b>"x" (unsure)'
    assert parselmouth.praat.call(grid, "Get start time of interval", 2, 2) == 3_601.25


def test_shares_count_doubt_apart():
    assert time_shares(SEGMENTS) == pytest.approx({"=1+1": 2 / 3, "unsure": 1 / 3})
