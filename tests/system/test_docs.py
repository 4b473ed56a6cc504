"""The examples in docs/api.md, run as they stand."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import sounds

pytestmark = pytest.mark.slow

MANUAL = (Path(__file__).parents[2] / "docs/api.md").read_text()


def test_the_api_examples_run(install, starter, acted, toy_folder, tmp_path):
    if not shutil.which("curl"):
        pytest.skip("needs curl on PATH")
    site = install().make_owner().serve()
    sounds.write(tmp_path / "clip.wav", acted("angry"))
    sounds.zipped(tmp_path / "corpus.zip", toy_folder.rglob("*"), toy_folder)
    site.run("export", "starter", tmp_path / "my-model.webser")
    environment = site.environment | {"WEBSER": site.url, "TOKEN": site.token}
    outputs = [
        subprocess.check_output(
            [{"sh": "sh", "python": sys.executable}[language], "-c", code],
            env=environment,
            cwd=tmp_path,
            text=True,
        )
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", MANUAL, re.S)
    ]
    expected = ['"emotion": "angry"', "speakers 24", "angry", "angry"]
    assert [text in output for text, output in zip(expected, outputs, strict=True)] == [True] * 4, (
        outputs
    )
