"""From what a user asks for to the exact clips and folds of a run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from webser.engine.data.clips import Clip
from webser.engine.data.fold_file import FoldFile
from webser.engine.data.splits import (
    DEV,
    TRAIN_ONLY,
    Split,
    knows_speakers,
    make_splits,
    random_folds,
    shares_speakers,
    speaker_folds,
    speakers_of,
)
from webser.engine.data.targets import emotions_of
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
    description: str
    """The split that was really made, in a few words."""
    fixed: bool = False
    """Whether its test part is one that the served model, too, must never learn from."""

    @property
    def fold_names(self) -> list[str]:
        """Each clip's fold, as a fold file would name it."""
        names = {TRAIN_ONLY: "train", DEV: "dev"} | ({1: "test"} if self.fixed else {})
        return [names.get(fold, str(fold)) for fold in self.fold_of]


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
    present = emotions_of(clips)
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
    """Split by `speakers` (`folds=0` leaves one out at a time), at `random`, as is `official`, or
    for `corpus` not at all."""
    clips = sorted(clips, key=lambda clip: (clip.origin, clip.digest, clip.name))
    if fold_file:
        return _by_names(clips, fold_file.assign(clips), "fold file")
    if protocol == "official":
        return _official(clips)
    if protocol == "corpus":
        return Partition(clips, [TRAIN_ONLY] * len(clips), {}, "corpus", [], "other corpora")
    if protocol == "random":
        fold_of = [int(fold == 1) for fold in random_folds(clips, folds=5, seed=seed)]
        return _made(clips, fold_of, "random 80/20")
    if knows_speakers(clips):
        fold_of = speaker_folds(clips, folds=folds or len(clips), seed=seed)
        return _made(clips, fold_of, f"{max(fold_of)} speaker folds")
    fold_of = random_folds(clips, folds=folds or DEFAULT_FOLDS, seed=seed)
    return _made(clips, fold_of, f"{max(fold_of)} folds of random clips")


def _made(clips: Sequence[Clip], fold_of: Sequence[int], description: str) -> Partition:
    splits = make_splits(clips, fold_of)
    if shares_speakers(clips, splits):
        return Partition(clips, fold_of, splits, "random", [_sharing_note(clips)], description)
    return Partition(clips, fold_of, splits, "speakers", [], description)


def _by_names(clips: Sequence[Clip], names: Sequence[str], source: str) -> Partition:
    """From the name of each clip's fold. With no other fold to test, `dev` is tested."""
    tested = sorted(set(names) - {"train", "dev"}, key=lambda name: (len(name), name))
    numbers = {"train": TRAIN_ONLY, "dev": DEV}
    numbers |= {name: number for number, name in enumerate(tested or ["dev"], 1)}
    fixed, sizes = tested in ([], ["test"]), Counter(names)
    parts = ", ".join(f"{sizes[p]:,} {p}" for p in ("train", "dev", "test") if sizes[p])
    detail = parts if fixed else f"{len(tested)} test fold{'s' if len(tested) > 1 else ''}"
    made = _made(clips, [numbers[name] for name in names], f"{source}: {detail}")
    if made.kind == "random" and _parts_only_namesakes(clips, names):
        note = (
            "People of the same name are in training and test, so this score may be too high. "
            "Put them in one fold, or rename those who are not one person."
        )
        made = replace(made, kind="seen", notes=[note])
    notes = made.notes if tested else [*made.notes, "There is no test part, so dev was scored."]
    return replace(made, fixed=fixed, notes=notes)


def _parts_only_namesakes(clips: Sequence[Clip], names: Sequence[str]) -> bool:
    """Whether the folds keep each corpus's speakers whole, and so were meant to share none."""
    spelt = [(clip.origin, clip.speaker_name) for clip in clips]
    return knows_speakers(clips) and len(set(zip(spelt, names, strict=True))) == len(set(spelt))


def _official(clips: Sequence[Clip]) -> Partition:
    placed = [clip for clip in clips if clip.split]
    parts = {clip.split for clip in placed}
    if "train" not in parts or len(parts) < 2:
        raise ExperimentError(
            "An official split needs a train part, and a test or dev part. Import the corpus with "
            "a “split” column, or with sheets or folders of those names."
        )
    made = _by_names(placed, [clip.split for clip in placed], "official split")
    notes = made.notes
    if unplaced := len(clips) - len(placed):
        notes = [*notes, f"{unplaced:,} clips are in no part of the split, and were left out."]
    return replace(made, kind="official", notes=notes)


def _sharing_note(clips: Sequence[Clip]) -> str:
    if not all(clip.speaker for clip in clips):
        return "Some clips name no speaker, so speakers may be shared between training and test."
    if len(speakers_of(clips)) == 1:
        return "There is only one speaker, who is in training and test. Expect less on new voices."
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
