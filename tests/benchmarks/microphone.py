"""Accuracy through Chromium's microphone against the same clips as files. It runs in real time."""

import shutil

import numpy as np

from tests import browser, needs, sounds
from tests.benchmarks.common import UNSEEN, installation, report
from webser.engine.corpora.survey import survey
from webser.engine.sound.audio import read_audio

LEAD_SECONDS = 5


def run(scratch):
    root = needs.data("corpora/ravdess")
    for folder in root.iterdir():
        shutil.copytree(
            folder, scratch / ("test" if folder.name.endswith(UNSEEN) else "train") / folder.name
        )
    entries = survey(scratch / "test").entries
    # Every RAVDESS clip has a pause of about a second at each end.
    clips = [read_audio(scratch / "test" / entry.file) for entry in entries]
    ends = LEAD_SECONDS + np.cumsum([len(clip) for clip in clips]) / 16_000
    marker = read_audio(root / "Actor_01/03-01-05-02-01-01-01.flac")
    lead = np.pad(marker, (0, LEAD_SECONDS * 16_000 - len(marker)))
    microphone = sounds.write(
        scratch / "mic.wav", np.concatenate([sounds.silence(5), lead, *clips, sounds.silence(30)])
    )
    with installation(scratch).make_owner() as site:
        for name in ("train", "test"):
            site.run("import", scratch / name, "--name", name)
        filed = site.json(
            "train", "whisper", "--corpus", "train", "--protocol", "corpus", "--test", "test"
        )
        marker_starts = site.json("analyze", sounds.write(scratch / "lead.wav", lead))["segments"][
            0
        ]["start"]
        with browser.open_page(site.serve(), microphone) as page:
            browser.sign_in(page)
            browser.listen(page, "whisper")
            page.wait_for_timeout(1e3 * (ends[-1] + 10))
            page.get_by_role("button", name="Stop").click()
            page.get_by_role("link", name="open it").wait_for()
        first, *segments = site.api("recordings/2")["segments"]
    # The opening marker says how the microphone's clock lies against the file's.
    longest = {}
    for segment in sorted(segments, key=lambda s: s["end"] - s["start"]):
        middle = (segment["start"] + segment["end"]) / 2 - first["start"] + marker_starts
        longest[int(np.searchsorted(ends, middle))] = segment["emotion"]
    live = np.mean([longest.get(at) == entry.emotion for at, entry in enumerate(entries)])
    report(
        f"Accuracy on {len(entries)} clips: as files, by microphone",
        f"{filed['accuracy']:.1%}, {live:.1%}",
    )
    report(
        "Clips in which no speech was found, counted as wrong",
        str(len(set(range(len(entries))) - set(longest))),
    )
