"""Getting pretrained weights, from a hub of the tests' own."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy

from webser.engine.errors import ModelError
from webser.engine.runtime import downloads
from webser.engine.runtime.pretrained import Weights

TENSORS = {
    name: np.random.default_rng(at).random((size, 300), np.float32)
    for at, (name, size) in enumerate(
        {"a.bias": 1, "a.weight": 900, "b.weight": 2_000, "c.weight": 5_000}.items()
    )
}
FILE = safetensors.numpy.save(TENSORS)
WEIGHTS = Weights(repository="lab/toy", revision="1" * 40, sha256=hashlib.sha256(FILE).hexdigest())
PARTS = ["a.", "b."]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    state = SimpleNamespace(file=FILE, sent=0)

    class Ranges(BaseHTTPRequestHandler):
        def do_GET(self):
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            state.sent += last + 1 - first
            self.send_response(206)
            self.end_headers()
            self.wfile.write(state.file[first : last + 1])

    hashes = {
        part: hashlib.sha256(
            b"".join(t.tobytes() for n, t in TENSORS.items() if n.startswith(part))
        ).hexdigest()
        for part in PARTS
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(
            downloads, "hf_hub_url", lambda *_, **__: f"http://127.0.0.1:{server.server_port}/"
        )
        monkeypatch.setattr(downloads, "PART_HASHES", {WEIGHTS: hashes})
        monkeypatch.setattr(downloads, "cached_assets_path", lambda *_: tmp_path)
        monkeypatch.delenv("WEBSER_WEIGHTS", raising=False)
        yield state
        server.shutdown()


def kept(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".lock")


def test_only_the_wanted_parts_come_once_and_progress_only_goes_forward(hub):
    fractions = []
    tensors = downloads.fetch(WEIGHTS, PARTS, lambda _, fraction: fractions.append(fraction))
    for name in ("a.bias", "a.weight", "b.weight"):
        assert np.array_equal(tensors(name), TENSORS[name])
    assert hub.sent < 0.45 * len(FILE)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    hub.sent = 0
    downloads.fetch(WEIGHTS, PARTS)
    assert hub.sent == 0


def test_an_interrupted_download_leaves_whole_parts_and_resumes(hub, tmp_path):
    def stop_in_the_second_part(_, fraction):
        if fraction > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        downloads.fetch(WEIGHTS, PARTS, stop_in_the_second_part)
    assert kept(tmp_path) == ["a.safetensors"]
    hub.sent = 0
    (tmp_path / "b.part").write_bytes(b"what a kill in the middle of a write leaves")
    assert np.array_equal(downloads.fetch(WEIGHTS, PARTS)("b.weight"), TENSORS["b.weight"])
    assert hub.sent < TENSORS["b.weight"].nbytes + TENSORS["a.weight"].nbytes / 2
    assert kept(tmp_path) == ["a.safetensors", "b.safetensors"]


@pytest.mark.parametrize(
    "file", [FILE[:9_999] + b"?" + FILE[10_000:], FILE[:500_000], b"<html>"], ids=range(3)
)
def test_a_damaged_download_is_refused_and_not_kept(hub, tmp_path, file):
    hub.file = file
    with pytest.raises(ModelError, match="arrived damaged"):
        downloads.fetch(WEIGHTS, PARTS)
    assert kept(tmp_path) == []


def test_weights_from_a_named_folder_are_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("WEBSER_WEIGHTS", str(tmp_path))
    with pytest.raises(ModelError, match=r"is missing\. Save https://huggingface\.co/lab/toy"):
        downloads.fetch(WEIGHTS)
    own = tmp_path / "lab/toy/model.safetensors"
    own.parent.mkdir(parents=True)
    own.write_bytes(b"half a download")
    with pytest.raises(ModelError, match="damaged"):
        downloads.fetch(WEIGHTS)
    own.write_bytes(FILE)
    assert np.array_equal(downloads.fetch(WEIGHTS, PARTS)("a.bias"), TENSORS["a.bias"])
