"""A full disk stops what adds, and frees the room that deleting needs."""

import shutil

import pytest

from apps.corpora.services import start_import
from tests.apps.helpers import JSON, at, finish
from webser import disk


@pytest.fixture
def fill(monkeypatch, settings):
    usage = shutil.disk_usage(settings.HOME)._replace(total=50_000, free=20_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    disk.keep_reserve()
    assert (settings.HOME / "reserve").exists()
    return lambda: monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))


def test_a_full_disk_is_reported_and_the_reserve_given_up(owner, team, toy_folder, settings, fill):
    assert owner.get("/healthz").status_code == 200
    fill()
    owner.get(at(team, "corpora/"))
    assert not (settings.HOME / "reserve").exists()
    assert owner.get("/healthz").status_code == 503
    refusal = owner.post(at(team, "uploads/"), {"size": 1, "count": 1}, **JSON)
    assert "disk is full" in refusal.json()["detail"]
    assert "disk is full" in finish(start_import(team, toy_folder, name="toy"), "failed").error
