"""`starter` on TESS after two clips per emotion from the speaker, scored on her other clips."""

from collections import defaultdict

import numpy as np
from sklearn.metrics import recall_score

from tests import needs, sounds
from tests.benchmarks.common import report, seconds
from webser.engine.data.augmentation import Variant
from webser.engine.data.extraction import extract
from webser.engine.experiments.personal import teach
from webser.engine.model import model_file
from webser.engine.sound.audio import read_audio

DRAWS = 10


def run(scratch):
    starter, rng, by_speaker = model_file.load(), np.random.default_rng(0), defaultdict(list)
    for clip in sounds.clips_of(needs.data("corpora/tess"), scratch):
        by_speaker[clip.speaker].append(clip)
    scores = []
    for clips in by_speaker.values():
        features = extract(starter.pipeline, [Variant(clip) for clip in clips])
        truth = np.array([starter.labels.index(clip.emotion) for clip in clips])
        for _ in range(DRAWS):
            taught = np.concatenate(
                [rng.permutation(np.flatnonzero(truth == label))[:2] for label in set(truth)]
            )
            takes = [(clips[at].emotion, read_audio(clips[at].path)) for at in taught]
            rest = np.setdiff1d(np.arange(len(clips)), taught)
            answers = [
                model.probabilities(features[rest]).argmax(1)
                for model in (starter, teach(starter, takes)[0])
            ]
            scores.append([recall_score(truth[rest], each, average="macro") for each in answers])
    before, after = np.mean(scores, 0)
    report(f"UAR over {DRAWS} draws per speaker: before, after", f"{before:.1%}, {after:.1%}")
    report("Teaching from 14 takes", f"{seconds(lambda: teach(starter, takes)):.1f} s")
