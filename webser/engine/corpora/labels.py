"""Turning rows of named fields, from a sheet or from paths, into entries."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping

from webser.engine.corpora.records import Entry, Skipped
from webser.engine.emotions import emotion_name
from webser.engine.errors import CorpusError

Fields = Mapping[str, str]

MAX_LABEL_LENGTH = 100
_PREVIEW_VALUES = 40
_SEXES = {"m": "male", "man": "male", "f": "female", "w": "female", "woman": "female"}
# Seconds, m:ss, h:mm:ss, and the "0 days 00:00:01.5" that pandas writes for Nkululeko.
_TIME = re.compile(
    r"(?:0 days )?(?:(?:(\d+):)?(\d+):)?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?(?:s|sec)?",
    re.ASCII,
)
# A mark between thousands is known for one only when another kind of mark follows, as in 1,200.5.
_THOUSANDS = re.compile(r"(?<=\d)([,. ])(?=\d{3}(?!\1)[.,]\d)")
_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]")


def preview(rows: Iterable[Fields]) -> dict[str, list[str]]:
    """Some distinct values of each field, for a user to choose by."""
    values: dict[str, dict[str, None]] = {}
    for row in rows:
        for name, value in row.items():
            seen = values.setdefault(name, {})
            if value and len(seen) < _PREVIEW_VALUES:
                seen[value] = None
    return {name: list(seen) for name, seen in values.items() if seen}


def _seconds(text: str, where: str) -> float | None:
    if text in ("", "NaT"):
        return None
    found = _TIME.fullmatch(
        _THOUSANDS.sub("", unicodedata.normalize("NFKC", text)).replace(",", ".")
    )
    hours, minutes, seconds = (
        (float(part or 0) for part in found.groups()) if found else [math.inf] * 3
    )
    total = hours * 3600 + minutes * 60 + seconds
    if not math.isfinite(total):
        raise CorpusError(f"{where}: “{text}” is not a time. Write seconds, such as 1.5.")
    return total


def make_entry(file: str, row: Fields, roles: Fields, where: str) -> Entry | Skipped:
    """Read one row, given which field plays which role. `where` names the row in messages."""
    emotion, speaker, sex, start, end = (
        row.get(roles.get(role, ""), "") for role in ("emotion", "speaker", "sex", "start", "end")
    )
    if not emotion:
        return Skipped(file, f"{where} gives no emotion.")
    if broken := next(filter(_FORMULA_ERROR.fullmatch, (emotion, speaker, sex)), None):
        raise CorpusError(f"{where} holds the spreadsheet error {broken}. Mend that formula.")
    if max(len(emotion), len(speaker), len(sex)) > MAX_LABEL_LENGTH:
        raise CorpusError(
            f"{where} has a label of over {MAX_LABEL_LENGTH} characters. Look for an unclosed quote."
        )
    start_seconds, end_seconds = _seconds(start, where) or 0, _seconds(end, where)
    if end_seconds is not None and end_seconds <= start_seconds:
        raise CorpusError(
            f"{where} ends at {end}, which is not after its start. Correct the times."
        )
    sex = _SEXES.get(sex.casefold(), sex.casefold())
    return Entry(file, emotion_name(emotion), speaker, sex, start_seconds, end_seconds)
