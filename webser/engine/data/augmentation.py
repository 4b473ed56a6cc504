"""Which altered copies of which clips to make. Planning is cheap; the sound is made on demand."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.data.clips import Clip
from webser.engine.sound.audio import read_audio
from webser.engine.sound.effects import EFFECTS

EMOREC2_EFFECTS = ("telephone", "distortion", "echo", "pitch", "drop-out", "white noise", "talk", "street",
           "added silence")  # fmt: skip
"""EmoRec2's nine alterations. With the original, they make ten of every clip."""
ROBUST_EFFECTS = (
    ("smaller speaker", "loud babble"),
    ("larger speaker", "telephone"),
    ("smaller speaker", "microphone"),
    ("larger speaker", "loud street"),
)
"""Our own four. Each changes the voice as well, which is what keeps unseen corpora from suffering."""
STRESSES = {
    "telephone": "Telephone line (8 kHz μ-law)",
    "noise": "Noise at 10 dB",
    "reverberation": "Reverberation (0.5 s)",
    "low-level": "20 dB quieter",
}
_REVISION = 1
_TALKERS = 3
_BABBLERS = 6


@dataclass(frozen=True, slots=True)
class Variant:
    """A clip after some effects, which may mix in other sounds."""

    clip: Clip
    effects: tuple[str, ...] = ()
    sounds: tuple[Clip, ...] = ()
    seed: int = 0

    @property
    def key(self) -> str:
        """Equal for variants that sound the same. It starts with the clip's digest."""
        if not self.effects:
            return self.clip.digest
        recipe = (_REVISION, self.effects, [sound.digest for sound in self.sounds], self.seed)
        return f"{self.clip.digest}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"

    def render(self, samples: Floats, rate: int) -> Floats:
        """Apply the effects to the clip's samples. Chance comes from the key alone."""
        rng = np.random.default_rng(list(self.key.encode()))
        sounds = [_read(sound.path, sound.digest, rate) for sound in self.sounds]
        for effect in self.effects:
            samples = EFFECTS[effect](samples, rate, rng, sounds)
        return samples


@lru_cache(maxsize=32)
def _read(path: Path, _digest: str, rate: int) -> Floats:
    return read_audio(path, rate=rate)


def noise_clip(path: Path) -> Clip:
    """A noise recording, in the form that a variant can mix in."""
    return Clip(path, hashlib.sha256(path.read_bytes()).hexdigest()[:32], emotion="")


def _pick(clip: Clip, pool: Sequence[Clip], count: int, seed: int) -> tuple[Clip, ...]:
    """Some of the pool chosen by the clip and the seed alone, in other voices if it has any."""
    rng = np.random.default_rng([seed, *clip.digest.encode()])
    drawn = [pool[at] for at in rng.integers(len(pool), size=8 * count)] if pool else []
    others = [other for other in drawn if not clip.voice or other.voice != clip.voice]
    return tuple((others or drawn)[:count])


def emorec2_variants(
    clips: Sequence[Clip], *, noises: Sequence[Clip] = (), seed: int = 0
) -> list[Variant]:
    """EmoRec2's training set. `clips` must be the training part, as all talkers come from it."""
    counts = Counter(clip.emotion for clip in clips)
    few_neutral = counts["neutral"] <= 0.6 * max(counts.values())
    variants = []
    for clip in clips:
        sounds = {
            "talk": _pick(clip, clips, _TALKERS, seed),
            "street": _pick(clip, noises, 1, seed),
        }
        voices = [(), ("lower voice",)] if few_neutral and clip.emotion == "neutral" else [()]
        for voice in voices:
            variants.append(Variant(clip, voice))
            variants += [
                Variant(clip, ("trim", *voice, e), sounds.get(e, ()), seed) for e in EMOREC2_EFFECTS
            ]
    return variants


def robust_variants(clips: Sequence[Clip], *, seed: int = 0) -> list[Variant]:
    """The Whisper recipes' training set. `clips` must be the training part, as babble comes from it.

    Babble is made of the clip's own speaker, so that it is the same, and cached, in every fold.
    """
    by_voice: dict[str, list[Clip]] = defaultdict(list)
    for clip in clips:
        by_voice[clip.voice].append(clip)
    variants = []
    for clip in clips:
        sounds = {"loud babble": _pick(clip, by_voice[clip.voice], _BABBLERS, seed)}
        variants += [
            Variant(clip),
            *(Variant(clip, e, sounds.get(e[-1], ()), seed) for e in ROBUST_EFFECTS),
        ]
    return variants


def stressed(clips: Sequence[Clip], stress: str, *, noises: Sequence[Clip] = ()) -> list[Variant]:
    """Each clip under one of `STRESSES`, or as it is if `stress` is empty.

    The noise is one of `noises` or, without any, the babble of other speakers among the clips.
    """
    if not stress:
        return [Variant(clip) for clip in clips]
    pool, count = (noises, 1) if noises else (clips, _BABBLERS)
    return [
        Variant(clip, (stress,), _pick(clip, pool, count, 0) if stress == "noise" else ())
        for clip in clips
    ]
