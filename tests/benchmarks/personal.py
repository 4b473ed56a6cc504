"""`starter` on TESS after two clips per emotion from the speaker, scored on her other clips."""

from collections import defaultdict

import numpy as np
from sklearn.metrics import recall_score

from tests.benchmarks.common import report, seconds
from tests.benchmarks.starter import public
from webser.engine.data.augmentation import Variant
from webser.engine.data.extraction import extract
from webser.engine.experiments.personal import teach
from webser.engine.learners.linear import linear_step
from webser.engine.model import model_file
from webser.engine.sound.audio import read_audio

DRAWS = 10


def run(scratch):
    starter, rng, by_speaker = model_file.load(), np.random.default_rng(0), defaultdict(list)
    for clip in public("tess"):
        if clip.emotion in starter.labels:
            by_speaker[clip.name[0]].append(clip)
    scores = []
    for clips in by_speaker.values():
        rows = extract(starter.pipeline, [Variant(clip) for clip in clips])
        embedded = starter.embeddings(rows)
        truth = np.array([starter.labels.index(clip.emotion) for clip in clips])
        for _ in range(DRAWS):
            taught = np.concatenate(
                [rng.permutation(np.flatnonzero(truth == label))[:2] for label in set(truth)]
            )
            takes = [(clips[at].emotion, read_audio(clips[at].path)) for at in taught]
            rest = np.setdiff1d(np.arange(len(clips)), taught)
            # Teaching leaves the layers as they are, so only its linear step need be run again.
            weights, bias = linear_step(teach(starter, takes)[0].head)
            said = (embedded @ weights + bias).argmax(1)
            scores.append(recall_score(truth[rest], said[rest], average="macro"))
    report(f"UAR over {DRAWS} draws per speaker", f"{np.mean(scores):.1%}")
    report(f"Teaching from {len(takes)} takes", f"{seconds(lambda: teach(starter, takes)):.1f} s")
