"""A trained model. Evaluation, files, the API and the microphone all go through this one class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.data import soundprints
from webser.engine.errors import AudioError, ModelError
from webser.engine.features.pipeline import Pipeline
from webser.engine.features.rows import Rows, run_head
from webser.engine.features.scaling import Scaler
from webser.engine.limits import max_clip_seconds
from webser.engine.model.answer import Answer, FileAnswer, Output
from webser.engine.model.manifest import Manifest
from webser.engine.progress import Progress, silent
from webser.engine.runtime.sessions import Network
from webser.engine.sound.audio import SPEECH_RATE, OnNote
from webser.engine.sound.conditioning import require_length
from webser.engine.sound.inputs import Sound, as_samples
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

    def amended(self, **changes: Any) -> Classifier:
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

    def predict(self, sound: Sound, rate: int = SPEECH_RATE) -> Answer:
        """The emotion of a sound that is known to hold speech. `rate` is that of an array."""
        samples = as_samples(sound, rate)
        require_length(samples, SPEECH_RATE)
        return self.answer(self.pipeline.pieces(samples))

    def predict_file(
        self, sound: Sound, rate: int = SPEECH_RATE, *, on_note: OnNote | None = None
    ) -> Answer | None:
        """The emotion of a whole clip, or `None` for silence and noise."""
        pieces = self._speech_in(sound, rate, on_note)
        return self.answer(pieces) if pieces else None

    def _speech_in(self, sound: Sound, rate: int, on_note: OnNote | None) -> list[Floats]:
        samples = as_samples(sound, rate, max_seconds=max_clip_seconds(), on_note=on_note)
        require_length(samples, SPEECH_RATE)
        if self.pipeline.by_segment and (segments := speech_segments(samples)):
            return segments
        return self.pipeline.pieces(samples) if holds_speech(samples) else []

    @cached_property
    def _embedder(self) -> tuple[Network, int]:
        if not self.manifest.linear_head:
            raise ModelError("Only the Whisper models give embeddings. Choose one of those.")
        # It brings the onnx package and SciPy, which answering does not need.
        from webser.engine.learners.linear import before_linear_step, linear_step

        graph, output = before_linear_step(self.head)
        return Network(graph.serialise(output)), len(linear_step(self.head)[0])

    @property
    def embedding_size(self) -> int:
        return self._embedder[1]

    def embeddings(self, rows: Rows) -> Floats:
        """What the linear head is given, in the shape (clips, `embedding_size`)."""
        return rows.by_clip(run_head(self._embedder[0], self.scaler, rows.features)[0])

    def embed(
        self, sound: Sound, rate: int = SPEECH_RATE, *, on_note: OnNote | None = None
    ) -> Floats | None:
        """The embedding of a whole clip, or `None` for silence and noise."""
        pieces = self._speech_in(sound, rate, on_note)
        return self.embeddings(Rows.of_clips(self.pipeline, [pieces]))[0] if pieces else None


def hear_clip[Heard](
    hear: Callable[..., Heard | None], sound: Sound
) -> tuple[Heard | None, dict[str, Any]]:
    """`predict_file` or `embed` for one of several files, with its `note` and its `error`."""
    notes: list[str] = []
    try:
        heard = hear(sound, on_note=notes.append)
    except AudioError as error:
        return None, {"note": None, "error": str(error)}
    if heard is None:
        notes.append("No speech was found.")
    return heard, {"note": " ".join(notes) or None, "error": None}


def describe_clip(classifier: Classifier, name: str, sound: Sound) -> FileAnswer:
    answer, remarks = hear_clip(classifier.predict_file, sound)
    return FileAnswer(file=name, **(answer.model_dump() if answer else {}), **remarks)


def digest_number(digest: str) -> int:
    """Enough of a clip's digest to recognise it by, in eight bytes."""
    return int(digest[:16], 16)
