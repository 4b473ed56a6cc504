"""The training form keeps what was chosen, and the pages of runs and results lead on."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile

from apps.corpora.services import start_import
from apps.experiments import result_views
from apps.experiments.services import start_run
from apps.experiments.spec import RunSpec
from apps.teams.models import Role
from apps.uploads.models import Upload
from tests.apps.helpers import at, finish

FORM = {"corpora": "toy", "protocol": "speakers", "folds": 2, "seed": 0}
FOLDS = b"speaker,fold\n01,1\n02,2\n03,3\n04,train\n"


def refused_with_folds(client, team):
    """Send the form with a fold file and a taken name. Gives the field that keeps the file."""
    values = FORM | {"fold_file": SimpleUploadedFile("mine.csv", FOLDS), "name": "starter"}
    page = client.post(at(team, "runs/new/?recipe=tree"), values)
    assert "already a model" in page.text
    assert "Keep mine.csv" in page.text
    return {
        "kept_fold_file": re.search(r'name="kept_fold_file" value="(\d+)" checked', page.text)[1]
    }


def test_a_fold_file_outlasts_an_error(owner, team, corpus):
    owner.post(at(team, "runs/new/?recipe=tree"), FORM | refused_with_folds(owner, team))
    assert team.run_set.get().split == "fold file: 3 test folds"
    assert not Upload.objects.exists()


def test_a_fold_file_that_was_swept_or_is_anothers_is_asked_for_again(owner, team, corpus, person):
    kept, address = refused_with_folds(owner, team), at(team, "runs/new/?recipe=tree")
    assert "Choose it again" in person(team, Role.MEMBER).post(address, FORM | kept).text
    Upload.objects.all().delete()
    assert "Choose it again" in owner.post(address, FORM | kept).text
    assert not team.run_set.exists()


def test_a_chip_keeps_the_forms_values_and_starts_nothing(owner, team, corpus, toy_folder):
    finish(start_import(team, toy_folder, name="zoo"))
    typed = FORM | {"corpora": "zoo", "name": "mine", "folds": 3, "epochs": 2, "switch": ""}
    typed["fold_file"] = SimpleUploadedFile("mine.csv", FOLDS)
    page = owner.post(at(team, "runs/new/?recipe=pca-dnn&preset=cpu"), typed)
    shown = [page.context["form"][name].value() for name in ("corpora", "name", "folds", "epochs")]
    assert shown == [["zoo"], "mine", "3", 100]
    assert "Keep mine.csv" in page.text
    assert not team.run_set.exists()


def test_a_double_click_starts_one_run_and_one_paper(owner, team, corpus):
    for path in ("runs/new/?recipe=tree", "results/papers/two-way/run/"):
        for _ in range(2):
            owner.post(at(team, path), FORM | {"csrfmiddlewaretoken": path})
    assert team.run_set.count() == 1 + 7


def test_cancel_and_retry_stay_on_the_runs_page(owner, team, corpus):
    run = start_run(team, RunSpec(recipe="tree", corpora=["toy"], seed=[0, 1]))
    page = run.get_absolute_url()
    for action, state in (("cancel", "cancelled"), ("retry", "queued")):
        address = at(team, f"jobs/{run.job.pk}/{action}/")
        assert address in owner.get(page).text
        assert owner.post(address, HTTP_REFERER=f"http://testserver{page}")["Location"].endswith(
            page
        )
        run.job.refresh_from_db()
        assert run.job.state == state


def test_a_cell_lists_every_clip_that_it_counts(owner, team, train, monkeypatch):
    monkeypatch.setattr(result_views, "_CLIPS_PER_CELL", 5)
    result = train("forest").result_set.get()
    address, names = at(team, f"results/{result.pk}/cell/?truth=sad&predicted=sad"), []
    first = owner.get(address)
    for page in (first, owner.get(f"{address}&page=2")):
        names += [each.name for each in page.context["predictions"]]
        assert ("Show more" in page.text) == (page is first)
    assert len(set(names)) == result.scores["confusion"][2][2] == 8


def test_results_explain_themselves(owner, team, train):
    good, poor = (train(recipe).result_set.get().pk for recipe in ("forest", "dummy"))
    results = at(team, "results/")
    assert "No score matches" in owner.get(results, {"q": "nobody"}).text
    assert 'name="sort" value="name"' in owner.get(results, {"sort": "name"}).text
    assert "Tick two to 6 scores" in owner.get(f"{results}compare/", follow=True).text
    compared = owner.get(f"{results}compare/", {"result": [good, poor]}).text
    assert re.search(r'class="notice error">[^>]*>[^>]*>:\s*clearly worse', compared)
