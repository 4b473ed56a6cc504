import errno
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.corpora.services import delete_corpus
from apps.experiments.services import start_run
from apps.experiments.spec import RunSpec
from apps.jobs import services
from apps.jobs.lease import Lease, LeaseLost
from apps.jobs.models import Job, Worker
from tests.apps.helpers import finish

LONG_AGO = timezone.now() - timedelta(days=9)


@pytest.fixture
def job(team):
    return services.enqueue(team, "prepare", "A job")


def state(job):
    job.refresh_from_db()
    return job.state


def test_a_job_is_claimed_once_however_often_its_message_comes(job):
    assert [Lease.claim(job.pk) is not None for _ in range(3)] == [True, False, False]


def test_an_attempt_that_was_taken_over_can_write_nothing(job, team):
    old = Lease.claim(job.pk)
    Job.objects.update(heartbeat=LONG_AGO)
    services.reconcile()
    new = Lease.claim(job.pk)
    with pytest.raises(LeaseLost), old.finishing():
        team.report_set.create(title="twice")
    with new.finishing():
        team.report_set.create(title="once")
    assert (state(job), team.report_set.get().title) == ("done", "once")


def test_a_job_that_keeps_crashing_fails_and_can_be_retried(job):
    states = []
    for _ in range(3):
        services.crashed(Lease.claim(job.pk).row, "It crashed.")
        states.append(state(job))
    assert (states, job.error) == (["queued", "queued", "failed"], "It crashed.")
    services.retry(job)
    assert (state(job), job.error) == ("queued", "")


def test_cancel_ends_a_waiting_job_and_stops_a_running_one(job):
    services.cancel(job)
    assert state(job) == "cancelled"
    services.retry(job)
    lease = Lease.claim(job.pk)
    services.cancel(job)
    with pytest.raises(LeaseLost):
        lease.progress("Working", 0.5)


def test_a_lost_message_is_sent_again(job):
    Worker.objects.create(name="w", queues="default", seen=timezone.now())
    Job.objects.update(sent=LONG_AGO)
    services.reconcile()
    assert Job.objects.get().sent > LONG_AGO


def test_time_left_follows_the_pace_and_not_a_quick_start(job, monkeypatch):
    lease = Lease.claim(job.pk)
    for second in range(11):
        monkeypatch.setattr("apps.jobs.lease.time.monotonic", lambda now=second: now)
        lease.progress("Working", min(second / 8, 0.5 + second / 100))
    monkeypatch.undo()
    assert Job.objects.get().seconds_left == pytest.approx(40)


def test_the_page_says_when_no_worker_is_running(job, owner):
    assert "No worker is running" in owner.get(job.get_absolute_url()).text
    Worker.objects.create(name="w", queues="default,training", seen=timezone.now())
    assert "No worker" not in owner.get(job.get_absolute_url()).text
    Job.objects.update(queue="gpu")
    assert "No worker with a GPU is running" in owner.get(job.get_absolute_url()).text


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(errno.ENOSPC, "full"), "disk is full"),
        (MemoryError(), "out of memory"),
        (KeyError("secret"), "unexpected KeyError"),
    ],
)
def test_a_failure_while_saving_leaves_no_model_and_no_result(
    team, corpus, monkeypatch, error, message
):
    def fail(*_, **__):
        raise error

    run = start_run(team, RunSpec(recipe="tree", corpora=["toy"]))
    monkeypatch.setattr("worker.handlers.experiments.store_result", fail)
    assert message in finish(run.job, "failed").error
    assert not team.model_set.exists()
    assert not team.result_set.exists()
    assert not list(team.folder.glob("model/*/*"))


def test_a_corpus_deleted_mid_run_fails_the_run(team, corpus, monkeypatch):
    run = start_run(team, RunSpec(recipe="tree", corpora=["toy"]))
    monkeypatch.setattr(
        Lease,
        "progress",
        lambda _, stage, __: "Final model: Fitting" in stage and delete_corpus(corpus),
    )
    assert "“toy” was deleted" in finish(run.job, "failed").error
    assert not team.model_set.exists()


@pytest.mark.parametrize("hours", [-1, 1])
def test_a_lease_does_not_depend_on_any_hosts_clock(job, monkeypatch, hours):
    true = timezone.now
    lease = Lease.claim(job.pk)
    monkeypatch.setattr(timezone, "now", lambda: true() + timedelta(hours=hours))
    services.take_back()
    lease.beat()
    monkeypatch.undo()
    services.take_back()
    assert state(job) == "running"
