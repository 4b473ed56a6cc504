"""Comparing what people typed, without the differences that they did not mean."""

import re
import unicodedata
from decimal import Decimal

_JOINERS = "\u200c\u200d"
_STRAY_JOINER = re.compile(f"(?<![^\0-\x7f])[{_JOINERS}]+|[{_JOINERS}]+(?![^\0-\x7f])")


def tidy(text: str) -> str:
    """Text without the differences that people cannot see: stray spaces and composed accents."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    # Joiners are part of the spelling in Persian, in Indic scripts and in emoji, but not beside ASCII.
    text = _STRAY_JOINER.sub("", text)
    visible = "".join(
        c
        for c in text
        if c.isspace() or c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf", "Cs")
    )
    return " ".join(unicodedata.normalize("NFC", visible).split())


def loose_key(text: str) -> str:
    """A name as it compares without its case, a last full stop, and what Excel does to `01`."""
    text = unicodedata.normalize("NFKC", text)
    text = text.rstrip(".") or text
    if re.fullmatch(r"\d(\.\d+)?[eE]\+\d\d", text):
        text = f"{Decimal(text):f}"
    number = re.fullmatch(r"'?0*(\d+)(?:[.,]0+)?", text)
    return number[1] if number else text.casefold()


def words(text: str) -> list[str]:
    """The lower-case words and numbers of a header or a name, such as `SpeakerNo_2`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return re.findall(r"[^\W\d_]+|\d+", parted.casefold())
