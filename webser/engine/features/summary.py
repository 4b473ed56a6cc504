"""The two-way paper's features: means over time of five spectral descriptions."""

from functools import cache
from typing import Literal

import librosa
import numpy as np

from webser.engine.arrays import Floats
from webser.engine.features.base import FrontEnd, Window
from webser.engine.sound.spectrum import cepstrum, decibels, frames, mel_filters, power_spectrum

_ROLL_OFF = 0.85


@cache
def _chroma_filters(rate: int, n_fft: int) -> Floats:
    filters = librosa.filters.chroma(
        sr=rate, n_fft=n_fft, n_chroma=12, tuning=0.0, ctroct=5.0, octwidth=2, norm=2, base_c=True
    )
    return np.ascontiguousarray(filters.T, np.float32)


class SpectralSummary(FrontEnd):
    """40 MFCCs, 128 log-mel bands, 12 chroma bins, centroid and roll-off: shape (182,).

    The values are those of five separate librosa calls, but all come from one spectrum.
    """

    kind: Literal["spectral-summary"] = "spectral-summary"
    n_fft: Window = 2048
    hop: Window = 512

    def __call__(self, samples: Floats, rate: int) -> Floats:
        power = power_spectrum(frames(samples, length=self.n_fft, hop=self.hop))
        mel = decibels(power @ mel_filters(rate, self.n_fft, 128)).mean(0, keepdims=True)
        chroma = power @ _chroma_filters(rate, self.n_fft)
        chroma /= np.maximum(chroma.max(1, keepdims=True), 1e-30)
        hertz = np.fft.rfftfreq(self.n_fft, 1 / rate).astype(np.float32)
        magnitude = np.sqrt(power)
        running = magnitude.cumsum(1)
        centroid = magnitude @ hertz / np.maximum(running[:, -1], 1e-30)
        roll_off = hertz[(running >= _ROLL_OFF * running[:, -1:]).argmax(1)]
        # The DCT is linear, so the MFCCs of the mean are the mean of the MFCCs.
        hertz_means = np.array([centroid.mean(), roll_off.mean()])
        parts = [cepstrum(mel, 40)[0], mel[0], chroma.mean(0), hertz_means]
        return np.concatenate(parts, dtype=np.float32)
