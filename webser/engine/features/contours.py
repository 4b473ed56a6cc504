"""The input of EmoRec2's 1D network: fifteen contours, stretched to one length."""

from dataclasses import dataclass

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.features.base import FrontEnd
from webser.engine.sound.spectrum import cepstrum, decibels, frames, mel_filters, power_spectrum


@dataclass(frozen=True)
class Contours(FrontEnd):
    """13 MFCCs, RMS and zero-crossing rate over time: shape (steps, 15)."""

    n_fft: int = 400
    hop: int = 160
    steps: int = 256

    def __call__(self, samples: Floats, rate: int) -> Floats:
        # SciPy's interpolation takes 0.4 s to import, which no other recipe should pay.
        from scipy.interpolate import make_interp_spline

        framed = frames(samples, length=self.n_fft, hop=self.hop)
        mel = decibels(power_spectrum(framed) @ mel_filters(rate, self.n_fft, 40))
        energy = np.sqrt(np.square(framed).mean(1))
        crossings = np.diff(np.signbit(framed)).mean(1)
        contours = np.column_stack([cepstrum(mel, 13), energy, crossings])
        spline = make_interp_spline(np.linspace(0, 1, len(contours)), contours, k=3)
        return np.asarray(spline(np.linspace(0, 1, self.steps)), np.float32)
