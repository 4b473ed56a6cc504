"""The manual's examples, run as they stand."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pytest

from tests import needs, sounds
from webser.cli import webser

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHOWN = {
    "api.md": ['"emotion": "angry"', '"speaker": "Speaker 2"', "speakers 24", "Speaker 1 angry"],
    "python.md": ["Speaker 2 angry", "", "angry"],
    "commands.md": [""],
}
"""Something that each of a page's examples prints."""


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.S)


@pytest.fixture
def run(install, starter, acted, toy_folder, tmp_path):
    """Runs an example in a folder that has the files which the manual names."""
    if not shutil.which("curl"):
        pytest.skip("needs curl on PATH")
    site, folder = install().make_owner().serve(), tmp_path / "work"
    sounds.write(folder / "clip.wav", acted("angry"))
    sounds.write(folder / "calls/anna/1_x.wav", acted("angry"))
    sounds.write(folder / "calls/ben/2_sad.wav", acted("sad"))
    shutil.copy(needs.data("audio/awkward/quick-turns.flac"), folder / "call.flac")
    for name in ("my-corpus", "other-corpus"):
        shutil.copytree(toy_folder, folder / name)
    sounds.zipped(folder / "corpus.zip", toy_folder.rglob("*"), toy_folder)
    site.run("export", "starter", folder / "my-model.webser")
    path = f"{Path(sys.executable).parent}:{site.environment['PATH']}"
    environment = site.environment | {"WEBSER": site.url, "TOKEN": site.token, "PATH": path}

    def output(language, code):
        program = {"sh": ["sh", "-e"], "python": [sys.executable]}[language]
        return subprocess.check_output(
            [*program, "-c", code], env=environment, cwd=folder, text=True
        )

    output.site, output.folder = site, folder
    return output


@pytest.mark.slow
def test_the_examples_of_using_a_model_run(run, acted):
    for page, shown in SHOWN.items():
        for example, text in zip(examples(ROOT / "docs" / page), shown, strict=True):
            assert text in run(*example)
    assert (run.folder / "speakers.csv").read_text().count("\n") == 3

    stereo = [np.tile(acted(emotion)[:56_000], 15) for emotion in ("angry", "neutral")]
    sounds.encode(run.folder / "clip.wav", stereo, "pcm_s16le")
    lines = run(*examples(ROOT / "docs/api.md")[-1])
    assert (lines.count("left angry"), lines.count("right")) == (15, 15)


@pytest.mark.slow
def test_the_examples_of_importing_and_training_run(run):
    for number, (language, code) in enumerate(examples(ROOT / "docs/corpora.md")):
        assert "2 clips" in run(language, code.replace("--name calls", f"--name calls{number}"))
    run.site.run("import", run.folder / "my-corpus", "--name", "emodb")
    command, notebook = (run(*example) for example in examples(ROOT / "docs/training.md"))
    assert "±" in command
    assert notebook.split()[-1] == "seen"


def commands():
    for page in PAGES:
        for language, code in examples(page):
            for line in code.replace("\\\n", " ").splitlines() if language == "sh" else ():
                words = shlex.split(line.replace("$SEVEN", "--emotions sad,angry"), comments=True)
                if "webser" in words[:-1]:
                    yield words[words.index("webser") + 1 :]


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_every_command_in_the_manual_names_options_that_exist(words):
    """Those that need a whole corpus, or a deployment, are checked only so far."""
    command = webser.get_command(click.Context(webser), words[0])
    known = {name for each in command.params for name in [*each.opts, *each.secondary_opts]}
    assert {word for word in words if word.startswith("-")} <= known
