"""Fits `webser/engine/assets/voices.onnx`, in about five minutes.

python -m tests.voices CREMA_D EMO_DB COMMON_VOICE LIBRISPEECH...
"""

import sys
from pathlib import Path

import numpy as np

from tests.voices import network
from tests.voices.examples import examples, is_held_out, read_speakers
from webser.engine.timeline.voices import PROJECTION

speakers = read_speakers(*map(Path, sys.argv[1:]))
owners, frames = examples({who: own for who, own in speakers.items() if not is_held_out(*who)})
numbers = np.unique(list(map(str, owners)), return_inverse=True)[1]
PROJECTION.write_bytes(network.graph(network.fit(frames, np.arange(len(frames)), numbers)))
print(f"Fitted to {len(frames):,} excerpts of {numbers.max() + 1:,} voices.")
