import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests import needs, sounds
from webser.engine.model import model_file
from webser.engine.sound.audio import read_audio

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would every server that the tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow"):
        needs.everything("is slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def starter():
    needs.weights(model_file.read(model_file.STARTER).pipeline.front_end)
    return model_file.load()


@pytest.fixture(scope="session")
def acted():
    """One of RAVDESS's clips, by emotion. The starter names speaker 8's right, but for sad."""
    folder = needs.data("corpora/ravdess")
    codes = {
        "neutral": "01-01",
        "happy": "03-02",
        "sad": "04-02",
        "angry": "05-02",
        "disgust": "07-02",
    }

    def clip(emotion, speaker=8, sentence=1, take=1):
        name = f"03-01-{codes[emotion]}-{sentence:02}-{take:02}-{speaker:02}.flac"
        return read_audio(folder / f"Actor_{speaker:02}" / name)

    return clip


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    return sounds.write_corpus(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def toy_clips(toy_folder, tmp_path_factory):
    return sounds.clips_of(toy_folder, tmp_path_factory.mktemp("store"))
