"""The input of EmoRec2's 1D network: fifteen contours, stretched to one length."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from webser.engine.arrays import Floats
from webser.engine.features.base import FrontEnd, Window
from webser.engine.sound.spectrum import cepstrum, decibels, frames, mel_filters, power_spectrum


class Contours(FrontEnd):
    """13 MFCCs, RMS and zero-crossing rate over time: shape (steps, 15)."""

    kind: Literal["contours"] = "contours"
    n_fft: Window = 400
    hop: Annotated[int, Field(ge=64, le=1_024)] = 160
    steps: Annotated[int, Field(ge=1, le=4_096)] = 256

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
