"""All that a corpus's sheets say about each of its files, joined."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from webser.engine.corpora import copies
from webser.engine.corpora.cells import seconds
from webser.engine.corpora.fields import SHEET
from webser.engine.corpora.files import Files
from webser.engine.corpora.headers import dimensions
from webser.engine.corpora.label_sheet import Finder, Sheet, load_sheet
from webser.engine.corpora.labels import MAX_LABEL_LENGTH, sex_named
from webser.engine.corpora.public import is_about_the_voice, is_label_sheet
from webser.engine.corpora.records import Choices, Entry, Reading, Row, Skipped, UnclearLayoutError
from webser.engine.errors import CorpusError
from webser.engine.sheets import EncodingError
from webser.engine.text import loose_key

# Rows are stored with their clips. A cell that is cut is still too long to pass for a label.
_KEPT_COLUMNS, _KEPT_LETTERS = 100, MAX_LABEL_LENGTH + 1


class Table:
    def __init__(self, root: Path, files: Files, origin: str, given: Choices) -> None:
        self.aside = copies.set_aside(origin, files.audio)
        self.rows: dict[str, list[Row]] = {f: [] for f in files.audio if f not in self.aside}
        self.sexes: dict[str, str] = {}
        """By speaker, from sheets that list speakers and no files."""
        self.file_column = given.fields.get("file", "")
        self._chosen = {*given.fields.values(), *(given.ratings or ())}
        self._origin, self._find = origin, Finder(files.audio if files.sheets else [])
        self._columns: dict[str, set[str]] = {}
        self._titles: dict[str, str] = {}
        self._unmatched: dict[str, list[Skipped]] = defaultdict(list)
        labelling = [name for name in files.sheets if is_label_sheet(origin, root / name)]
        for sheet in _sheets(root, labelling, self._find, given):
            if "file" in sheet.roles:
                self._join(sheet)
            elif {"speaker", "sex"} <= sheet.roles.keys():
                for _, cells in sheet.rows:
                    who, sex = (cells.get(sheet.roles[role], "") for role in ("speaker", "sex"))
                    self.sexes[loose_key(who)] = sex_named(sex)[:MAX_LABEL_LENGTH] if who else ""
        joined = {row.cells[SHEET] for rows in self.rows.values() for row in rows}
        self.idle = [name for name in labelling if name not in joined]
        """The sheets that say nothing about any file."""

    def _join(self, sheet: Sheet) -> None:
        rows = [row for row in sheet.rows if is_about_the_voice(self._origin, row.cells)]
        named = [(row, self._files(sheet, row)) for row in rows]
        renamed = {}
        # The sheets of a corpus's parts may each have their own word for a role.
        if not any(self.rows[file] for _, files in named for file in files):
            titles = {own: self._titles.setdefault(role, own) for role, own in sheet.roles.items()}
            renamed = {own: first for own, first in titles.items() if first not in sheet.header}
        self._columns[sheet.name] = {renamed.get(title, title) for title in sheet.header}
        if any(files for _, files in named):
            self.file_column = self.file_column or sheet.roles["file"]
        unread = _unread(sheet, self._chosen)
        for row, files in named:
            cells = {
                renamed.get(name, name): cell[:_KEPT_LETTERS]
                for name, cell in row.cells.items()
                if cell and name not in unread
            }
            for file in files:
                self.rows[file].append(Row(row.where, cells))

    def _files(self, sheet: Sheet, row: Row) -> list[str]:
        cell = row.cells.get(sheet.roles["file"], "")
        found = self._find(cell, sheet.name) if cell else []
        if not found:
            reason = f"{row.where} names no audio file in the corpus."
            self._unmatched[sheet.name].append(Skipped(cell or row.where, reason))
        files = [file for file in found if file not in self.aside]
        if len(files) > 1 and len({copies.utterance(self._origin, f) for f in files}) > 1:
            raise CorpusError(
                f"{row.where}: “{cell}” could be {files[0]} or {files[-1]}. Add its folder."
            )
        return files

    def sheets_with(self, columns: Collection[str]) -> set[str]:
        return {name for name, own in self._columns.items() if not own.isdisjoint(columns)}

    def unmatched(self, sheets: Collection[str]) -> list[Skipped]:
        return [
            item for name in self._unmatched if name in sheets for item in self._unmatched[name]
        ]

    def entries(self, roles: Mapping[str, str], labelling: Collection[str]) -> Iterator[Entry]:
        """Each file, or each stretch of it that one of the `labelling` sheets lists, with its rows.

        A row with no times, such as one that names the speaker, holds for all of a file's stretches.
        """
        timed = self.sheets_with([roles["start"], roles["end"]])
        for file, rows in self.rows.items():
            shared = [row for row in rows if row.cells.get(SHEET) not in timed]
            stretches = defaultdict(list)
            for row in rows:
                sheet = row.cells.get(SHEET)
                if sheet in timed and (sheet in labelling or not labelling):
                    stretches[_times(row, roles)].append(row)
            whole = Entry(file, "", rows=shared)
            if not stretches:
                yield whole
            for (start, end), own in stretches.items():
                yield replace(whole, start=start, end=end, rows=shared + own)


def _sheets(root: Path, names: Iterable[str], find: Finder, given: Choices) -> Iterator[Sheet]:
    """Asks about all the unknown encodings at once."""
    undecoded = {}
    for name in names:
        try:
            if sheet := load_sheet(root, name, find, given):
                yield sheet
        except EncodingError as error:
            undecoded[name] = error
    if undecoded:
        samples = {name: error.samples for name, error in undecoded.items()}
        first = next(iter(undecoded.values()))
        raise UnclearLayoutError(f"{first} Or say which it is.", Reading(given, {}, [], samples))


def _unread(sheet: Sheet, chosen: Collection[str]) -> set[str]:
    """The far columns of a very wide sheet, which are measurements, unless a name says otherwise."""
    far = sheet.header[_KEPT_COLUMNS:]
    return {*far} - {*sheet.roles.values(), *dimensions(far), *chosen}


def _times(row: Row, roles: Mapping[str, str]) -> tuple[float, float | None]:
    first, last = (row.cells.get(roles[role], "") for role in ("start", "end"))
    start, end = seconds(first, row.where) or 0, seconds(last, row.where)
    if end is not None and end <= start:
        raise CorpusError(
            f"{row.where} ends at {last}, which is not after its start. Correct the times."
        )
    return start, end
