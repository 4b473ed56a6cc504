"""What the engine assumes of the machine, and tells other servers of itself."""

import os
import subprocess
import sys
import urllib.request

import pytest

from webser.engine.corpora.fetch import fetch_ravdess
from webser.engine.errors import CorpusError, WebserError
from webser.engine.runtime.gpus import keep_only


def test_a_gpu_is_counted_among_those_that_are_visible(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,GPU-abc")
    with pytest.raises(WebserError, match="no GPU 2"):
        keep_only(2)
    keep_only(0)
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "3"


@pytest.mark.slow
def test_keras_runs_on_tensorflow_whatever_the_user_has_set():
    code = (
        "from webser.engine.runtime.tensorflow_setup import keras; print(keras.backend.backend())"
    )
    environment = os.environ | {"KERAS_BACKEND": "torch"}
    said = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert said.split()[-1] == "tensorflow"


def test_a_download_names_webser(monkeypatch, tmp_path):
    def refuse(request, timeout):
        raise OSError(request.get_header("User-agent"))

    monkeypatch.setattr(urllib.request, "urlopen", refuse)
    with pytest.raises(CorpusError, match=r"\(webser/\d"):
        fetch_ravdess(tmp_path / "a.zip")
