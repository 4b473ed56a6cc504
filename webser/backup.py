"""One tar file with an installation's rows and files. It restores into SQLite or PostgreSQL alike."""

import tarfile
import tempfile
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction

from apps.teams.models import Team, User
from webser.engine.errors import WebserError
from webser.engine.storage import atomic

_ROWS = "rows-1.jsonl"
_APPS = ("teams", "jobs", "corpora", "registry", "experiments", "analysis", "reports")


def _dump(path: Path) -> None:
    """All rows as of one moment, without holding up a running server."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        call_command(
            "dumpdata", *_APPS, format="jsonl", natural_foreign=True, output=path, verbosity=0
        )


def write_backup(file: Path) -> None:
    if file.exists():
        raise WebserError(f"{file} already exists. Choose another path.")
    with tempfile.TemporaryDirectory(dir=settings.HOME) as folder, atomic(file) as scratch:
        scratch.touch(mode=0o600)
        _dump(Path(folder) / _ROWS)
        with tarfile.open(scratch, "w") as archive:
            archive.add(Path(folder) / _ROWS, _ROWS)
            # Jobs' scratch files and unfinished uploads change by the second, and can be made again.
            for path in sorted(settings.HOME.glob("teams/*/*/*")):
                if path.parent.name not in ("job", "upload"):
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
                archive.getmember(_ROWS)
                archive.extractall(folder, filter="data")
        except (tarfile.TarError, KeyError, EOFError) as error:
            raise WebserError(f"{file} is not a whole webser backup.") from error
        with transaction.atomic():
            call_command("loaddata", folder / _ROWS, verbosity=0)
            if (folder / "teams").exists():
                (folder / "teams").replace(settings.HOME / "teams")
