"""Dividing clips into training and test parts. Nothing is fitted or augmented before this."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from webser.engine.corpora.public import PUBLIC_KEYS
from webser.engine.data.clips import Clip
from webser.engine.errors import ExperimentError
from webser.engine.text import loose_key


@dataclass(frozen=True)
class Split:
    """Positions in the list of clips."""

    train: list[int]
    test: list[int]


def knows_speakers(clips: Sequence[Clip]) -> bool:
    """Whether the clips can be split so that no voice is on both sides."""
    people = {person(clip.voice) for clip in clips}
    return "" not in people and len(people) > 1


def person(voice: str) -> str:
    """Equal for voices that may be one person: a team's own corpora often share their speakers."""
    origin, _, speaker = voice.rpartition("/")
    return voice if origin in PUBLIC_KEYS else loose_key(speaker)


def deal(groups: Sequence[Hashable], strata: Sequence[str], *, folds: int, seed: int) -> list[int]:
    """Give each item a fold, keeping groups whole and spreading each stratum evenly.

    A group's stratum is that of its first item. There are fewer folds if there are fewer groups.
    """
    stratum_of = dict(zip(reversed(groups), reversed(strata), strict=True))
    distinct = sorted(stratum_of, key=str)
    shuffled = [distinct[at] for at in np.random.default_rng(seed).permutation(len(distinct))]
    dealt = sorted(shuffled, key=stratum_of.__getitem__)
    fold_of = {group: at % folds + 1 for at, group in enumerate(dealt)}
    return [fold_of[group] for group in groups]


def speaker_folds(clips: Sequence[Clip], *, folds: int, seed: int) -> list[int]:
    """Whole speakers per fold, with the corpora and the sexes spread evenly."""
    strata = [f"{clip.origin}/{clip.sex}" for clip in clips]
    return deal([person(clip.voice) for clip in clips], strata, folds=folds, seed=seed)


def random_folds(clips: Sequence[Clip], *, folds: int, seed: int) -> list[int]:
    """Clips at random, with the emotions spread evenly and twins kept together."""
    return deal([c.digest for c in clips], [c.emotion for c in clips], folds=folds, seed=seed)


def make_splits(clips: Sequence[Clip], fold_of: Sequence[int]) -> dict[int, Split]:
    """One split per fold. Fold 0 is never tested, and a test clip's twin is never trained on."""
    members: dict[int, list[int]] = defaultdict(list)
    for at, fold in enumerate(fold_of):
        members[fold].append(at)
    splits = {}
    for fold in sorted(members.keys() - {0}):
        tested = {clips[at].digest for at in members[fold]}
        train = [at for at, clip in enumerate(clips) if clip.digest not in tested]
        if len({clips[at].emotion for at in train}) < 2:
            raise ExperimentError(
                f"Without fold {fold}, fewer than two emotions are left to learn from. "
                "Add clips, so that several speakers show each emotion."
            )
        splits[fold] = Split(train, members[fold])
    if not splits:
        raise ExperimentError("No clip is in a test fold. Give some a fold other than 0.")
    return splits


def shares_speakers(clips: Sequence[Clip], splits: Mapping[int, Split]) -> bool:
    """Whether any test voice is, or for lack of names may be, among its training voices."""
    return not knows_speakers(clips) or any(
        {clips[at].voice for at in split.test} & {clips[at].voice for at in split.train}
        for split in splits.values()
    )


def validation_split(clips: Sequence[Clip], *, by_speaker: bool, seed: int) -> Split | None:
    """About an eighth of a training part, to choose the epoch by. `None` if it cannot be spared."""
    enough_voices = (
        by_speaker and knows_speakers(clips) and len({person(c.voice) for c in clips}) > 2
    )
    fold_of = (speaker_folds if enough_voices else random_folds)(clips, folds=8, seed=seed)
    held = Counter(clip.emotion for clip, fold in zip(clips, fold_of, strict=True) if fold == 1)
    totals = Counter(clip.emotion for clip in clips)
    if any(held[emotion] == total for emotion, total in totals.items()):
        return None
    return make_splits(clips, [int(fold == 1) for fold in fold_of])[1]
