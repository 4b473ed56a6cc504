"""Every address, as every kind of caller. A route that is not listed in routes/ fails the test."""

from importlib import import_module
from pkgutil import iter_modules

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from apps.analysis.models import VoiceTake
from apps.analysis.services import new_recording
from apps.api.routes import api
from apps.reports.models import Report
from apps.teams.models import Role, Team
from apps.teams.services import invite
from apps.uploads import services as uploads
from tests import sounds
from tests.apps import routes as tables
from tests.apps.helpers import at, routes
from tests.apps.routes import M, O, V
from webser.asgi import sockets

TABLES = [
    import_module(f"{tables.__name__}.{found.name}") for found in iter_modules(tables.__path__)
]
PAGES = {name: row for table in TABLES for name, row in getattr(table, "PAGES", {}).items()}
API = {name: row for table in TABLES for name, row in getattr(table, "API", {}).items()}
# These show nothing of any team, or are guarded by a secret in the address. Their own tests cover them.
OPEN = {
    "", "teams/", "welcome/<secret>/", "join/<secret>/", "sign-in/", "sign-out/", "password/",
    "email/", "password/reset/",
    "password/reset/sent/", "password/reset/<uidb64>/<token>/", "healthz", "shared/<token>/",
    "favicon.ico", "readyz", "metrics",
}  # fmt: skip


def test_every_route_is_known():
    found = dict(routes(get_resolver().url_patterns))
    assert {name for route, name in found.items() if route.startswith("t/")} == set(PAGES)
    assert {route for route in found if not route.startswith(("t/", "api/", "admin/"))} == OPEN
    operations = api.get_openapi_schema()["paths"].items()
    assert {
        f"{method} {path[4:].replace('{pk}', 'PK')}"
        for path, methods in operations
        for method in methods
    } == set(API)
    # test_live.py walks these as every kind of caller.
    assert [str(route.pattern) for route in sockets] == [
        "t/<int:team_id>/live/socket",
        "api/live",
        "",
    ]


@pytest.fixture
def things(team, corpus, train, person):
    """One of everything in the team. What is personal belongs to the given caller."""
    run = train()
    recording = new_recording(run.model, "call", channels=[0])
    sounds.write(recording.sound_path)
    segment = recording.segment_set.create(
        start=0,
        end=1,
        channel=0,
        answer={
            "emotion": "sad",
            "probabilities": {"neutral": 0, "happy": 0, "sad": 1},
            "unsure": False,
        },
    )
    report = Report.objects.create(team=team, title="Report")
    invite(person(team, O).membership, V)
    rows = {
        "run": run,
        "model": run.model,
        "result": run.result_set.get(),
        "job": team.job_set.get(kind="import"),
        "corpus": corpus,
        "clip": corpus.clip_set.first(),
        "recording": recording,
        "segment": segment,
        "report": report,
        "link": report.sharelink_set.create(),
        "invitation": team.invitation_set.get(),
        "member": person(team, V).membership,
    }
    for table in TABLES:
        rows |= table.things(rows) if hasattr(table, "things") else {}

    def of(membership):
        take = VoiceTake.objects.create(team=team, user=membership.user, emotion="sad", sentence=0)
        sounds.write(take.path)
        own = {
            "take": take,
            "token": membership.token_set.get(),
            "upload": uploads.begin(membership, size=1, files=1),
        }
        return {name: getattr(row, "pk", row) for name, row in (rows | own).items()} | {
            "paper": "emorec2",
            "form": "csv",
        }

    return of


def calls(team, ids):
    """Each request to make: the method, the address, the least role, and whether it names a row."""
    for name, (roles, *needs) in PAGES.items():
        for method, role in roles.items():
            names_row = bool(set(needs) - {"paper", "form"})
            yield method, reverse(name, args=[team.pk, *map(ids.get, needs)]), role, names_row
    for route, (role, *needs) in API.items():
        method, path = route.split()
        yield (
            method,
            "/api" + path.replace("PK", str(ids[needs[0]]) if needs else ""),
            role,
            bool(needs),
        )


def status(client, method, address):
    """Whatever the request changes is undone, so that each one meets the same things."""
    with transaction.atomic():
        if address.startswith("/api") and method != "get":
            address += "?path=a" if method == "put" else ""
            body = {"corpus": "toy"} if "evaluate" in address else {}
            response = getattr(client, method)(
                address, b"" if method == "put" else body, "application/json"
            )
        else:
            response = client.generic(method.upper(), address)
        transaction.set_rollback(True)
    return (
        "sign-in" if response.get("Location", "").startswith("/sign-in/") else response.status_code
    )


@pytest.mark.parametrize("role", Role)
def test_members_get_what_their_role_allows(team, things, person, role):
    client = person(team, role)
    for method, address, least, _ in calls(team, things(client.membership)):
        changes = method != "get" or "compare" in address
        allowed = {200, 204, 302, 400, 422} if changes else {200, 302}
        assert status(client, method, address) in (allowed if role >= least else {403}), (
            method,
            address,
        )


def test_outsiders_and_strangers_get_nothing(team, things, owner, person):
    ids, elsewhere = things(owner.membership), Team.objects.create(name="Rivals")
    outsider = person(elsewhere, O)
    for method, address, _, names_row in calls(team, ids):
        is_api = address.startswith("/api")
        assert status(Client(), method, address) == (401 if is_api else "sign-in"), (
            method,
            address,
        )
        if names_row or not is_api:
            assert status(outsider, method, address) == 404, (method, address)
        if names_row:
            assert status(outsider, method, address.replace(at(team), at(elsewhere))) == 404, (
                method,
                address,
            )
    for listing in (
        "/api/corpora",
        "/api/runs",
        "/api/results",
        "/api/models",
        at(elsewhere),
        at(elsewhere, "results/"),
    ):
        assert "toy" not in outsider.get(listing).text


def test_takes_uploads_and_tokens_are_personal(team, things, owner, person):
    ids = things(person(team, M).membership)
    for method, name, thing in [
        ("get", "voice-audio", "take"),
        ("put", "upload", "upload"),
        ("post", "token-revoke", "token"),
    ]:
        assert status(owner, method, reverse(name, args=[team.pk, ids[thing]])) == 404


def test_the_admin_is_for_staff_alone_and_all_its_pages_open(team, things, owner):
    ids = things(owner.membership)
    pages = [f"/admin/corpora/clip/{ids['clip']}/audio/"]
    kinds = {
        "corpora/corpus": ids["corpus"],
        "corpora/clip": ids["clip"],
        "registry/model": ids["model"],
        "jobs/job": ids["job"],
        "teams/team": team.pk,
        "teams/user": owner.membership.user_id,
    }
    for kind, pk in kinds.items():
        pages += [
            f"/admin/{kind}/?q=a",
            f"/admin/{kind}/{pk}/change/",
            f"/admin/{kind}/{pk}/delete/",
        ]
    assert all(owner.get(page)["Location"].startswith("/admin/login/") for page in pages)
    type(owner.membership.user).objects.update(is_staff=True, is_superuser=True)
    assert {owner.get(page).status_code for page in pages} == {200}


def test_forms_need_their_csrf_token(team, owner):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(owner.membership.user)
    assert strict.post(at(team, "team/rename/"), {"name": "Taken"}).status_code == 403
