"""Dividing clips into training and test parts. Nothing is fitted or augmented before this."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from webser.engine.data.clips import Clip
from webser.engine.data.speakers import Speaker
from webser.engine.errors import ExperimentError

# Every fold lists all the clips, and is a whole training.
_MOST_FOLDS_TIMES_CLIPS = 5_000_000
_ALWAYS_ALLOWED_FOLDS = 10

TRAIN_ONLY, DEV = 0, -1
"""The folds that are never tested. Settings and epochs are chosen on the second."""


@dataclass(frozen=True)
class Split:
    """Positions in the list of clips."""

    train: list[int]
    test: list[int]
    dev: list[int] = field(default_factory=list)


def speakers_of(clips: Iterable[Clip]) -> set[Speaker]:
    return {clip.speaker for clip in clips if clip.speaker}


def knows_speakers(clips: Sequence[Clip]) -> bool:
    """Whether the clips can be split so that nobody is on both sides."""
    return all(clip.speaker for clip in clips) and len(speakers_of(clips)) > 1


def groups_of(clips: Sequence[Clip]) -> list[Hashable]:
    """What must stay together in any split: each clip's speaker or, failing that, its sound."""
    by_speaker = knows_speakers(clips)
    return [clip.speaker if by_speaker else clip.digest for clip in clips]


def deal(groups: Sequence[Any], strata: Sequence[str], *, folds: int, seed: int) -> list[int]:
    """Give each item a fold, keeping groups whole and spreading each stratum evenly.

    A group's stratum is that of its first item. There are fewer folds if there are fewer groups.
    """
    stratum_of = dict(zip(reversed(groups), reversed(strata), strict=True))
    distinct = sorted(stratum_of)
    shuffled = [distinct[at] for at in np.random.default_rng(seed).permutation(len(distinct))]
    dealt = sorted(shuffled, key=stratum_of.__getitem__)
    fold_of = {group: at % folds + 1 for at, group in enumerate(dealt)}
    return [fold_of[group] for group in groups]


def speaker_folds(clips: Sequence[Clip], *, folds: int, seed: int) -> list[int]:
    """Whole speakers per fold, with the corpora and the sexes spread evenly."""
    strata = [f"{clip.origin}/{clip.sex}" for clip in clips]
    return deal([clip.speaker for clip in clips], strata, folds=folds, seed=seed)


def random_folds(clips: Sequence[Clip], *, folds: int, seed: int) -> list[int]:
    """Clips at random, with the emotions spread evenly and twins kept together."""
    return deal([c.digest for c in clips], [c.emotion for c in clips], folds=folds, seed=seed)


def make_splits(clips: Sequence[Clip], fold_of: Sequence[int]) -> dict[int, Split]:
    """One split per fold. A test clip's twin is neither trained nor chosen on."""
    members: dict[int, list[int]] = defaultdict(list)
    for at, fold in enumerate(fold_of):
        members[fold].append(at)
    folds = sorted(members.keys() - {TRAIN_ONLY, DEV})
    if len(folds) > (
        most := max(_ALWAYS_ALLOWED_FOLDS, _MOST_FOLDS_TIMES_CLIPS // (len(clips) or 1))
    ):
        raise ExperimentError(
            f"{len(folds):,} folds are too many for {len(clips):,} clips. Use at most {most:,}."
        )
    splits, digests = {}, [(at, clip.digest) for at, clip in enumerate(clips)]
    for fold in folds:
        tested = {clips[at].digest for at in members[fold]}
        dev = [at for at in members[DEV] if clips[at].digest not in tested]
        held = tested | {clips[at].digest for at in dev}
        train = [at for at, digest in digests if digest not in held]
        learnt = {clips[at].emotion for at in train}
        # Clips that are learnt from for their ratings alone have no emotion.
        if len(learnt) < 2 and learnt != {""}:
            raise ExperimentError(
                f"Without fold {fold}, fewer than two emotions are left to learn from. "
                "Add clips, so that several speakers show each emotion."
            )
        splits[fold] = Split(
            train, members[fold], [at for at in dev if clips[at].emotion in learnt]
        )
    if not splits:
        raise ExperimentError("No clip is in a test fold. Give some a fold other than 0.")
    return splits


def shares_speakers(clips: Sequence[Clip], splits: Mapping[int, Split]) -> bool:
    """Whether any test speaker is, or for lack of names may be, among its training speakers."""
    numbers = {speaker: number for number, speaker in enumerate(speakers_of(clips))}
    who = [numbers[clip.speaker] if clip.speaker else None for clip in clips]
    return not knows_speakers(clips) or any(
        not {who[at] for at in split.test}.isdisjoint(who[at] for at in split.train + split.dev)
        for split in splits.values()
    )


def validation_split(clips: Sequence[Clip], *, by_speaker: bool, seed: int) -> Split | None:
    """About an eighth of a training part, to choose the epoch by. `None` if it cannot be spared."""
    enough_speakers = by_speaker and knows_speakers(clips) and len(speakers_of(clips)) > 2
    fold_of = (speaker_folds if enough_speakers else random_folds)(clips, folds=8, seed=seed)
    held = Counter(clip.emotion for clip, fold in zip(clips, fold_of, strict=True) if fold == 1)
    totals = Counter(clip.emotion for clip in clips)
    if any(held[emotion] == total for emotion, total in totals.items()):
        return None
    return make_splits(clips, [int(fold == 1) for fold in fold_of])[1]
