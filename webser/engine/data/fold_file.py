"""Fold files: a sheet that puts each speaker, or each clip, in a fold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from webser.engine.data.clips import Clip
from webser.engine.errors import ExperimentError
from webser.engine.sheets import SPEAKER_HEADERS, find_columns, read_rows
from webser.engine.text import loose_key

_HEADERS = {
    "speaker": SPEAKER_HEADERS,
    "file": ("file", "filename", "path", "clip"),
    "fold": ("fold", "foldid", "foldnumber", "foldno", "testfold", "folds", "split", "group"),
    "corpus": ("corpus", "origin"),
}
TRAIN_ONLY = "train"


@dataclass(frozen=True)
class FoldFile:
    by: Literal["speaker", "file"]
    rows: list[tuple[str, str, str]]
    """The corpus (or nothing), the speaker or file, and the fold's name."""

    def assign(self, clips: Sequence[Clip]) -> list[int]:
        """Each clip's fold, numbered from 1. Clips in the fold named `train` get 0."""
        names = sorted({fold for *_, fold in self.rows} - {TRAIN_ONLY}, key=lambda n: (len(n), n))
        number = {TRAIN_ONLY: 0} | {name: at for at, name in enumerate(names, 1)}
        fold_of = {(corpus, key): number[fold] for corpus, key, fold in self.rows}
        folds = []
        missing: dict[str, None] = {}
        for clip in clips:
            name = clip.speaker_name if self.by == "speaker" else clip.name
            key = _key(name)
            fold = fold_of.get((_key(clip.origin), key), fold_of.get(("", key)))
            if fold is None:
                missing[name or "(unnamed)"] = None
            folds.append(fold or 0)
        if missing:
            raise ExperimentError(
                f"The fold file has no row for the {self.by} {', '.join(list(missing)[:5])}"
                f"{' and others' if len(missing) > 5 else ''}. Give every {self.by} a fold."
            )
        return folds


def _key(text: str) -> str:
    # An exported sheet guards names that look like formulas with an apostrophe.
    return loose_key(text.removeprefix("'").replace("\\", "/"))


def read_fold_file(name: str, data: bytes) -> FoldFile:
    """Parse a sheet with the columns `speaker` (or `file`) and `fold`."""
    rows = read_rows(name, data)
    for at, (_, header) in enumerate(rows):
        columns = find_columns(header, _HEADERS)
        if "fold" in columns and columns.keys() & {"file", "speaker"}:
            body = [row for row in rows[at + 1 :] if row[1] != header]
            break
    else:
        raise ExperimentError(f"{name} needs a header row with the columns “speaker” and “fold”.")
    by: Literal["speaker", "file"] = "file" if "file" in columns else "speaker"
    folds: dict[tuple[str, str], str] = {}
    named: set[str] = set()
    for line, cells in body:
        cell = defaultdict(
            str, {role: cells[at] for role, at in columns.items() if at < len(cells)}
        )
        if not cell[by] or not cell["fold"]:
            raise ExperimentError(f"{name}, line {line} lacks a {by} or a fold. Fill or remove it.")
        fold = loose_key(cell["fold"])
        named = (named | {fold}) - {TRAIN_ONLY}
        if len({each.isdigit() for each in named}) > 1:
            raise ExperimentError(
                f"{name}, line {line}: the folds mix numbers and words "
                f"({', '.join(sorted(named)[-6:])}). Use one kind, besides “{TRAIN_ONLY}”."
            )
        if folds.setdefault((_key(cell["corpus"]), _key(cell[by])), fold) != fold:
            raise ExperimentError(
                f"{name}, line {line} puts the {by} {cell[by]} in a second fold. Keep one row."
            )
    if len(set(folds.values())) < 2:
        raise ExperimentError(f"{name} needs at least two folds.")
    return FoldFile(by, [(*key, fold) for key, fold in folds.items()])
