"""Scoring a finished classifier, and saying truthfully what kind of test that was."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from webser.engine.arrays import Floats, Ints
from webser.engine.data.augmentation import stressed
from webser.engine.data.clips import Clip
from webser.engine.data.extraction import extract
from webser.engine.data.soundprints import IDENTICAL, among, soundprints_of
from webser.engine.data.speakers import captions
from webser.engine.data.splits import speakers_of
from webser.engine.emotions import ordered
from webser.engine.errors import ExperimentError
from webser.engine.experiments import agreement, metrics
from webser.engine.experiments.intervals import Numbers
from webser.engine.model.answer import Output
from webser.engine.model.classifier import Classifier, digest_number
from webser.engine.model.manifest import Manifest
from webser.engine.progress import Progress, silent, within

PROTOCOLS = {
    "speakers": "Unseen speakers",
    "official": "Official split",
    "corpus": "Unseen corpus",
    "random": "Random split",
    "seen": "Seen in training",
}
"""Kinds of test. Their scores are never ranked together."""

_DERIVED: tuple[Output, ...] = ("arousal", "valence")
# Among very many clips, a few will sound alike by chance.
_TOLERATED_COPIES = 0.01


@dataclass(frozen=True, kw_only=True)
class Measurement(ABC):
    """One test of one thing that a model says."""

    protocol: str
    clips: list[Clip]
    notes: list[str] = field(default_factory=list)
    stress: str = ""
    folds: Sequence[int] = ()
    """Each clip's fold, if the answers come from a run's folds rather than from one model."""

    @abstractmethod
    def scores(self) -> dict[str, Any]: ...

    def document(self) -> dict[str, Any]:
        """Its figures, with what kind of test they are from."""
        about = {"protocol": self.protocol, "stress": self.stress, "notes": self.notes}
        return about | self.scores()

    @property
    def _groups(self) -> dict[str, Any]:
        return {
            "speakers": captions([clip.speaker for clip in self.clips]),
            "sexes": [clip.sex for clip in self.clips],
            "folds": self.folds,
        }


@dataclass(frozen=True, kw_only=True)
class Predictions(Measurement):
    """Of emotions."""

    labels: list[str]
    probabilities: Floats
    left_out: dict[str, int] = field(default_factory=dict)
    """Clips per emotion that the model does not know."""

    @property
    def truth(self) -> Ints:
        return np.array([self.labels.index(clip.emotion) for clip in self.clips])

    def scores(self) -> dict[str, Any]:
        return metrics.score(self.labels, self.truth, self.probabilities, **self._groups)


@dataclass(frozen=True, kw_only=True)
class Estimates(Measurement):
    """Of one rating."""

    rating: str
    values: Numbers

    @property
    def rated(self) -> Numbers:
        return np.array([clip.ratings[self.rating] for clip in self.clips], np.float64)

    def scores(self) -> dict[str, Any]:
        return {"rating": self.rating} | agreement.score(self.rated, self.values, **self._groups)


Scored = Predictions | Estimates


def ratings_given(manifest: Manifest) -> list[str]:
    """The ratings on which a model can be scored."""
    derived = [name for name in _DERIVED if name in manifest.outputs]
    return list(dict.fromkeys([*(scale.name for scale in manifest.ratings), *derived]))


def require_common_ground(known: Sequence[str], offered: Iterable[str]) -> None:
    """Refuse a test on a corpus that has none of a model's emotions and ratings."""
    if set(known).isdisjoint(offered):
        raise ExperimentError(
            f"The test corpus has none of the model's emotions or ratings ({', '.join(known)}). "
            "Rename its labels on the corpus's page."
        )


def outputs_for(
    classifier: Classifier,
    clips: Sequence[Clip],
    *,
    stress: str = "",
    noises: Sequence[Clip] = (),
    progress: Progress = silent,
) -> dict[Output, Floats]:
    classifier.pipeline.front_end.prepare(within(progress, 0, 0.1))
    variants = stressed(clips, stress, noises=noises)
    rows = extract(classifier.pipeline, variants, within(progress, 0.1, 0.7))
    return classifier.outputs(rows, within(progress, 0.7, 1))


def evaluate_all(
    classifier: Classifier,
    clips: Sequence[Clip],
    *,
    stress: str = "",
    noises: Sequence[Clip] = (),
    progress: Progress = silent,
) -> list[Scored]:
    """Test the emotions that the model knows, and then each rating that it and the clips share."""
    emotions, ratings = classifier.manifest.emotions, ratings_given(classifier.manifest)
    usable = [c for c in clips if c.emotion in emotions or c.ratings.keys() & ratings]
    offered = (name for clip in usable for name in (clip.emotion, *clip.ratings))
    require_common_ground([*emotions, *ratings], offered)
    outputs = outputs_for(
        classifier, usable, stress=stress, noises=noises, progress=within(progress, 0, 0.95)
    )
    protocol, notes = _kind_of_test(classifier, usable, within(progress, 0.95, 1))
    about: dict[str, Any] = {"protocol": protocol, "stress": stress}
    tests: list[Scored] = []
    if rows := [at for at, clip in enumerate(usable) if clip.emotion in emotions]:
        unknown = Counter(c.emotion for c in clips if c.emotion and c.emotion not in emotions)
        tests.append(
            Predictions(
                clips=[usable[at] for at in rows],
                labels=emotions,
                probabilities=outputs["probabilities"][rows],
                notes=notes + _one_emotion_note({usable[at].emotion for at in rows}),
                left_out={emotion: unknown[emotion] for emotion in ordered(unknown)},
                **about,
            )
        )
    for name in ratings:
        if rows := [at for at, clip in enumerate(usable) if name in clip.ratings]:
            rated = [usable[at] for at in rows]
            values, cautions = _on_their_scale(classifier.manifest, outputs, name, rated)
            tests.append(
                Estimates(
                    clips=rated, rating=name, values=values[rows], notes=notes + cautions, **about
                )
            )
    return tests


def evaluate(classifier: Classifier, clips: Sequence[Clip], **options: Any) -> Predictions:
    """The test of emotions alone. It takes the options of `evaluate_all`."""
    require_common_ground(classifier.manifest.emotions, [clip.emotion for clip in clips])
    first = evaluate_all(classifier, clips, **options)[0]
    assert isinstance(first, Predictions)
    return first


def _one_emotion_note(emotions: Collection[str]) -> list[str]:
    if len(emotions) > 1:
        return []
    return [
        f"Every clip is “{min(emotions)}”, so this is the share that the model calls so. "
        "Saying nothing else would score 100%: read it beside a test with several emotions."
    ]


def _on_their_scale(
    manifest: Manifest, outputs: Mapping[Any, Floats], name: str, rated: Sequence[Clip]
) -> tuple[Numbers, list[str]]:
    """A model's estimates of one rating, and any caution about the scale that they are on."""
    given = [clip.ratings[name] for clip in rated]
    low, high = min(given), max(given)
    for column, scale in enumerate(manifest.ratings):
        if scale.name == name:
            differs = max(abs(scale.centred(low) + 1), abs(scale.centred(high) - 1)) > 0.5
            caution = (
                f"The model learnt {name} from {scale.low:.3g} to {scale.high:.3g}, and these clips "
                f"run from {low:.3g} to {high:.3g}. If the scales differ, read only the correlation."
            )
            return outputs["ratings"][:, column].astype(np.float64), [caution] if differs else []
    caution = (
        f"The model gives {name} from -1 to 1, which was stretched to these clips' {low:.3g} to "
        f"{high:.3g}. The correlation does not depend on that; CCC and the mean error do."
    )
    return low + (outputs[name][:, 0].astype(np.float64) + 1) / 2 * (high - low), [caution]


def copies_heard(classifier: Classifier, clips: Sequence[Clip]) -> int:
    """How many of the clips sound just like one that the model was trained on."""
    if not len(classifier.training_prints):
        return 0
    return int(among(soundprints_of(clips), classifier.training_prints).sum())


def _clips_heard(classifier: Classifier, clips: Sequence[Clip], progress: Progress) -> int:
    """How many of the clips it was surely trained on. A personal model's takes have no digests."""
    numbers = np.array([digest_number(clip.digest) for clip in clips], np.uint64)
    heard = np.isin(numbers, classifier.training_digests)
    if len(classifier.training_prints):
        heard |= among(soundprints_of(clips, progress), classifier.training_prints, IDENTICAL)
    return int(heard.sum())


def judge_copies(protocol: str, copies: int, clips: int) -> tuple[str, list[str]]:
    """What kind of test it is, and what to say of it, given that so many of its clips are copies."""
    if not copies:
        return protocol, []
    note = f"{copies:,} of these clips sound like copies of training clips"
    if copies > _TOLERATED_COPIES * clips:
        return "seen", [f"{note}, so this score is too high."]
    return protocol, [f"{note}."]


def _kind_of_test(
    classifier: Classifier, clips: Sequence[Clip], progress: Progress
) -> tuple[str, list[str]]:
    if seen := _clips_heard(classifier, clips, progress):
        return "seen", [
            f"The model was trained on {seen:,} of these clips, so this score is too high."
        ]
    named = all(clip.speaker for clip in clips)
    origins = {speaker.origin for speaker in classifier.manifest.speakers}
    protocol = "speakers" if named and origins & {clip.origin for clip in clips} else "corpus"
    protocol, notes = judge_copies(protocol, copies_heard(classifier, clips), len(clips))
    if shared := speakers_of(clips).intersection(classifier.manifest.speakers):
        return "seen", [
            *notes,
            f"The model was trained on {len(shared)} of these speakers, or on people of the same "
            "names, so this score may be too high.",
        ]
    if not named and protocol != "seen":
        notes.append(
            "Some clips name no speaker, so speakers may be shared with the training data."
        )
    return protocol, notes
