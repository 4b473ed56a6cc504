"""What real processes leave in the data folder: after a deletion, an upgrade or a kill."""

import sqlite3
import tarfile
from contextlib import closing

import pytest

from tests import format_1, sounds
from tests.installation import wait_for
from webser.engine.sound.pcm import to_pcm16

pytestmark = pytest.mark.slow


def holders(folder, data):
    return [path.name for path in folder.rglob("*") if path.is_file() and data in path.read_bytes()]


def test_deleted_rows_stay_in_neither_the_database_nor_its_log(install, tmp_path):
    for speaker in (71, 72):
        sounds.write_corpus(tmp_path / "voices", 1, first_speaker=speaker)
    site = install().make_owner().serve("--no-workers")
    # SQLite removes the log when the last connection closes, and a worker always has one open.
    with closing(sqlite3.connect(site.home / "webser.sqlite3")) as bystander:
        bystander.execute("SELECT 1 FROM corpora_clip").fetchall()
        site.run("import", tmp_path / "voices", "--name", "voices")
        with site.signed_in() as browser:
            for name, query in [(b"Actor_71/", "?speaker=71"), (b"Actor_72/", "")]:
                assert holders(site.home, name)
                browser.post(f"{site.url}/t/1/corpora/1/delete/{query}").raise_for_status()
                assert holders(site.home, name) == []


def test_an_upgrade_keeps_the_id_counters_and_clears_what_was_deleted_before(install):
    site = install()
    with tarfile.open(format_1.FOLDER / "home.tar.xz") as archive:
        archive.extractall(site.home, filter="data")
    with closing(sqlite3.connect(site.home / "webser.sqlite3")) as old:
        old.executescript(
            "PRAGMA secure_delete=OFF; UPDATE sqlite_sequence SET seq = 5000;"
            "CREATE TABLE gone AS SELECT printf('%.*c', 1000000, '~'); DROP TABLE gone;"
        )
        counted = old.execute("SELECT name FROM sqlite_sequence")
        tables = {name.replace("jobs_upload", "uploads_upload") for (name,) in counted}
    assert holders(site.home, b"~" * 1_000)
    site.python("")
    with closing(sqlite3.connect(site.home / "webser.sqlite3")) as new:
        counters = dict(new.execute("SELECT name, seq FROM sqlite_sequence"))
    assert {table: counters[table] for table in tables if counters[table] < 5_000} == {}
    assert holders(site.home, b"~" * 1_000) == []


def test_a_killed_backup_leaves_one_private_file_that_the_next_replaces(install, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    site, target = install(TMPDIR=str(temporary)), tmp_path / "out" / "all.tar"
    site.run("import", sounds.write_corpus(tmp_path / "voices", 1), "--name", "voices")
    with (ballast := site.home / "teams/1/corpus/1/ballast").open("wb") as file:
        file.truncate(2**33)
    target.parent.mkdir()
    backup = site.start("backup", target)
    wait_for(lambda: any(f.stat().st_size > 2**20 for f in target.parent.iterdir()), every=0.005)
    backup.kill()
    backup.wait()
    ballast.unlink()
    assert holders(temporary, b"Actor_01/") == []
    assert all(name.startswith("webser.sqlite3") for name in holders(site.home, b"Actor_01/"))
    (partial,) = target.parent.iterdir()
    assert (partial.name, partial.stat().st_mode & 0o777) == ("all.tar.partial", 0o600)
    assert "not a whole webser backup" in install().run("restore", partial, status=1).stderr
    site.run("backup", target)
    assert list(target.parent.iterdir()) == [target]


def test_the_command_keeps_a_recordings_sound_only_if_it_may(install, starter, acted, tmp_path):
    site, talk = install(), acted("angry")
    path, part = sounds.write(tmp_path / "talk.wav", talk), to_pcm16(talk[24_000:25_000])
    assert site.json("analyze", path, "--no-keep-audio")["segments"]
    assert holders(site.home, part) == []
    site.run("analyze", path)
    assert holders(site.home, part) == ["sound.pcm"]
