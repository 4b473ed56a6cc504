"""Scoring a model in both directions: plain speech stays neutral, and acted emotion is found."""

import hashlib

import numpy as np
from sklearn.metrics import recall_score

from webser.engine.data.augmentation import Variant
from webser.engine.data.clips import Clip
from webser.engine.data.extraction import extract
from webser.engine.experiments.metrics import calibration_error
from webser.engine.features.rows import Rows


def clip(path, emotion="neutral"):
    return Clip(path, hashlib.sha256(path.read_bytes()).hexdigest()[:32], emotion, path.name)


def neutral_shares(model, paths):
    """Of the whole files, and of their segments; and the share of those segments that is unsure."""
    rows = extract(model.pipeline, [Variant(clip(path)) for path in paths])
    segments = model.probabilities(Rows(rows.features, np.arange(len(rows.owners)), rows.lengths))
    neutral = model.labels.index("neutral")
    return {
        "files": np.mean(rows.by_clip(segments).argmax(1) == neutral),
        "segments": np.mean(segments.argmax(1) == neutral),
        "unsure": np.mean(segments.max(1) < model.manifest.unsure_below),
    }


def acted_scores(model, tested):
    """From the `Predictions` of one test."""
    truth, probabilities = tested.truth, tested.probabilities
    said, confidence = probabilities.argmax(1), probabilities.max(1)
    sure = confidence >= model.manifest.unsure_below
    return {
        "uar": recall_score(truth, said, labels=np.unique(truth), average="macro"),
        "calibration error": calibration_error(confidence, said == truth),
        "sure": sure.mean(),
        "right when sure": np.mean((said == truth)[sure]),
    }
