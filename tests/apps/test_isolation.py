"""Nothing of one team, or of a former member, reaches another."""

import pytest
from django.core.cache import cache
from django.db import transaction
from django.test import Client

from apps.analysis.services import new_recording
from apps.jobs.services import enqueue
from apps.registry.services import default_model
from apps.teams.models import Invitation, Membership, Role, Team
from apps.uploads.models import Upload
from tests import sounds
from tests.apps.helpers import at, finish, upload
from webser.engine.storage import make_private
from webser.ids import last_ids, reserve_ids


def test_a_job_finds_no_row_of_another_team(team, owner, corpus):
    rivals, theirs = Team.objects.create(name="Rivals"), upload(owner, {"sad/a.wav": b"x"})
    job = enqueue(rivals, "import", "", upload=theirs, path=None, name="x", add=False, choices={})
    assert "no longer kept" in finish(job, "failed").error
    model = default_model(rivals)
    job = enqueue(rivals, "evaluate", "", model=model.pk, corpus=corpus.pk, stress=False)
    assert "has been deleted" in finish(job, "failed").error
    assert Upload.objects.filter(pk=theirs).exists()


def test_a_counter_moves_on_and_never_back(team):
    table = Team._meta.db_table
    reserve_ids({table: team.pk + 50})
    reserve_ids({table: 1})
    assert last_ids()[table] == team.pk + 50
    assert Team.objects.create(name="Next").pk == team.pk + 51


def test_a_new_row_inherits_no_files(team):
    model = default_model(team)
    with transaction.atomic():
        undone = new_recording(model, "undone")
        sounds.write(undone.sound_path)
        transaction.set_rollback(True)
    assert not new_recording(model, "new", pk=undone.pk).sound_path.exists()


@pytest.mark.parametrize("fate", ["removed", "demoted in the admin", "removed after an upgrade"])
def test_an_invitation_ends_with_its_makers_ownership(team, owner, person, fate):
    leaver = person(team, Role.OWNER)
    made = leaver.post(at(team, "team/invitations/"), {"role": Role.OWNER}, follow=True)
    link = made.context["invitation_link"]
    if "upgrade" in fate:
        Invitation.objects.update(maker=None)
    assert Client().get(link).status_code == 200
    if "removed" in fate:
        owner.post(at(team, f"team/members/{leaver.membership.pk}/"), {"remove": ""})
    else:
        Membership.objects.filter(pk=leaver.membership.pk).update(role=Role.VIEWER)
    assert leaver.post(link).status_code == 400


def test_failed_sign_ins_outlast_a_process(owner):
    right = {"username": owner.membership.user.username, "password": "correct horse"}
    for _ in range(5):
        Client().post("/sign-in/", right | {"password": "guess"})
        cache.clear()
    assert "Too many failed attempts" in Client().post("/sign-in/", right).text


def test_an_existing_data_folder_is_closed_to_others(tmp_path):
    tmp_path.chmod(0o755)
    make_private(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o700
