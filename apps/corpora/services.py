"""Importing corpora and changing their clips."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from apps.corpora import health, merging
from apps.corpora.erasure import clips_deleted, erase_traces
from apps.corpora.models import Clip, Corpus, SkippedFile
from apps.jobs.bulk import create_in_batches
from apps.jobs.models import Job, State
from apps.jobs.services import enqueue, retry
from apps.teams.access import named
from apps.teams.models import Team
from apps.ui.forms import clean_name
from apps.uploads import services as uploads
from apps.uploads.models import Upload
from webser.engine.corpora.ingest import Sound, copy_key, stored_path
from webser.engine.corpora.records import Choices, Layout, Limits, Skipped
from webser.engine.corpora.splits import part_named
from webser.engine.data import clips as engine
from webser.engine.data.speakers import Speaker
from webser.engine.emotions import emotion_name
from webser.engine.errors import CorpusError
from webser.engine.text import loose_key, tidy


def limits() -> Limits:
    return Limits(settings.MAX_UNPACKED_BYTES, settings.MAX_FILES)


def free_name(team: Team, name: str, corpus: Corpus | None = None) -> str:
    """A name as it is stored, unless it is taken by another corpus than this one."""
    name = clean_name(name, "corpus")
    if team.corpus_set.filter(name=name).exclude(pk=corpus.pk if corpus else 0).exists():
        raise CorpusError(f"There is already a corpus named “{name}”. Choose another name.")
    return name


@transaction.atomic
def start_import(
    team: Team,
    source: Upload | Path | None,
    *,
    name: str,
    add: bool = False,
    choices: Choices | None = None,
    preview: bool = False,
) -> Job:
    """Queue an import from an upload, a path on this machine or, with `None`, RAVDESS's makers.

    With `preview`, it waits to have what it understood confirmed, however clear that is.
    """
    name = named(team, Corpus, name).name if add else free_name(team, name)
    if isinstance(source, Upload):
        uploads.seal(source)
    job = enqueue(
        team,
        "import",
        _title(name, add),
        name=name,
        add=add,
        preview=preview,
        upload=source.pk if isinstance(source, Upload) else None,
        path=str(source.resolve()) if isinstance(source, Path) else None,
        choices=asdict(choices or Choices()),
    )
    job.link = reverse("import-layout", args=[team.pk, job.pk])
    job.save(update_fields=["link"])
    return job


def _title(name: str, add: bool) -> str:
    return f"Add clips to {name}" if add else f"Import {name}"


@transaction.atomic
def answer_import(job: Job, choices: Choices, *, name: str = "", preview: bool = False) -> None:
    """Run an import that asked, failed or was cancelled again, on the files that it already has."""
    if job.is_active or job.state == State.DONE:
        raise CorpusError("This import is not waiting for an answer.")
    if name and not job.payload["add"]:
        job.payload["name"] = free_name(job.team, name)
        Job.objects.filter(pk=job.pk).update(title=_title(job.payload["name"], add=False))
    retry(job, choices=asdict(choices), preview=preview, answered=True)


@transaction.atomic
def describe(corpus: Corpus, *, name: str, **terms: str) -> None:
    """Give a corpus its name and its terms."""
    corpus.team.lock()
    name = free_name(corpus.team, name, corpus)
    adding = corpus.team.job_set.filter(kind="import", payload__add=True, payload__name=corpus.name)
    for job in adding.exclude(state=State.DONE):
        job.title, job.payload["name"] = _title(name, add=True), name
        job.save(update_fields=["title", "payload"])
    values = terms | {"name": name}
    for field, value in values.items():
        setattr(corpus, field, value)
    # Runs and results follow the new name by listening to this.
    corpus.save(update_fields=values)


def copy_keys(corpus: Corpus | None) -> list[int]:
    """What `ingest` needs in order to pass over the clips that a corpus already has."""
    rows = corpus.clip_set.values_list("name", "digest") if corpus else []
    return [copy_key(*row) for row in rows]


@transaction.atomic
def create_corpus(team: Team, name: str, layout: Layout) -> Corpus:
    """An empty corpus, for `add_clips` to fill in the same transaction."""
    name = free_name(team, name)
    terms = {"licence": layout.licence, "language": layout.language, "source": layout.source}
    return Corpus.objects.create(team=team, name=name, layout=layout.key, **terms)


@transaction.atomic
def add_clips(
    corpus: Corpus, sounds: Sequence[Sound], store: Path, skipped: Iterable[Skipped] = ()
) -> None:
    """Record ingested sounds, and move their files from `store` into the corpus."""
    spell_emotion = merging.emotion_speller(corpus.clip_set.all())
    spell_speaker = merging.speaker_speller(corpus.clip_set.all())
    merging.merge_terms(corpus, {sound.entry.origin for sound in sounds})
    clips = (
        Clip(
            corpus_id=corpus.pk,
            name=s.name,
            digest=s.digest,
            emotion=spell_emotion(s.entry.emotion),
            speaker=spell_speaker(s.entry.origin, s.entry.speaker),
            origin=s.entry.origin,
            sex=s.entry.sex,
            split=s.entry.split,
            ratings=s.entry.ratings,
            judgements=s.entry.judgements,
            votes=s.entry.votes,
            rows=s.entry.rows,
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
        folder = corpus.folder
        copied = ("digest", "emotion", "name", "sex", "id", "split", "ratings")
        speakers: dict[tuple[str, str], Speaker] = {}
        for row in corpus.clip_set.filter(excluded=False).values("origin", "speaker", *copied):
            public, name = key = row["origin"], row["speaker"]
            origin = public or corpus.name
            if name and key not in speakers:
                speakers[key] = Speaker(origin=origin, name=merging.published_name(*key))
            path, values = stored_path(folder, row["digest"]), {each: row[each] for each in copied}
            clips.append(engine.Clip(path, speaker=speakers.get(key), origin=origin, **values))
    return clips


def spellings_of(corpus: Corpus, name: str) -> list[str]:
    # A public corpus's speakers are numbered, and whoever types 3 for its 03 means that one.
    wanted = loose_key(tidy(name))
    known = corpus.clip_set.order_by().values_list("speaker", flat=True).distinct()
    return [each for each in known if loose_key(each) == wanted]


def clips_of_speaker(corpus: Corpus, name: str) -> QuerySet[Clip]:
    """Under every spelling of their name. A name that matches nobody is refused."""
    if not (spellings := spellings_of(corpus, name)):
        raise CorpusError(f"{corpus} has no speaker “{name}”. Nothing was deleted.")
    return corpus.clip_set.filter(speaker__in=spellings)


@transaction.atomic
def relabel(corpus: Corpus, clips: QuerySet[Clip], emotion: str) -> int:
    """Past results keep the labels that they were scored against."""
    others = corpus.clip_set.exclude(pk__in=clips)
    name = merging.emotion_speller(others)(emotion_name(clean_name(emotion, "emotion")))
    return _change(corpus, clips, emotion=name)


@transaction.atomic
def set_speaker(corpus: Corpus, clips: QuerySet[Clip], speaker: str) -> int:
    """An empty name says that nobody knows who spoke."""
    name = clean_name(speaker, "speaker") if tidy(speaker) else ""
    others = corpus.clip_set.exclude(pk__in=clips).order_by().values_list("speaker", flat=True)
    same = (known for known in others.distinct() if loose_key(known) == loose_key(name))
    return _change(corpus, clips, speaker=next(same, name))


@transaction.atomic
def set_split(corpus: Corpus, clips: QuerySet[Clip], split: str) -> int:
    part = part_named(split) if tidy(split) else ""
    if part is None:
        raise CorpusError(f"“{split}” is no part of a split. Write train, dev or test, or nothing.")
    return _change(corpus, clips, split=part)


@transaction.atomic
def set_excluded(corpus: Corpus, clips: QuerySet[Clip], excluded: bool) -> int:
    return _change(corpus, clips, excluded=excluded)


def _change(corpus: Corpus, clips: QuerySet[Clip], **values: object) -> int:
    count = clips.filter(corpus=corpus).update(**values)
    health.refresh(corpus)
    return count


@transaction.atomic
def delete_clips(corpus: Corpus, clips: QuerySet[Clip]) -> None:
    """Remove clips for good, with their sound and all that was cached from it."""
    doomed = clips.filter(corpus=corpus)
    digests = set(doomed.values_list("digest", flat=True))
    clips_deleted.send(Corpus, corpus=corpus, clips=doomed)
    doomed.delete()
    digests -= set(corpus.clip_set.values_list("digest", flat=True))
    health.refresh(corpus)
    erase_traces(corpus, digests)

    def remove_files() -> None:
        for digest in digests:
            stored_path(corpus.folder, digest).unlink(missing_ok=True)

    transaction.on_commit(remove_files)


def delete_corpus(corpus: Corpus) -> None:
    """Models and results stay, but their clips can no longer be played."""
    corpus.delete()
