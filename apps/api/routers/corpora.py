"""Corpora, and importing them."""

from typing import Any

from ninja import Field, Router, Schema

from apps.api.auth import member
from apps.api.schemas import Body, Id, JobOut
from apps.corpora import services as corpora
from apps.corpora.models import Corpus
from apps.jobs.models import Job
from apps.teams.access import TeamRequest, owned
from apps.uploads import services as uploads
from webser.engine.corpora.records import Choices
from webser.engine.records import Text

router = Router(tags=["corpora"])


class ChoicesIn(Body):
    fields: dict[Text, Text] = Field(
        {}, description="Where the labels are, by role, if the layout is not recognised."
    )
    labels: dict[Text, Text] = Field({}, description="Labels to rename.")
    ratings: list[Text] | None = Field(
        None, description="The fields that hold ratings. By default, a sheet's numeric columns."
    )
    encodings: dict[Text, Text] = Field(
        {}, description="For sheets that are not Unicode, by their paths, such as `cp1252`."
    )
    plain: bool = Field(
        False, description="Take every file as plain speech, which counts as neutral."
    )
    preview: bool = Field(
        False, description="Stop in the state `asking`, with what was understood as the `result`."
    )

    def choices(self) -> Choices:
        return Choices(self.fields, self.labels, self.plain, self.ratings, self.encodings)


class CorpusIn(ChoicesIn):
    upload: Id
    name: Text
    add: bool = False


class CorpusOut(Schema):
    id: int
    name: str
    licence: str
    language: str
    source: str
    clips: int = Field(alias="summary.clips")
    speakers: int = Field(alias="summary.speakers")
    warnings: list[str] = Field(alias="summary.warnings")
    emotions: dict[str, int]
    splits: dict[str, int] = Field(description="The clips in each part of the official split.")
    ratings: list[str]

    @staticmethod
    def resolve_splits(corpus: Corpus) -> dict[str, int]:
        return dict(corpus.summary["splits"])

    @staticmethod
    def resolve_ratings(corpus: Corpus) -> list[str]:
        return [rating["name"] for rating in corpus.summary["ratings"]]

    @staticmethod
    def resolve_emotions(corpus: Corpus) -> dict[str, int]:
        return dict(corpus.summary["emotions"])


@router.get("/corpora", response=list[CorpusOut])
def list_corpora(request: TeamRequest) -> Any:
    return request.team.corpus_set.all()


@router.post("/corpora", response=JobOut, auth=member)
def import_corpus(request: TeamRequest, body: CorpusIn) -> Any:
    upload = uploads.mine(request.membership, body.upload)
    options = body.model_dump(include={"name", "add", "preview"})
    return corpora.start_import(request.team, upload, choices=body.choices(), **options)


@router.post("/corpora/imports/{int:pk}", response=JobOut, auth=member)
def answer_import(request: TeamRequest, pk: int, body: ChoicesIn) -> Any:
    """Run an import job that is `asking`, or has failed, again with these choices."""
    job = owned(request.team, Job.objects.filter(kind="import"), pk)
    corpora.answer_import(job, body.choices(), preview=body.preview)
    return owned(request.team, Job, pk)
