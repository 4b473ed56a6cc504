"""One fixed colour per emotion, from Okabe and Ito's and Paul Tol's colour-blind-safe sets."""

import zlib
from collections.abc import Iterable

_COLOURS = {
    "neutral": "#9aa0aa",
    "calm": "#56b4e9",
    "happy": "#e6b400",
    "sad": "#1f77c4",
    "angry": "#d55e00",
    "fear": "#aa4499",
    "disgust": "#009e73",
    "surprise": "#ee99aa",
    "boredom": "#8c6d46",
    "unsure": "#c9ccd3",
}
_SPARE = ("#44aa99", "#999933", "#882255", "#6699cc", "#7766dd", "#cc6677", "#117733", "#ddcc77")


def colour(label: str) -> str:
    return _COLOURS.get(label) or _SPARE[zlib.crc32(label.encode()) % len(_SPARE)]


def colours(labels: Iterable[str]) -> dict[str, str]:
    return {label: colour(label) for label in [*labels, "unsure"]}
