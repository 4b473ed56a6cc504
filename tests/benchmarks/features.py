"""The two-way paper's features of all RAVDESS, from files, against a plain loop of librosa calls."""

import librosa
import numpy as np

from tests import needs, sounds
from tests.benchmarks.common import report, seconds
from tests.engine import plain_librosa
from webser.engine.data.augmentation import Variant
from webser.engine.data.cache import prune
from webser.engine.data.extraction import extract
from webser.engine.features.pipeline import Pipeline
from webser.engine.features.summary import SpectralSummary
from webser.engine.sound.conditioning import Conditioning


def run(scratch):
    root = needs.data("corpora/ravdess")
    clips, rows = sounds.clips_of(root, scratch), {}
    pipeline = Pipeline(conditioning=Conditioning(), front_end=SpectralSummary())

    def plain(clips):
        rows["plain"] = [
            plain_librosa.summary(librosa.load(root / clip.name, sr=16_000)[0]) for clip in clips
        ]

    def ours(clips):
        rows["ours"] = extract(pipeline, [Variant(clip) for clip in clips]).features

    plain(clips[:3]), ours(clips[:3]), prune(0)
    theirs, cold, cached = (seconds(lambda way=way: way(clips)) for way in (plain, ours, ours))
    report(
        "Plain loop, webser, webser cached",
        f"{theirs:.1f} s, {cold:.1f} s, {cached:.2f} s: {theirs / cold:.1f} times as fast",
    )
    gaps = np.abs(rows["ours"] - rows["plain"]) / np.std(rows["plain"], axis=0)
    report("Largest difference, in standard deviations of its feature", f"{gaps.max():.1e}")
