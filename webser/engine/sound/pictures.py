"""A clip's waveform and spectrogram, as numbers for a page to draw."""

from typing import Any

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.spectrum import frames, power_spectrum

_COLUMNS = 300
_N_FFT = 256


def clip_pictures(samples: Floats) -> dict[str, Any]:
    """Each column's time, least and greatest sample, and spectrum in whole dB under the peak."""
    hop = -(-len(samples) // _COLUMNS)
    spans = frames(samples, length=hop, hop=hop)[:_COLUMNS]
    db = 10 * np.log10(
        power_spectrum(frames(samples, length=_N_FFT, hop=hop))[: len(spans)] + 1e-12
    )
    return {
        "seconds": np.round(np.arange(len(db)) * hop / SPEECH_RATE, 3).tolist(),
        "low": spans.min(1).astype(float).round(4).tolist(),
        "high": spans.max(1).astype(float).round(4).tolist(),
        "hertz": np.fft.rfftfreq(_N_FFT, 1 / SPEECH_RATE).tolist(),
        "db": np.maximum(db - db.max(), -80).T.astype(int).tolist(),
    }
