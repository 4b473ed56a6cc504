"""Numbers and times, as people and spreadsheets write them."""

import math
import re
import unicodedata

from webser.engine.errors import CorpusError

_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"'?([-+]?{_DECIMAL}) ?(%?)", re.ASCII)
# Seconds, m:ss, h:mm:ss, and the "0 days 00:00:01.5" that pandas writes for Nkululeko.
_TIME = re.compile(rf"(?:0 days )?(?:(?:(\d+):)?(\d+):)?({_DECIMAL}) ?(?:s|sec)?", re.ASCII)
# A mark between thousands is known for one only when another kind of mark follows, as in 1,200.5.
_THOUSANDS = re.compile(r"(?<=\d)([,. ])(?=\d{3}(?!\1)[.,]\d)")
_LARGEST = 1e15


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\u2013", "-")
    return _THOUSANDS.sub("", text).replace(",", ".")


def number(text: str) -> float | None:
    """The number that a cell holds, if it holds one. 50% is 0.5, as it is in a workbook."""
    found = _NUMBER.fullmatch(_plain(text))
    if not found or abs(value := float(found[1])) > _LARGEST:
        return None
    return value / 100 if found[2] else value


def seconds(text: str, where: str) -> float | None:
    if text in ("", "NaT"):
        return None
    found = _TIME.fullmatch(_plain(text))
    hours, minutes, rest = (float(n or 0) for n in found.groups()) if found else [math.inf] * 3
    total = hours * 3600 + minutes * 60 + rest
    if not math.isfinite(total):
        raise CorpusError(f"{where}: “{text}” is not a time. Write seconds, such as 1.5.")
    return total
