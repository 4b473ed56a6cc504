"""A trained model. Evaluation, files, the API and the microphone all go through this one class."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.features.pipeline import Pipeline
from webser.engine.features.scaling import Scaler
from webser.engine.model.manifest import Manifest
from webser.engine.recipes import get_recipe
from webser.engine.runtime.sessions import Session, open_session
from webser.engine.sound.audio import SPEECH_RATE, Source, read_audio, resample
from webser.engine.sound.conditioning import require_length
from webser.engine.sound.speech import holds_speech

LONGEST_CLIP_SECONDS = 300
_BATCH = 64


@dataclass(frozen=True)
class Prediction:
    emotion: str
    """The most probable label, however unsure the model is."""
    probabilities: dict[str, float]
    unsure: bool


@dataclass(frozen=True)
class Classifier:
    manifest: Manifest
    scaler: Scaler
    head: bytes
    """An ONNX graph from scaled features to probabilities."""
    training_digests: NDArray[np.uint64]
    """The `digest_number` of every training clip."""

    @property
    def labels(self) -> list[str]:
        return self.manifest.labels

    def amended(self, **changes: Any) -> "Classifier":
        """A copy with some fields of its manifest changed."""
        return replace(self, manifest=self.manifest.model_copy(update=changes))

    @cached_property
    def pipeline(self) -> Pipeline:
        return get_recipe(self.manifest.recipe).pipeline(self.manifest.settings)

    @cached_property
    def _session(self) -> Session:
        return open_session(self.head)

    def probabilities(self, features: NDArray[Any]) -> Floats:
        """From rows of the pipeline's features to the shape (rows, labels)."""
        name = self._session.get_inputs()[0].name
        batches = (
            self.scaler(features[at : at + _BATCH]) for at in range(0, len(features), _BATCH)
        )
        return np.concatenate([self._session.run(None, {name: batch})[0] for batch in batches])

    def predict(self, samples: Floats, rate: int = SPEECH_RATE) -> Prediction:
        """The emotion of mono samples that are known to be speech."""
        require_length(samples, rate)
        speech = resample(np.asarray(samples, np.float32), rate, self.pipeline.rate)
        row = self.probabilities(self.pipeline(speech)[None])[0]
        return Prediction(
            self.labels[int(row.argmax())],
            dict(zip(self.labels, row.tolist(), strict=True)),
            bool(row.max() <= self.manifest.unsure_below),
        )

    def predict_file(self, source: Source) -> Prediction | None:
        """The emotion of a whole clip, or `None` for silence and noise."""
        samples = read_audio(source, max_seconds=LONGEST_CLIP_SECONDS)
        require_length(samples, SPEECH_RATE)
        return self.predict(samples) if holds_speech(samples) else None


def describe_clip(classifier: Classifier, name: str, source: Source) -> dict[str, Any]:
    """One file's answer as plain data, so that a bad file does not spoil the rest of a batch."""
    nothing: dict[str, Any] = {
        "file": name,
        "emotion": None,
        "probabilities": {},
        "unsure": True,
        "error": None,
    }
    try:
        prediction = classifier.predict_file(source)
    except AudioError as error:
        return nothing | {"error": str(error)}
    return nothing | (vars(prediction) if prediction else {"note": "No speech was found."})


def digest_number(digest: str) -> int:
    """Enough of a clip's digest to recognise it by, in eight bytes."""
    return int(digest[:16], 16)
