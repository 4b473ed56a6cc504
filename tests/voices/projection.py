"""The directions in which speakers differ most, against how much one speaker varies (an LDA)."""

import numpy as np
import scipy.linalg

from webser.engine.runtime.graph import Graph

WIDTH, SHRINKAGE = 256, 0.1
WEIGHTS = {
    "crema-d": (1, 1),
    "emodb": (0.5, 0.2),
    "librispeech": (0.3, 0.5),
    "common-voice": (0.2, 0.3),
}
"""Each corpus's say in what varies within a speaker, and between speakers. EMO-DB's strong emotions
matter most: without them, one person's shout and whisper are two speakers."""


def _scatters(rows, speakers):
    names, owners = np.unique(speakers, return_inverse=True)
    means = np.stack([rows[owners == at].mean(0) for at in range(len(names))])
    rest = rows - means[owners]
    return rest.T @ rest / (len(rows) - len(names)), np.cov(means.T, bias=True)


def graph(owners, means):
    """From each example's corpus, name and shift, and its mean frame, to a graph for single frames."""
    corpora, voices = np.array([each[0] for each in owners]), np.array(list(map(str, owners)))
    spread = means.std(0)
    scatters = [_scatters(means[corpora == c] / spread, voices[corpora == c]) for c in WEIGHTS]
    within, between = (
        np.average(own, 0, weights)
        for own, weights in zip(
            zip(*scatters, strict=True), zip(*WEIGHTS.values(), strict=True), strict=True
        )
    )
    within = (1 - SHRINKAGE) * within + SHRINKAGE * within.diagonal().mean() * np.eye(len(within))
    ratios, directions = (part[..., -WIDTH:] for part in scipy.linalg.eigh(between, within))
    weights = directions * np.sqrt(ratios / (ratios + 1)) / spread[:, None]
    built = Graph([None, len(weights)])
    frames = built.op("LayerNormalization", built.input, np.ones(len(weights)))
    return built.serialise(built.op("Gemm", frames, weights, -means.mean(0) @ weights))
