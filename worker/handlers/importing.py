"""Importing a corpus. Nothing of it exists for users until all of it does."""

import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from apps.corpora import services
from apps.corpora.models import Corpus
from apps.corpora.previews import outcome, preview
from apps.jobs.lease import Lease
from apps.jobs.models import State
from apps.teams.access import named
from apps.uploads import services as uploads
from webser.engine.corpora.archives import unpack
from webser.engine.corpora.fetch import fetch_ravdess
from webser.engine.corpora.files import MEDIA_SUFFIXES
from webser.engine.corpora.ingest import Sound, ingest
from webser.engine.corpora.records import Choices, LabelError, Listing, UnclearLayoutError
from webser.engine.corpora.survey import survey
from webser.engine.errors import CorpusError
from webser.engine.progress import within


def import_corpus(lease: Lease) -> None:
    job = lease.job
    job.folder.mkdir(parents=True, exist_ok=True)
    for scratch in ("unpacking", "store"):
        shutil.rmtree(job.folder / scratch, ignore_errors=True)
    try:
        root, share = _as_folder(lease)
        if listing := _survey_or_ask(lease, root):
            _ingest(lease, root, listing, share)
    except Exception:
        shutil.rmtree(job.folder, ignore_errors=True)
        raise


def _survey_or_ask(lease: Lease, root: Path) -> Listing | None:
    payload = lease.job.payload
    try:
        listing = survey(root, Choices(**payload["choices"]), services.limits())
    except LabelError as error:
        is_attended = payload.get("preview") or payload.get("answered")
        if not (is_attended or isinstance(error, UnclearLayoutError)):
            raise
        shown = _as_guessed(root, error) if payload.get("preview") else None
        lease.end(State.ASKING, error=str(error), result=preview(error.reading, shown))
        return None
    if not payload.get("preview"):
        return listing
    lease.end(State.ASKING, result=preview(listing.reading, _outcome(listing)))
    return None


def _outcome(listing: Listing) -> dict[str, Any]:
    return outcome(listing.entries, listing.skipped) | {"layout": asdict(listing.layout)}


def _as_guessed(root: Path, error: LabelError) -> dict[str, Any] | None:
    """What the likeliest answer to a question would give."""
    if isinstance(error, UnclearLayoutError):
        with suppress(LabelError):
            return _outcome(survey(root, error.reading.choices, services.limits()))
    return None


def _as_folder(lease: Lease) -> tuple[Path, float]:
    """The corpus as a folder, and the share of the whole job that getting it took."""
    job, fetched = lease.job, 0.0
    unpacking, unpacked = job.folder / "unpacking", job.folder / "unpacked"
    # A preview has unpacked it already.
    if unpacked.is_dir():
        return unpacked, 0
    if job.payload["upload"]:
        source = uploads.still_there(job).folder
        first, *others = source.iterdir()
        if not others and first.is_file() and first.suffix.lower() not in MEDIA_SUFFIXES:
            source = first
    elif job.payload["path"]:
        source = Path(job.payload["path"])
    else:
        source, fetched = job.folder / "ravdess.zip", 0.8
        fetch_ravdess(source, within(lease.progress, 0, fetched))
    if source.is_dir():
        return source, 0
    if not source.is_file():
        raise CorpusError(f"There is nothing at {source}.")
    share = fetched + (1 - fetched) / 4
    unpacking.mkdir()
    unpack(source, unpacking, services.limits(), within(lease.progress, fetched, share))
    return unpacking.rename(unpacked), share


def _ingest(lease: Lease, root: Path, listing: Listing, share: float) -> None:
    job, store = lease.job, lease.job.folder / "store"
    corpus = named(job.team, Corpus, job.payload["name"]) if job.payload["add"] else None
    sounds, skipped = [], listing.skipped
    known, progress = services.copy_keys(corpus), within(lease.progress, share, 1)
    for item in ingest(
        root, listing.entries, store, known=known, limits=services.limits(), progress=progress
    ):
        if isinstance(item, Sound):
            sounds.append(item)
        else:
            skipped.append(item)
    if not sounds:
        why = (
            f" Skipped: {len(skipped):,}, such as “{skipped[-1].file}”. {skipped[-1].reason}"
            if skipped
            else ""
        )
        raise CorpusError(f"None of the files gave a new clip.{why}")
    with lease.finishing():
        corpus = corpus or services.create_corpus(job.team, job.payload["name"], listing.layout)
        services.add_clips(corpus, sounds, store, skipped)
        corpus.choices = asdict(listing.reading.choices)
        corpus.save(update_fields=["choices"])
        job.link = corpus.get_absolute_url()
        job.result = {
            "corpus": corpus.pk,
            "added": len(sounds),
            "skipped": [asdict(item) for item in skipped],
        }
