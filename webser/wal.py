"""Where SQLite keeps deleted rows readable: in its write-ahead log, and in free pages."""

import sqlite3
from contextlib import closing, suppress

from django.db import connection

# Writers wait for as long as this does, and a backup may read for minutes.
_WAIT_SECONDS = 1


def _run(statement: str) -> None:
    if connection.vendor == "sqlite":
        path = connection.settings_dict["NAME"]
        with (
            closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as own,
            suppress(sqlite3.OperationalError),
        ):
            own.execute(statement)


def empty_log() -> None:
    """If a reader or a full disk is in the way, a worker's next sweep tries again."""
    _run("PRAGMA wal_checkpoint(TRUNCATE)")


def drop_free_pages() -> None:
    """They are blanked as rows are deleted, but not in a database that webser 0.1 wrote."""
    _run("VACUUM")
    empty_log()
