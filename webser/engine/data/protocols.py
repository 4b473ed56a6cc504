"""From what a user asks for to the exact clips and folds of a run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from webser.engine.data.clips import Clip
from webser.engine.data.fold_file import FoldFile
from webser.engine.data.splits import (
    Split,
    knows_speakers,
    make_splits,
    random_folds,
    shares_speakers,
    speaker_folds,
)
from webser.engine.emotions import emotion_name, ordered
from webser.engine.errors import ExperimentError

DEFAULT_FOLDS = 5
MAX_CLASSES = 100


@dataclass(frozen=True)
class Partition:
    clips: Sequence[Clip]
    fold_of: Sequence[int]
    splits: dict[int, Split]
    kind: str
    """What the folds really test, whatever was asked for: a key of `evaluation.PROTOCOLS`."""
    notes: list[str]


def require_few_labels(emotions: Sequence[str]) -> None:
    """Refuse labels that can hardly be emotions."""
    if len(emotions) > MAX_CLASSES:
        raise ExperimentError(
            f"There are {len(emotions):,} different labels, such as “{emotions[-1]}”. "
            "Check that the right column is read as the emotion."
        )


def require_classes(emotions: Sequence[str]) -> None:
    """Refuse labels from which no classifier can be learnt."""
    if len(emotions) < 2:
        found = f"Every clip is “{emotions[0]}”" if emotions else "No clip is left"
        raise ExperimentError(
            f"{found}, and a model needs at least two emotions. Add a corpus or clips of another."
        )
    require_few_labels(emotions)


def keep_emotions(clips: Sequence[Clip], emotions: Sequence[str]) -> list[Clip]:
    """The clips of these emotions, or all of them if none are named."""
    present = ordered(clip.emotion for clip in clips)
    wanted = {emotion_name(emotion) for emotion in emotions} or set(present)
    if absent := ordered(wanted.difference(present)):
        raise ExperimentError(
            f"No training clip is “{absent[0]}”. There are: {', '.join(present)}."
        )
    require_classes(ordered(wanted))
    return [clip for clip in clips if clip.emotion in wanted]


def partition(
    clips: Sequence[Clip],
    protocol: str = "speakers",
    *,
    folds: int = DEFAULT_FOLDS,
    fold_file: FoldFile | None = None,
    seed: int = 0,
) -> Partition:
    """Split by `speakers` (`folds=0` leaves one out at a time), at `random`, or for `corpus` not at all."""
    clips = sorted(clips, key=lambda clip: (clip.origin, clip.digest, clip.name))
    if fold_file:
        fold_of = fold_file.assign(clips)
    elif protocol == "corpus":
        return Partition(clips, [0] * len(clips), {}, "corpus", [])
    elif protocol == "random":
        fold_of = [int(fold == 1) for fold in random_folds(clips, folds=5, seed=seed)]
    elif knows_speakers(clips):
        fold_of = speaker_folds(clips, folds=folds or len(clips), seed=seed)
    else:
        fold_of = random_folds(clips, folds=folds or DEFAULT_FOLDS, seed=seed)
    splits = make_splits(clips, fold_of)
    if not shares_speakers(clips, splits):
        return Partition(clips, fold_of, splits, "speakers", [])
    return Partition(clips, fold_of, splits, "random", [_sharing_note(clips)])


def _sharing_note(clips: Sequence[Clip]) -> str:
    if not all(clip.speaker for clip in clips):
        return "Some clips name no speaker, so speakers may be shared between training and test."
    if speaker_predicts_label(Counter((clip.speaker, clip.emotion) for clip in clips)):
        return "Each speaker has nearly one emotion only, so this split measures the speaker."
    return "The same speakers are in training and test. Expect less on new voices."


def speaker_predicts_label(counts: Counter[tuple[Any, str]]) -> bool:
    """Whether knowing the speaker gives away the emotion. `counts` is clips per (speaker, emotion)."""
    commonest: Counter[Any] = Counter()
    overall: Counter[str] = Counter()
    for (speaker, emotion), count in counts.items():
        commonest[speaker] = max(commonest[speaker], count)
        overall[emotion] += count
    if len(commonest) < 2 or counts.total() < 2 * len(commonest):
        return False
    guessing = max(overall.values())
    return commonest.total() - guessing > 0.75 * (counts.total() - guessing)
