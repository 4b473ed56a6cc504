"""The parts of an official split, and how corpora spell them."""

from webser.engine.text import words

_SPELLINGS = {
    "train": ("train", "training", "trn"),
    "dev": ("dev", "devel", "development", "val", "valid", "validation"),
    "test": ("test", "testing", "tst", "eval", "evaluation"),
}
PARTS = tuple(_SPELLINGS)
_PART = {spelling: part for part, spellings in _SPELLINGS.items() for spelling in spellings}
_FILLERS = {"set", "data", "split", "audio", "wav", "wavs", "files", "clips"}


def part_named(text: str) -> str | None:
    """`train`, `dev` or `test`, if the text is a name of one, such as `Validation` or `test_set`."""
    telling = [word for word in words(text) if word not in _FILLERS]
    return _PART.get(telling[0]) if len(telling) == 1 else None


def part_in(text: str) -> str | None:
    """The one part that a longer name mentions, such as `labels.train.csv` or `Test2`."""
    parts = {_PART[word] for word in words(text) if word in _PART}
    return parts.pop() if len(parts) == 1 else None
