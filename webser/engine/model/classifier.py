"""A trained model. Evaluation, files, the API and the microphone all go through this one class."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.data import soundprints
from webser.engine.errors import AudioError
from webser.engine.features.pipeline import Pipeline
from webser.engine.features.rows import Rows, run_head
from webser.engine.features.scaling import Scaler
from webser.engine.limits import max_clip_seconds
from webser.engine.model.answer import Answer, FileAnswer, Output
from webser.engine.model.manifest import Manifest
from webser.engine.progress import Progress, silent
from webser.engine.runtime.sessions import Network
from webser.engine.sound.audio import SPEECH_RATE, Source, read_audio, resample
from webser.engine.sound.conditioning import require_length
from webser.engine.sound.segments import speech_segments
from webser.engine.sound.speech import holds_speech


@dataclass(frozen=True)
class Classifier:
    manifest: Manifest
    scaler: Scaler
    head: bytes
    """An ONNX graph from scaled features to the outputs that the manifest names."""
    training_digests: NDArray[np.uint64]
    """The `digest_number` of every training clip."""
    training_prints: soundprints.Soundprints = field(default_factory=lambda: soundprints.NONE)
    """By which copies of the training clips are recognised."""

    def __repr__(self) -> str:
        return f"<{self.manifest.recipe} model of {', '.join(self.labels)}>"

    @property
    def labels(self) -> list[str]:
        return self.manifest.labels

    @property
    def pipeline(self) -> Pipeline:
        return self.manifest.pipeline

    def amended(self, **changes: Any) -> "Classifier":
        """A copy with some fields of its manifest changed."""
        return replace(self, manifest=self.manifest.model_copy(update=changes))

    @cached_property
    def _network(self) -> Network:
        return Network(self.head)

    def outputs(self, rows: Rows, progress: Progress = silent) -> dict[Output, Floats]:
        """Each output, with a row for each clip: the mean over that clip's pieces."""
        values = run_head(self._network, self.scaler, rows.features, progress)
        return dict(zip(self.manifest.outputs, map(rows.by_clip, values), strict=True))

    def probabilities(self, rows: Rows, progress: Progress = silent) -> Floats:
        """In the shape (clips, labels)."""
        return self.outputs(rows, progress)["probabilities"]

    def answer(self, pieces: Sequence[Floats]) -> Answer:
        """For speech at 16 kHz that has already been cut: one segment, or all those of a clip."""
        return self.answer_for(Rows.of_clips(self.pipeline, [pieces]))

    def answer_for(self, rows: Rows) -> Answer:
        """For one clip whose features have already been taken."""
        outputs = self.outputs(rows)
        first = {name: values[0] for name, values in outputs.items()}
        return Answer.of(first, self.labels, self.manifest.unsure_below, self.manifest.ratings)

    def predict(self, samples: Floats, rate: int = SPEECH_RATE) -> Answer:
        """The emotion of mono samples that are known to hold speech."""
        require_length(samples, rate)
        speech = resample(np.asarray(samples, np.float32), rate, self.pipeline.rate)
        return self.answer(self.pipeline.pieces(speech))

    def predict_file(self, source: Source) -> Answer | None:
        """The emotion of a whole clip, or `None` for silence and noise."""
        samples = read_audio(source, max_seconds=max_clip_seconds())
        require_length(samples, SPEECH_RATE)
        if self.pipeline.by_segment and (segments := speech_segments(samples)):
            return self.answer(segments)
        return self.predict(samples) if holds_speech(samples) else None


def describe_clip(classifier: Classifier, name: str, source: Source) -> FileAnswer:
    try:
        answer = classifier.predict_file(source)
    except AudioError as error:
        return FileAnswer(file=name, error=str(error))
    if answer is None:
        return FileAnswer(file=name, note="No speech was found.")
    return FileAnswer(file=name, **answer.model_dump())


def digest_number(digest: str) -> int:
    """Enough of a clip's digest to recognise it by, in eight bytes."""
    return int(digest[:16], 16)
