"""Measures of a voice, as phoneticians report them: pitch, loudness, pauses and roughness."""

import importlib.util
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from webser.engine.arrays import Floats
from webser.engine.records import Record
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.pitch import HIGHEST_HZ, HOP, LOWEST_HZ, voiced_pitches
from webser.engine.sound.spectrum import frames

LEAST_PAUSE_SECONDS = 0.2

_STEP_SECONDS = HOP / SPEECH_RATE
_QUIET_DB = 25
_LEAST_VOICED_STEPS = 5
_PERCENTILES = (10, 50, 90)
_PERIODS = (0, 0, 0.0001, 0.02, 1.3)
_UNVOICED_DB = -200


class Voice(Record):
    """Pitch is null where there is no voiced sound, and the last three without the `praat` extra."""

    pitch_hz: float | None = Field(None, description="The median.")
    pitch_semitones: float | None = Field(None, description="The median, over 100 Hz.")
    pitch_low_hz: float | None = Field(None, description="The 10th percentile.")
    pitch_high_hz: float | None = Field(None, description="The 90th percentile.")
    pitch_range_hz: float | None = None
    pitch_range_semitones: float | None = None
    loudness_db: float = Field(description="RMS of the speech, re full scale.")
    voiced_share: float
    speech_seconds: float = Field(description="Without pauses.")
    pauses: int
    pause_seconds: float
    jitter: float | None = Field(None, description="Local, as a fraction.")
    shimmer: float | None = Field(None, description="Local, as a fraction.")
    harmonicity_db: float | None = None


def measure(samples: Floats) -> Voice:
    """Of a few seconds of speech at 16 kHz, at the level at which it was recorded."""
    samples = samples - samples.mean()
    power = frames(samples, length=2 * HOP, hop=HOP).var(1) + 1e-12
    loud = power > power.max() * 10 ** (-_QUIET_DB / 10)
    steps = np.flatnonzero(loud)
    gaps = (np.diff(steps) - 1) * _STEP_SECONDS
    pauses = gaps[gaps >= LEAST_PAUSE_SECONDS]
    speech_seconds = (steps[-1] - steps[0] + 1) * _STEP_SECONDS - pauses.sum()
    hertz = voiced_pitches(samples)
    has_pitch = len(hertz) >= _LEAST_VOICED_STEPS
    return Voice(
        **(_pitch_fields(*np.percentile(hertz, _PERCENTILES)) if has_pitch else {}),
        **(_roughness(samples) if has_pitch and importlib.util.find_spec("parselmouth") else {}),
        loudness_db=10 * np.log10(power[loud].mean()),
        voiced_share=min(1, len(hertz) * _STEP_SECONDS / speech_seconds),
        speech_seconds=speech_seconds,
        pauses=len(pauses),
        pause_seconds=pauses.sum(),
    )


def _pitch_fields(low: float, median: float, high: float) -> dict[str, float]:
    return {
        "pitch_hz": median,
        "pitch_semitones": 12 * np.log2(median / 100),
        "pitch_low_hz": low,
        "pitch_high_hz": high,
        "pitch_range_hz": high - low,
        "pitch_range_semitones": 12 * np.log2(high / low),
    }


def _roughness(samples: Floats) -> dict[str, float]:
    import parselmouth

    call, sound = parselmouth.praat.call, parselmouth.Sound(samples.astype(float), SPEECH_RATE)
    pulses = call(sound, "To PointProcess (periodic, cc)", LOWEST_HZ, HIGHEST_HZ)
    harmonicity = sound.to_harmonicity_ac(2 * _STEP_SECONDS, 75).values[0]
    voiced = harmonicity[harmonicity != _UNVOICED_DB]
    values = {
        "jitter": call(pulses, "Get jitter (local)", *_PERIODS),
        "shimmer": call([sound, pulses], "Get shimmer (local)", *_PERIODS, 1.6),
        "harmonicity_db": voiced.mean() if len(voiced) else np.nan,
    }
    return {name: value for name, value in values.items() if np.isfinite(value)}


def pooled(voices: Sequence[Voice], pauses_between: Sequence[float]) -> Voice:
    """Several stretches as one, with the seconds of the pauses between them."""
    spoken = [voice.speech_seconds for voice in voices]
    powers = [10 ** (voice.loudness_db / 10) for voice in voices]
    voiced = [voice for voice in voices if voice.pitch_hz]
    values = _pitch_fields(*_pooled_pitch(voiced)) if voiced else {}
    for name in ("jitter", "shimmer", "harmonicity_db"):
        if known := [voice for voice in voiced if getattr(voice, name) is not None]:
            values[name] = np.average([getattr(v, name) for v in known], weights=_voicing(known))
    return Voice(
        **values,
        loudness_db=10 * np.log10(np.average(powers, weights=spoken)),
        voiced_share=sum(_voicing(voices)) / sum(spoken),
        speech_seconds=sum(spoken),
        pauses=sum(voice.pauses for voice in voices) + len(pauses_between),
        pause_seconds=sum(voice.pause_seconds for voice in voices) + sum(pauses_between),
    )


def _voicing(voices: Sequence[Voice]) -> list[float]:
    return [voice.voiced_share * voice.speech_seconds for voice in voices]


def _pooled_pitch(voices: Sequence[Voice]) -> Floats:
    """Each stretch keeps only three percentiles, so its pitches are taken to lie evenly between."""
    known = np.array([[v.pitch_low_hz, v.pitch_hz, v.pitch_high_hz] for v in voices], float)
    middles = np.arange(2, 100, 4)
    spread = np.column_stack([np.interp(middles, _PERCENTILES, row) for row in np.eye(3)])
    weights = np.repeat(_voicing(voices), len(middles))
    pitches = (known @ spread.T).ravel()
    return np.percentile(pitches, _PERCENTILES, weights=weights, method="inverted_cdf")
