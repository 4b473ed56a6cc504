"""Jobs that cannot finish, in real processes: each says why and leaves no model."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from tests.installation import WEBSER, wait_for
from tests.system.helpers import QUICK, attempt_of, with_corpus
from webser.engine.data import cache

pytestmark = pytest.mark.slow

ON_A_SMALL_DISK = """
mount -t tmpfs -o size=8m tmpfs "$WEBSER_HOME"
"$0" import "$1" --name toy
mount -o "remount,size=$(($(du -sk "$WEBSER_HOME" | cut -f1) + $2))k" "$WEBSER_HOME"
"$0" train pca-dnn --corpus toy --protocol random --set epochs=1
echo "status $?, models: $(find "$WEBSER_HOME" -name '*.webser' -o -name '*.part' | wc -l)"
mount -o remount,size=64m "$WEBSER_HOME"
"$0" train tree --corpus toy
"""


@pytest.fixture
def site(install, toy_folder, tmp_path):
    return with_corpus(install().make_owner().serve(), toy_folder, tmp_path)


def failure(site, job):
    ended = site.ended(job)
    assert ended["state"] == "failed"
    assert not list(site.home.glob("teams/*/model/*/*"))
    return ended["error"]


@pytest.mark.parametrize("free_kilobytes", [60, 1_500])
def test_a_full_disk(install, toy_folder, free_kilobytes):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*own_mounts, "true"]).returncode:
        pytest.skip("needs unshare, to mount a small disk")
    done = subprocess.run(
        [*own_mounts, "sh", "-c", ON_A_SMALL_DISK, WEBSER, toy_folder, str(free_kilobytes)],
        env=install().environment,
        capture_output=True,
        text=True,
    )
    assert "disk is full" in done.stderr
    assert "Traceback" not in done.stderr
    assert "status 1, models: 0" in done.stdout
    assert "UAR" in done.stdout


def test_a_job_that_the_kernel_kills_every_time(site):
    job = site.api("runs", QUICK | {"recipe": "pca-dnn", "settings": {"epochs": 10_000}})["job"]

    def killed_for_good():
        if process := attempt_of(site):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return site.api(f"jobs/{job['id']}")["state"] == "failed"

    wait_for(killed_for_good)
    assert "lack of memory" in failure(site, job)


def test_a_loss_gone_nan_and_a_corpus_deleted_mid_run(site):
    endless = QUICK | {"recipe": "cnn2d", "settings": {"epochs": 10_000, "augment": False}}
    job = site.api("runs", endless)["job"]
    site.job_when(job, lambda job: job["stage"].startswith("Fold 1"))
    site.api(f"jobs/{job['id']}/cancel", b"")
    site.ended(job)
    for cached in site.home.glob("teams/*/features/*/*/*.npy"):
        if "soundprints" in cached.parts:
            continue
        cache.store(cached, [(1, np.full((128, 128, 3), np.nan, np.float32))])
    assert "diverged" in failure(site, site.api("runs", endless)["job"])

    job = site.api("runs", QUICK | {"recipe": "pca-dnn", "settings": {"epochs": 2}})["job"]
    site.job_when(job, lambda job: job["stage"].startswith("Fold 1"))
    (paused := attempt_of(site)).suspend()
    site.python(
        "from apps.corpora import models, services\n"
        "services.delete_corpus(models.Corpus.objects.get())"
    )
    paused.resume()
    assert "deleted" in failure(site, job)


def test_a_run_that_needs_a_gpu_waits_for_a_worker_that_has_one(site, tmp_path):
    job = site.api("runs", QUICK | {"needs_gpu": True})["job"]
    time.sleep(2)
    assert site.api(f"jobs/{job['id']}")["state"] == "queued"
    pretended = tmp_path / "bin/nvidia-smi"
    pretended.parent.mkdir()
    pretended.write_text("#!/bin/sh\necho 'Pretended GPU'\n")
    pretended.chmod(0o755)
    site.environment["PATH"] = f"{pretended.parent}{os.pathsep}{os.environ['PATH']}"
    assert "no GPU 1" in site.run("worker", "--gpu", 1, status=1).stderr
    assert "cannot be used" in site.run("worker", "--gpu", 0, status=1).stderr
    # TensorFlow finds no such GPU, so its answer is pretended too.
    code = (
        "from webser.cli import main, operations\n"
        "operations.usable_gpus = lambda: ['Pretended GPU']\n"
        "main()"
    )
    command = [sys.executable, "-c", code, "worker", "--queue", "training", "--gpu", "0"]
    site.processes.append(subprocess.Popen(command, env=site.environment))
    assert site.ended(job)["state"] == "done"
    devices = "from apps.jobs.models import Worker\nprint(*Worker.objects.values_list('device'))"
    assert "Pretended GPU" in site.python(devices)
