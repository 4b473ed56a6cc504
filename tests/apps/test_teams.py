import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from apps.teams import services
from apps.teams.models import Invitation, Role, Token, User
from tests.apps.helpers import at

ACCOUNT = {"username": "new", "password1": "correct horse", "password2": "correct horse"}


def test_the_first_account_link_works_once_and_adopts_the_commands_team(client):
    team, link = services.first_team(), f"/welcome/{services.first_account_secret()}/"
    assert client.post("/welcome/guess/", ACCOUNT).status_code == 404
    assert client.post(link, ACCOUNT)["Location"] == at(team)
    Client().post(link, ACCOUNT | {"username": "second"})
    user = User.objects.get()
    assert user.is_superuser
    assert user.membership_set.get().role == Role.OWNER


def invitation(owner, team, role=Role.VIEWER):
    page = owner.post(at(team, "team/invitations/"), {"role": role}, follow=True)
    return page.context["invitation_link"]


def test_an_invitation_lets_one_person_in_with_its_role(owner, team):
    link = invitation(owner, team)
    assert Client().post(link, ACCOUNT)["Location"] == at(team)
    assert team.membership_set.get(user__username="new").role == Role.VIEWER
    assert "has been used" in Client().post(link, ACCOUNT | {"username": "late"}).text
    assert not User.objects.filter(username="late").exists()


def test_an_expired_invitation_is_refused(owner, team):
    link = invitation(owner, team)
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert Client().get(link).status_code == 400


def test_an_existing_user_joins_a_second_team(owner, team, person):
    other = person(services.create_team(name="Other", owner=owner.membership.user), Role.MEMBER)
    link = invitation(owner, team)
    other.get(link)
    assert other.get(at(team)).status_code == 404
    other.post(link)
    assert other.get(at(team)).status_code == 200


@pytest.mark.parametrize("change", [{"remove": ""}, {"role": Role.MEMBER}])
def test_the_last_owner_stays(owner, team, change):
    assert (
        "needs an owner"
        in owner.post(at(team, f"team/members/{owner.membership.pk}/"), change).text
    )
    assert team.membership_set.get().is_owner


def test_tokens_are_hashed_and_end_with_revocation_or_removal(owner, team, person):
    member = person(team, Role.MEMBER)
    assert not Token.objects.filter(secret_hash__contains=member.token).exists()
    assert member.get("/api/corpora").status_code == 200
    owner.post(at(team, f"team/members/{member.membership.pk}/"), {"remove": ""})
    owner.post(at(team, f"team/tokens/{Token.objects.get().pk}/revoke/"))
    assert member.get("/api/corpora").status_code == owner.get("/api/corpora").status_code == 401


def test_guessing_is_throttled_without_locking_the_user_out_elsewhere(owner):
    right = {"username": owner.membership.user.username, "password": "correct horse"}
    for _ in range(5):
        Client().post("/sign-in/", right | {"password": "guess"})
    assert "Too many failed attempts" in Client().post("/sign-in/", right).text
    assert Client(REMOTE_ADDR="127.0.0.2").post("/sign-in/", right).status_code == 302


def test_a_password_is_reset_by_mail_only_where_mail_is_set_up(owner, client, settings, mailoutbox):
    User.objects.update(email="owner@example.org")
    assert "webser password" in client.post("/password/reset/", {"email": "owner@example.org"}).text
    settings.SENDS_MAIL = True
    client.post("/password/reset/", {"email": "owner@example.org"})
    (mail,) = mailoutbox
    form = client.get(re.search(r"http://\S+", mail.body)[0])["Location"]
    client.post(form, {"new_password1": "another phrase", "new_password2": "another phrase"})
    assert User.objects.get().check_password("another phrase")


def test_deleting_a_team_removes_its_files(team, train):
    train()
    folder = team.folder
    assert any(folder.rglob("*.webser"))
    team.delete()
    assert not folder.exists()


@pytest.mark.parametrize(("had", "links_left"), [(Role.VIEWER, 0), (Role.OWNER, 1)])
def test_an_invitation_raises_a_role_or_else_stays_unused(owner, team, person, had, links_left):
    link, other = invitation(owner, team, Role.OWNER), person(team, had)
    assert "invited as an owner" in Client().get(link).text
    other.post(link)
    assert team.membership_set.get(pk=other.membership.pk).is_owner
    assert Invitation.objects.count() == links_left


def test_a_refusal_after_an_invitation_returns_to_the_team_page(owner, team):
    page = owner.post(at(team, "team/invitations/"), {"role": Role.VIEWER}, follow=True)
    here = page.request["PATH_INFO"]
    address = at(team, f"team/members/{owner.membership.pk}/")
    assert (
        "needs an owner" in owner.post(address, {"remove": ""}, follow=True, HTTP_REFERER=here).text
    )
    assert "Copy this link" not in owner.get(here).text
    assert Invitation.objects.count() == 1


def test_anyone_but_the_last_owner_can_leave(owner, team, person):
    viewer = person(team, Role.VIEWER)
    assert "You have left Lab" in viewer.post(at(team, "team/leave/"), follow=True).text
    assert "needs an owner" in owner.post(at(team, "team/leave/")).text
    assert team.membership_set.get() == owner.membership


def test_a_new_password_is_confirmed(owner):
    new = dict.fromkeys(("new_password1", "new_password2"), "another phrase")
    page = owner.post("/password/", new | {"old_password": "correct horse"}, follow=True)
    assert "Your password is changed" in page.text


def test_an_email_address_is_set_with_the_password(owner):
    sent = {"email": "a@example.org", "password_now": "guess"}
    assert "not your password" in owner.post("/email/", sent).text
    assert not User.objects.get().email
    owner.post("/email/", sent | {"password_now": "correct horse"})
    assert "a@example.org" in owner.get("/teams/").text


def test_error_pages_and_the_start_lead_to_the_current_team(owner, team):
    second = services.create_team(name="Second", owner=owner.membership.user)
    for missing in ("corpora/99999/", "nothing/"):
        assert f'href="{at(second)}">Back' in owner.get(at(second, missing)).text
    assert 'href="/">Back' in owner.get("/t/99999/").text
    for current in (second, team):
        owner.get(at(current, "team/"))
        assert owner.get("/")["Location"] == at(current)
