"""The short-time spectrum and the filter banks that several front ends start from."""

from functools import cache
from typing import Literal

import librosa
import numpy as np

from webser.engine.arrays import Floats


def frames(
    samples: Floats,
    *,
    length: int,
    hop: int,
    padding: Literal["constant", "reflect", "edge"] = "constant",
) -> Floats:
    """A view of centred frames, of shape (frames, length)."""
    padded = np.pad(samples, length // 2, padding)
    return np.lib.stride_tricks.sliding_window_view(padded, length)[::hop]


@cache
def hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def power_spectrum(framed: Floats, *, n_fft: int | None = None) -> Floats:
    """The power of each Hann-windowed frame, of shape (frames, n_fft / 2 + 1)."""
    spectrum = np.fft.rfft(framed * hann(framed.shape[1]), n_fft)
    power: Floats = np.square(spectrum.real) + np.square(spectrum.imag)
    return power


@cache
def mel_filters(rate: int, n_fft: int, bands: int, low_hz: float = 0, high_hz: float = 0) -> Floats:
    """Slaney's mel filters, of shape (n_fft / 2 + 1, bands). They reach Nyquist by default."""
    filters = librosa.filters.mel(
        sr=rate,
        n_fft=n_fft,
        n_mels=bands,
        fmin=low_hz,
        fmax=high_hz or rate / 2,
        htk=False,
        norm="slaney",
    )
    return np.ascontiguousarray(filters.T, np.float32)


def decibels(power: Floats, *, top_db: float = 80) -> Floats:
    """Power in dB, with a floor `top_db` under its peak."""
    db: Floats = librosa.power_to_db(power, ref=1.0, amin=1e-10, top_db=top_db)
    return db


def cepstrum(mel_db: Floats, count: int) -> Floats:
    """The first `count` MFCCs of each frame of a (frames, bands) array."""
    return np.asarray(
        librosa.feature.mfcc(S=mel_db.T, n_mfcc=count, dct_type=2, norm="ortho", lifter=0).T
    )
