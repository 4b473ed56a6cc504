"""Rows of text from a CSV, TSV or Excel file. Label sheets and fold files both come through here."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath

from webser.engine.errors import WebserError
from webser.engine.text import tidy
from webser.engine.workbook import WorkbookError, workbook_rows

Row = tuple[int, list[str]]
"""A line number, counted from 1, and that line's cells."""

_WORKBOOKS = (".xlsx", ".xls", ".ods")
SHEET_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_BLANKS = {"na", "n/a", "#n/a", "nan", "null", "-", "\u2013", "\u2014"}
ENCODINGS = {
    "cp1252": "Western European", "cp1250": "Central European", "cp1251": "Cyrillic",
    "cp1253": "Greek", "cp1254": "Turkish", "cp1255": "Hebrew", "cp1256": "Arabic",
    "cp1257": "Baltic", "cp1258": "Vietnamese", "cp874": "Thai", "gbk": "Simplified Chinese",
    "cp950": "Traditional Chinese", "cp932": "Japanese", "cp949": "Korean",
    "mac_roman": "Western European, on a Mac",
}  # fmt: skip
"""Those in which Excel saves a plain CSV. A few labels are too little to tell them apart by."""
_SAMPLE_LETTERS = 30


class SheetError(WebserError):
    """A sheet that cannot be read, or that can be read in more than one way."""


class EncodingError(SheetError):
    """Text that is not Unicode. `samples` has a piece of it as each possible encoding reads it."""

    def __init__(self, name: str, data: bytes, at: int) -> None:
        line = len(data[: at + 1].splitlines())
        super().__init__(
            f"{name}, line {line} is in an encoding that webser cannot be sure of. "
            "Save it as UTF-8 (in Excel, “CSV UTF-8”), or as xlsx."
        )
        self.samples, written = {}, data.splitlines()[line - 1]
        for encoding in ENCODINGS:
            with suppress(UnicodeError):
                text = written.decode(encoding)
                first = next((n for n, letter in enumerate(text) if not letter.isascii()), 0)
                self.samples[encoding] = tidy(text[max(0, first - 10) :][:_SAMPLE_LETTERS])


def read_rows(name: str, data: bytes, encoding: str = "") -> list[Row]:
    """The rows that hold anything, with tidied cells. Placeholders such as N/A become empty.

    Text is Unicode, unless one of `ENCODINGS` is named.
    """
    try:
        is_workbook = PurePath(name).suffix.lower() in _WORKBOOKS
        grid = (
            workbook_rows(data)
            if is_workbook
            else enumerate(_grid(decode_text(name, data, encoding)), 1)
        )
    except (WorkbookError, csv.Error) as error:
        raise SheetError(f"{name} cannot be read ({error}). Save it again as CSV.") from error
    rows = [(line, [_cell(value) for value in cells]) for line, cells in grid]
    return [(line, cells) for line, cells in rows if any(cells)]


def _cell(value: str) -> str:
    text = tidy(value)
    return "" if text.casefold() in _BLANKS else text


def decode_text(name: str, data: bytes, encoding: str = "") -> str:
    if encoding and encoding not in ENCODINGS:
        raise SheetError(f"“{encoding}” is none of these encodings: {', '.join(ENCODINGS)}.")
    try:
        return data.decode(encoding or json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise EncodingError(name, error.object, error.start) from error


def _grid(text: str) -> list[list[str]]:
    grids = [
        list(csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True))
        for mark in "\t;,|"
    ]
    # csv.Sniffer is misled by title rows and decimal commas. The real delimiter is the one that
    # splits the most rows.
    return max(grids, key=lambda grid: sum(len(cells) > 1 for cells in grid))


def header_role(cell: str, roles: Mapping[str, Collection[str]]) -> tuple[str, int] | None:
    """The role that a header names, and its rank among that role's spellings."""
    spelling = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.casefold())
    for role, spellings in roles.items():
        if spelling in spellings:
            return role, list(spellings).index(spelling)
    return None


def find_columns(header: Sequence[str], roles: Mapping[str, Collection[str]]) -> dict[str, int]:
    """Each role's column. A role that two columns claim equally well is left out."""
    claims = [(*found, at) for at, cell in enumerate(header) if (found := header_role(cell, roles))]
    rivals = Counter((role, rank) for role, rank, _ in claims)
    best = {role: (rank, at) for role, rank, at in sorted(claims, reverse=True)}
    return {role: at for role, (rank, at) in best.items() if rivals[role, rank] == 1}


SPEAKER_HEADERS = ("speaker", "speakerid", "spk", "spkid", "actor", "actorid", "speakername",
                   "speakers", "subject", "subjectid", "participant", "participantid",
                   "speakerno", "speakernumber", "talker", "talkerid", "actorno", "person")  # fmt: skip


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text stays text: a spreadsheet would run a cell such as `=1+1`."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for cell in row
        ]
        for row in rows
    )
    return text.getvalue()


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """A whole file. The byte order mark is what makes Excel read UTF-8."""
    return "\ufeff" + csv_lines(rows)
