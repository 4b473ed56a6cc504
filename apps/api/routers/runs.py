"""Training runs, evaluations and their results."""

from datetime import datetime
from typing import Any

from ninja import Field, Router, Schema
from ninja.pagination import paginate

from apps.api.auth import member
from apps.api.schemas import Body, JobOut, Paging
from apps.corpora.models import Corpus
from apps.experiments import services as experiments
from apps.experiments.documents import result_document
from apps.experiments.models import Result, Run
from apps.experiments.spec import RunSpec
from apps.registry.models import Model
from apps.teams.access import TeamRequest, named, owned
from webser.engine.records import Text

router = Router()


class EvaluationIn(Body):
    corpus: Text
    stress: bool = False


class ResultOut(Schema):
    id: int
    model: str = Field(alias="name")
    recipe: str
    trained_on: str
    tested_on: str
    protocol: str = Field(
        description="speakers, corpus, random or seen. Compare scores within one only."
    )
    stress: str
    clips: int
    uar: float
    accuracy: float
    macro_f1: float


class RunOut(Schema):
    id: int
    name: str
    recipe: str
    trained_on: str
    created: datetime
    job: JobOut | None
    results: list[ResultOut]

    @staticmethod
    def resolve_results(run: Run) -> Any:
        return run.result_set.all()


@router.get("/runs", response=list[RunOut], tags=["runs"])
@paginate(Paging)
def list_runs(request: TeamRequest) -> Any:
    return request.team.run_set.select_related("job").prefetch_related("result_set").defer("curves")


@router.post("/runs", response=RunOut, auth=member, tags=["runs"])
def start_run(request: TeamRequest, body: RunSpec) -> Any:
    return experiments.start_run(request.team, body)


@router.get("/runs/{int:pk}", response=RunOut, tags=["runs"])
def run(request: TeamRequest, pk: int) -> Any:
    return owned(request.team, Run, pk)


@router.get("/results", response=list[ResultOut], tags=["results"])
@paginate(Paging)
def list_results(request: TeamRequest) -> Any:
    return request.team.result_set.defer("scores").order_by("-pk")


@router.get("/results/{int:pk}", tags=["results"])
def result(request: TeamRequest, pk: int) -> Any:
    """Every figure: intervals, the confusion matrix, and scores by class, speaker and sex."""
    return result_document(owned(request.team, Result, pk))


@router.post("/models/{int:pk}/evaluate", response=JobOut, auth=member, tags=["models"])
def evaluate(request: TeamRequest, pk: int, body: EvaluationIn) -> Any:
    model, corpus = owned(request.team, Model, pk), named(request.team, Corpus, body.corpus)
    return experiments.start_evaluation(model, corpus, stress=body.stress)
