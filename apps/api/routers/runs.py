"""Training runs, evaluations and their results."""

from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema
from ninja.pagination import paginate

from apps.api.auth import member
from apps.api.schemas import Body, JobOut, Paging
from apps.corpora.models import Corpus
from apps.experiments import services as experiments
from apps.experiments.documents import prediction_rows, result_document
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
    protocol: str = Field(description="speakers, official, corpus, random or seen.")
    test_key: str = Field(description="Only results with the same key and stress may be ranked.")
    stress: str
    rating: str = Field(description="The rating that was tested. Empty for emotions.")
    seed: int | None = Field(description="If its run had several.")
    clips: int
    uar: float | None
    accuracy: float | None
    macro_f1: float | None
    ccc: float | None
    correlation: float | None
    mean_error: float | None


class PredictionsOut(Schema):
    count: int
    items: list[dict[str, Any]]


class RunOut(Schema):
    id: int
    name: str
    recipe: str
    trained_on: str
    split: str
    choices: list[dict[str, Any]] = Field(description="How each set of settings did on validation.")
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
    """Every figure: intervals, the confusion matrix, and scores by class, fold, speaker and sex."""
    return result_document(owned(request.team, Result, pk))


@router.get("/results/{int:pk}/predictions", response=PredictionsOut, tags=["results"])
def predictions(request: TeamRequest, pk: int, page: Query[Paging.Input]) -> Any:
    """What was said of each clip: `truth`, `predicted` and `probabilities`, or `rated` and `estimate`."""
    result = owned(request.team, Result, pk)
    rows = result.prediction_set.order_by("pk")
    items = prediction_rows(result, rows[page.offset : page.offset + page.limit])
    return {"count": rows.count(), "items": list(items)}


@router.post("/models/{int:pk}/evaluate", response=JobOut, auth=member, tags=["models"])
def evaluate(request: TeamRequest, pk: int, body: EvaluationIn) -> Any:
    model, corpus = owned(request.team, Model, pk), named(request.team, Corpus, body.corpus)
    return experiments.start_evaluation(model, corpus, stress=body.stress)
