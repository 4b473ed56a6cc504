"""The two-way paper's features as a plain loop would compute them: the measure of values and speed."""

import librosa
import numpy as np


def summary(y, sr=16_000):
    common = {"y": y, "sr": sr, "n_fft": 2048, "hop_length": 512}
    parts = [
        librosa.feature.mfcc(**common, n_mfcc=40),
        librosa.power_to_db(librosa.feature.melspectrogram(**common, n_mels=128)),
        librosa.feature.chroma_stft(**common, tuning=0.0),
        librosa.feature.spectral_centroid(**common),
        librosa.feature.spectral_rolloff(**common, roll_percent=0.85),
    ]
    return np.concatenate([part.mean(axis=1) for part in parts])
