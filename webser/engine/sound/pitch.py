"""Pitch by Boersma's autocorrelation method (1993), with the costs that Praat uses.

librosa's YIN judges each step alone, and its median strays over 5% from Praat's on one clip in ten.
"""

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.spectrum import frames
from webser.engine.viterbi import best_path

HOP = 160
LOWEST_HZ, HIGHEST_HZ = 70, 700

_WINDOW = np.hanning(3 * SPEECH_RATE // LOWEST_HZ // 2 * 2).astype(np.float32)
_FFT, _FINER, _CANDIDATES = 1_024, 2, 8
_LAGS = np.arange(_FINER * SPEECH_RATE // HIGHEST_HZ, _FINER * SPEECH_RATE // LOWEST_HZ + 2)
_VOICED_ABOVE, _SILENT_BELOW = 0.45, 0.03
_OCTAVE_COST, _JUMP_COST, _VOICING_COST = 0.01, 0.35, 0.14


def _autocorrelation(rows: Floats) -> Floats:
    values = np.fft.irfft(np.abs(np.fft.rfft(rows, _FFT)) ** 2, _FINER * _FFT)
    return np.asarray(values[..., : _LAGS[-1] + 2] / (values[..., :1] + 1e-20))


_WINDOW_LIKENESS = _autocorrelation(_WINDOW)


def _candidates(windowed: Floats) -> tuple[Floats, Floats]:
    """The frequencies and strengths of each step's highest peaks."""
    likeness = _autocorrelation(windowed) / _WINDOW_LIKENESS
    before, at, after = (likeness[:, _LAGS + shift] for shift in (-1, 0, 1))
    is_peak = (at > before) & (at >= after)
    # The top of the parabola through the three.
    shift = (after - before) / np.where(is_peak, 2 * (2 * at - before - after), np.inf)
    hertz, height = _FINER * SPEECH_RATE / (_LAGS + shift), at + (after - before) * shift / 4
    strengths = np.minimum(height, 1) - _OCTAVE_COST * np.log2(HIGHEST_HZ / hertz)
    strengths = np.where(is_peak, strengths, -1)
    best = np.argpartition(-strengths, _CANDIDATES)[:, :_CANDIDATES]
    kept = np.take_along_axis(np.array([hertz, strengths], np.float32), best[None], 2)
    return kept[0], kept[1]


def voiced_pitches(samples: Floats) -> Floats:
    """In Hz, for each step of 10 ms that is voiced."""
    framed = frames(samples, length=len(_WINDOW), hop=HOP)
    windowed = (framed - framed.mean(1, keepdims=True)) * _WINDOW
    hertz, strengths = _candidates(windowed)
    peaks = np.abs(windowed).max(1) / (np.abs(samples).max() + 1e-20)
    unvoiced = _VOICED_ABOVE + (2 - peaks * (1 + _VOICED_ABOVE) / _SILENT_BELOW).clip(0)
    costs = np.full((len(hertz) - 1, _CANDIDATES + 1, _CANDIDATES + 1), _VOICING_COST)
    costs[:, :-1, :-1] = _JUMP_COST * np.abs(np.log2(hertz[:-1, :, None] / hertz[1:, None]))
    costs[:, -1, -1] = 0
    path = best_path(np.column_stack([strengths, unvoiced]), costs)
    steps = np.flatnonzero(path < _CANDIDATES)
    return np.asarray(hertz[steps, path[steps]], np.float32)
