"""One tar file with an installation's rows and files, and the version of the schema that they fit.

A restore loads the rows at that version and then migrates, just as an old database is upgraded.
"""

import io
import json
import shutil
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import IO, cast

from django.apps import apps
from django.conf import settings
from django.db import transaction

from apps.corpora.models import Clip, Corpus
from apps.corpora.services import delete_clips
from apps.teams.models import Team, User
from webser import schema
from webser.backup.files import Files, files_of
from webser.backup.rows import dump_rows, load_rows
from webser.engine.errors import WebserError
from webser.ids import LastIds, last_ids

_TRIES = 3
_FORMAT = 2
_HEADER, _ROWS = "backup.json", "rows.jsonl"
# Format 1 has no header, and only one version wrote it.
_FORMAT_1_ROWS = "rows-1.jsonl"
_FORMAT_1_VERSION = dict.fromkeys(
    ("teams", "jobs", "corpora", "registry", "experiments", "analysis", "reports"), "0001_initial"
)


def write_backup(file: Path) -> None:
    """Rows are of one moment. If a file of theirs is deleted before it is copied, it starts again."""
    if file.exists():
        raise WebserError(f"{file} already exists. Choose another path.")
    # A fixed name in plain sight, so that what a kill leaves is found, or else written over.
    partial = file.with_name(f"{file.name}.partial")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        for _ in range(_TRIES):
            partial.unlink(missing_ok=True)
            partial.touch(mode=0o600, exist_ok=False)
            if not (missing := _write(partial)):
                partial.replace(file)
                return
    finally:
        partial.unlink(missing_ok=True)
    raise WebserError(
        f"The backup failed: {settings.HOME / missing[0]} is missing. If deletions are under way, "
        "try again. Otherwise put the file back, or delete the clip, model or recording that it is of."
    )


def _write(target: Path) -> list[Path]:
    """Gives the files that the archive should hold and does not."""
    version = schema.newest_version()
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", dir=settings.HOME) as rows,
        tarfile.open(target, "w") as archive,
    ):
        dump_rows(version.keys(), rows)
        rows.seek(0)
        files = files_of(rows)
        try:
            for folder in files.folders:
                if (settings.HOME / folder).exists():
                    archive.add(settings.HOME / folder, folder)
        except FileNotFoundError as error:
            return [Path(error.filename)]
        copied = set(map(Path, archive.getnames()))
        if missing := [path for path in files.required if path not in copied]:
            return missing
        # Last, so that an archive which was cut short cannot pass for a whole one.
        header = {"format": _FORMAT, "migrations": version, "ids": last_ids()}
        _add(archive, _ROWS, cast(IO[bytes], rows.buffer))
        _add(archive, _HEADER, io.BytesIO(json.dumps(header).encode()))
    return []


def _add(archive: tarfile.TarFile, name: str, content: IO[bytes]) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = content.seek(0, io.SEEK_END), 0o600
    content.seek(0)
    archive.addfile(member, content)


def restore_backup(file: Path, *, skip_missing: bool = False) -> None:
    """With `skip_missing`, rows whose files the backup lacks are left out, and it is not refused."""
    if Team.objects.exists() or User.objects.exists() or any(settings.HOME.glob("teams/*")):
        raise WebserError(
            "This installation already holds data. Restore into an empty WEBSER_HOME and database."
        )
    # A fixed name, so that trying again removes what a kill has left.
    folder = settings.HOME / "restoring"
    shutil.rmtree(folder, ignore_errors=True)
    try:
        try:
            with tarfile.open(file) as archive:
                archive.extractall(folder, filter="data")
            rows, version, ids = _contents(folder)
            with rows.open(encoding="utf-8") as lines:
                files = files_of(lines)
        except (tarfile.TarError, EOFError, FileNotFoundError, KeyError, ValueError) as error:
            raise WebserError(f"{file} is not a whole webser backup.") from error
        if (missing := files.missing_from(folder)) and not skip_missing:
            raise WebserError(
                f"{file} lacks {len(missing):,} of its files, such as {missing[0]}. "
                "Use another backup, or pass --skip-missing to restore the rest."
            )
        for stray in set(folder.glob("teams/*/*/*")) - {folder / own for own in files.folders}:
            shutil.rmtree(stray, ignore_errors=True)
        with schema.rewound(version) as models, transaction.atomic():
            load_rows(models, rows, ids)
            if (folder / "teams").exists():
                (folder / "teams").replace(settings.HOME / "teams")
        _delete_rows(files, missing)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _delete_rows(files: Files, missing: list[Path]) -> None:
    doomed = defaultdict(list)
    for path in missing:
        for model, pk in files.required[path]:
            doomed[apps.get_model(model)].append(pk)
    clips = Clip.objects.filter(pk__in=doomed.pop(Clip, []))
    for corpus in list(Corpus.objects.filter(clip__in=clips).distinct()):
        delete_clips(corpus, clips)
    for kind, ids in doomed.items():
        kind._default_manager.filter(pk__in=ids).delete()


def _contents(folder: Path) -> tuple[Path, schema.Version, LastIds | None]:
    """The rows of an unpacked backup, the version that they fit, and its counters if it has them."""
    if (folder / _FORMAT_1_ROWS).exists():
        return folder / _FORMAT_1_ROWS, _FORMAT_1_VERSION, None
    header = json.loads((folder / _HEADER).read_bytes())
    if header["format"] != _FORMAT or not schema.is_known(header["migrations"]):
        raise WebserError("This backup comes from a newer webser. Upgrade, then restore it.")
    return (folder / _ROWS).resolve(strict=True), header["migrations"], header.get("ids")
