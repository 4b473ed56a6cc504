"""What every response gets: a content security policy, and a readable form for refused input."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from webser.disk import free_reserve_if_full
from webser.engine.errors import WebserError

# Plotly writes inline styles, and exports pictures through data and blob addresses.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "media-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


class PageMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        free_reserve_if_full()
        # PostgreSQL cannot compare text with a NUL in it, and no real address holds one.
        if "%00" in request.get_full_path():
            raise BadRequest

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, WebserError):
            return None
        if request.headers.get("Accept") == "application/json":
            return JsonResponse({"detail": str(error)}, status=400)
        came_from = request.headers.get("Referer", "")
        if request.method == "POST" and url_has_allowed_host_and_scheme(
            came_from, request.get_host()
        ):
            messages.error(request, str(error))
            return redirect(came_from)
        return render(request, "400.html", {"reason": error}, status=400)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response["Content-Security-Policy"] = _POLICY
        return response
