import shutil
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_the_wheel_serves_its_pages_and_trains_away_from_the_checkout(
    install, toy_folder, tmp_path
):
    uv = shutil.which("uv") or pytest.skip("needs uv on PATH")
    subprocess.run(
        [uv, "build", "-q", "--wheel", "-o", tmp_path], cwd=Path(__file__).parents[2], check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    site = install(PYTHONPATH=str(tmp_path / "installed"))
    where = [
        sys.executable,
        "-P",
        "-c",
        "from webser.settings import TEMPLATES; print(TEMPLATES[0]['DIRS'][0])",
    ]
    assert subprocess.check_output(where, env=site.environment, text=True).startswith(
        str(tmp_path / "installed")
    )
    site.run("import", toy_folder, "--name", "toy")
    assert site.json("train", "tree", "--corpus", "toy")["clips"] == 24
    site.run("export", "starter", tmp_path / "starter.webser")
    site.serve("--no-workers")
    for path, text in [
        ("/", "Make the first account"),
        ("/static/js/live.js", "Session"),
        ("/static/plotly/plotly.min.js", "plotly"),
    ]:
        with urllib.request.urlopen(site.url + path) as response:
            assert text in response.read().decode()
