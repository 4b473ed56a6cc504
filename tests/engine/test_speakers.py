"""Who speaks when, in talks made of voices that nothing was fitted to."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import talks
from webser.engine.errors import AudioError
from webser.engine.timeline.grouping import group, unit
from webser.engine.timeline.recording import analyze
from webser.engine.timeline.turns import Turn


@pytest.fixture(scope="module")
def two(starter):
    """A talk between two actors, and its turns."""
    return talks.talk(talks.actors(), np.random.default_rng(1), speakers=2, turns=6)[:2]


@pytest.mark.slow
def test_most_speech_goes_to_the_right_speaker_and_their_number_is_found(starter):
    """The floors lie under the documented figures, as these talks are fewer."""
    rng, seconds, counted = np.random.default_rng(0), [], []
    for count in (1, 2, 2, 2, 3) * 2:
        samples, truth, _ = talks.talk(talks.actors(), rng, speakers=count, turns=6 * count)
        analysis = analyze(starter, samples)
        seconds += [talks.errors(truth, analysis)] if count == 2 else []
        counted.append(len(analysis.speakers) == count)
    spoken, missed, _, confused = np.sum(seconds, 0)
    assert (missed + confused) / spoken < 0.15
    assert sum(counted) >= 4


@pytest.mark.parametrize("count", [1, 2])
def test_a_speakers_moods_stay_together_however_long_the_recording(count):
    rng, rows = np.random.default_rng(0), np.arange(600)
    voices, moods = np.eye(64)[rows % count], np.eye(64)[10 + rows // 7 % 3]
    vectors = 0.7 * voices + 0.23 * moods + rng.normal(scale=0.08, size=(600, 64))
    assert len(set(group(unit(vectors), np.full(600, 2.0), least=1, most=20))) == count


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_given_number_of_speakers_is_kept_to(starter, two, count):
    names = [each.speaker for each in analyze(starter, two[0], speakers=count).speakers]
    assert names == [f"Speaker {number + 1}" for number in range(count)]


def test_given_turns_name_the_speakers_and_what_they_leave_out_is_told(starter, two):
    samples, truth = two
    analysis = analyze(starter, samples, turns=truth[:-1])
    spoken, missed, _, confused = talks.errors(truth[:-1], analysis)
    assert {s.speaker for s in analysis.segments} == {turn.speaker for turn in truth}
    assert confused == 0
    assert missed < 0.1 * spoken
    assert "outside the turns" in analysis.notes[0]


def test_turns_of_a_longer_recording_are_doubted(starter, two):
    (note,) = analyze(starter, two[0], turns=[Turn(0, 9_000, "Ann")]).notes
    assert "Check that they are this recording's" in note


@pytest.mark.parametrize(
    "options",
    [
        {"speakers": 0},
        {"speakers": 2, "turns": [Turn(0, 1, "Ann")]},
        {"speakers": 2, "frame_seconds": 1},
    ],
)
def test_options_that_cannot_be_met_are_refused(starter, options):
    with pytest.raises(AudioError):
        analyze(starter, np.zeros(16_000), **options)


@given(count=st.integers(1, 5), seed=st.integers(0, 99))
def test_distinct_voices_are_grouped_whatever_their_order(count, seed):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.arange(6 * count) % count)
    vectors = np.eye(64)[truth] + rng.normal(scale=0.05, size=(len(truth), 64))
    found = group(unit(vectors), rng.uniform(1, 4, len(truth)), least=1, most=20)
    assert len(set(found)) == len(set(zip(found, truth, strict=True))) == count
