"""`sound/conditioning.py` and Whisper's spectrum as a graph.

Sums are taken in doubles, so that they round to the same floats as NumPy's. The 8-bit encoder can
turn a difference in the last digit into one of several points of probability.
"""

import numpy as np

from webser.engine.export.program import Value
from webser.engine.features.whisper import HOP, N_FFT
from webser.engine.sound import conditioning
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.conditioning import MIN_SECONDS, Conditioning
from webser.engine.sound.spectrum import hann


def at_least_shortest(samples: Value) -> Value:
    missing = samples.size * -1 + round(MIN_SECONDS * SPEECH_RATE)
    return samples.pad(0, missing.op("Max", 0))


def _percentile(values: Value, percent: float) -> Value:
    rising, _ = values.program.node("TopK", [values, values.size.reshape(1)], 2, largest=0)
    at = (values.size - 1).astype(np.float32) * (percent / 100)
    below = at.op("Floor")
    low, high = (rising[below.astype(np.int64) + step] for step in (0, 1))
    return low + (high - low) * (at - below)


def _trimmed(samples: Value, top_db: float, over_noise: bool) -> Value:
    hop = SPEECH_RATE // 100
    squares = (samples * samples).pad(2 * hop, 2 * hop)
    energy = squares.windows(samples.size / hop + 1, length=4 * hop, hop=hop).sum(1)
    peak = energy.op("ReduceMax", keepdims=0)
    threshold = peak * 10.0 ** (-top_db / 10)
    if over_noise:
        noise = _percentile(energy, conditioning.BACKGROUND_PERCENTILE)
        noise *= 10.0 ** (conditioning.OVER_BACKGROUND_DB / 10)
        threshold = noise.op("Clip", threshold, peak * 10.0 ** (-conditioning.LEAST_TOP_DB / 10))
    loud = energy.size.range().only(energy >= threshold)
    return samples[loud[0] * hop : (loud[-1] + 1) * hop]


def conditioned(samples: Value, steps: Conditioning) -> Value:
    if steps.remove_offset:
        samples -= samples.astype(float).mean().astype(np.float32)
    if steps.top_db is not None:
        samples = _trimmed(samples, steps.top_db, steps.over_noise)
    samples = at_least_shortest(samples)
    if steps.level_db is not None:
        doubles = samples.astype(float)
        level = (doubles * doubles).mean().op("Sqrt").op("Max", samples.program.doubles(1e-9))
        gain = samples.program.doubles(conditioning.pascals(steps.level_db)) / level
        samples *= gain.astype(np.float32)
    return samples


def whisper_spectrum(samples: Value) -> Value:
    """As two products, since ONNX Runtime's transform is slow at lengths that are no power of two."""
    padded = samples.pad(N_FFT // 2, N_FFT // 2, "reflect")
    frames = padded.windows(samples.size / HOP, length=N_FFT, hop=HOP).astype(float)
    basis = np.fft.rfft(np.diag(hann(N_FFT).astype(float)))
    real, imaginary = (frames @ samples.program.doubles(part) for part in (basis.real, basis.imag))
    return (real * real + imaginary * imaginary).astype(np.float32)
