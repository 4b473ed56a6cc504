"""Comparing the data folder with the rows that own it."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db.models import Model

from apps.teams.models import Team, TeamOwned
from webser.ids import last_ids

# A folder is made before its row is committed.
_SETTLED_SECONDS = 3_600


def _without_rows(model: type[Model], pattern: str) -> list[Path]:
    folders = [path for path in settings.HOME.glob(pattern) if path.name.isdigit()]
    rows = set(model._default_manager.values_list("pk", flat=True)) if folders else set()
    # An id that this database never gave out is another's: the wrong DATABASE_URL must erase nothing.
    last = last_ids()[model._meta.db_table] if folders else 0
    return [f for f in folders if int(f.name) <= last and int(f.name) not in rows]


def strays() -> Iterator[Path]:
    """The folders that no row owns, such as a crash in the middle of a deletion leaves."""
    yield from _without_rows(Team, "teams/*")
    for model in apps.get_models():
        if issubclass(model, TeamOwned):
            yield from _without_rows(model, f"teams/*/{model._meta.model_name}/*")


def sweep() -> None:
    for folder in strays():
        if folder.stat().st_mtime < time.time() - _SETTLED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
