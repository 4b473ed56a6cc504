"""The public corpora, each of which spells its labels out in its file names.

Nobody labelled LibriSpeech or Common Voice. They are plain speech, which is taken to be neutral.

A reader takes a file's path and gives its emotion, speaker and sex, or `None` if the name is foreign.
"""

import csv
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePosixPath

from webser.engine.corpora.records import Layout
from webser.engine.emotions import EMOTIONS, NEUTRAL, emotion_name
from webser.engine.text import tidy

Labels = tuple[str, str, str]

_RAVDESS = ("neutral", "calm", "happy", "sad", "angry", "fear", "disgust", "surprise")
_EMODB = {"w": "angry", "l": "boredom", "e": "disgust", "a": "fear", "f": "happy", "t": "sad",
          "n": "neutral"}  # fmt: skip
_EMODB_SEX = dict.fromkeys(("03", "10", "11", "12", "15"), "male") | dict.fromkeys(
    ("08", "09", "13", "14", "16"), "female"
)
_SAVEE = {"a": "angry", "d": "disgust", "f": "fear", "h": "happy", "n": "neutral", "sa": "sad",
          "su": "surprise"}  # fmt: skip
_EMOTALE = {"a": "angry", "b": "boredom", "h": "happy", "n": "neutral", "s": "sad"}


def _match(pattern: str, text: str) -> re.Match[str] | None:
    # File managers name a second copy "x (1)" or "x - Copy".
    return re.fullmatch(pattern + r"(?: ?\(\d+\)| (?:- )?copy(?: \d+)?)?", text.lower(), re.ASCII)


def _ravdess(path: PurePosixPath) -> Labels | None:
    if found := _match(r"0[1-3]-0[12]-0([1-8])-\d\d-\d\d-\d\d-(\d\d)", path.stem):
        return _RAVDESS[int(found[1]) - 1], found[2], "male" if int(found[2]) % 2 else "female"
    return None


def _emodb(path: PurePosixPath) -> Labels | None:
    if found := _match(r"(\d\d)[ab]\d\d([wleaftn])[a-z]?(?:xx)?", path.stem):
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


def _emotale(path: PurePosixPath) -> Labels | None:
    # Its Danish and English speakers of one number are one person.
    if found := _match(r"(?:dk|en)_(0\d\d)_([abhns])_[1-5]", path.stem):
        return _EMOTALE[found[2]], found[1], ""
    return None


def _librispeech(path: PurePosixPath) -> Labels | None:
    found = _match(r"(\d+)-\d+-\d{4}", path.stem)
    return (NEUTRAL, found[1], "") if found and path.suffix.lower() == ".flac" else None


def _common_voice(path: PurePosixPath) -> Labels | None:
    """Its speakers are not in the names, but in its sheets: see `common_voice_speakers`."""
    return (NEUTRAL, "", "") if _match(r"common_voice_[a-z-]+_\d+", path.stem) else None


def common_voice_speakers(root: Path, sheets: Iterable[str]) -> dict[str, str]:
    """The start of the `client_id` of each file's name."""
    speakers = {}
    for sheet in (name for name in sheets if name.endswith(".tsv")):
        with (root / sheet).open(encoding="utf-8-sig", errors="replace", newline="") as file:
            # Its sentences hold unpaired quotation marks.
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                if row.get("path") and row.get("client_id"):
                    speakers[PurePosixPath(row["path"]).stem] = tidy(row["client_id"][:16])
    return speakers


COMMON_VOICE = Layout("common-voice", "Common Voice", "CC0 1.0", "", "Mozilla and its volunteers")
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
    Layout(
        "crema-d", "CREMA-D", "ODbL 1.0", "English", "Cao, Cooper, Keutmann, Gur, Nenkova and Verma"
    ): _crema_d,
    Layout(
        "emotale",
        "EmoTale",
        "No licence given; cite its makers",
        "Danish and English",
        "The makers of EmoTale",
    ): _emotale,
    Layout(
        "librispeech", "LibriSpeech", "CC BY 4.0", "English", "Panayotov, Chen, Povey and Khudanpur"
    ): _librispeech,
    COMMON_VOICE: _common_voice,
}
PUBLIC = {layout.key: layout for layout in READERS}
PUBLIC_KEYS = frozenset(PUBLIC)

# Searched for in a sheet's name and its first line.
_NOT_LABELS = {
    "emodb": r"db\.laryngo\.",
    "crema-d": r"finish?ed\w*Responses|summaryTable|SentenceFilenames",
    "common-voice": r"\bsentence(_id)?\t(?!.*emotion)|duration\[ms\]",
}


def is_label_sheet(origin: str, path: Path) -> bool:
    """False for a public corpus's own sheets that say nothing of how its speech sounds."""
    if origin not in _NOT_LABELS:
        return True
    with path.open(encoding="utf-8", errors="replace") as file:
        return not re.search(_NOT_LABELS[origin], f"{path.name}\n{file.readline(1000)}")


def is_about_the_voice(origin: str, cells: Mapping[str, str]) -> bool:
    """CREMA-D's votes have a row for the voice, from 100001, and others for the face and for both."""
    if origin != "crema-d" or "emoVote" not in cells:
        return True
    return not re.fullmatch(r"[23]\d{5}", next(iter(cells.values())))
