"""Files as they come. Most hold one man's three sentences, which `plain.flac` has in a clean form."""

import shutil
from pathlib import Path

import pytest

from tests import needs, sounds
from webser.engine.corpora.ingest import stored_path
from webser.engine.corpora.records import Choices
from webser.engine.sound.audio import read_audio
from webser.engine.timeline.recording import analyze


def awkward(name):
    return needs.data(f"audio/awkward/{name}")


def starts(analysis):
    return [segment.start for segment in analysis.segments]


def column(analysis, field):
    return [getattr(segment, field) for segment in analysis.segments]


@pytest.fixture(scope="module")
def plain(starter):
    return analyze(starter, awkward("plain.flac"))


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("plain.flac", [0, 2.6, 5.5]),
        ("dc-offset.flac", [0, 2.6, 5.5]),
        ("inverted.flac", [0, 2.6, 5.5]),
        ("spaced-microphones.flac", [0, 2.6, 5.5]),
        ("surround.ac3", [0, 2.6, 5.5]),
        ("first-track-silent.mkv", [0, 2.6, 5.5]),
        ("paused.webm", [0, 7.6, 10.5]),
        ("late-sound.webm", [5, 7.6, 10.5]),
    ],
)
def test_one_voice_is_one_lane_at_a_players_times(starter, plain, name, times):
    analysis = analyze(starter, awkward(name))
    assert starts(analysis) == pytest.approx(times, abs=0.2)
    assert column(analysis, "emotion") == column(plain, "emotion")
    assert analysis.segments[1].emotion == "angry"
    assert (len(analysis.peaks), len(analysis.speakers), analysis.notes) == (1, 1, [])
    assert starter.predict_file(awkward(name)).probabilities == pytest.approx(
        plain.summary.probabilities, abs=0.15
    )


def test_a_long_pause_is_not_sadness(starter):
    assert starter.predict_file(awkward("long-pause.flac")).emotion == "neutral"


def test_what_leaks_into_the_other_side_of_a_call_is_left_out(starter):
    analysis = analyze(starter, awkward("crosstalk.flac"))
    assert column(analysis, "speaker") == ["left", "right"]
    assert starts(analysis) == pytest.approx([0, 2.8], abs=0.2)


def test_quick_turns_are_parted(starter):
    analysis = analyze(starter, awkward("quick-turns.flac"))
    assert starts(analysis) == pytest.approx([0, 1.8, 3.5, 5.1], abs=0.2)
    assert column(analysis, "speaker") == ["Speaker 1", "Speaker 2"] * 2
    assert column(analysis, "emotion") == ["neutral", "angry"] * 2


def test_each_track_with_speech_of_its_own_gets_a_lane(starter):
    analysis = analyze(starter, awkward("two-tracks.m4a"))
    assert [(s.speaker, s.segments) for s in analysis.speakers] == [("track 1", 3), ("track 2", 2)]


@pytest.mark.parametrize("name", ["rate-change.mp3", "channel-change.mp3"])
def test_the_format_may_change_on_the_way(starter, plain, name):
    analysis = analyze(starter, awkward(name))
    assert column(analysis, "emotion") == [*column(plain, "emotion"), "neutral", "angry"]
    assert not analysis.notes


def test_damage_loses_only_what_is_damaged_and_is_told(starter):
    analysis, notes = analyze(starter, awkward("damaged.aac")), []
    assert analysis.seconds > 32.4
    assert len(analysis.segments) >= 12
    assert starter.predict_file(awkward("damaged.aac"), on_note=notes.append)
    assert notes == analysis.notes
    assert "damaged at" in notes[0]


def test_an_import_takes_each_file_as_it_is_heard(tmp_path):
    paths = list(awkward("").iterdir())
    (tmp_path / "corpus/sad").mkdir(parents=True)
    for path in paths:
        shutil.copy(path, tmp_path / "corpus/sad")
    choices = Choices(fields={"emotion": "folder 1", "speaker": ""})
    stored = {
        Path(sound.name).name: read_audio(stored_path(tmp_path / "store", sound.digest))
        for sound in sounds.ingested(tmp_path / "corpus", tmp_path / "store", choices)[0]
    }
    assert stored.keys() == {path.name for path in paths}
    for path in paths:
        assert stored[path.name] == pytest.approx(read_audio(path), abs=2e-3), path.name
    assert stored["inverted.flac"].std() > 0.9 * stored["plain.flac"].std()
