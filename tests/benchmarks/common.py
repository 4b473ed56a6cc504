import statistics
import time
from contextlib import suppress

import numpy as np
import psutil

from tests import needs
from tests.installation import Installation
from webser.engine.model import model_file
from webser.engine.sound.audio import read_audio
from webser.engine.sound.effects import speech_part
from webser.engine.storage import home

UNSEEN = ("21", "22", "23", "24")
"""The RAVDESS speakers who are tested on."""


def report(what, figure):
    print(f"{what:<66}{figure}", flush=True)


def seconds(action, repeats=1):
    """The median of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def installation(scratch, name="home"):
    """One whose default model is ready to serve."""
    model_file.load()
    return Installation(scratch / name, encoders=home() / "pretrained")


def ravdess():
    return sorted(needs.data("corpora/ravdess").glob("*/*"))


def dense_speech(length_seconds, skip=0):
    """Many voices with the pauses cut out, repeated if need be."""
    clips = [
        speech_part(read_audio(path), 16_000)
        for path in ravdess()[skip::7][: 1 + int(length_seconds)]
    ]
    return np.resize(np.concatenate(clips), int(length_seconds * 16_000))


def command(site, *arguments):
    """A command's seconds, and the peak megabytes of its largest process."""
    start, peak = time.perf_counter(), 0
    process = site.start(*arguments)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(process.pid)
            peak = max(peak, *(each.memory_info().rss for each in [root, *root.children()]))
        time.sleep(0.05)
    assert process.returncode == 0, site.log.read_text()
    return time.perf_counter() - start, peak / 1e6
