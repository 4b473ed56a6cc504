"""Which altered copies of which clips to make. Planning is cheap; the sound is made on demand."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.data.clips import Clip
from webser.engine.data.speakers import Speaker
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
_CONDITIONS = (
    ("", "any voice", "any voice"),
    ("", "cleaned"),
    ("", "", "room"),
    ("", "", "", "", "hiss", "hiss", "hiss", "loud babble", "loud street"),
    ("", "microphone", "microphone", "microphone", "telephone"),
)
"""A voice, its cleaning, a room, a background and a line, each drawn from its row. An empty name
changes nothing."""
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
    others = [other for other in drawn if not clip.speaker or other.speaker != clip.speaker]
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


def _own_babble(clips: Sequence[Clip], seed: int) -> Callable[[Clip], tuple[Clip, ...]]:
    """Babble from each clip's own speaker, so that it is the same, and cached, in every fold."""
    by_speaker: dict[Speaker | None, list[Clip]] = defaultdict(list)
    for clip in clips:
        by_speaker[clip.speaker].append(clip)
    return lambda clip: _pick(clip, by_speaker[clip.speaker], _BABBLERS, seed)


def _altered(
    clip: Clip, effects: tuple[str, ...], babble: Callable[[Clip], tuple[Clip, ...]], seed: int
) -> Variant:
    return Variant(clip, effects, babble(clip) if "loud babble" in effects else (), seed)


def robust_variants(clips: Sequence[Clip], *, seed: int = 0) -> list[Variant]:
    """Each clip and four altered copies. `clips` must be the training part, as babble comes from it."""
    babble = _own_babble(clips, seed)
    return [
        variant
        for clip in clips
        for variant in (Variant(clip), *(_altered(clip, e, babble, seed) for e in ROBUST_EFFECTS))
    ]


def _any_conditions(clip: Clip, seed: int) -> tuple[str, ...]:
    rng = np.random.default_rng([seed, *clip.digest.encode()])
    drawn = (step[rng.integers(len(step))] for step in _CONDITIONS)
    return tuple(filter(None, drawn)) or ("microphone",)


def varied_variants(clips: Sequence[Clip], copies: int, *, seed: int = 0) -> list[Variant]:
    """Each clip, and some copies in conditions of their own. `clips` must be the training part."""
    babbles = {own: _own_babble(clips, own) for own in range(seed, seed + copies)}
    return [
        variant
        for clip in clips
        for variant in (
            Variant(clip),
            *(_altered(clip, _any_conditions(clip, own), babbles[own], own) for own in babbles),
        )
    ]


def plain_variants(clips: Sequence[Clip], *, seed: int = 0) -> list[Variant]:
    """Two excerpts of each clip of plain speech: one as it is, and one in conditions of its own."""
    return [
        _altered(clip, ("excerpt", *effects), lambda own: _pick(own, clips, _BABBLERS, seed), seed)
        for clip in clips
        for effects in ((), _any_conditions(clip, seed))
    ]


@dataclass(frozen=True)
class Augmentation:
    copies: int
    """How many variants each clip gives, itself included."""
    variants: Callable[[Sequence[Clip], Sequence[Clip], int], list[Variant]]
    """From training clips, noise recordings and a seed."""


_BY_SETTING = {
    "augment": Augmentation(
        1 + len(EMOREC2_EFFECTS),
        lambda clips, noises, seed: emorec2_variants(clips, noises=noises, seed=seed),
    ),
    "robust": Augmentation(
        1 + len(ROBUST_EFFECTS), lambda clips, _, seed: robust_variants(clips, seed=seed)
    ),
}


def augmentation_of(settings: Mapping[str, Any]) -> Augmentation:
    """The one that a recipe's settings switch on."""
    copies = settings.get("altered_copies", 0)
    varied = Augmentation(
        1 + copies, lambda clips, _, seed: varied_variants(clips, copies, seed=seed)
    )
    return next((each for name, each in _BY_SETTING.items() if settings.get(name)), varied)


def stressed(clips: Sequence[Clip], stress: str, *, noises: Sequence[Clip] = ()) -> list[Variant]:
    """Each clip under one of `STRESSES`, or as it is if `stress` is empty.

    The noise is one of `noises` or, without any, the babble of other speakers among the clips.
    """
    if stress != "noise":
        return [Variant(clip, (stress,) if stress else ()) for clip in clips]
    effect, pool, count = ("noise", noises, 1) if noises else ("babble", clips, _BABBLERS)
    return [Variant(clip, (effect,), _pick(clip, pool, count, 0)) for clip in clips]
