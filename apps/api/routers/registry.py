"""A team's models."""

from typing import Any

from django.http import HttpResponseBase
from ninja import Router, Schema
from ninja.pagination import paginate

from apps.api.schemas import Paging
from apps.registry import services as registry
from apps.registry.models import Model
from apps.registry.views import model_download
from apps.teams.access import TeamRequest, owned

router = Router(tags=["models"])


class ModelOut(Schema):
    id: int
    name: str
    recipe: str
    is_default: bool
    labels: list[str]
    trained_on: str

    @staticmethod
    def resolve_labels(model: Model) -> list[str]:
        return list(model.manifest["labels"])


@router.get("/models", response=list[ModelOut])
@paginate(Paging)
def list_models(request: TeamRequest) -> Any:
    registry.default_model(request.team)
    return request.team.model_set.all()


@router.get("/models/{int:pk}/file")
def download_model(request: TeamRequest, pk: int) -> HttpResponseBase:
    return model_download(request, owned(request.team, Model, pk))
