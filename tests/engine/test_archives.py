import functools
import hashlib
import http.server
import stat
import tarfile
import threading
import zipfile

import pytest

from tests import sounds
from webser.engine.corpora import fetch
from webser.engine.corpora.archives import unpack
from webser.engine.corpora.records import Limits
from webser.engine.corpora.survey import survey
from webser.engine.errors import CorpusError


def zip_of(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_macs_zip_gives_the_same_as_a_clean_one(tmp_path):
    sound = sounds.write(tmp_path / "a.wav").read_bytes()
    litter = ["__MACOSX/top/sad/._a.wav", "top/.DS_Store", "top/README.txt", "top/sad/._b.wav"]
    path = zip_of(
        tmp_path / "a.zip",
        {"top/sad/XX.wav": sound, "top\\happy\\b.wav": sound} | dict.fromkeys(litter, "x"),
    )
    # macOS stores UTF-8 names without saying so.
    path.write_bytes(path.read_bytes().replace(b"XX.wav", "é.wav".encode()))
    unpack(path, tmp_path / "out", Limits())
    listing = survey(tmp_path / "out")
    assert [(e.file, e.emotion) for e in listing.entries] == [
        ("top/happy/b.wav", "happy"),
        ("top/sad/é.wav", "sad"),
    ]
    assert listing.skipped == []


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_tar_archives(tmp_path, toy_folder, mode):
    with tarfile.open(tmp_path / "a", mode) as archive:
        archive.add(toy_folder, ".")
    unpack(tmp_path / "a", tmp_path / "out", Limits())
    assert survey(tmp_path / "out") == survey(toy_folder)


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "..\\escaped", "C:\\escaped"])
def test_a_path_that_climbs_out_is_refused(tmp_path, name):
    with pytest.raises(CorpusError, match="outside the corpus"):
        unpack(zip_of(tmp_path / "a.zip", {name: "x"}), tmp_path / "out", Limits())
    assert not (tmp_path / "escaped").exists()


def test_an_absolute_path_is_refused(tmp_path):
    with pytest.raises(CorpusError, match="outside the corpus"):
        unpack(
            zip_of(tmp_path / "a.zip", {str(tmp_path / "escaped"): "x"}), tmp_path / "out", Limits()
        )


def test_links_are_refused(tmp_path):
    link = zipfile.ZipInfo("a.wav")
    link.external_attr = stat.S_IFLNK << 16
    (tmp_path / "b.wav").symlink_to(tmp_path / "private")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(tmp_path / "b.wav", "b.wav")
    for path in (zip_of(tmp_path / "a.zip", {link: "private"}), tmp_path / "a.tar"):
        with pytest.raises(CorpusError, match="link"):
            unpack(path, tmp_path / "out", Limits())


def test_a_bomb_is_refused_before_it_is_written(tmp_path):
    with pytest.raises(CorpusError, match="100 times its size"):
        unpack(zip_of(tmp_path / "a.zip", {"a.wav": bytes(70 * 2**20)}), tmp_path / "out", Limits())
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("limits", "message"), [(Limits(files=1), "over 1 files"), (Limits(unpacked_bytes=3), "GB")]
)
def test_the_operators_limits_hold(tmp_path, limits, message):
    with pytest.raises(CorpusError, match=message):
        unpack(zip_of(tmp_path / "a.zip", {"a": "xx", "b": "xx"}), tmp_path / "out", limits)


def test_a_truncated_zip_is_called_damaged(tmp_path):
    path = zip_of(tmp_path / "a.zip", {"a.wav": "sound"})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(CorpusError, match="damaged or cut short"):
        unpack(path, tmp_path / "out", Limits())


def test_fetching_ravdess_checks_what_arrives(tmp_path, monkeypatch):
    served = zip_of(tmp_path / "served.zip", {"a.wav": "sound"})
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name, message in (
            ("missing.zip", "could not be downloaded"),
            ("served.zip", "checksum is wrong"),
        ):
            monkeypatch.setattr(
                fetch, "RAVDESS_URL", f"http://127.0.0.1:{server.server_port}/{name}"
            )
            with pytest.raises(CorpusError, match=message):
                fetch.fetch_ravdess(tmp_path / "got/a.zip")
            assert not list((tmp_path / "got").iterdir())
        monkeypatch.setattr(fetch, "RAVDESS_MD5", hashlib.md5(served.read_bytes()).hexdigest())
        fetch.fetch_ravdess(tmp_path / "got/a.zip")
        server.shutdown()
    assert (tmp_path / "got/a.zip").read_bytes() == served.read_bytes()
