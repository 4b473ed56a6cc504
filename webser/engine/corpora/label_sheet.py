"""Labels that are listed in sheets, such as Hugging Face's `metadata.csv` or Nkululeko's files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from webser.engine.corpora.files import MEDIA_SUFFIXES
from webser.engine.corpora.labels import Fields, make_entry, preview
from webser.engine.corpora.paths import path_fields
from webser.engine.corpora.records import Entry, Layout, Skipped, UnclearLayoutError
from webser.engine.errors import CorpusError
from webser.engine.sheets import SPEAKER_HEADERS, find_columns, header_role, read_rows
from webser.engine.text import tidy

LAYOUT = Layout("sheet", "Label sheet")
_MAX_SHEET_BYTES = 200 * 2**20
_HEADERS = {
    "file": ("file", "filename", "filepath", "path", "audio", "audiofile", "audiopath", "wav",
             "wavfile", "wavpath", "files", "clip", "recording"),
    "emotion": ("emotion", "emotionlabel", "emotions", "label", "class", "classlabel", "category"),
    "speaker": SPEAKER_HEADERS,
    "sex": ("sex", "gender"),
    "start": ("start", "starttime", "starts", "startsec", "startseconds", "begin", "onset"),
    "end": ("end", "endtime", "ends", "endsec", "endseconds", "stop"),
}  # fmt: skip


class _Finder:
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
    """A sheet in which some column names audio files."""

    name: str
    rows: list[tuple[int, dict[str, str]]]
    roles: dict[str, str]


def _load(root: Path, name: str, find: _Finder) -> Sheet | None:
    if (root / name).stat().st_size > _MAX_SHEET_BYTES:
        raise CorpusError(
            f"{name} is over 200 MB, too large for a label sheet. Split or remove it."
        )
    rows = read_rows(name, (root / name).read_bytes())
    top = rows[:50]
    headed = (i for i, (_, cells) in enumerate(top) if len(find_columns(cells, _HEADERS)) > 1)
    naming = [
        (i, at)
        for i, (_, cells) in enumerate(top)
        for at, cell in enumerate(cells)
        if cell and (PurePosixPath(cell).suffix.lower() in MEDIA_SUFFIXES or find(cell, name))
    ]
    if not naming:
        return None
    header_at = next(headed, naming[0][0] - 1)
    titles = rows[header_at][1] if header_at >= 0 else []
    width = max(len(cells) for _, cells in rows)
    header = [
        title if title and titles.count(title) == 1 else f"column {at + 1}"
        for at, title in enumerate(titles + [""] * (width - len(titles)))
    ]
    roles = {role: header[at] for role, at in find_columns(titles, _HEADERS).items()}
    roles.setdefault("file", header[naming[0][1]])
    body = [(line, cells) for line, cells in rows[header_at + 1 :] if cells != titles]
    for line, cells in body:
        if len(titles) > 1 and any(cells[len(titles) :]):
            raise CorpusError(
                f"{name}, line {line} has more cells than the header. "
                "Put quotes around cells that hold the delimiter."
            )
    return Sheet(
        name, [(line, dict(zip(header, cells, strict=False))) for line, cells in body], roles
    )


class LabelSheets:
    """All the sheets in a corpus that name its audio files."""

    def __init__(self, root: Path, names: Sequence[str], audio: Sequence[str]) -> None:
        self._audio, self._find = audio, _Finder(audio)
        self.sheets = [sheet for name in names if (sheet := _load(root, name, self._find))]

    @property
    def give_emotions(self) -> bool:
        return any("emotion" in sheet.roles for sheet in self.sheets)

    def read(self, chosen: Fields) -> list[Entry | Skipped]:
        """One entry per listed clip, and a reason for every file or row that gives none."""
        found: dict[tuple[str, float, float | None], Entry] = {}
        skipped: list[Skipped] = []
        for where, item in self._items(chosen):
            if isinstance(item, Skipped):
                skipped.append(item)
            elif found.setdefault((item.file, item.start, item.end), item) != item:
                raise CorpusError(
                    f"{where} lists “{item.file}” again with other labels. Keep one of the rows."
                )
        listed = {file for file, _, _ in found} | {item.file for item in skipped}
        skipped += [Skipped(f, "No label sheet lists it.") for f in self._audio if f not in listed]
        return [*found.values(), *skipped]

    def _items(self, chosen: Fields) -> Iterator[tuple[str, Entry | Skipped]]:
        wanted = chosen.get("emotion")
        labelled = [
            sheet
            for sheet in self.sheets
            if (any(wanted in row for _, row in sheet.rows) if wanted else "emotion" in sheet.roles)
        ]
        for sheet in labelled or self.sheets:
            roles = self._roles(sheet, chosen)
            for line, row in sheet.rows:
                where, cell = f"{sheet.name}, line {line}", row.get(roles["file"], "")
                files = self._find(cell, sheet.name) if cell else []
                if len(files) > 1:
                    raise CorpusError(
                        f"{where}: “{cell}” could be {files[0]} or {files[1]}. Add its folder."
                    )
                if files:
                    yield where, make_entry(files[0], path_fields(files[0]) | row, roles, where)
                else:
                    yield (
                        where,
                        Skipped(cell or where, f"{where} names no audio file in the corpus."),
                    )

    def _roles(self, sheet: Sheet, chosen: Fields) -> dict[str, str]:
        roles = sheet.roles | dict(chosen)
        values = preview(row for _, row in sheet.rows) | preview(
            map(path_fields, self._audio[:5000])
        )
        doubt = ""
        if missing := [name for name in chosen.values() if name and name not in values]:
            doubt = f"has no column “{missing[0]}”"
        elif not roles.get("emotion") or not roles.get("file"):
            doubt = "does not show clearly which column is the emotion"
        elif "speaker" not in roles and any(
            header_role(name, {"speaker": SPEAKER_HEADERS}) for name in values
        ):
            doubt = "does not show clearly which column is the speaker"
        if doubt:
            raise UnclearLayoutError(f"{sheet.name} {doubt}.", values, sheet.roles)
        return roles
