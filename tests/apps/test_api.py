"""What holds for the whole API, and what an operator's tools see."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models.functions import Now
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from apps.jobs import services
from apps.jobs.lease import Lease
from apps.jobs.models import Job, Worker
from tests import sounds
from tests.apps.helpers import at, finish
from webser.engine.sound.pcm import to_wav


def clip():
    return SimpleUploadedFile("a.wav", to_wav(sounds.hum(), sounds.RATE))


def test_a_field_that_a_route_does_not_take_is_refused(owner):
    refusals = {
        ("query", "modle"): owner.post("/api/predict?modle=a", {"files": clip()}),
        ("form", "keep_audio"): owner.post("/api/predict", {"files": clip(), "keep_audio": "0"}),
        ("file", "more"): owner.post("/api/predict", {"files": clip(), "more": clip()}),
        ("query", "limt"): owner.get("/api/models?limt=1"),
        ("body", "sise"): owner.post("/api/uploads", {"size": 1, "sise": 1}, "application/json"),
    }
    for (place, name), response in refusals.items():
        assert response.status_code == 422
        (problem,) = response.json()["detail"]
        assert (problem["loc"][0], problem["loc"][-1]) == (place, name)
    assert owner.get("/api/models?limit=1&offset=0").status_code == 200
    as_curl_sends = ('{"size": 1}', "application/x-www-form-urlencoded")
    assert owner.post("/api/uploads", *as_curl_sends).status_code == 200


def test_a_call_that_is_sent_twice_makes_one_run(owner, team, corpus):
    asked = {"recipe": "tree", "corpora": ["toy"], "folds": 2}
    first, second = (owner.post("/api/runs", asked, "application/json").json() for _ in "ab")
    assert first["id"] == second["id"] == team.run_set.get().pk


def test_a_job_is_timed_over_all_attempts_and_its_buttons_lead_back(owner, team):
    job = services.enqueue(team, "prepare", "A job", model=0)
    lease = Lease.claim(job.pk)
    lease.row.update(started=Now() - timedelta(seconds=100))
    lease.hand_back()
    address = job.get_absolute_url()
    assert owner.post(f"{address}cancel/", HTTP_REFERER="https://example.org/").url == address
    assert owner.post(f"{address}retry/", HTTP_REFERER=at(team, "runs/")).url == at(team, "runs/")
    assert 99 <= finish(job, "failed").seconds_taken < 160


def test_readiness_knows_when_no_worker_runs():
    def problems():
        response = Client().get("/readyz")
        assert response.status_code == (503 if response.json()["problems"] else 200)
        return len(response.json()["problems"])

    assert (problems(), Client().get("/healthz").status_code) == (2, 200)
    for queue, left in [("default", 1), ("training", 0)]:
        Worker.objects.create(name=queue, queues=queue, seen=Now())
        assert problems() == left
    Worker.objects.update(seen=Now() - timedelta(hours=1))
    assert problems() == 2


def test_metrics_need_the_operators_token(owner, team, settings):
    assert Client().get("/metrics", HTTP_AUTHORIZATION="Bearer ").status_code == 404
    settings.METRICS_TOKEN = "secret"
    assert Client().get("/metrics").status_code == owner.get("/metrics").status_code == 401
    job = services.enqueue(team, "prepare", "A job")
    Job.objects.update(created=Now() - timedelta(hours=1))
    owner.get(f"/api/jobs/{job.pk}")
    text = Client().get("/metrics", HTTP_AUTHORIZATION="Bearer secret").text
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert (values["webser_jobs", "queued"], values["webser_workers", "default"]) == (1, 0)
    assert values["webser_oldest_queued_seconds", "default"] == pytest.approx(3_600, abs=120)
    assert values["webser_request_seconds_count", "api/jobs/<int:pk>", "200"] >= 1
