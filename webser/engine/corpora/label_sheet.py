"""Sheets that name a corpus's files, such as Hugging Face's `metadata.csv`, or its speakers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from webser.engine import sheets
from webser.engine.corpora.fields import SHEET
from webser.engine.corpora.files import MEDIA_SUFFIXES
from webser.engine.corpora.headers import HEADERS
from webser.engine.corpora.records import Choices, Row
from webser.engine.errors import CorpusError
from webser.engine.sheets import find_columns, read_rows
from webser.engine.text import tidy

_MAX_SHEET_BYTES = 200 * 2**20
_TOP_ROWS = 50


class Finder:
    """Finds the audio that a cell means, whichever machine and folder the sheet was written in."""

    def __init__(self, files: Sequence[str]) -> None:
        self._by_name: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        self._by_path: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for file in files:
            parts = self._parts(file)
            self._by_path[tuple(parts)].append(file)
            for name in {parts[-1], PurePosixPath(parts[-1]).stem}:
                self._by_name[name].append((parts[:-1], file))

    @staticmethod
    def _parts(path: str) -> list[str]:
        parts = tidy(path).casefold().replace("\\", "/").split("/")
        return [part for part in parts if part not in ("", ".")] or [""]

    def __call__(self, cell: str, sheet: str) -> list[str]:
        *folders, name = self._parts(cell)
        if beside := self._by_path.get((*self._parts(sheet)[:-1], *folders, name)):
            return beside
        # Only the shorter path's folders can be compared, and they must all agree.
        return [
            file
            for own, file in self._by_name.get(name, [])
            if all(a == b for a, b in zip(reversed(own), reversed(folders), strict=False))
        ]


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    rows: list[Row]
    roles: dict[str, str]
    """The columns whose headers name a role. It has `file` if some column names audio."""


def load_sheet(root: Path, name: str, find: Finder, given: Choices) -> Sheet | None:
    """`None` for one that has neither a known header nor the name of any audio."""
    if (root / name).stat().st_size > _MAX_SHEET_BYTES:
        raise CorpusError(
            f"{name} is over 200 MB, too large for a label sheet. Split or remove it."
        )
    rows = read_rows(name, (root / name).read_bytes(), given.encodings.get(name, ""))

    def is_audio(cell: str) -> bool:
        return PurePosixPath(cell).suffix.lower() in MEDIA_SUFFIXES or bool(
            cell and find(cell, name)
        )

    top = [cells for _, cells in rows[:_TOP_ROWS]]
    naming = [(i, at) for i, cells in enumerate(top) for at, c in enumerate(cells) if is_audio(c)]
    header_at = _header_row(top, naming[0][0] if naming else None)
    if header_at is None:
        return None
    titles = top[header_at] if header_at >= 0 else []
    header = [
        title if title and titles.count(title) == 1 else f"column {at + 1}"
        for at, title in enumerate(titles + [""] * (max(len(c) for _, c in rows) - len(titles)))
    ]
    roles = {role: header[at] for role, at in find_columns(titles, HEADERS).items()}
    body = [row for row in rows[header_at + 1 :] if row[1] != titles]
    likely = [given.fields.get("file", ""), roles.pop("file", "")]
    # Speaker 1 is not the file 1.wav.
    named = Counter(header[at] for _, at in naming if header[at] not in roles.values())
    likely += [column for column, _ in named.most_common(1)]
    for at in (header.index(column) for column in likely if column in header):
        if any(is_audio(cells[at]) for _, cells in body if at < len(cells)):
            _refuse_extra_cells(name, titles, body)
            roles["file"] = header[at]
            break
    listed = [
        Row(f"{name}, line {line}", dict(zip(header, cells, strict=False)) | {SHEET: name})
        for line, cells in body
    ]
    return Sheet(name, header, listed, roles)


def _header_row(top: Sequence[list[str]], first_audio: int | None) -> int | None:
    """-1 if the rows start with no header."""
    roles = [find_columns(cells, HEADERS) for cells in top]
    clear = [at for at, found in enumerate(roles) if len(found) > 1]
    filed = [
        at for at, found in enumerate(roles) if "file" in found and sum(map(bool, top[at])) > 1
    ]
    if first_audio is None:
        return next(iter(clear + filed), None)
    return next(iter(clear + [at for at in filed if at < first_audio][-1:]), first_audio - 1)


def _refuse_extra_cells(name: str, titles: Sequence[str], body: Sequence[sheets.Row]) -> None:
    for line, cells in body:
        if len(titles) > 1 and any(cells[len(titles) :]):
            raise CorpusError(
                f"{name}, line {line} has more cells than the header. "
                "Put quotes around cells that hold the delimiter."
            )
