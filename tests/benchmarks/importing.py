"""`webser import` against only decoding, and at ten times the size."""

import subprocess
import sys

import soundfile

from tests import needs
from tests.benchmarks.common import command, ravdess, report, seconds
from tests.installation import Installation
from webser.engine.sound.audio import decode

DECODE = "import sys\nfrom webser.engine.sound.audio import decode\nfor path in sys.argv[1:]: decode(path)"


def run(scratch):
    site, files = Installation(scratch / "home"), ravdess()
    site.python("")
    alone = seconds(lambda: subprocess.run([sys.executable, "-c", DECODE, *files], check=True), 3)
    report("A script that only decodes RAVDESS", f"{alone:.1f} s")
    once, memory = sorted(
        command(site, "import", needs.data("corpora/ravdess"), "--name", n) for n in "abc"
    )[1]
    report(
        "webser import, 1,440 clips",
        f"{once:.1f} s, {memory:.0f} MB: {once / alone:.1f} times the decoding",
    )
    for path in files:
        samples, _ = decode(path)
        for copy in range(10):
            folder = scratch / "larger" / f"speaker{copy}" / ["sad", "happy"][len(samples) % 2]
            folder.mkdir(parents=True, exist_ok=True)
            # Each is made to sound different, so that none is stored only once.
            soundfile.write(folder / path.name, samples[copy:], 16_000, "PCM_16")
    larger, memory = command(site, "import", scratch / "larger", "--name", "larger")
    report(
        "webser import, 14,400 clips",
        f"{larger:.1f} s, {memory:.0f} MB: {larger / once:.1f} times as long",
    )
