"""A user's noise recording, divided so that no test has noise that training had."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from webser.engine.data.augmentation import noise_clip
from webser.engine.data.clips import Clip
from webser.engine.sound.audio import SPEECH_RATE, read_audio
from webser.engine.sound.pcm import to_wav


def halves(recording: Path, folder: Path) -> Sequence[Clip]:
    """The recording's first and second half, as files in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / "first-noise.wav", folder / "second-noise.wav"]
    for path, samples in zip(paths, np.array_split(read_audio(recording), 2), strict=True):
        path.write_bytes(to_wav(samples, SPEECH_RATE))
    return [noise_clip(path) for path in paths]
