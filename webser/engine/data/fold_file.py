"""Fold files: a sheet that puts each speaker, or each clip, in a fold."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from webser.engine.corpora.splits import part_named
from webser.engine.data.clips import Clip
from webser.engine.errors import ExperimentError
from webser.engine.sheets import SPEAKER_HEADERS, Row, find_columns, read_rows
from webser.engine.text import loose_key

_HEADERS = {
    "speaker": SPEAKER_HEADERS,
    "file": ("file", "filename", "path", "clip"),
    "fold": ("fold", "foldid", "foldnumber", "foldno", "testfold", "folds", "split", "partition",
             "subset", "set", "group"),
    "corpus": ("corpus", "origin"),
}  # fmt: skip
_UNTESTED = {"train", "dev"}
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum:?|count:?", re.IGNORECASE)
_NUMBER = re.compile(r"\+?\d{1,9}([.,]\d+)?(e[+-]?\d{1,2})?")


@dataclass(frozen=True)
class FoldFile:
    by: Literal["speaker", "file"]
    rows: list[tuple[str, str, str]]
    """The corpus (or nothing), the speaker or file, and the fold's name."""

    def assign(self, clips: Sequence[Clip]) -> list[str]:
        """The name of each clip's fold."""
        fold_of = {(corpus, key): part_named(fold) or fold for corpus, key, fold in self.rows}
        folds = []
        missing: dict[str, None] = {}
        for clip in clips:
            name = clip.speaker_name if self.by == "speaker" else clip.name
            key = _key(name)
            fold = fold_of.get((_key(clip.origin), key), fold_of.get(("", key)))
            if fold is None:
                missing[name or "(unnamed)"] = None
            folds.append(fold or "")
        if missing:
            raise ExperimentError(
                f"The fold file has no row for the {self.by} {', '.join(list(missing)[:5])}"
                f"{' and others' if len(missing) > 5 else ''}. Give every {self.by} a fold."
            )
        return folds


def _key(text: str) -> str:
    # An exported sheet guards names that look like formulas with an apostrophe.
    return loose_key(text.removeprefix("'").replace("\\", "/"))


def _fold_name(text: str, where: str) -> str:
    """One name for `1`, `01`, `1.0` and `1e+00`, and one for `dev` and `Validation`."""
    name = loose_key(text)
    if not _NUMBER.fullmatch(name):
        return part_named(name) or name
    if not (number := float(name.replace(",", "."))).is_integer():
        raise ExperimentError(f"{where}: the fold “{text}” is not a whole number. Correct it.")
    return str(int(number))


def _records(name: str, rows: Sequence[Row]) -> Iterator[tuple[int, dict[str, str]]]:
    """The cells under the header by their roles, less repeated headers and rows of totals."""
    header: list[str] = []
    columns: dict[str, int] = {}
    for line, cells in rows:
        if not header:
            columns = find_columns(cells, _HEADERS)
            header = cells if "fold" in columns and columns.keys() & {"file", "speaker"} else []
        elif cells != header and not _SUMMARY.fullmatch(next(filter(None, cells))):
            yield line, {role: "".join(cells[at : at + 1]) for role, at in columns.items()}
    if not header:
        raise ExperimentError(f"{name} needs a header row with the columns “speaker” and “fold”.")


def read_fold_file(name: str, data: bytes) -> FoldFile:
    """Parse a sheet with the columns `speaker` (or `file`) and `fold`."""
    by: Literal["speaker", "file"] = "speaker"
    folds: dict[tuple[str, str], str] = {}
    named: set[str] = set()
    for line, record in _records(name, read_rows(name, data)):
        by, cell = "file" if "file" in record else "speaker", defaultdict(str, record)
        if not cell[by] or not cell["fold"]:
            raise ExperimentError(f"{name}, line {line} lacks a {by} or a fold. Fill or remove it.")
        fold = _fold_name(cell["fold"], f"{name}, line {line}")
        named |= {fold} - _UNTESTED
        if "test" in named and len(named) > 1:
            raise ExperimentError(
                f"{name}, line {line}: beside “test” there can only be “train” and “dev”, "
                f"not “{min(named - {'test'})}”. Correct it."
            )
        if len({each.isdigit() for each in named}) > 1:
            raise ExperimentError(
                f"{name}, line {line}: the folds mix numbers and words "
                f"({', '.join(sorted(named)[-6:])}). Use one kind, besides “train” and “dev”."
            )
        if folds.setdefault((_key(cell["corpus"]), _key(cell[by])), fold) != fold:
            raise ExperimentError(
                f"{name}, line {line} puts the {by} {cell[by]} in a second fold. Keep one row."
            )
    if len(set(folds.values())) < 2:
        raise ExperimentError(f"{name} needs at least two folds.")
    return FoldFile(by, [(*key, fold) for key, fold in folds.items()])
