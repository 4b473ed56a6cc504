"""Scoring a finished classifier, and saying truthfully what kind of test that was."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from webser.engine.arrays import Floats, Ints
from webser.engine.data.augmentation import stressed
from webser.engine.data.clips import Clip
from webser.engine.data.extraction import extract
from webser.engine.data.speakers import captions
from webser.engine.data.splits import speakers_of
from webser.engine.emotions import ordered
from webser.engine.errors import ExperimentError
from webser.engine.experiments import metrics
from webser.engine.model.classifier import Classifier, digest_number
from webser.engine.progress import Progress, silent, within

PROTOCOLS = {
    "speakers": "Unseen speakers",
    "corpus": "Unseen corpus",
    "random": "Random split",
    "seen": "Seen in training",
}
"""Kinds of test. Their scores are never ranked together."""


@dataclass(frozen=True)
class Predictions:
    """Every prediction of one test."""

    protocol: str
    labels: list[str]
    clips: list[Clip]
    probabilities: Floats
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    """Clips per emotion that the model does not know."""

    @property
    def truth(self) -> Ints:
        return np.array([self.labels.index(clip.emotion) for clip in self.clips])

    def scores(self) -> dict[str, Any]:
        return metrics.score(
            self.labels,
            self.truth,
            self.probabilities,
            speakers=captions([clip.speaker for clip in self.clips]),
            sexes=[clip.sex for clip in self.clips],
        )


def require_known_emotions(labels: Sequence[str], emotions: Iterable[str]) -> None:
    if set(labels).isdisjoint(emotions):
        raise ExperimentError(
            f"The test corpus has none of the model's emotions ({', '.join(labels)}). "
            "Rename its labels on the corpus's page."
        )


def evaluate(
    classifier: Classifier,
    clips: Sequence[Clip],
    *,
    stress: str = "",
    noises: Sequence[Clip] = (),
    progress: Progress = silent,
) -> Predictions:
    """Test on the clips whose emotions the classifier knows."""
    usable = [clip for clip in clips if clip.emotion in classifier.labels]
    require_known_emotions(classifier.labels, [clip.emotion for clip in clips])
    classifier.pipeline.front_end.prepare(within(progress, 0, 0.1))
    variants = stressed(usable, stress, noises=noises)
    rows = extract(classifier.pipeline, variants, within(progress, 0.1, 0.7))
    probabilities = classifier.probabilities(rows, within(progress, 0.7, 1))
    unknown = Counter(clip.emotion for clip in clips if clip.emotion not in classifier.labels)
    protocol, notes = _kind_of_test(classifier, usable)
    if len({clip.emotion for clip in usable}) == 1:
        notes.append(
            f"Every clip is “{usable[0].emotion}”, so this is the share that the model calls so. "
            "Saying nothing else would score 100%: read it beside a test with several emotions."
        )
    left_out = {emotion: unknown[emotion] for emotion in ordered(unknown)}
    return Predictions(protocol, classifier.labels, usable, probabilities, notes, left_out)


def _kind_of_test(classifier: Classifier, clips: Sequence[Clip]) -> tuple[str, list[str]]:
    numbers = np.array([digest_number(clip.digest) for clip in clips], np.uint64)
    if seen := int(np.isin(numbers, classifier.training_digests).sum()):
        return "seen", [
            f"The model was trained on {seen:,} of these clips, so this score is too high."
        ]
    if shared := speakers_of(clips).intersection(classifier.manifest.speakers):
        return "seen", [
            f"The model was trained on {len(shared)} of these speakers, or on people of the same "
            "names, so this score may be too high."
        ]
    if not all(clip.speaker for clip in clips):
        return "corpus", [
            "Some clips name no speaker, so speakers may be shared with the training data."
        ]
    origins = {speaker.origin for speaker in classifier.manifest.speakers}
    return "speakers" if origins & {clip.origin for clip in clips} else "corpus", []
