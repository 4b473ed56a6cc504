"""Who spoke when, as other tools write it: RTTM, Praat TextGrid, WebVTT, SubRip or a sheet."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath, PureWindowsPath

from webser.engine.corpora.cells import seconds
from webser.engine.errors import WebserError
from webser.engine.sheets import (
    SHEET_SUFFIXES,
    SPEAKER_HEADERS,
    decode_text,
    find_columns,
    read_rows,
)
from webser.engine.text import loose_key, tidy
from webser.engine.timeline.turns import Turn

MAX_NAME_LENGTH = 100
_MAX_SPEAKERS = 100

Entry = tuple[str, Turn]
"""A turn, after the name of its recording. That is empty if the file does not say."""

_CUE_TIMES = re.compile(r"^\s*(\S+)\s*-->\s*(\S+).*$", re.MULTILINE)
_VOICE_TAG = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]+)>")
# Zoom writes “Ann Lee: words”, and WhisperX “[SPEAKER_00]: words”.
_NAME_FIRST = re.compile(r"\[([^\]]{1,60})\]:|([^:.?!\n]{1,40}):\s")
# Praat itself reads only the strings and the free-standing numbers, in its long and short forms alike.
_PRAAT_VALUE = re.compile(r'"((?:[^"]|"")*)"|(?<!\S)(-?\d[\d.eE+-]*)(?!\S)')
_SPEAKER_TIERS = {*SPEAKER_HEADERS, "turn", "turns", "diarization", "diarisation", "who"}
_WORD_TIERS = {"word", "words", "phone", "phones", "text", "transcript", "sentence", "silences"}
_COLUMNS = {
    "speaker": (*SPEAKER_HEADERS, "who", "label"),
    "start": ("start", "starttime", "begin", "begintime", "onset", "from", "tmin", "xmin"),
    "end": ("end", "endtime", "stop", "stoptime", "offset", "to", "tmax", "xmax"),
    "duration": ("duration", "dur", "length"),
    "file": ("file", "filename", "fileid", "recording", "uri", "path", "audio"),
}


class TurnsError(WebserError):
    """Turns that cannot be read, or that are not those of the recording."""


class TurnFile:
    """The turns of one recording or of many."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self._turns: dict[str, list[Turn]] = defaultdict(list)
        for recording, turn in self.entries:
            self._turns[_key(recording)].append(turn)

    def of(self, recording: str, *, alone: bool) -> list[Turn]:
        """By the name of a recording's file. One that comes `alone` may be named otherwise."""
        path = PureWindowsPath(recording)
        parts = [_key("/".join(path.parts[at:])) for at in range(len(path.parts))]
        # RTTM leaves out the extension, and a table of webser's own keeps it and the folders.
        for key in (key for part in parts for key in (part, part.rpartition(".")[0])):
            if key and key in self._turns:
                return _with_one_spelling(self._turns[key])
        if alone and len(self._turns) == 1:
            return _with_one_spelling(*self._turns.values())
        named = ", ".join(list(self._turns)[:5]) or "none by name"
        raise TurnsError(
            f"There are no turns for “{path.name}”. Name the recording as the turns do: {named}."
        )


def _key(recording: str) -> str:
    return "_".join(tidy(recording).replace("\\", "/").casefold().split())


def _with_one_spelling(turns: list[Turn]) -> list[Turn]:
    names: dict[str, str] = {}
    spelt = [t._replace(speaker=names.setdefault(loose_key(t.speaker), t.speaker)) for t in turns]
    if len(names) > _MAX_SPEAKERS:
        raise TurnsError(f"The turns name {len(names)} speakers. Are those words, and not names?")
    return spelt


def checked_turn(start: float | None, end: float | None, speaker: str, where: str) -> Turn:
    if start is None or end is None or not 0 <= start <= end < 1e7:
        raise TurnsError(f"{where}: a turn needs a start and a later end, in seconds.")
    if not 0 < len(name := tidy(speaker)) <= MAX_NAME_LENGTH:
        raise TurnsError(f"{where}: a turn needs a speaker of 1 to {MAX_NAME_LENGTH} characters.")
    return Turn(start, end, name)


def read_turns(name: str, data: bytes) -> TurnFile:
    """Text is known by its content. Turns that name no recording are for the one named like `name`."""
    path = PurePath(name)
    if path.suffix.lower() in SHEET_SUFFIXES:
        entries = _sheet(path.name, data)
    elif "ooTextFile" in (text := "\n".join(decode_text(path.name, data).splitlines()))[:100]:
        entries = _textgrid(path.name, text)
    elif "-->" in text:
        entries = _captions(path.name, text)
    elif re.search(r"^\s*SPEAKER\s", text, re.MULTILINE):
        entries = _rttm(path.name, text)
    else:
        entries = _sheet(path.name, data)
    found = TurnFile((recording or path.stem, turn) for recording, turn in entries)
    if not found.entries:
        raise TurnsError(f"{path.name} holds no turns.")
    return found


def _rttm(name: str, text: str) -> Iterator[Entry]:
    for line, fields in enumerate(map(str.split, text.splitlines()), 1):
        if fields[:1] != ["SPEAKER"]:
            continue
        where = f"{name}, line {line}"
        if len(fields) < 8:
            raise TurnsError(f"{where} is cut short. RTTM names the speaker in its eighth field.")
        start, length = seconds(fields[3], where) or 0, seconds(fields[4], where) or 0
        # Some tools leave the spaces in a name.
        speaker = " ".join(fields[7:]).partition(" <NA>")[0] if len(fields) > 10 else fields[7]
        yield fields[1], checked_turn(start, start + length, speaker, where)


def _captions(name: str, text: str) -> Iterator[Entry]:
    speaker = ""
    _, *parts = _CUE_TIMES.split(text)
    for start, end, words in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        where, words = f"{name}, at {start}", words.strip("\n").partition("\n\n")[0]
        found = _VOICE_TAG.search(words) if "<v" in text else _NAME_FIRST.match(words)
        # A caption without a name goes on from the one before.
        speaker = html.unescape(found[found.lastindex or 0]) if found else speaker
        if speaker:
            yield "", checked_turn(seconds(start, where), seconds(end, where), speaker, where)
    if not speaker:
        raise TurnsError(f"{name} names no speakers. Start captions with <v Ann> or with “Ann: ”.")


def _tiers(name: str, text: str) -> dict[str, list[tuple[float, float, str]]]:
    """The intervals that have a text, by tier."""
    values = (found[2] or found[1].replace('""', '"') for found in _PRAAT_VALUE.finditer(text))
    tiers: dict[str, list[tuple[float, float, str]]] = {}

    def take(count: int) -> list[str]:
        return [next(values) for _ in range(count)]

    try:
        for _ in range(int(take(5)[-1])):
            kind, tier, _, _, size = take(5)
            items = [take(3 if kind == "IntervalTier" else 2) for _ in range(int(size))]
            if kind == "IntervalTier":
                marked = [(float(a), float(b), label) for a, b, label in items if tidy(label)]
                tiers.setdefault(tidy(tier), []).extend(marked)
    except (StopIteration, ValueError) as error:
        raise TurnsError(f"{name} is not a whole TextGrid. Save it again from Praat.") from error
    return {tier: marked for tier, marked in tiers.items() if marked}


def _textgrid(name: str, text: str) -> Iterator[Entry]:
    """Either one tier holds the speakers' names, or each speaker has a tier."""
    tiers = _tiers(name, text)
    naming = [tier for tier in tiers if tier.casefold() in _SPEAKER_TIERS]
    if not naming and (words := _WORD_TIERS & {tier.casefold() for tier in tiers}):
        raise TurnsError(
            f"The tier “{min(words)}” of {name} is no speaker's. Give each speaker a tier, "
            "or put their names in a tier called “speaker”."
        )
    if not naming and len(tiers) == 1 and not re.fullmatch(r"(?i)speaker.?\d+", min(tiers)):
        naming = list(tiers)
    # Aligners, and webser, add tiers such as “Ann - phones” after a speaker's first.
    own = {tier.partition(" - ")[0]: marked for tier, marked in reversed(tiers.items())}
    for tier, marked in ({"": tiers[naming[0]]} if naming else own).items():
        for start, end, label in marked:
            yield "", checked_turn(start, end, tier or label, f"{name}, at {start:g} s")


def _sheet(name: str, data: bytes) -> Iterator[Entry]:
    rows = iter(read_rows(name, data))
    for _, header in rows:
        at = find_columns(header, _COLUMNS)
        if {"speaker", "start"} <= at.keys() and at.keys() & {"end", "duration"}:
            break
    else:
        raise TurnsError(
            f"{name} is not RTTM, a TextGrid or WebVTT, "
            "nor a sheet with one column each for start, end and speaker."
        )
    for line, cells in rows:
        row, where = (
            {role: "".join(cells[n : n + 1]) for role, n in at.items()},
            f"{name}, row {line}",
        )
        start, end, length = (
            _time(row[role], header[at[role]], where) if role in at else None
            for role in ("start", "end", "duration")
        )
        if end is None and start is not None and length is not None:
            end = start + length
        yield row.get("file", ""), checked_turn(start, end, row["speaker"], where)


def _time(cell: str, header: str, where: str) -> float | None:
    time = seconds(cell, where)
    return time / 1_000 if time and re.search(r"(?i)\b(ms|msec|millis\w*)\b", header) else time
