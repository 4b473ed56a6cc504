"""Pages over HTTP, in a team with 1,000 runs and a corpus of 100,000 clips."""

import requests

from tests import needs
from tests.benchmarks.common import installation, report, seconds

FILL = """
from django.db import transaction
from apps.corpora import health
from apps.corpora.models import Clip, Corpus
from apps.experiments.models import Run
from apps.reports.models import Report
with transaction.atomic():
    corpus, run = Corpus.objects.get(), Run.objects.get()
    real = list(corpus.clip_set.values("name", "emotion", "seconds"))
    Clip.objects.bulk_create(
        Clip(corpus=corpus, digest=f"{n:032x}", speaker=str(n % 400), **real[n % len(real)])
        for n in range(100_000 - len(real))
    )
    health.refresh(corpus)
    job, model, result = run.job, run.model, run.result_set.get()
    for n in range(999):
        job.pk = model.pk = run.pk = result.pk = None
        model.name = run.name = result.name = f"model {n}"
        job.save(); model.save()
        run.job, run.model = job, model
        run.save()
        result.run, result.model, result.tested_on = run, model, f"corpus {n % 5}"
        result.save()
    Report.objects.create(team=run.team, title="Report").results.set(range(1, 11))
"""
PAGES = """
corpora/ corpora/1/ corpora/1/?page=3000 corpora/1/?emotion=sad&q=a01 clips/1/ runs/ runs/1/
runs/new/ results/ results/?sort=speakers/7/corpus+1 results/1/
results/1/cell/?truth=sad&predicted=sad results/compare/?result=1&result=2 results/papers/
results/across-corpora/?recipe=tree results/table.csv models/ models/1/ jobs/ jobs/1/status/
reports/ reports/new/ reports/1/ live/ recordings/ voice/ team/
"""


def run(scratch):
    with installation(scratch).make_owner() as site:
        site.run("import", needs.data("corpora/emodb"), "--name", "emodb")
        site.run("train", "tree", "--corpus", "emodb")
        site.python(FILL)
        site.serve("--no-workers")
        browser = requests.Session()
        browser.get(f"{site.url}/sign-in/")
        form = {
            "username": "owner",
            "password": "correct horse",
            "csrfmiddlewaretoken": browser.cookies["webser_csrf"],
        }
        browser.post(f"{site.url}/sign-in/", form)
        for page in ["", *PAGES.split()]:
            address = f"{site.url}/t/1/{page}"
            assert browser.get(address, allow_redirects=False).status_code == 200, page
            report(
                f"/{page}",
                f"{1e3 * seconds(lambda address=address: browser.get(address), 7):.0f} ms",
            )
