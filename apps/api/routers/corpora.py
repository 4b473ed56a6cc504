"""Corpora, and importing them."""

from typing import Any

from ninja import Field, Router, Schema

from apps.api.auth import member
from apps.api.schemas import Body, Id, JobOut
from apps.corpora import services as corpora
from apps.corpora.models import Corpus
from apps.teams.access import TeamRequest
from apps.uploads import services as uploads
from webser.engine.corpora.records import Choices
from webser.engine.records import Text

router = Router(tags=["corpora"])


class CorpusIn(Body):
    upload: Id
    name: Text
    add: bool = False
    fields: dict[Text, Text] = Field(
        {}, description="Where the labels are, if the layout is not recognised."
    )
    labels: dict[Text, Text] = Field({}, description="Labels to rename.")
    plain: bool = Field(
        False, description="Take every file as plain speech, which counts as neutral."
    )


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

    @staticmethod
    def resolve_emotions(corpus: Corpus) -> dict[str, int]:
        return dict(corpus.summary["emotions"])


@router.get("/corpora", response=list[CorpusOut])
def list_corpora(request: TeamRequest) -> Any:
    return request.team.corpus_set.all()


@router.post("/corpora", response=JobOut, auth=member)
def import_corpus(request: TeamRequest, body: CorpusIn) -> Any:
    upload = uploads.mine(request.membership, body.upload)
    choices = Choices(body.fields, body.labels, body.plain)
    return corpora.start_import(request.team, upload, name=body.name, add=body.add, choices=choices)
