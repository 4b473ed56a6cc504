"""What each web process counts of its own work, for Prometheus."""

import time

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from prometheus_client import Counter, Histogram

REQUESTS = Histogram("webser_request_seconds", "Time until a response begins.", ["route", "status"])
LIVE_ANSWERS = Histogram(
    "webser_live_answer_seconds", "Time that live speech waits for its answer.", ["kind"]
)
LIVE_DROPPED = Counter("webser_live_dropped", "Provisional answers left out for lack of time.")


class TimingMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        request.META["webser.began"] = time.monotonic()

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # The pattern and not the path, which may hold a secret and has no end of values.
        route = request.resolver_match.route if request.resolver_match else "other"
        seconds = time.monotonic() - request.META["webser.began"]
        REQUESTS.labels(route, response.status_code).observe(seconds)
        return response
