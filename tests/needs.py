"""What some tests need from the machine. Without it they skip, and in CI a skip fails."""

import os
import shutil
from pathlib import Path

import pytest


def data(relative=""):
    """A path in the folder of real corpora and audio. CONTRIBUTING.md gives its layout."""
    folder = os.environ.get("WEBSER_TEST_DATA")
    if not folder:
        pytest.skip("needs real speech: set WEBSER_TEST_DATA")
    return Path(folder).resolve() / relative


def chromium():
    path = os.environ.get("WEBSER_TEST_CHROMIUM") or shutil.which("chromium")
    return path or pytest.skip("needs Chromium on PATH, or in WEBSER_TEST_CHROMIUM")


def server_url(kind):
    name = f"WEBSER_TEST_{kind.upper()}"
    return os.environ.get(name) or pytest.skip(f"needs a {kind} server: set {name} to its URL")


def everything(what):
    if not os.environ.get("WEBSER_TEST_ALL"):
        pytest.skip(f"{what}: set WEBSER_TEST_ALL=1")


def weights(front_end):
    from webser.engine.errors import ModelError
    from webser.engine.runtime.pretrained import WHISPER_SMALL

    if getattr(front_end, "weights", WHISPER_SMALL) != WHISPER_SMALL:
        everything(f"downloads {front_end.weights.repository}")
    try:
        front_end.prepare()
    except ModelError as error:
        pytest.skip(f"needs a download or an extra: {error}")


def program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return path or pytest.skip(f"needs {name} on PATH")
