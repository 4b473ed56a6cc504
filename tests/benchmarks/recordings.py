"""`webser analyze` on dense speech."""

from tests import sounds
from tests.benchmarks.common import command, dense_speech, installation, report


def run(scratch):
    site = installation(scratch)
    site.python("")
    for minutes in (6, 60):
        path = sounds.write(scratch / "talk.wav", dense_speech(60 * minutes))
        taken, memory = command(site, "analyze", path, "--json")
        report(f"{minutes} minutes of dense speech", f"{taken:.1f} s, {memory:.0f} MB")
