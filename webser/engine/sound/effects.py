"""Ways of degrading speech, for augmenting a training set and for stress-testing a model.

An effect takes samples, their rate, a random generator and any sounds to mix in.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import cast

import av
import av.filter
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from webser.engine.arrays import Floats
from webser.engine.sound.audio import resample
from webser.engine.sound.conditioning import rms, trim

Effect = Callable[[Floats, int, Generator, Sequence[Floats]], Floats]

_MU = 255


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float32)


def speech_part(samples: Floats, rate: int) -> Floats:
    return trim(samples, top_db=28, hop=rate // 100)


def mix(samples: Floats, rate: int, noise: Floats, *, snr_db: float) -> Floats:
    """Add noise at a ratio measured against the speech alone, without the pauses around it."""
    gain = rms(speech_part(samples, rate)) / max(rms(noise), 1e-9) * 10 ** (-snr_db / 20)
    return _floats(samples + gain * noise)


def shift_pitch(samples: Floats, rate: int, *, semitones: float) -> Floats:
    """Shift pitch and formants by resampling, which also changes the pace."""
    return resample(samples, rate * 2 ** (semitones / 12), rate)


def change_pace(samples: Floats, rate: int, *, factor: float) -> Floats:
    """Speak `factor` times as fast, at the same pitch."""
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=rate, format="flt", layout="mono"),
        graph.add("atempo", f"{factor:f}"),
        graph.add("abuffersink"),
    ).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = rate
    graph.push(frame)
    graph.push(None)
    blocks = []
    with suppress(av.EOFError):
        while True:
            blocks.append(cast(av.AudioFrame, graph.pull()).to_ndarray()[0])
    return _floats(np.concatenate(blocks))


def _filtered(samples: Floats, rate: int, response: Callable[[Floats], ArrayLike]) -> Floats:
    size = 1 << len(samples).bit_length()
    gains = np.asarray(response(_floats(np.fft.rfftfreq(size, 1 / rate))))
    return _floats(np.fft.irfft(np.fft.rfft(samples, size) * gains)[: len(samples)])


def _background(length: int, rng: Generator, sounds: Sequence[Floats]) -> Floats:
    """The sounds at equal levels, each looped from a random point."""
    starts = [rng.integers(len(sound)) for sound in sounds]
    looped = [
        s.take(np.arange(at, at + length), mode="wrap")
        for s, at in zip(sounds, starts, strict=True)
    ]
    return _floats(sum(sound / max(rms(sound), 1e-9) for sound in looped))


def _talk(length: int, rate: int, rng: Generator, voices: Sequence[Floats]) -> Floats:
    return _background(length, rng, [speech_part(voice, rate) for voice in voices])


def _street(length: int, rate: int, rng: Generator, noises: Sequence[Floats]) -> Floats:
    """The team's own noise or, by default, a low rumble that swells like passing traffic."""
    if noises:
        return _background(length, rng, noises)
    rumble = _filtered(_floats(rng.normal(size=length)), rate, lambda hz: (hz + 60) ** -0.8)
    swell = np.sin(2 * np.pi * (rng.uniform(0.1, 0.5) * np.arange(length) / rate + rng.random()))
    return _floats(rumble * (1 + 0.5 * swell))


def _mu_law(samples: Floats) -> Floats:
    """Through 8-bit μ-law and back, at the level of a well-set line."""
    peak = 2 * max(float(np.abs(samples).max()), 1e-9)
    code = np.rint(127 * np.log1p(_MU * np.abs(samples) / peak) / np.log1p(_MU))
    return _floats(np.sign(samples) * np.expm1(code / 127 * np.log1p(_MU)) / _MU * peak)


def _telephone(samples: Floats, rate: int, *_: object) -> Floats:
    return resample(_mu_law(resample(samples, rate, 8_000)), 8_000, rate)


def _distortion(samples: Floats, _rate: int, rng: Generator, *_: object) -> Floats:
    limit = max(rms(samples), 1e-9) * rng.uniform(1.5, 4)
    return _floats(limit * np.tanh(samples / limit))


def _echo(samples: Floats, rate: int, rng: Generator, *_: object) -> Floats:
    delay = int(rate * rng.uniform(0.04, 0.15))
    return _floats(
        np.pad(samples, (0, delay)) + rng.uniform(0.15, 0.4) * np.pad(samples, (delay, 0))
    )


def _reverberate(samples: Floats, rate: int, tail: Floats, *, direct_db: float = 0) -> Floats:
    """Add echoes that die away over the length of `tail`, which is noise, by 60 dB."""
    echoes = tail * 10 ** (-3 * np.arange(len(tail)) / len(tail))
    echoes *= 10 ** (-direct_db / 20) / np.linalg.norm(echoes)
    response = np.concatenate([[1], np.zeros(rate // 200), echoes])
    padded = np.pad(samples, (0, len(tail) // 2))
    return _filtered(padded, rate, lambda hz: np.fft.rfft(response, 2 * len(hz) - 2))


def _test_room(samples: Floats, rate: int, rng: Generator, *_: object) -> Floats:
    """A room with a reverberation time of 0.5 s, as loud as the direct sound."""
    return _reverberate(samples, rate, _floats(rng.normal(size=rate // 2)))


def _any_room(samples: Floats, rate: int, rng: Generator, *_: object) -> Floats:
    """From an office to a hall, near the microphone or far from it, with walls that dull the echoes."""
    noise = _floats(rng.normal(size=int(rate * rng.uniform(0.2, 0.9))))
    dull_above_hz = rng.uniform(1_000, 8_000)
    tail = _filtered(noise, rate, lambda hz: 1 / np.hypot(1, hz / dull_above_hz))
    return _reverberate(samples, rate, tail, direct_db=rng.uniform(-5, 8))


def _excerpt(samples: Floats, rate: int, rng: Generator, *_: object) -> Floats:
    """A stretch about as long as a turn in a conversation."""
    speech = trim(samples, top_db=28, hop=rate // 100, over_noise=True)
    length = min(len(speech), int(rate * rng.uniform(1, 3.5)))
    start = rng.integers(len(speech) - length + 1)
    return speech[start : start + length]


def _microphone(samples: Floats, rate: int, rng: Generator, *_: object) -> Floats:
    """A smooth random frequency response, about 6 dB from flat."""
    gains_db = rng.normal(scale=6, size=8)

    def response(hz: Floats) -> ArrayLike:
        place = np.log1p(hz / 300) / np.log1p(rate / 2 / 300)
        return _floats(10 ** (np.interp(place, np.linspace(0, 1, len(gains_db)), gains_db) / 20))

    return _filtered(samples, rate, response)


def _other_voice(direction: int) -> Effect:
    return lambda samples, rate, rng, _: shift_pitch(
        samples, rate, semitones=direction * rng.uniform(1.5, 4)
    )


def _any_voice(samples: Floats, rate: int, rng: Generator, *_: object) -> Floats:
    """A larger or smaller speaker, at a pace of their own: higher and faster at once is excitement."""
    semitones = rng.uniform(-3, 3)
    shifted = shift_pitch(samples, rate, semitones=semitones)
    return change_pace(shifted, rate, factor=2 ** (rng.uniform(-0.2, 0.2) - semitones / 12))


def _cleaned(samples: Floats, rate: int, rng: Generator, *_: object) -> Floats:
    """With steady noise and late echoes taken away, as in a studio or a video call."""
    from scipy import signal

    size, hop = rate * 32 // 1000, rate * 8 // 1000
    padded = np.pad(samples, (0, size))
    *_, spectrum = signal.stft(padded, nperseg=size, noverlap=size - hop)
    power = signal.lfilter([0.5], [1, -0.5], np.abs(spectrum) ** 2)
    echoes = signal.lfilter([0] * 6 + [0.15], [1, -0.85], power) * rng.uniform(0.1, 0.5)
    noise = np.percentile(power, 15, 1, keepdims=True) * rng.uniform(2, 5)
    gains = (1 - (echoes + noise) / (power + 1e-16)).clip(10 ** -rng.uniform(0.7, 1.5))
    _, cleaned = signal.istft(spectrum * gains, nperseg=size, noverlap=size - hop)
    return _floats(cleaned[: len(samples)])


def _hiss(length: int, rate: int, rng: Generator, *_: object) -> Floats:
    """Steady noise of any colour, from white to brown."""
    slope = rng.uniform(0, 1)
    return _filtered(_floats(rng.normal(size=length)), rate, lambda hz: (hz + 60) ** -slope)


def _drop_out(samples: Floats, rate: int, rng: Generator, *_: object) -> Floats:
    damaged = samples.copy()
    for start in rng.integers(len(samples), size=1 + 3 * len(samples) // rate):
        damaged[start : start + int(rate * rng.uniform(0.01, 0.04))] = 0
    return damaged


def _added_silence(samples: Floats, rate: int, rng: Generator, *_: object) -> Floats:
    pause = np.zeros(int(rate * rng.uniform(0.1, 0.4)), np.float32)
    return np.insert(samples, rng.integers(len(samples)), pause)


def _low_level(samples: Floats, *_: object) -> Floats:
    """20 dB quieter, and rounded to 16 bits again."""
    return _floats(np.rint(samples * 0.1 * 32_768) / 32_768)


def _noisy(
    source: Callable[[int, int, Generator, Sequence[Floats]], Floats], *snr_db: float
) -> Effect:
    """An effect that adds noise at a ratio drawn between the given bounds."""

    def effect(samples: Floats, rate: int, rng: Generator, sounds: Sequence[Floats]) -> Floats:
        noise = source(len(samples), rate, rng, sounds)
        return mix(samples, rate, noise, snr_db=rng.uniform(snr_db[0], snr_db[-1]))

    return effect


EFFECTS: dict[str, Effect] = {
    "trim": lambda samples, rate, *_: speech_part(samples, rate),
    "lower voice": lambda samples, rate, *_: shift_pitch(samples, rate, semitones=-2),
    "telephone": _telephone,
    "distortion": _distortion,
    "echo": _echo,
    "pitch": lambda samples, rate, rng, _: shift_pitch(
        samples, rate, semitones=rng.choice([-1, 1]) * rng.uniform(0.5, 2)
    ),
    "drop-out": _drop_out,
    "white noise": _noisy(lambda length, _, rng, __: _floats(rng.normal(size=length)), 20, 40),
    "talk": _noisy(_talk, 15, 30),
    "street": _noisy(_street, 10, 25),
    "added silence": _added_silence,
    "smaller speaker": _other_voice(1),
    "larger speaker": _other_voice(-1),
    "any voice": _any_voice,
    "cleaned": _cleaned,
    "hiss": _noisy(_hiss, 10, 40),
    "microphone": _microphone,
    "room": _any_room,
    "excerpt": _excerpt,
    "loud babble": _noisy(_talk, 5, 15),
    "loud street": _noisy(_street, 5, 15),
    "noise": _noisy(_street, 10),
    "babble": _noisy(_talk, 10),
    "reverberation": _test_room,
    "low-level": _low_level,
}
