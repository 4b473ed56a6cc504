"""Files that come with a corpus but are not more of its speech: other formats, song, laryngograms."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from webser.engine.corpora.records import Entry, Skipped
from webser.engine.text import words

_LOSSLESS = {".wav", ".wave", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".au", ".sph", ".wv"}
_VIDEO = {".webm", ".mp4", ".mov", ".mkv", ".avi", ".flv", ".wmv", ".mpg", ".3gp"}
FORMAT_FOLDER = re.compile(
    r"(?:audios?|videos?|wavs?|flac|mp3|mp4|m4a|ogg|opus|flash|flv|[\W_])+", re.IGNORECASE
)
_SONG = re.compile(r"0[1-3]-02-")
_RAVDESS_MODALITY = len("03-")


def set_aside(origin: str, audio: Sequence[str]) -> dict[str, str]:
    """The files of a public corpus that are not speech, each with the reason."""
    if origin == "emodb":
        reason = "A laryngogram, which records the vocal folds and not the speech."
        return {file: reason for file in audio if "laryngo" in words(_folder(file))}
    songs = [f for f in audio if origin == "ravdess" and _SONG.match(PurePosixPath(f).name)]
    reason = "Song, which is kept apart from speech. Import the songs as a corpus of their own."
    return dict.fromkeys(songs, reason) if len(songs) < len(audio) else {}


def _folder(file: str) -> str:
    return PurePosixPath(file).parent.name


def utterance(origin: str, file: str) -> tuple[str, ...]:
    """Equal for one recording in several formats, which lie side by side or in a folder each."""
    path = PurePosixPath(file.casefold())
    if origin == "ravdess":
        return (path.stem[_RAVDESS_MODALITY:],)
    return (*(name for name in path.parts[:-1] if not FORMAT_FOLDER.fullmatch(name)), path.stem)


def _quality(file: str) -> tuple[bool, bool, str]:
    suffix = PurePosixPath(file).suffix.lower()
    return suffix in _LOSSLESS, suffix not in _VIDEO, suffix


def one_format(entries: Sequence[Entry]) -> list[Entry | Skipped]:
    """Keep each utterance in its best format. Its copies would leak from training into tests."""
    keys = [(utterance(e.origin, e.file), e.emotion, e.speaker, e.start, e.end) for e in entries]
    best: dict[object, str] = {}
    for key, entry in zip(keys, entries, strict=True):
        if key not in best or _quality(entry.file) > _quality(best[key]):
            best[key] = entry.file
    return [
        entry
        if entry.file == best[key] or _quality(entry.file) == _quality(best[key])
        else Skipped(entry.file, f"A copy of “{best[key]}” in another format.")
        for key, entry in zip(keys, entries, strict=True)
    ]
