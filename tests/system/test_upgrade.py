"""What 0.1.0 stored opens whole: by upgrade and by restore, on SQLite and on PostgreSQL."""

import io
import json
import lzma
import tarfile

import psycopg
import pytest
import requests

from tests import format_1
from webser.backup.archive import restore_backup
from webser.engine.errors import WebserError
from webser.engine.model.upgrade import upgrade_manifest

pytestmark = pytest.mark.slow

HOME = format_1.FOLDER / "home.tar.xz"
# For each kind of row, the pages under its own address.
PAGES = {
    "jobs.job": ("jobs", [""]),
    "corpora.corpus": ("corpora", [""]),
    "corpora.clip": ("clips", ["", "audio/"]),
    "registry.model": ("models", ["", "download/"]),
    "experiments.run": ("runs", [""]),
    "experiments.result": ("results", ["", "predictions.csv"]),
    "analysis.recording": ("recordings", ["", "timeline/"]),
    "reports.report": ("reports", [""]),
}
LISTS = "team jobs corpora models runs results recordings reports live voice".split()


def old(model):
    return [row for row in format_1.rows() if row["model"] == model]


def migrated(row):
    """What the migrations since 0.1.0 should make of one of its rows."""
    model, fields = row["model"], dict(row["fields"])
    if model == "jobs.upload":
        model = "uploads.upload"
    elif model == "teams.user":
        fields["user_permissions"] = [
            [codename, "uploads" if kind == "upload" else app, kind]
            for codename, app, kind in fields["user_permissions"]
        ]
    elif model == "corpora.corpus":
        clips = [each["fields"] for each in old("corpora.clip")]
        own = [clip for clip in clips if clip["corpus"] == row["pk"] and not clip["excluded"]]
        unnamed = sum(not clip["speaker"] for clip in own)
        fields["summary"] = fields["summary"] | {"splits": [], "ratings": [], "unnamed": unnamed}
    elif model == "experiments.run":
        fields["warnings"], fields["fills"] = fields.pop("remarks"), fields.pop("paper")
        ids = {each["fields"]["name"]: each["pk"] for each in old("corpora.corpus")}
        roles = ("corpora", "test_corpora", "plain_corpora")
        fields["corpus_ids"] = {r: [ids[name] for name in fields["spec"].get(r, [])] for r in roles}
    elif model == "experiments.result":
        fields["warnings"], fields["model_number"] = fields.pop("remarks"), fields["model"]
        fields["labels"] = [each["name"] for each in fields["scores"]["classes"]]
        fields["from_run"] = row["pk"] < 9
        del fields["layout"], fields["classes"]
    elif model == "registry.model":
        fields["manifest"] = upgrade_manifest(fields["manifest"])
    elif model == "analysis.segment":
        labels = {each["pk"]: each["fields"]["labels"] for each in old("analysis.recording")}
        probabilities = zip(labels[fields["recording"]], fields.pop("probabilities"), strict=True)
        fields["answer"] = {
            "emotion": fields.pop("emotion"),
            "probabilities": dict(probabilities),
            "unsure": fields.pop("unsure"),
        }
    return (model, row["pk"]), fields


def stored_rows(site):
    dump = site.python(
        "from django.core.management import call_command\n"
        "call_command('dumpdata', natural_foreign=True,"
        " exclude=['admin', 'auth', 'contenttypes', 'sessions'])"
    )
    return {(row["model"], row["pk"]): row["fields"] for row in json.loads(dump)}


def assert_rows_kept(site):
    expected, found = dict(map(migrated, format_1.rows())), stored_rows(site)
    assert found.keys() == expected.keys()
    for key, fields in expected.items():
        assert {name: found[key][name] for name in fields} == fields, key


def addresses():
    for row in format_1.rows():
        fields = row["fields"]
        # An unused starter gives way to the one that ships now.
        if row["model"] in PAGES and not (fields.get("is_starter") and not fields["is_default"]):
            kind, pages = PAGES[row["model"]]
            yield from (f"/t/{fields.get('team', 1)}/{kind}/{row['pk']}/{page}" for page in pages)
        elif row["model"] == "reports.sharelink" and not fields["expires"]:
            yield f"/shared/{fields['token']}/"
    for team in (1, 2):
        yield from (f"/t/{team}/", *(f"/t/{team}/{name}/" for name in LISTS))


def assert_pages_open(site):
    with site.signed_in(format_1.LOGINS["password"], "ada") as browser:
        for address in addresses():
            response = browser.get(site.url + address, allow_redirects=False)
            assert response.status_code == 200, address
    assert (
        "You are invited" in requests.get(f"{site.url}/join/{format_1.LOGINS['invitation']}/").text
    )


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, install):
    if request.param == "sqlite":
        return install()
    return install(DATABASE_URL=request.getfixturevalue("postgres_url"))


def by_upgrade(site):
    with tarfile.open(HOME) as archive:
        archive.extractall(site.home, filter="data")
    if url := site.environment.get("DATABASE_URL"):
        with psycopg.connect(url) as database:
            database.execute(lzma.decompress((format_1.FOLDER / "postgres.sql.xz").read_bytes()))
    return HOME


def by_restore(site):
    site.run("restore", format_1.BACKUP)
    return format_1.BACKUP


@pytest.mark.parametrize("bring_in", [by_upgrade, by_restore])
def test_an_old_installation_opens_whole(site, bring_in):
    files = format_1.files(bring_in(site))
    assert_rows_kept(site)
    assert {name: (site.home / name).read_bytes() for name in files} == files
    assert_pages_open(site.serve("--no-workers"))
    site.token = format_1.LOGINS["token"]
    warnings = {row["pk"]: row["fields"]["remarks"] for row in old("experiments.result")}
    assert {pk: site.api(f"results/{pk}")["notes"] for pk in warnings} == warnings
    first, *_, starter, own = (site.api(f"results/{pk}") for pk in warnings)
    assert (first["split"], first["changes"], own["changes"]) == ("2 speaker folds", [], [])
    assert starter["test_key"] == own["test_key"] != first["test_key"]
    assert site.api("uploads", {"size": 1})["id"] > max(row["pk"] for row in old("jobs.upload"))


def test_a_new_backup_keeps_every_kind_of_row(site, install, tmp_path):
    upgraded = install()
    by_upgrade(upgraded)
    upgraded.run("backup", tmp_path / "new.tar")
    site.run("restore", tmp_path / "new.tar")
    assert_rows_kept(site)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"format": 3}, "newer webser"),
        ({"format": 2, "migrations": {"teams": "9999_later"}}, "newer webser"),
        ({"format": 2, "migrations": {"teams": "0001_initial"}}, "not a whole webser backup"),
    ],
)
def test_a_newer_or_partial_backup_is_refused(db, tmp_path, header, message):
    content, member = json.dumps(header).encode(), tarfile.TarInfo("backup.json")
    member.size = len(content)
    with tarfile.open(tmp_path / "backup.tar", "w") as archive:
        archive.addfile(member, io.BytesIO(content))
    with pytest.raises(WebserError, match=message):
        restore_backup(tmp_path / "backup.tar")
