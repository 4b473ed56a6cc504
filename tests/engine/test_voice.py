import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import needs, sounds
from webser.engine.sound.audio import read_audio
from webser.engine.sound.voice import measure
from webser.engine.timeline.recording import analyze


def vowel(hertz, seconds=1.0):
    """Harmonics that fall by 6 dB an octave, with a little vibrato."""
    time = np.arange(int(16_000 * seconds)) / 16_000
    phase = 2 * np.pi * np.cumsum(hertz * (1 + 0.01 * np.sin(2 * np.pi * 5 * time))) / 16_000
    return (0.1 * sum(np.sin(n * phase) / n for n in range(1, int(4_000 / hertz)))).astype("f")


@given(hertz=st.floats(75, 650))
def test_pitch_is_within_two_percent(hertz):
    voice = measure(vowel(hertz))
    assert voice.pitch_hz == pytest.approx(hertz, rel=0.02)
    assert voice.pitch_semitones == pytest.approx(12 * np.log2(hertz / 100), abs=0.35)
    assert voice.voiced_share > 0.9


def test_range_loudness_and_pauses_are_in_their_units():
    samples = np.concatenate([vowel(120), sounds.silence(0.5), vowel(240)])
    voice = measure(samples)
    assert voice.pitch_range_semitones == pytest.approx(12, abs=0.5)
    assert voice.loudness_db == pytest.approx(20 * np.log10(vowel(120).std()), abs=0.5)
    assert (voice.pauses, voice.pause_seconds, voice.speech_seconds) == pytest.approx(
        (1, 0.5, 2), abs=0.05
    )


def test_noise_has_no_pitch():
    assert measure(np.random.default_rng(0).normal(size=16_000).astype("f")).pitch_hz is None


def test_the_median_is_within_five_percent_of_praats_on_nine_in_ten_real_clips():
    parselmouth = pytest.importorskip("parselmouth", reason="needs the praat extra")
    paths = [
        *sorted(needs.data("corpora/ravdess").glob("*/*.flac"))[::29],
        *sorted(needs.data("corpora/emodb").rglob("*.flac"))[::11],
        *sorted(needs.data("audio/plain/common-voice").iterdir())[::3],
    ]
    near = []
    for samples in map(read_audio, paths):
        hertz = parselmouth.Sound(samples, 16_000).to_pitch().selected_array["frequency"]
        near.append(
            measure(samples).pitch_hz == pytest.approx(np.median(hertz[hertz > 0]), rel=0.05)
        )
    assert np.mean(near) >= 0.9


def test_a_timeline_has_them_on_request_for_segments_and_speakers(starter):
    path = needs.data("audio/awkward/quick-turns.flac")
    assert analyze(starter, path).summary.voice is None
    analysis = analyze(starter, path, voice=True)
    his, hers = (speaker.voice.pitch_hz for speaker in analysis.speakers)
    assert 80 < his < 160 < hers
    assert all(segment.voice.pitch_hz for segment in analysis.segments)
