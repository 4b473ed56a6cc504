"""Receiving large files in slices, so that memory stays flat and a broken upload resumes."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.shortcuts import get_object_or_404
from django.utils import timezone

from apps.jobs.models import ACTIVE, Job, State
from apps.jobs.services import KEEP_LEFTOVERS
from apps.teams.models import Membership
from apps.uploads.models import Upload
from webser.disk import require_room
from webser.engine.corpora.archives import safe_path
from webser.engine.errors import WebserError

SLICE_BYTES = 8 * 2**20
_ABANDONED_AFTER = timedelta(minutes=10)


def begin(membership: Membership, *, size: int, files: int, fingerprint: str = "") -> Upload:
    """A new upload, or the member's unfinished one of the same files."""
    if not 0 <= size <= settings.MAX_UPLOAD_BYTES or not 0 < files <= settings.MAX_FILES:
        raise WebserError(
            f"An upload holds 1 to {settings.MAX_FILES:,} files and at most "
            f"{settings.MAX_UPLOAD_BYTES / 1e9:g} GB. Send it in parts, or use `webser import`."
        )
    same = {"team": membership.team, "user": membership.user, "size": size, "files": files}
    if fingerprint and (
        found := Upload.objects.filter(**same, fingerprint=fingerprint, sealed=False).first()
    ):
        # A backup holds an upload's row without its files.
        if not found.folder.exists():
            Upload.objects.filter(pk=found.pk).update(bytes_received=0, files_received=0)
        return found
    require_room(size)
    return Upload.objects.create(**same, fingerprint=fingerprint)


def mine(membership: Membership, pk: int) -> Upload:
    return get_object_or_404(
        Upload, team=membership.team, user=membership.user, pk=pk, sealed=False
    )


def received(upload: Upload) -> dict[str, int]:
    """The bytes so far of each file, by its path."""
    files = (path for path in sorted(upload.folder.rglob("*")) if path.is_file())
    return {path.relative_to(upload.folder).as_posix(): path.stat().st_size for path in files}


@transaction.atomic
def write_slice(upload: Upload, *, path: str, offset: int, data: bytes) -> None:
    """Add to a file. Sending a slice twice is harmless, and leaving a gap is refused."""
    # Two copies of a slice that arrive together would otherwise both be counted.
    upload = get_object_or_404(Upload.objects.select_for_update(), pk=upload.pk, sealed=False)
    require_room(len(data))
    target = upload.folder / safe_path(path)
    is_new = not target.is_file()
    had = 0 if is_new else target.stat().st_size
    growth = max(0, offset + len(data) - had)
    if not 0 <= offset <= had:
        raise WebserError(f"“{path}” has {had} bytes so far. Continue from there.")
    if (
        upload.bytes_received + growth > upload.size
        or upload.files_received + is_new > upload.files
    ):
        raise WebserError("This is more than the upload announced. Start it again.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb" if is_new else "r+b") as file:
            file.seek(offset)
            file.write(data)
    except OSError as error:
        raise WebserError(f"“{path}” could not be stored: {error.strerror}.") from error
    Upload.objects.filter(pk=upload.pk).update(
        bytes_received=F("bytes_received") + growth,
        files_received=F("files_received") + int(is_new),
        touched=timezone.now(),
    )


def seal(upload: Upload) -> list[Path]:
    """Close a complete upload to further slices, and list its files."""
    sizes = received(upload)
    if (len(sizes), sum(sizes.values())) != (upload.files, upload.size):
        raise WebserError("The upload is not complete. Send the same files again to resume it.")
    # Of two requests that found it open, only one may use it.
    if not Upload.objects.filter(pk=upload.pk, sealed=False).update(
        sealed=True, touched=timezone.now()
    ):
        raise WebserError("That upload has been used already. Send the files again to repeat it.")
    upload.sealed = True
    return [upload.folder / path for path in sizes]


def _read_by(job: Job) -> Upload | None:
    try:
        return job.subject(Upload) if job.payload.get("upload") else None
    except Upload.DoesNotExist:
        return None


def release(job: Job) -> None:
    """Remove the files that a finished or deleted job read. Others' stay, as those may be retried."""
    if not (upload := _read_by(job)):
        return
    readers = job.team.job_set.filter(payload__upload=upload.pk).exclude(state=State.DONE)
    if not readers.exists():
        upload.delete()
    elif path := job.payload.get("path"):
        transaction.on_commit(lambda: (upload.folder / path).unlink(missing_ok=True))


def discard(job: Job) -> None:
    """Remove a job's upload, so that retrying it brings nothing back."""
    if upload := _read_by(job):
        upload.delete()


def discard_abandoned(team_id: int) -> None:
    idle_since = timezone.now() - _ABANDONED_AFTER
    Upload.objects.filter(team=team_id, sealed=False, touched__lt=idle_since).delete()


def still_there(job: Job) -> Upload:
    """The upload that a job is about to read. A backup holds its row, but not its files."""
    if (upload := _read_by(job)) and upload.folder.exists():
        return upload
    raise WebserError("The uploaded files are no longer kept. Upload them again.")


def sweep() -> None:
    """Remove the uploads that have long been abandoned."""
    long_ago = timezone.now() - KEEP_LEFTOVERS
    needed = [job.payload.get("upload") for job in Job.objects.filter(state__in=ACTIVE)]
    Upload.objects.filter(touched__lt=long_ago).exclude(pk__in=filter(None, needed)).delete()
