"""Each team's copy of the model that ships with webser, and its replacement by a later one.

A copy is replaced when it is next wanted, so upgrades and restored backups need no step of their own.
"""

import shutil
import zipfile
import zlib
from functools import cache
from pathlib import Path

from django.db import transaction

from apps.jobs.models import ACTIVE
from apps.registry.models import Model
from apps.registry.names import STARTER, free_name, store_name, taken_names
from apps.teams.models import Team
from webser.engine.model import model_file
from webser.engine.model.manifest import Manifest
from webser.engine.storage import atomic


@cache
def _checksum(path: Path) -> str:
    """From the checksums in the zip's own directory, so that none of the weights need be read."""
    with zipfile.ZipFile(path) as archive:
        parts = b"".join(part.CRC.to_bytes(4) for part in archive.infolist())
    return f"{zlib.crc32(parts):08x}"


@cache
def _manifest(path: Path) -> Manifest:
    return model_file.read(path).manifest


def starter(team: Team) -> Model:
    """The team's copy of the model that ships now, made when it is first wanted."""
    copies = team.model_set.filter(is_starter=True)
    current = copies.filter(shipped_checksum=_checksum(model_file.STARTER))
    if model := current.first():
        return model
    with transaction.atomic():
        team.lock()
        if model := current.first():
            return model
        was_default = copies.filter(is_default=True).exists()
        if old := copies.first():
            _retire(old)
        # The admin of release 0.1 let any model take the name.
        if namesake := team.model_set.filter(name=STARTER).first():
            store_name(namesake, free_name(STARTER, taken_names(team)))
        return _copy_shipped(team, is_default=was_default)


def file_to_serve(model: Model) -> Path:
    """The shipped file for any team's copy of it, so that a server holds it in memory only once."""
    is_current = model.shipped_checksum == _checksum(model_file.STARTER)
    return model_file.STARTER if is_current else model.path


def update_starter(team: Team) -> None:
    """Replace the team's starter if another ships now. One that the team has deleted stays away."""
    copies = team.model_set.filter(is_starter=True)
    if copies.exclude(shipped_checksum=_checksum(model_file.STARTER)).exists():
        starter(team)


def _copy_shipped(team: Team, *, is_default: bool) -> Model:
    manifest = _manifest(model_file.STARTER)
    model = Model.objects.create(
        team=team,
        name=STARTER,
        recipe=manifest.recipe,
        manifest=manifest.model_dump(mode="json"),
        is_default=is_default,
        is_starter=True,
        shipped_checksum=_checksum(model_file.STARTER),
    )
    # Not a hard link, through which overwriting the shipped file would change every old copy.
    with atomic(model.path) as scratch:
        shutil.copyfile(model_file.STARTER, scratch)
    return model


def _retire(old: Model) -> None:
    """Keep it as an ordinary model if it was used or renamed. Its release then names it."""
    if old.name == STARTER:
        if not _was_used(old):
            old.delete()
            return
        release = ".".join(old.manifest["versions"]["webser"].split(".")[:2])
        store_name(old, free_name(f"{STARTER}-{release}", taken_names(old.team)))
    old.is_starter = old.is_default = False
    old.save(update_fields=["is_starter", "is_default"])


def _was_used(model: Model) -> bool:
    team = model.team
    jobs = team.job_set.filter(payload__model=model.pk)
    personal = [job.result.get("model") for job in jobs.filter(kind="personalise")]
    return (
        model.result_set.exists()
        or team.recording_set.filter(model_name=model.name).exists()
        or team.model_set.filter(pk__in=personal).exists()
        or jobs.filter(state__in=ACTIVE).exists()
    )
