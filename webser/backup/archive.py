"""One tar file with an installation's rows and files, and the version of the schema that they fit.

A restore loads the rows at that version and then migrates, just as an old database is upgraded.
"""

import json
import tarfile
import tempfile
from pathlib import Path

from django.conf import settings
from django.db import transaction

from apps.teams.models import Team, User
from webser import schema
from webser.backup.rows import dump_rows, load_rows
from webser.engine.errors import WebserError
from webser.engine.storage import atomic
from webser.ids import LastIds, last_ids

_FORMAT = 2
_HEADER, _ROWS = "backup.json", "rows.jsonl"
# Format 1 has no header, and only one version wrote it.
_FORMAT_1_ROWS = "rows-1.jsonl"
_FORMAT_1_VERSION = dict.fromkeys(
    ("teams", "jobs", "corpora", "registry", "experiments", "analysis", "reports"), "0001_initial"
)


def write_backup(file: Path) -> None:
    if file.exists():
        raise WebserError(f"{file} already exists. Choose another path.")
    with tempfile.TemporaryDirectory(dir=settings.HOME) as name, atomic(file) as scratch:
        scratch.touch(mode=0o600)
        folder, version = Path(name), schema.newest_version()
        dump_rows(version.keys(), folder / _ROWS)
        header = {"format": _FORMAT, "migrations": version, "ids": last_ids()}
        (folder / _HEADER).write_text(json.dumps(header))
        with tarfile.open(scratch, "w") as archive:
            for part in (_HEADER, _ROWS):
                archive.add(folder / part, part)
            # Jobs' scratch files and unfinished uploads change by the second, and can be made again.
            for path in sorted(settings.HOME.glob("teams/*/*/*")):
                if path.parent.name not in ("job", "upload", "features"):
                    archive.add(path, path.relative_to(settings.HOME))


def restore_backup(file: Path) -> None:
    if Team.objects.exists() or User.objects.exists() or any(settings.HOME.glob("teams/*")):
        raise WebserError(
            "This installation already holds data. Restore into an empty WEBSER_HOME and database."
        )
    with tempfile.TemporaryDirectory(dir=settings.HOME) as scratch:
        folder = Path(scratch)
        try:
            with tarfile.open(file) as archive:
                archive.extractall(folder, filter="data")
            rows, version, ids = _contents(folder)
        except (tarfile.TarError, EOFError, FileNotFoundError, KeyError, ValueError) as error:
            raise WebserError(f"{file} is not a whole webser backup.") from error
        with schema.rewound(version) as models, transaction.atomic():
            load_rows(models, rows, ids)
            if (folder / "teams").exists():
                (folder / "teams").replace(settings.HOME / "teams")


def _contents(folder: Path) -> tuple[Path, schema.Version, LastIds | None]:
    """The rows of an unpacked backup, the version that they fit, and its counters if it has them."""
    if (folder / _FORMAT_1_ROWS).exists():
        return folder / _FORMAT_1_ROWS, _FORMAT_1_VERSION, None
    header = json.loads((folder / _HEADER).read_bytes())
    if header["format"] != _FORMAT or not schema.is_known(header["migrations"]):
        raise WebserError("This backup comes from a newer webser. Upgrade, then restore it.")
    return (folder / _ROWS).resolve(strict=True), header["migrations"], header.get("ids")
