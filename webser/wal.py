"""SQLite's write-ahead log, which keeps the pages of deleted rows until it is emptied."""

import sqlite3
from contextlib import closing, suppress

from django.db import connection

# Writers wait for as long as this does, and a backup may read for minutes.
_WAIT_SECONDS = 1


def empty_log() -> None:
    """If a reader or a full disk is in the way, a worker's next sweep tries again."""
    if connection.vendor == "sqlite":
        path = connection.settings_dict["NAME"]
        with (
            closing(sqlite3.connect(path, _WAIT_SECONDS)) as own,
            suppress(sqlite3.OperationalError),
        ):
            own.execute("PRAGMA wal_checkpoint(TRUNCATE)")
