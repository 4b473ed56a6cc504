"""A backup is consistent or says that it failed, and a restore checks it."""

import json
import shutil
import tarfile

import pytest
from django.db import connection

from apps.corpora.services import clips_of_speaker, delete_clips, delete_corpus
from webser.backup import archive
from webser.backup.files import files_of
from webser.engine.errors import WebserError


@pytest.fixture(autouse=True)
def _usual_transactions():
    """A backup changes how its connection begins them."""
    yield
    connection.close()


def contents(path):
    with tarfile.open(path) as backup:
        lines = backup.extractfile("rows.jsonl").read().decode().splitlines()
        clips = [line for line in lines if json.loads(line)["model"] == "corpora.clip"]
        return len(clips), files_of(lines), {m.name for m in backup if m.isfile()}


@pytest.mark.parametrize(("deleted", "clips_left"), [("speaker", 18), ("corpus", 0)])
def test_a_deletion_meanwhile_gives_a_consistent_backup(
    corpus, tmp_path, monkeypatch, settings, deleted, clips_left
):
    add, before = tarfile.TarFile.add, set(settings.HOME.iterdir())

    def delete_and_add(*arguments, **options):
        monkeypatch.undo()
        assert not [path for path in set(settings.HOME.iterdir()) - before if path.is_dir()]
        if deleted == "speaker":
            delete_clips(corpus, clips_of_speaker(corpus, "01"))
        else:
            delete_corpus(corpus)
        add(*arguments, **options)

    monkeypatch.setattr(tarfile.TarFile, "add", delete_and_add)
    archive.write_backup(tmp_path / "all.tar")
    clips, files, names = contents(tmp_path / "all.tar")
    assert clips == clips_left
    assert names == {"backup.json", "rows.jsonl", *map(str, files.required)}


def test_a_backup_that_would_lack_a_file_fails(corpus, tmp_path):
    (lost := corpus.clip_set.first().path).unlink()
    with pytest.raises(WebserError, match=f"failed.*{lost.name}"):
        archive.write_backup(tmp_path / "all.tar")
    assert not list(tmp_path.iterdir())


def test_a_restore_refuses_a_backup_that_lacks_a_file(team, corpus, tmp_path, settings):
    archive.write_backup(tmp_path / "all.tar")
    lost = corpus.clip_set.first().digest
    with tarfile.open(tmp_path / "all.tar") as whole, tarfile.open(tmp_path / "b.tar", "w") as less:
        for member in whole:
            if lost not in member.name:
                less.addfile(member, whole.extractfile(member))
    team.delete()
    shutil.rmtree(settings.HOME / "teams")
    with pytest.raises(WebserError, match=f"lacks 1 of its files.*{lost}"):
        archive.restore_backup(tmp_path / "b.tar")
    assert not (settings.HOME / "restoring").exists()
