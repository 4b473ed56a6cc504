"""The API's routes. Each checks its input and calls the service that the pages call."""

import threading
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from ninja import File, NinjaAPI, Swagger, UploadedFile
from ninja.errors import HttpError
from ninja.pagination import paginate

from apps.analysis import services as analysis
from apps.analysis.models import Recording
from apps.api import schemas as s
from apps.api.auth import member, viewer
from apps.corpora import services as corpora
from apps.corpora.models import Corpus
from apps.experiments import services as experiments
from apps.experiments.documents import result_document
from apps.experiments.models import Result, Run
from apps.experiments.spec import RunSpec
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.registry import services as registry
from apps.registry.models import Model
from apps.registry.views import model_download
from apps.teams.access import TeamRequest, named, owned
from apps.uploads import services as uploads
from webser.engine.corpora.records import Choices
from webser.engine.errors import WebserError
from webser.engine.model.answer import FileAnswer
from webser.engine.model.classifier import describe_clip
from webser.engine.parallel import core_count, thread_map

# Each request has a thread of its own, and each clip takes a core and up to 100 MB.
_PREDICTING = threading.Semaphore(core_count())


class OfflineDocs(Swagger):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        return render(request, "api/docs.html")


api = NinjaAPI(
    title="webser",
    version="1",
    description="Make a token on your team's page, and send it as `Authorization: Bearer TOKEN`.",
    auth=viewer,
    docs=OfflineDocs(),
    urls_namespace="api",
)


def refused(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(
        request, {"detail": str(error)}, status=400 if isinstance(error, WebserError) else 403
    )


api.add_exception_handler(WebserError, refused)
api.add_exception_handler(PermissionDenied, refused)


@api.post("/predict", response=list[FileAnswer], tags=["speech"])
def predict(request: TeamRequest, files: File[list[UploadedFile]], model: str = "") -> Any:
    """The emotion of each clip, for up to 16 MB of clips at a time. Nothing is kept."""
    chosen = registry.choose(request.team, model)
    classifier = registry.classifier_of(chosen)
    if not classifier.pipeline.front_end.ready():
        job = registry.start_preparing(chosen)
        raise HttpError(
            503,
            f"The model's encoder is being fetched by job {job.pk}. Try again when that is done.",
        )

    def describe(file: UploadedFile) -> FileAnswer:
        with _PREDICTING:
            return describe_clip(classifier, str(file.name), file)

    return list((thread_map if len(files) > 1 else map)(describe, files))


@api.post("/recordings", response=list[s.RecordingOut], auth=member, tags=["speech"])
def analyze(request: TeamRequest, body: s.AnalysisIn) -> Any:
    """Queue a timeline for each file of an upload."""
    model = registry.choose(request.team, body.model)
    upload = uploads.mine(request.membership, body.upload)
    return analysis.start_analyses(model, upload, **body.dict(exclude={"model", "upload"}))


@api.get("/recordings/{int:pk}", response=s.RecordingOut, tags=["speech"])
def recording(request: TeamRequest, pk: int) -> Any:
    return owned(request.team, Recording, pk)


@api.post("/uploads", response=s.UploadOut, auth=member, tags=["uploads"])
def begin_upload(request: TeamRequest, body: s.UploadIn) -> Any:
    upload = uploads.begin(request.membership, **body.dict())
    return {"id": upload.pk, "received": uploads.received(upload)}


_RAW = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}


@api.put("/uploads/{int:pk}", auth=member, tags=["uploads"], openapi_extra=_RAW)
def upload_slice(request: TeamRequest, pk: int, path: str, offset: int = 0) -> Any:
    """Send up to 16 MB of the file at `path`, from byte `offset` on."""
    uploads.write_slice(
        uploads.mine(request.membership, pk), path=path, offset=offset, data=request.body
    )
    return {}


@api.get("/corpora", response=list[s.CorpusOut], tags=["corpora"])
def list_corpora(request: TeamRequest) -> Any:
    return request.team.corpus_set.all()


@api.post("/corpora", response=s.JobOut, auth=member, tags=["corpora"])
def import_corpus(request: TeamRequest, body: s.CorpusIn) -> Any:
    upload = uploads.mine(request.membership, body.upload)
    choices = Choices(body.fields, body.labels, body.plain)
    return corpora.start_import(request.team, upload, name=body.name, add=body.add, choices=choices)


@api.get("/runs", response=list[s.RunOut], tags=["runs"])
@paginate(s.Paging)
def list_runs(request: TeamRequest) -> Any:
    return request.team.run_set.select_related("job").prefetch_related("result_set").defer("curves")


@api.post("/runs", response=s.RunOut, auth=member, tags=["runs"])
def start_run(request: TeamRequest, body: RunSpec) -> Any:
    return experiments.start_run(request.team, body)


@api.get("/runs/{int:pk}", response=s.RunOut, tags=["runs"])
def run(request: TeamRequest, pk: int) -> Any:
    return owned(request.team, Run, pk)


@api.get("/results", response=list[s.ResultOut], tags=["results"])
@paginate(s.Paging)
def list_results(request: TeamRequest) -> Any:
    return request.team.result_set.defer("scores").order_by("-pk")


@api.get("/results/{int:pk}", tags=["results"])
def result(request: TeamRequest, pk: int) -> Any:
    """Every figure: intervals, the confusion matrix, and scores by class, speaker and sex."""
    return result_document(owned(request.team, Result, pk))


@api.get("/models", response=list[s.ModelOut], tags=["models"])
@paginate(s.Paging)
def list_models(request: TeamRequest) -> Any:
    registry.default_model(request.team)
    return request.team.model_set.all()


@api.get("/models/{int:pk}/file", tags=["models"])
def download_model(request: TeamRequest, pk: int) -> HttpResponseBase:
    return model_download(request, owned(request.team, Model, pk))


@api.post("/models/{int:pk}/evaluate", response=s.JobOut, auth=member, tags=["models"])
def evaluate(request: TeamRequest, pk: int, body: s.EvaluationIn) -> Any:
    model, corpus = owned(request.team, Model, pk), named(request.team, Corpus, body.corpus)
    return experiments.start_evaluation(model, corpus, stress=body.stress)


@api.get("/jobs/{int:pk}", response=s.JobOut, tags=["jobs"])
def job(request: TeamRequest, pk: int) -> Any:
    return owned(request.team, Job, pk)


@api.post("/jobs/{int:pk}/cancel", response=s.JobOut, auth=member, tags=["jobs"])
def cancel_job(request: TeamRequest, pk: int) -> Any:
    jobs.cancel(owned(request.team, Job, pk))
    return owned(request.team, Job, pk)
