"""Renaming and deleting models, on their pages and in the admin."""

import pytest

from apps.analysis.services import new_recording
from apps.registry.models import Model
from apps.registry.services import choose, classifier_of, make_default, register
from apps.reports.models import Report
from apps.teams.models import User
from tests.apps.helpers import at

PLACES = ["/t/{team}/models/{pk}/rename/", "/admin/registry/model/{pk}/change/"]


@pytest.fixture
def admin(owner):
    User.objects.update(is_staff=True, is_superuser=True)
    return owner


@pytest.fixture
def model(team):
    return register(team, "mine", classifier_of(choose(team, "starter")))


def rename(client, place, model, name):
    return client.post(place.format(team=model.team_id, pk=model.pk), {"name": name})


def test_a_new_name_shows_everywhere(admin, team, train):
    run = train(name="old-name")
    report = Report.objects.create(team=team, title="Report")
    report.results.set(run.result_set.all())
    recording = new_recording(run.model, "call", channels=[0])
    for place, name in zip(PLACES, ("first", "second"), strict=True):
        rename(admin, place, run.model, f" {name}  name")
        for address in (at(team, "results/"), report.get_absolute_url(), at(team, "runs/")):
            page = admin.get(address).text
            assert (f"{name} name" in page, "old-name" in page) == (True, False), address
        recording.refresh_from_db()
        assert choose(team, recording.model_name) == choose(team, f"{name}  name") == run.model
    assert "old-name" not in admin.get(at(team)).text


@pytest.mark.parametrize("place", PLACES)
def test_a_taken_name_is_refused_and_the_starter_keeps_its_own(admin, team, model, place):
    other = register(team, "other", classifier_of(model))
    assert "already a model" in rename(admin, place, other, "mine ").text
    assert "ships with webser" in rename(admin, place, choose(team, "starter"), "new").text
    choose(team, "starter").delete()
    assert "ships with webser" in rename(admin, place, model, "starter").text
    assert {each.name for each in team.model_set.all()} == {"mine", "other"}


def test_names_that_the_old_admin_allowed_are_put_right(team, model):
    team.model_set.filter(is_starter=True).update(name="shipped", shipped_checksum="")
    Model.objects.filter(pk=model.pk).update(name="starter")
    assert choose(team, "starter").is_starter
    assert choose(team, "starter-2") == model
    Model.objects.filter(name="shipped").update(name="two  spaces")
    assert not choose(team, "two  spaces").is_starter


@pytest.mark.parametrize(
    "place", ["/t/{team}/models/{pk}/delete/", "/admin/registry/model/{pk}/delete/"]
)
def test_deleting_the_default_says_what_serves_now(admin, team, model, place):
    make_default(model)
    page = admin.post(place.format(team=team.pk, pk=model.pk), {"post": "yes"}, follow=True)
    assert "mine is deleted. Wherever no model is named, starter now serves" in page.text


def test_the_admins_actions_say_what_they_did(admin, team, corpus, model):
    job, clip = team.job_set.get(), corpus.clip_set.first()
    for page, action, row, said in [
        ("registry/model", "make_default", model, "The default of Lab is now mine"),
        ("corpora/clip", "leave_out", clip, "Clips excluded: 1"),
        ("corpora/clip", "bring_back", clip, "Clips included: 1"),
        ("jobs/job", "cancel", job, "Jobs cancelled: 0"),
        ("jobs/job", "retry", job, "Jobs queued again: 0"),
    ]:
        sent = {"action": action, "_selected_action": row.pk}
        assert said in admin.post(f"/admin/{page}/", sent, follow=True).text
