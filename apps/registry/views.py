"""Listing, choosing, moving and deleting models. A model's own page is among the experiments."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render

from apps.registry import names, services
from apps.registry.models import Model
from apps.teams.access import TeamRequest, member_post, owned, viewer_get
from apps.ui.downloads import ranged
from apps.ui.forms import cleaned
from apps.ui.paging import page_of
from apps.uploads import services as uploads
from apps.uploads.forms import UploadedForm


@viewer_get
def models(request: TeamRequest) -> HttpResponse:
    services.default_model(request.team)
    return render(
        request, "registry/models.html", {"page": page_of(request, request.team.model_set.all())}
    )


@member_post
def import_model(request: TeamRequest) -> HttpResponse:
    upload = uploads.mine(request.membership, cleaned(UploadedForm(request.POST))["upload"])
    return JsonResponse({"next": services.start_import(request.team, upload).get_absolute_url()})


def model_download(request: TeamRequest, model: Model) -> HttpResponseBase:
    return ranged(request, "application/zip", path=model.path, name=f"{model.name}.webser")


@viewer_get
def download(request: TeamRequest, pk: int) -> HttpResponseBase:
    return model_download(request, owned(request.team, Model, pk))


@member_post
def make_default(request: TeamRequest, pk: int) -> HttpResponse:
    model = owned(request.team, Model, pk)
    services.make_default(model)
    messages.success(request, f"{model} now serves wherever no model is named.")
    return redirect(model)


@member_post
def rename(request: TeamRequest, pk: int) -> HttpResponse:
    model = owned(request.team, Model, pk)
    names.rename(model, request.POST.get("name", ""))
    messages.success(request, f"It is now {model}. Programs must call it by that name.")
    return redirect(model)


@member_post
def delete(request: TeamRequest, pk: int) -> HttpResponse:
    messages.success(request, services.delete(owned(request.team, Model, pk)))
    return redirect("models", request.team.pk)
