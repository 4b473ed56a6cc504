"""What Whisper's layers are tuned on: short stretches of frames, moved towards other voices."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats, Ints
from webser.engine.learners.base import Examples

_FRAMES = 36
_MOVED_SHARE = 0.75


@dataclass(frozen=True)
class Crops(Examples):
    """One example for each clip. Its variants take turns, from one epoch to the next.

    The mean of a clip's frames says most about the voice and the microphone. Swapping part of the
    speaker's usual mean for a stranger's keeps the emotion, and gives it thousands of new voices.
    """

    choices: list[list[int]]
    """Each example's rows of `features`."""
    own_voices: list[Floats]
    other_voices: Floats
    seed: int
    epoch: int = 0

    def in_epoch(self, epoch: int) -> "Crops":
        return replace(self, epoch=epoch)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Floats:
        return np.stack([self._crop(at) for at in np.arange(len(self))[rows]])

    def _crop(self, at: int) -> Floats:
        rng, choices = np.random.default_rng([self.seed, self.epoch, at]), self.choices[at]
        frames = self.features[choices[(at + self.epoch) % len(choices)]]
        start = rng.integers(max(1, len(frames) - _FRAMES + 1))
        crop: Floats = frames.take(range(start, start + _FRAMES), 0, mode="wrap").astype(np.float32)
        if rng.random() < _MOVED_SHARE:
            crop += rng.random() * (rng.choice(self.other_voices) - self.own_voices[at])
        return crop


def _means(examples: Examples) -> Floats:
    return np.stack([frames.mean(0, np.float32) for frames in examples.features])


def crops(examples: Examples, rows: Ints, plain: Examples | None, seed: int) -> Crops:
    """Of some rows. The other voices are those of the plain speech or, without any, each other's."""
    by_clip: dict[int, list[int]] = defaultdict(list)
    by_speaker: dict[Hashable, list[int]] = defaultdict(list)
    for row in rows:
        by_clip[examples.clips[row]].append(row)
        by_speaker[examples.groups[row]].append(row)
    means, voices = _means(examples), {}
    for speaker, own in by_speaker.items():
        # Plain speech is neutral, so it stands in for the speaker's neutral voice.
        neutral = [row for row in own if plain and examples.labels[row] == plain.labels[0]]
        voices[speaker] = means[neutral or own].mean(0)
    firsts = [choices[0] for choices in by_clip.values()]
    groups = [examples.groups[row] for row in firsts]
    return Crops(
        features=examples.features,
        labels=examples.labels[firsts],
        groups=groups,
        corpora=examples.corpora[firsts],
        clips=examples.clips[firsts],
        scaler=examples.scaler,
        choices=list(by_clip.values()),
        own_voices=[voices[speaker] for speaker in groups],
        other_voices=_means(plain) if plain else np.stack(list(voices.values())),
        seed=seed,
    )
