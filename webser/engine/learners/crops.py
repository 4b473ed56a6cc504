"""What Whisper's layers are tuned on: short stretches of frames, moved towards other voices."""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.learners.base import Examples

_FRAMES = 36
_MOVED_SHARE = 0.75
_PLAIN_PER_CLIP = 0.26
"""How many stretches of plain speech an epoch has for each labelled clip."""


@dataclass(frozen=True)
class Crops(Examples):
    """One example for each clip, and some of plain speech. An example's rows take turns by epoch.

    The mean of a clip's frames says most about the voice and the microphone. Swapping part of the
    speaker's usual mean for a stranger's keeps the emotion, and gives it thousands of new voices.
    """

    choices: list[list[int]]
    """Each example's rows of `features`."""
    own_voices: list[Floats]
    """Of the labelled examples, which come first. Plain speech has voices enough, and is not moved."""
    other_voices: Floats
    seed: int
    epoch: int = 0

    def in_epoch(self, epoch: int) -> Crops:
        return replace(self, epoch=epoch)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Floats:
        return np.stack([self._crop(at) for at in np.arange(len(self))[rows]])

    def _crop(self, at: int) -> Floats:
        rng, choices = np.random.default_rng([self.seed, self.epoch, at]), self.choices[at]
        frames = self.features[choices[(at + self.epoch) % len(choices)]]
        start = rng.integers(max(1, len(frames) - _FRAMES + 1))
        crop: Floats = frames.take(range(start, start + _FRAMES), 0, mode="wrap").astype(np.float32)
        if at < len(self.own_voices) and rng.random() < _MOVED_SHARE:
            crop += rng.random() * (rng.choice(self.other_voices) - self.own_voices[at])
        return crop


def _means(examples: Examples) -> Floats:
    return np.stack([frames.mean(0, np.float32) for frames in examples.features])


def _usual_voices(examples: Examples, neutral: int | None) -> dict[Hashable, Floats]:
    """Each speaker's mean: of their neutral speech, if the voices that replace it are neutral too."""
    by_speaker: dict[Hashable, list[int]] = defaultdict(list)
    for row, speaker in enumerate(examples.groups):
        by_speaker[speaker].append(row)
    means = _means(examples)
    return {
        speaker: means[[row for row in own if examples.labels[row] == neutral] or own].mean(0)
        for speaker, own in by_speaker.items()
    }


def crops(examples: Examples, plain: Examples | None, seed: int) -> Crops:
    """The other voices are those of the plain speech or, without any, each other's."""
    by_clip: dict[int, list[int]] = defaultdict(list)
    for row, clip in enumerate(examples.clips):
        by_clip[clip].append(row)
    choices, parts = list(by_clip.values()), [examples]
    voices = _usual_voices(examples, plain.labels[0] if plain else None)
    own_voices = [voices[examples.groups[rows[0]]] for rows in choices]
    if plain:
        count = min(len(plain), math.ceil(_PLAIN_PER_CLIP * len(choices)))
        shuffled = len(examples) + np.random.default_rng(seed).permutation(len(plain))
        choices += [rows.tolist() for rows in np.array_split(shuffled, count)]
        parts.append(plain)
    firsts, groups = [rows[0] for rows in choices], [g for part in parts for g in part.groups]
    return Crops(
        features=np.concatenate([part.features for part in parts]),
        labels=np.concatenate([part.labels for part in parts])[firsts],
        groups=[groups[row] for row in firsts],
        corpora=np.concatenate([part.corpora for part in parts])[firsts],
        clips=np.arange(len(choices)),
        scaler=examples.scaler,
        choices=choices,
        own_voices=own_voices,
        other_voices=_means(plain) if plain else np.stack(list(voices.values())),
        seed=seed,
    )
