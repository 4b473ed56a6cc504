"""A double click, a reload or a retry makes one of each thing."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.http import HttpResponse, HttpResponseRedirect, JsonResponse
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

from apps.teams import repeats
from apps.teams.access import once_per_call
from apps.teams.models import Role, Submission, Team, Token
from apps.teams.services import invite
from apps.uploads import services as uploads
from apps.uploads.models import Upload
from tests.apps.helpers import at, routes, upload
from webser.engine.errors import WebserError


def from_page(client, address, **values):
    """A form's values, with the token of a page that has just been opened."""
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(address).text)[1]
    return values | {"csrfmiddlewaretoken": token}


@pytest.mark.parametrize(
    ("address", "values", "count"),
    [
        ("team/invitations/", {"role": Role.VIEWER}, lambda team: team.invitation_set.count()),
        ("team/tokens/", {"name": "new"}, lambda _: Token.objects.filter(name="new").count()),
        ("corpora/fetch-ravdess/", {}, lambda team: team.job_set.count()),
    ],
)
def test_a_form_works_once_per_page(owner, team, address, values, count):
    sent = from_page(owner, at(team, "team/"), **values)
    first, second = (owner.post(at(team, address), sent) for _ in range(2))
    assert (second.status_code, second["Location"], count(team)) == (302, first["Location"], 1)
    owner.post(at(team, address), from_page(owner, at(team, "team/"), **values))
    assert count(team) == 2


# These make nothing, or come before there is a user to keep an answer for.
MAY_REPEAT = {
    "", "sign-in/", "sign-out/", "email/", "password/", "password/reset/", "password/reset/sent/",
    "password/reset/<uidb64>/<token>/", "welcome/<secret>/", "shared/<token>/", "healthz", "readyz",
    "metrics", "favicon.ico", "api/", "api/docs", "api/openapi.json",
}  # fmt: skip


def test_every_address_that_takes_a_post_takes_it_once(owner, team, monkeypatch):
    monkeypatch.setattr(repeats, "once", lambda *_: HttpResponse(status=418))
    unguarded = set()
    for route, _ in routes(get_resolver().url_patterns):
        if route in MAY_REPEAT or route.startswith("admin/"):
            continue
        address = "/" + re.sub("<.*?>", "1", route.replace("<int:team_id>", str(team.pk)))
        if route.startswith("api/"):
            response = owner.post(address, {}, "application/json", headers={"Idempotency-Key": "a"})
        else:
            response = owner.post(address, {"csrfmiddlewaretoken": "a"})
        if response.status_code not in (405, 418):
            unguarded.add(route)
    assert not unguarded


def test_every_form_carries_the_token_by_which_a_repeat_is_known(settings):
    """A token sent in a header, as htmx can do, would pass the CSRF check but not count."""
    forms = [
        (path.name, form)
        for folder in settings.TEMPLATES[0]["DIRS"]
        for path in Path(folder).rglob("*.html")
        for form in re.findall(r"<form\b.*?</form>|hx-post", path.read_text(), re.S)
        if re.search(r'method="post"|hx-post', form, re.I)
    ]
    assert len(forms) > 30
    assert not [name for name, form in forms if not re.search("csrf_token|ui/drop.html", form)]


def test_an_invitation_is_accepted_once_and_without_an_error(owner, team, person):
    link, viewer = f"/join/{invite(owner.membership, Role.MEMBER)}/", person(team, Role.VIEWER)
    sent = from_page(viewer, link)
    assert [viewer.post(link, sent)["Location"] for _ in range(2)] == [at(team)] * 2


def test_a_new_team_is_made_once_and_without_an_error(owner):
    sent = from_page(owner, "/teams/", name="Second")
    places = {owner.post("/teams/", sent)["Location"] for _ in range(2)}
    assert places == {Team.objects.get(name="Second").get_absolute_url()}


def test_a_secret_survives_the_double_click_and_is_shown_once(owner, team):
    sent = from_page(owner, at(team, "team/"), name="new")
    owner.post(at(team, "team/tokens/"), sent)
    token = owner.post(at(team, "team/tokens/"), sent, follow=True).context["token"]
    assert Client(HTTP_AUTHORIZATION=f"Bearer {token}").get("/api/corpora").status_code == 200
    assert token not in owner.get(at(team, "team/")).text
    assert token not in str(list(Submission.objects.values()))


def test_a_change_can_be_made_again_after_another(owner, team):
    sent = from_page(owner, at(team, "team/"))
    for name in ("One", "Two", "One"):
        owner.post(at(team, "team/rename/"), sent | {"name": name})
    assert Team.objects.get().name == "One"


def test_a_refused_form_can_be_sent_again(owner, team):
    rival = Team.objects.create(name="Taken")
    sent = from_page(owner, at(team, "team/"), name="Taken")
    assert owner.post(at(team, "team/rename/"), sent).status_code == 400
    rival.delete()
    owner.post(at(team, "team/rename/"), sent)
    assert Team.objects.get().name == "Taken"


def test_files_count_by_their_content_and_stay_readable(owner, rf):
    read = []
    for data in (b"a", b"a", b"b"):
        request = rf.post("/", {"folds": SimpleUploadedFile("folds.csv", data)})
        request.session = owner.session

        def answer(request=request):
            read.append(request.FILES["folds"].read())
            return HttpResponseRedirect("/")

        repeats.once(request, owner.membership.user_id, answer, repeats.FORM)
    assert read == [b"a", b"b"]


@pytest.fixture
def call(owner, rf):
    """Calls a view that answers with the number of times that it has run."""
    runs, session = [], owner.session

    def send(body, *, key=None, meanwhile=lambda: None):
        def view(request):
            runs.append(request)
            meanwhile()
            return JsonResponse(len(runs), safe=False)

        headers = {"Authorization": f"Bearer {owner.token}"} | (
            {"Idempotency-Key": key} if key else {}
        )
        request = rf.post("/api/runs", body, "application/json", headers=headers)
        request.session = session
        response = once_per_call(view)(request)
        return int(response.text) if response.status_code == 200 else response.status_code

    return send


def test_a_call_is_a_repeat_only_for_a_while(call):
    assert [call({"a": 1}), call({"a": 1}), call({"a": 2})] == [1, 1, 2]
    Submission.objects.update(expires=timezone.now() - repeats.CALL)
    assert call({"a": 2}) == 3


def test_a_key_says_which_calls_are_the_same(call):
    assert [call({}, key=key) for key in "aba"] == [1, 2, 1]
    assert call({"other": 1}, key="a") == 422


def test_a_repeat_waits_for_the_request_that_is_under_way(call, monkeypatch):
    waiting, second = threading.Event(), []
    sleep = repeats.time.sleep
    monkeypatch.setattr(repeats.time, "sleep", lambda s: (waiting.set(), sleep(s)))

    def repeat():
        try:
            return call({})
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:

        def meanwhile():
            second.append(pool.submit(repeat))
            assert waiting.wait(30)

        assert call({}, meanwhile=meanwhile) == second[0].result() == 1


def test_an_upload_is_used_by_one_of_two_requests(owner):
    pk = upload(owner, {"a.wav": b"x"})
    first, second = Upload.objects.get(pk=pk), Upload.objects.get(pk=pk)
    uploads.seal(first)
    with pytest.raises(WebserError, match="used already"):
        uploads.seal(second)
