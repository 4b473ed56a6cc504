import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests import needs, sounds
from tests.installation import Installation, free_port

pytestmark = pytest.mark.slow

MANAGE = [sys.executable, Path(__file__).parents[2] / "manage.py"]


@pytest.fixture(scope="module")
def site(tmp_path_factory, toy_folder):
    site = Installation(tmp_path_factory.mktemp("commands") / "home")
    site.imported = site.json("import", toy_folder, "--name", "toy")
    site.trained = site.json(
        "train", "forest", "--corpus", "toy", "--name", "mine", "--emotions", "sad,happy"
    )
    return site


def test_import_train_and_evaluate_print_their_documents(site):
    assert (
        site.imported.items()
        >= {
            "clips": 24,
            "speakers": 4,
            "emotions": dict.fromkeys(sounds.PITCHES, 8),
            "skipped": [],
        }.items()
    )
    assert (site.trained["clips"], site.trained["protocol"]) == (16, "speakers")
    assert site.trained["uar"] > 0.9
    tested = site.json("evaluate", "mine", "--corpus", "toy")
    assert (tested["accuracy"], tested["protocol"], tested["left_out"]) == (
        1,
        "seen",
        {"neutral": 8},
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", __file__, "--name", "x"], "not a zip or tar archive"),
        (["import", "no-such-folder", "--name", "x"], "does not exist"),
        (["train", "nothing", "--corpus", "toy"], "no recipe “nothing”"),
        (["train", "tree", "--corpus", "toy", "gone"], "no corpus “gone”. This team has: toy"),
        (["evaluate", "mine", "--corpus", "toy", "--team", "Rivals"], "no team “Rivals”"),
        (["analyze", __file__, "--model", "mine"], "not an audio or video file"),
    ],
)
def test_bad_input_ends_in_one_clear_line(site, arguments, message):
    done = site.run(*arguments, "--json", status=2 if "exist" in message else 1)
    assert done.stdout == ""
    assert "Traceback" not in done.stderr
    assert message in done.stderr.splitlines()[-1]


def test_without_a_way_to_the_hub_the_message_gives_the_next_step(site, tmp_path, monkeypatch):
    for name, value in {
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HOME": str(tmp_path),
    }.items():
        monkeypatch.setitem(site.environment, name, value)
    for name in ("HF_HUB_CACHE", "WEBSER_WEIGHTS"):
        monkeypatch.delitem(site.environment, name, raising=False)
    message = site.run("train", "whisper", "--corpus", "toy", status=1).stderr.splitlines()[-1]
    assert "could not be downloaded from Hugging Face" in message
    assert "set WEBSER_WEIGHTS" in message
    assert not list(site.home.glob("pretrained/*.onnx"))


def test_a_port_in_use_is_named(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "Cannot listen" in site.run("serve", "--port", taken.getsockname()[1], status=1).stderr
        )


def test_predict_and_analyze_work_on_a_fresh_installation(install, starter, acted, tmp_path):
    site = install()
    talk = sounds.write(tmp_path / "talk.wav", np.concatenate([acted("angry"), acted("disgust")]))
    speech, noise = site.json(
        "predict",
        sounds.write(tmp_path / "a.wav", acted("angry")),
        needs.data("audio/noise/city.ogg"),
    )
    assert (speech["emotion"], max(speech["probabilities"], key=speech["probabilities"].get)) == (
        "angry",
        "angry",
    )
    assert (noise["emotion"], noise["probabilities"]) == (None, {})
    assert [(s["channel"], s["emotion"]) for s in site.json("analyze", talk)["segments"]] == [
        (0, "angry"),
        (0, "disgust"),
    ]


def test_a_backup_restores_rows_audio_and_models(site, install, tmp_path):
    site.run("backup", tmp_path / "all.tar")
    assert "already holds data" in site.run("restore", tmp_path / "all.tar", status=1).stderr
    restored = install()
    restored.run("restore", tmp_path / "all.tar")
    before, after = (each.json("evaluate", "mine", "--corpus", "toy") for each in (site, restored))
    assert after | {"id": 0} == before | {"id": 0}


def test_manage_py_finds_no_missing_migration_and_a_clean_deployment(site):
    deployed = site.environment | {"WEBSER_URL": "https://webser.example.org"}
    for arguments in (
        ["makemigrations", "--check"],
        ["check", "--deploy", "--fail-level", "WARNING"],
    ):
        assert subprocess.run([*MANAGE, *arguments], env=deployed).returncode == 0
