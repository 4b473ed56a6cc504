"""The parts of an official split, and how corpora spell them."""

_SPELLINGS = {
    "train": ("train", "training", "trn"),
    "dev": ("dev", "devel", "development", "val", "valid", "validation"),
    "test": ("test", "testing", "tst", "eval", "evaluation"),
}
PARTS = tuple(_SPELLINGS)
_PART = {spelling: part for part, spellings in _SPELLINGS.items() for spelling in spellings}


def part_named(text: str) -> str | None:
    """`train`, `dev` or `test`, if the text is a name of one."""
    return _PART.get(text.strip().casefold())
