"""The shared names of emotions, and the many ways in which corpora spell them."""

import re
from collections.abc import Iterable

from webser.engine.text import loose_key, tidy

_SPELLINGS = {
    "neutral": "neutrality, neu, neut",
    "calm": "calmness, cal",
    "happy": "happiness, hap, joy, joyful",
    "sad": "sadness",
    "angry": "anger, ang",
    "fear": "fearful, fea, afraid, scared",
    "disgust": "disgusted, dis",
    "surprise": "surprised, sur, ps, pleasant surprise, pleasant surprised",
    "boredom": "bored, bor",
}
_INITIALS = {name[0]: name for name in _SPELLINGS if name != "surprise"}
MAX_CLASSES = 100
NEUTRAL = "neutral"
EMOTIONS = tuple(_SPELLINGS)
EKMAN = tuple(name for name in EMOTIONS if name not in ("calm", "boredom"))
"""The seven classes of the EmoRec2 paper."""

_USUAL_NAME = {
    spelling: name
    for name, others in _SPELLINGS.items()
    for spelling in [name, *others.split(", ")]
}


def emotion_name(label: str) -> str:
    """The usual name for a label. An unknown label is kept as it is."""
    label = tidy(label)
    return _USUAL_NAME.get(re.sub(r"[_-]", " ", loose_key(label)), label)


def spelt_out(labels: Iterable[str]) -> dict[str, str]:
    """The emotions that labels such as A, H, N and S stand for. Nothing, if they may be other codes."""
    meant = {label: _INITIALS.get(label.casefold(), "") for label in labels}
    telling = {"angry", "happy", "neutral", "sad"}.intersection(meant.values())
    return meant if all(meant.values()) and len(telling) >= 3 else {}


def ordered(labels: Iterable[str]) -> list[str]:
    """Distinct labels in the one order that models, tables and charts all use."""
    distinct = set(labels)
    return [name for name in EMOTIONS if name in distinct] + sorted(distinct - set(EMOTIONS))
