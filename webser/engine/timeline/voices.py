"""What a stretch of speech tells of whose voice it is, from the first two layers of Whisper-small.

The starter, and any model tuned like it, runs those layers anyway. For other models they run besides.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.features.pipeline import Pipeline
from webser.engine.features.rows import Rows
from webser.engine.features.whisper import WhisperFrames
from webser.engine.model.classifier import Classifier
from webser.engine.runtime.pretrained import WHISPER_SMALL
from webser.engine.runtime.sessions import Network
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.conditioning import Conditioning, loud_part
from webser.engine.timeline.stream import Segment, Utterance

ENCODER = WhisperFrames(weights=WHISPER_SMALL, layers=2)
_TOP_DB = 36
PIPELINE = Pipeline(
    by_segment=True,
    conditioning=Conditioning(top_db=_TOP_DB, level_db=68, over_noise=True, remove_offset=True),
    front_end=ENCODER,
)
PROJECTION = Path(__file__).parents[1] / "assets" / "voices.onnx"
"""From the encoder's frames to vectors whose sum points the same way for one voice in any mood.

`python -m tests.voices` fits it.
"""
STEP = SPEECH_RATE // 25
"""Samples per frame of the encoder."""


@cache
def _projection() -> Network:
    return Network(PROJECTION)


@dataclass(frozen=True)
class Encoded:
    utterance: Utterance
    rows: Rows
    vectors: Floats
    """One for each of the encoder's frames. Their sum is as long as they last, in seconds."""

    @classmethod
    def of(cls, utterance: Utterance) -> Encoded:
        rows = Rows.of_clips(PIPELINE, [[utterance.samples]])
        (vectors,) = _projection()(rows.features[0].astype(np.float32))
        scale = STEP / SPEECH_RATE / max(float(np.linalg.norm(vectors.mean(0))), 1e-9)
        return cls(utterance, rows, vectors * np.float32(scale))

    @property
    def positions(self) -> Floats:
        """The sample of its lane at the middle of each frame. The quiet at both ends has none."""
        samples = self.utterance.samples
        kept = loud_part(
            samples - samples.mean(), top_db=_TOP_DB, hop=SPEECH_RATE // 100, over_noise=True
        )
        return np.asarray(
            self.utterance.first + kept.start + STEP * (np.arange(len(self.vectors)) + 0.5)
        )

    def classify(self, classifier: Classifier) -> Segment:
        if classifier.pipeline != PIPELINE:
            return self.utterance.classify(classifier)
        return self.utterance.answered(classifier.answer_for(self.rows))
