"""Fits `webser/engine/assets/voices.onnx`, in about five minutes.

python -m tests.voices CREMA_D EMO_DB COMMON_VOICE LIBRISPEECH...
"""

import sys
from pathlib import Path

from tests.voices.examples import examples, read_speakers
from tests.voices.projection import graph
from webser.engine.timeline.voices import PROJECTION

PROJECTION.write_bytes(graph(*examples(read_speakers(*map(Path, sys.argv[1:])))))
