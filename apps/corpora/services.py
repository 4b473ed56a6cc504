"""Importing corpora and changing their clips."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from apps.corpora import health
from apps.corpora.erasure import erase_traces
from apps.corpora.models import Clip, Corpus, SkippedFile
from apps.jobs.bulk import create_in_batches
from apps.jobs.models import Job
from apps.jobs.services import enqueue
from apps.teams.models import Team
from apps.ui.forms import clean_name
from apps.uploads import services as uploads
from apps.uploads.models import Upload
from webser.engine.corpora.ingest import Sound, copy_key, stored_path
from webser.engine.corpora.records import Choices, Layout, Limits, Skipped
from webser.engine.data import clips as engine
from webser.engine.data.speakers import Speaker
from webser.engine.emotions import emotion_name
from webser.engine.errors import CorpusError
from webser.engine.text import loose_key, tidy


def limits() -> Limits:
    return Limits(settings.MAX_UNPACKED_BYTES, settings.MAX_FILES)


def _refuse_taken(team: Team, name: str) -> None:
    if team.corpus_set.filter(name=name).exists():
        raise CorpusError(
            f"There is already a corpus named “{name}”. Choose another name, or add to it."
        )


@transaction.atomic
def start_import(
    team: Team,
    source: Upload | Path | None,
    *,
    name: str,
    add: bool = False,
    choices: Choices | None = None,
) -> Job:
    """Queue an import from an upload, a path on this machine or, with `None`, RAVDESS's makers."""
    name = clean_name(name, "corpus")
    if not add:
        _refuse_taken(team, name)
    if isinstance(source, Upload):
        uploads.seal(source)
    job = enqueue(
        team,
        "import",
        f"Add clips to {name}" if add else f"Import {name}",
        name=name,
        add=add,
        upload=source.pk if isinstance(source, Upload) else None,
        path=str(source.resolve()) if isinstance(source, Path) else None,
        choices=asdict(choices or Choices()),
    )
    job.link = reverse("import-layout", args=[team.pk, job.pk])
    job.save(update_fields=["link"])
    return job


def copy_keys(corpus: Corpus | None) -> list[int]:
    """What `ingest` needs in order to pass over the clips that a corpus already has."""
    rows = corpus.clip_set.values_list("name", "digest") if corpus else []
    return [copy_key(*row) for row in rows]


@transaction.atomic
def create_corpus(team: Team, name: str, layout: Layout) -> Corpus:
    """An empty corpus, for `add_clips` to fill in the same transaction."""
    _refuse_taken(team, name)
    terms = {"licence": layout.licence, "language": layout.language, "source": layout.source}
    return Corpus.objects.create(team=team, name=name, layout=layout.key, **terms)


@transaction.atomic
def add_clips(
    corpus: Corpus, sounds: Sequence[Sound], store: Path, skipped: Iterable[Skipped] = ()
) -> None:
    """Record ingested sounds, and move their files from `store` into the corpus."""
    clips = (
        Clip(
            corpus_id=corpus.pk,
            name=s.name,
            digest=s.digest,
            emotion=s.entry.emotion,
            speaker=s.entry.speaker,
            sex=s.entry.sex,
            split=s.entry.split,
            ratings=dict(s.entry.ratings),
            seconds=s.seconds,
            fault=s.fault,
            flag=s.fault,
        )
        for s in sounds
    )
    create_in_batches(clips)
    create_in_batches(SkippedFile(corpus=corpus, **asdict(item)) for item in skipped)
    health.refresh(corpus)
    # Last, so that a failure above leaves no files behind.
    corpus.folder.parent.mkdir(parents=True, exist_ok=True)
    if not corpus.folder.exists():
        store.rename(corpus.folder)
        return
    for digest in {sound.digest for sound in sounds}:
        target = stored_path(corpus.folder, digest)
        target.parent.mkdir(exist_ok=True)
        stored_path(store, digest).replace(target)


def engine_clips(corpora: Iterable[Corpus]) -> list[engine.Clip]:
    """The clips that training and evaluation use: all that are not excluded."""
    clips = []
    for corpus in corpora:
        folder, origin = corpus.folder, corpus.origin
        rows = corpus.clip_set.filter(excluded=False).values_list(
            "digest", "emotion", "name", "speaker", "sex", "pk", "split", "ratings"
        )
        speakers = {
            name: Speaker(origin=origin, name=name) for name in {row[3] for row in rows} - {""}
        }
        clips += [
            engine.Clip(
                path=stored_path(folder, digest),
                digest=digest,
                emotion=emotion,
                name=name,
                speaker=speakers.get(speaker),
                sex=sex,
                origin=origin,
                id=pk,
                split=split,
                ratings=ratings,
            )
            for digest, emotion, name, speaker, sex, pk, split, ratings in rows
        ]
    return clips


def clips_of_speaker(corpus: Corpus, name: str) -> QuerySet[Clip]:
    """Under every spelling of their name. A name that matches nobody is refused."""
    # A public corpus's speakers are numbered, and whoever types 3 for its 03 means that one.
    wanted = loose_key(tidy(name))
    known = corpus.clip_set.order_by().values_list("speaker", flat=True).distinct()
    if not (spellings := [each for each in known if loose_key(each) == wanted]):
        raise CorpusError(f"{corpus} has no speaker “{name}”. Nothing was deleted.")
    return corpus.clip_set.filter(speaker__in=spellings)


@transaction.atomic
def relabel(corpus: Corpus, clips: QuerySet[Clip], emotion: str) -> None:
    """Past results keep the labels that they were scored against."""
    clips.filter(corpus=corpus).update(emotion=emotion_name(clean_name(emotion, "emotion")))
    health.refresh(corpus)


@transaction.atomic
def set_excluded(corpus: Corpus, clips: QuerySet[Clip], excluded: bool) -> None:
    clips.filter(corpus=corpus).update(excluded=excluded)
    health.refresh(corpus)


@transaction.atomic
def delete_clips(corpus: Corpus, clips: QuerySet[Clip]) -> None:
    """Remove clips for good, with their sound and all that was cached from it."""
    doomed = clips.filter(corpus=corpus)
    digests = set(doomed.values_list("digest", flat=True))
    doomed.delete()
    digests -= set(corpus.clip_set.values_list("digest", flat=True))
    health.refresh(corpus)
    if digests:
        erase_traces(corpus, digests)

    def remove_files() -> None:
        for digest in digests:
            stored_path(corpus.folder, digest).unlink(missing_ok=True)

    transaction.on_commit(remove_files)


def delete_corpus(corpus: Corpus) -> None:
    """Models and results stay, but their clips can no longer be played."""
    corpus.delete()
