"""The installation that webser 0.1.0 left in `fixtures/format-1`, whose README describes it."""

import json
import tarfile
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "fixtures" / "format-1"
BACKUP = FOLDER / "backup.tar.xz"
LOGINS = json.loads((FOLDER / "logins.json").read_text())


@cache
def rows():
    """Every row, as that version's `dumpdata` gave it."""
    with tarfile.open(BACKUP) as archive:
        return [json.loads(line) for line in archive.extractfile("rows-1.jsonl")]


def files(archive_path):
    """The bytes of the teams' files in one of the archives, by path."""
    with tarfile.open(archive_path) as archive:
        return {
            member.name: archive.extractfile(member).read()
            for member in archive
            if member.isfile() and member.name.startswith("teams/")
        }
