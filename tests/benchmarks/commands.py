"""Starting up, single clips and jobs, through the command and the API."""

import requests

from tests import needs, sounds
from tests.benchmarks.common import command, installation, ravdess, report, seconds


def run(scratch):
    with installation(scratch) as site:
        report("webser --help", f"{seconds(lambda: site.run('--help'), 5):.2f} s")
        report("webser, until /healthz answers: first start", f"{seconds(site.serve):.1f} s")
        site.interrupt()
        clips = ravdess()
        report(
            "webser predict, one clip", f"{seconds(lambda: site.run('predict', clips[0]), 5):.1f} s"
        )
        report(
            "webser predict, 200 clips",
            f"{seconds(lambda: site.run('predict', *clips[:200])):.1f} s",
        )
        site.make_owner()
        report(
            "webser, until /healthz answers: later starts",
            f"{seconds(lambda: site.serve('--no-workers')):.1f} s",
        )
        headers, waiting = {"Authorization": f"Bearer {site.token}"}, iter(clips[::20])

        def predict():
            requests.post(
                f"{site.url}/api/predict",
                files={"files": next(waiting).read_bytes()},
                headers=headers,
            ).raise_for_status()

        report("POST /api/predict, one clip", f"{1e3 * seconds(predict, 50):.0f} ms")
        importing, _ = command(site, "import", needs.data("corpora/emodb"), "--name", "emodb")
        training, memory = command(site, "train", "whisper", "--corpus", "emodb")
        report(
            "From a folder of EMO-DB to a scored whisper model",
            f"{importing + training:.0f} s, {memory:.0f} MB",
        )
        site.interrupt()
        jobs(site.serve(), scratch)


def jobs(site, scratch):
    root = needs.data("corpora/ravdess")
    archive = sounds.zipped(scratch / "ravdess.zip", ravdess(), root)

    def upload():
        job = site.api("corpora", {"upload": site.upload(archive), "name": "ravdess"})
        assert site.ended(job)["state"] == "done"

    job = site.api("runs", {"recipe": "pca-dnn", "corpora": ["emodb"]})["job"]
    site.job_when(job, lambda job: "Epoch" in job["stage"])
    cancel = seconds(lambda: site.ended(site.api(f"jobs/{job['id']}/cancel", b"")))
    report("Cancelling a network's training", f"{cancel:.1f} s")
    report("Uploading and importing a zip of RAVDESS, by the API", f"{seconds(upload):.1f} s")
