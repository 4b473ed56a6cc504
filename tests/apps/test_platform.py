import sys
import threading
from types import SimpleNamespace

import pytest

from apps.jobs import services
from webser import cli


def test_windows_is_refused_with_a_way_forward(monkeypatch, capsys):
    monkeypatch.setattr(cli, "sys", SimpleNamespace(platform="win32", exit=sys.exit))
    monkeypatch.setattr(sys, "argv", ["webser", "--help"])
    with pytest.raises(SystemExit, match="1"):
        cli.main()
    assert "WSL" in capsys.readouterr().err


def test_a_broker_that_hangs_holds_up_no_caller(team, monkeypatch):
    called, returned, waited = threading.Event(), threading.Event(), []

    def hang(*_, **__):
        waited.append(returned.wait(60))
        called.set()

    monkeypatch.setattr("webser.celery.app.send_task", hang)
    services.enqueue(team, "prepare", "A job")
    returned.set()
    assert called.wait(60)
    assert all(waited)
