"""The API: its routers, its page, and how it refuses."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI, Swagger

from apps.api.auth import viewer
from apps.api.fields import refusing_unknown_fields
from apps.api.routers import corpora, jobs, predictions, recordings, registry, runs, uploads
from apps.teams.access import once_per_call
from webser.engine.errors import WebserError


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
api.add_decorator(once_per_call, mode="view")
api.add_decorator(refusing_unknown_fields)

for topic in (predictions, recordings, uploads, corpora, runs, registry, jobs):
    api.add_router("", topic.router)
