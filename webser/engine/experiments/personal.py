"""Teaching a model one voice from a few labelled takes, without the model's own training audio.

The head is centred on the speaker's own mean, and a ridge regression on the takes learns what it
still gets wrong. The result takes the place of the base's linear head.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from webser.engine.arrays import Floats, Ints
from webser.engine.data.soundprints import among, soundprint
from webser.engine.errors import ExperimentError
from webser.engine.experiments.metrics import unsure_threshold
from webser.engine.features.rows import Rows
from webser.engine.learners.linear import (
    fit_scale,
    linear_step,
    with_linear_step,
)
from webser.engine.model.classifier import Classifier

# Chosen by teaching EMO-DB's speakers to a RAVDESS model, and the other way round.
_TRUST_IN_BASE = 0.5
_RIDGE = 0.3


def _adapt(base: Floats, features: Floats, labels: Ints) -> tuple[NDArray[Any], NDArray[Any]]:
    mean = features.mean(0)
    centred = (features - mean).astype(np.float64)
    targets = np.eye(base.shape[1])[labels] - 1 / base.shape[1]
    prior = base - base.mean(1, keepdims=True)
    prior = prior * _TRUST_IN_BASE * targets.std() / max((centred @ prior).std(), 1e-9)
    variance = centred.var(0) + 0.1 * centred.var(0).mean() + 1e-12
    gram = centred / variance @ centred.T
    gram += (_RIDGE * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    weights = prior + (centred / variance).T @ np.linalg.solve(gram, targets - centred @ prior)
    return weights, -mean @ weights


def teach(
    base: Classifier, takes: Sequence[tuple[str, Floats]]
) -> tuple[Classifier, dict[str, float]]:
    """A personal model from pairs of an emotion and its samples, and the accuracy before and after.

    For the score, each emotion's takes are dealt into two halves, and each half is judged by a
    model that was fitted to the other. `seen` counts the takes that `base` had already learnt, which
    make both figures too high.
    """
    if not base.manifest.linear_head:
        raise ExperimentError("Only the Whisper models can learn a voice. Start from one of those.")
    labels = np.array([base.labels.index(emotion) for emotion, _ in takes], np.int64)
    if np.bincount(labels, minlength=len(base.labels)).min() < 2:
        raise ExperimentError("Every emotion needs two takes. Record the missing ones.")
    rows = Rows.of_clips(base.pipeline, [base.pipeline.pieces(samples) for _, samples in takes])
    features = base.embeddings(rows)
    half = np.array([np.sum(labels[:at] == label) % 2 for at, label in enumerate(labels)])
    general = linear_step(base.head)[0]
    held_out = np.zeros((len(takes), len(base.labels)), np.float32)
    for side in (0, 1):
        weights, bias = _adapt(general, features[half != side], labels[half != side])
        held_out[half == side] = features[half == side] @ weights + bias
    scale = fit_scale(held_out, labels)
    weights, bias = _adapt(general, features, labels)
    prints = np.stack([soundprint(samples) for _, samples in takes])
    personal = replace(
        base,
        head=with_linear_step(base.head, scale * weights, scale * bias),
        training_prints=np.concatenate([base.training_prints, prints]),
    ).amended(
        scores=[],
        unsure_below=unsure_threshold(labels, softmax(scale * held_out, 1)),
    )
    return personal, {
        "takes": len(takes),
        "seen": int(among(prints, base.training_prints).sum()),
        "before": float(np.mean(base.probabilities(rows).argmax(1) == labels)),
        "after": float(np.mean(held_out.argmax(1) == labels)),
    }
