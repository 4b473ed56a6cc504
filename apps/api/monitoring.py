"""What an operator's tools ask: whether work can be done, and figures for Prometheus."""

import shutil
from collections.abc import Iterator

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count, F, Max
from django.db.models.functions import Now
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from apps.analysis.models import Seat
from apps.jobs.models import Delivery, Job, State, Worker, lease_horizon
from webser.disk import has_room


def ready(request: HttpRequest) -> HttpResponse:
    """Unlike `/healthz`, it fails while jobs would wait for ever. A GPU is not required."""
    problems = [] if has_room() else ["The disk is full."]
    try:
        served = Worker.count_by_queue()
        problems += [
            f"No worker takes the {q} queue." for q in settings.QUEUES if q not in {*served, "gpu"}
        ]
    except DatabaseError:
        problems.append("The database does not answer.")
    document = {"ready": not problems, "problems": problems}
    return JsonResponse(document, status=503 if problems else 200)


def metrics(request: HttpRequest) -> HttpResponse:
    """They are about every team, so the address exists only once the operator has set a token."""
    if not settings.METRICS_TOKEN:
        raise Http404
    sent = request.headers.get("Authorization", "")
    if not constant_time_compare(sent, f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    text = generate_latest(_Installation()) + generate_latest(REGISTRY)
    return HttpResponse(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Installation(Collector):
    """From the database, so that every web process gives the same."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        states = dict(Job.objects.order_by().values_list("state").annotate(Count("pk")))
        yield _gauge("jobs", "Jobs.", "state", {s: states.get(s, 0) for s in State.values})
        queued = Job.objects.filter(state=State.QUEUED).order_by().values_list("queue")
        waits = dict(queued.annotate(longest=Max(Now() - F("created"))))
        seconds = {q: waits[q].total_seconds() if q in waits else 0 for q in settings.QUEUES}
        yield _gauge("oldest_queued_seconds", "Age of the oldest queued job.", "queue", seconds)
        workers = Worker.count_by_queue()
        yield _gauge(
            "workers", "Running workers.", "queue", {q: workers[q] for q in settings.QUEUES}
        )
        streams = Seat.objects.filter(seen__gt=lease_horizon()).count()
        yield GaugeMetricFamily("webser_live_streams", "Open live streams.", streams)
        due = Delivery.objects.exclude(due=None).count()
        yield GaugeMetricFamily("webser_webhooks_waiting", "Messages yet to be delivered.", due)
        free = shutil.disk_usage(settings.HOME).free
        yield GaugeMetricFamily("webser_disk_free_bytes", "Room in the data folder.", free)


def _gauge(name: str, text: str, label: str, values: dict[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"webser_{name}", text, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
