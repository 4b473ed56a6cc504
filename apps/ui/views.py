"""The health check."""

from django.db import connection
from django.http import HttpRequest, HttpResponse

from webser.disk import has_room


def health(request: HttpRequest) -> HttpResponse:
    if not has_room():
        return HttpResponse("The disk is full.\n", content_type="text/plain", status=503)
    connection.ensure_connection()
    return HttpResponse("ok\n", content_type="text/plain")
