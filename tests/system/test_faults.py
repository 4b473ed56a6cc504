"""Real processes, killed at bad moments: on the embedded defaults, and on PostgreSQL with Redis."""

import http.client
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from tests.installation import free_port, wait_for
from tests.system.helpers import QUICK, attempt_of, with_corpus

pytestmark = pytest.mark.slow

LEASE = {"WEBSER_LEASE_SECONDS": "6"}


class Redis:
    def __init__(self):
        self.port = free_port()
        self.start()

    def start(self):
        program = shutil.which("redis-server") or pytest.skip("needs redis-server on PATH")
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen([program, *options], stdout=subprocess.DEVNULL)

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def cluster(install, postgres_url):
    """A web process and two workers of their own, on PostgreSQL and Redis."""
    redis = Redis()
    site = install(DATABASE_URL=postgres_url, REDIS_URL=f"redis://127.0.0.1:{redis.port}", **LEASE)
    with site:
        site.redis = redis
        site.make_owner().serve("--no-workers")
        site.start("worker"), site.start("worker")
        yield site
    redis.kill()


@pytest.fixture
def embedded(install):
    return install(**LEASE).make_owner().serve()


@pytest.fixture(params=["embedded", "cluster"])
def site(request, toy_folder, tmp_path):
    return with_corpus(request.getfixturevalue(request.param), toy_folder, tmp_path)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_training_outlives_its_process_its_worker_and_a_repeated_message(site):
    run = site.api("runs", QUICK | {"recipe": "pca-dnn", "settings": {"epochs": 60}})
    site.job_when(run["job"], lambda job: job["stage"].startswith("Fold 2"))
    attempt_of(site).kill()
    site.job_when(run["job"], lambda job: not job["stage"].startswith("Fold 2"))
    resumed = site.job_when(run["job"], lambda job: "Epoch" in job["stage"])
    assert not resumed["stage"].startswith("Fold 1")

    orphan = attempt_of(site)
    orphan.parent().kill()
    wait_for(lambda: is_gone(orphan), 10)
    site.python(
        f"from webser.celery import *\napp.send_task(RUN_JOB, [{run['job']['id']}], queue='training')"
    )
    assert site.ended(run["job"])["state"] == "done"
    assert len(site.api(f"runs/{run['id']}")["results"]) == 1
    assert {model["name"] for model in site.api("models")["items"]} == {"starter", "pca-dnn"}


def test_cancel_ends_the_process_and_other_jobs_do_not_wait_for_training(
    embedded, toy_folder, tmp_path
):
    site = with_corpus(embedded, toy_folder, tmp_path)
    job = site.api("runs", QUICK | {"recipe": "pca-dnn", "settings": {"epochs": 10_000}})["job"]
    site.job_when(job, lambda job: job["state"] == "running")
    process = wait_for(lambda: attempt_of(site))
    other = site.api("corpora", {"upload": site.upload(tmp_path / "toy.zip"), "name": "other"})
    assert site.ended(other)["state"] == "done"
    assert site.api(f"jobs/{job['id']}/cancel", b"")["state"] == "running"
    assert site.ended(job)["state"] == "cancelled"
    assert is_gone(process)


def test_a_job_finishes_after_the_web_process_is_killed(embedded, toy_folder, tmp_path):
    site = with_corpus(embedded, toy_folder, tmp_path)
    job = site.api("runs", QUICK)["job"]
    wait_for(lambda: attempt_of(site), every=0.01)
    family = psutil.Process(site.server.pid).children(recursive=True)
    site.server.kill()
    wait_for(lambda: all(map(is_gone, family)), 20)
    assert site.serve().ended(job)["state"] == "done"
    assert site.api("results")["count"] == 1


def test_a_job_queued_while_redis_is_down_runs_once_it_is_back(cluster, toy_folder, tmp_path):
    site = with_corpus(cluster, toy_folder, tmp_path)
    site.redis.kill()
    job = site.api("runs", QUICK)["job"]
    time.sleep(1)
    assert site.api(f"jobs/{job['id']}")["state"] == "queued"
    site.redis.start()
    assert site.ended(job)["state"] == "done"


def test_a_backup_moves_an_installation_to_postgresql(install, cluster, toy_folder, tmp_path):
    laptop = install().make_owner()
    laptop.run("import", toy_folder, "--name", "toy")
    laptop.run("train", "tree", "--corpus", "toy")
    laptop.run("backup", tmp_path / "all.tar")
    cluster.python(
        "from apps.teams.models import *\nTeam.objects.all().delete(); User.objects.all().delete()"
    )
    cluster.run("restore", tmp_path / "all.tar")
    cluster.token = laptop.token
    assert cluster.ended(cluster.api("runs", QUICK)["job"])["state"] == "done"
    first, second = cluster.api("results")["items"]
    assert (first["model"], second["model"], first["clips"]) == ("tree-2", "tree", 24)


@pytest.mark.parametrize("framing", ["Content-Length: 1000000000", "Transfer-Encoding: chunked"])
def test_a_gigabyte_body_is_refused_early(install, framing):
    site = install().serve("--no-workers")
    server, block = psutil.Process(site.server.pid), b"100000\r\n" + bytes(2**20) + b"\r\n"
    before, sent = server.memory_info().rss, 0
    with socket.create_connection(("127.0.0.1", site.port), timeout=30) as client:
        head = (
            "POST /sign-in/ HTTP/1.1\r\nHost: localhost\r\n"
            f"Content-Type: multipart/form-data; boundary=x\r\n{framing}\r\n\r\n"
        )
        client.sendall(head.encode())
        with suppress(ConnectionError):
            for sent in range(1_000):  # noqa: B007
                client.sendall(block)
        response = http.client.HTTPResponse(client)
        response.begin()
    assert response.status == 413
    assert sent < 100
    assert server.memory_info().rss - before < 60e6
    assert site._is_up()
