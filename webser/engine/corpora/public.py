"""The public corpora, each of which spells its labels out in its file names.

A reader takes a file's path and gives its emotion, speaker and sex, or `None` if the name is foreign.
"""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from webser.engine.corpora.records import Layout
from webser.engine.emotions import EMOTIONS, emotion_name

Labels = tuple[str, str, str]

_RAVDESS = ("neutral", "calm", "happy", "sad", "angry", "fear", "disgust", "surprise")
_EMODB = {"w": "angry", "l": "boredom", "e": "disgust", "a": "fear", "f": "happy", "t": "sad",
          "n": "neutral"}  # fmt: skip
_EMODB_SEX = dict.fromkeys(("03", "10", "11", "12", "15"), "male") | dict.fromkeys(
    ("08", "09", "13", "14", "16"), "female"
)
_SAVEE = {"a": "angry", "d": "disgust", "f": "fear", "h": "happy", "n": "neutral", "sa": "sad",
          "su": "surprise"}  # fmt: skip


def _match(pattern: str, text: str) -> re.Match[str] | None:
    # File managers name a second copy "x (1)" or "x - Copy".
    return re.fullmatch(pattern + r"(?: ?\(\d+\)| (?:- )?copy(?: \d+)?)?", text.lower(), re.ASCII)


def _ravdess(path: PurePosixPath) -> Labels | None:
    if found := _match(r"0[1-3]-0[12]-0([1-8])-\d\d-\d\d-\d\d-(\d\d)", path.stem):
        return _RAVDESS[int(found[1]) - 1], found[2], "male" if int(found[2]) % 2 else "female"
    return None


def _emodb(path: PurePosixPath) -> Labels | None:
    if found := _match(r"(\d\d)[ab]\d\d([wleaftn])[a-z]?", path.stem):
        return _EMODB[found[2]], found[1], _EMODB_SEX.get(found[1], "")
    return None


def _tess(path: PurePosixPath) -> Labels | None:
    # One published file, OA_bite_neutral, lacks the F.
    found = _match(r"([oy]a)f?_[a-z]+_([a-z_]+)", path.stem)
    if found and (emotion := emotion_name(found[2])) in EMOTIONS:
        return emotion, found[1].upper() + "F", "female"
    return None


def _savee(path: PurePosixPath) -> Labels | None:
    for name in (path.stem, f"{path.parent.name}_{path.stem}"):
        if found := _match(r"(dc|je|jk|kl)_(sa|su|[adfhn])\d\d", name):
            return _SAVEE[found[2]], found[1].upper(), "male"
    return None


def _crema_d(path: PurePosixPath) -> Labels | None:
    if found := _match(r"(1\d\d\d)_[a-z]{3}_(ang|dis|fea|hap|neu|sad)_[a-z]{1,2}", path.stem):
        return emotion_name(found[2]), found[1], ""
    return None


READERS: dict[Layout, Callable[[PurePosixPath], Labels | None]] = {
    Layout("ravdess", "RAVDESS", "CC BY-NC-SA 4.0", "English", "Livingstone and Russo"): _ravdess,
    Layout(
        "emodb",
        "EMO-DB",
        "CC BY 4.0",
        "German",
        "Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss",
    ): _emodb,
    Layout("tess", "TESS", "CC BY-NC-ND 4.0", "English", "Pichora-Fuller and Dupuis"): _tess,
    Layout(
        "savee", "SAVEE", "Research use; no redistribution", "English", "University of Surrey"
    ): _savee,
    Layout("crema-d", "CREMA-D", "ODbL 1.0", "English", "Cao et al."): _crema_d,
}
PUBLIC_KEYS = frozenset(layout.key for layout in READERS)
