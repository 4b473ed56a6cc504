"""What a restore brings back, and what it must not."""

import io
import tarfile

import pytest

from tests import format_1

pytestmark = pytest.mark.slow

NEW_UPLOAD = """
from apps.teams.models import Membership
from apps.uploads.services import begin
upload = begin(Membership.objects.first(), size=1, files=1)
print(upload.pk)
upload.delete()
"""


def test_ids_files_and_rows_stay_in_step(install, postgres_url, tmp_path):
    laptop, server = install(), install(DATABASE_URL=postgres_url)
    clips = [row for row in format_1.rows() if row["model"] == "corpora.clip"]
    lost, stray = clips[0]["fields"]["digest"], "teams/1/recording/999/sound.pcm"
    with tarfile.open(format_1.BACKUP) as whole, tarfile.open(tmp_path / "a.tar", "w") as flawed:
        for member in whole:
            if lost not in member.name:
                flawed.addfile(member, whole.extractfile(member))
        flawed.addfile(tarfile.TarInfo(stray), io.BytesIO())
    laptop.run("restore", tmp_path / "a.tar", "--skip-missing")
    assert not (laptop.home / stray).exists()
    deleted = int(laptop.python(NEW_UPLOAD))
    assert deleted > 1_000_000
    # It would fail if any clip were left without its audio.
    laptop.run("backup", tmp_path / "b.tar")
    server.run("restore", tmp_path / "b.tar")
    assert int(server.python(NEW_UPLOAD)) == deleted + 1
