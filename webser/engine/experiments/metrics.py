"""Scores, and how far they can be trusted. Intervals resample whole speakers, not clips."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats, Ints

Numbers = NDArray[np.float64]

_RESAMPLES = 2_000
_MAX_GROUPS = 500
_CALIBRATION_BINS = 10


def _share(part: NDArray[Any], whole: NDArray[Any]) -> Numbers:
    share: Numbers = part / np.maximum(whole, 1)
    return share


def _accuracy(right: NDArray[Any], support: NDArray[Any]) -> Numbers:
    return _share(right.sum(-1), support.sum(-1))


def _uar(right: NDArray[Any], support: NDArray[Any]) -> Numbers:
    """Mean recall over the classes that have any clips."""
    return _share(_share(right, support).sum(-1), (support > 0).sum(-1))


def _tally(truth: Ints, predicted: Ints, groups: Sequence[str]) -> tuple[list[str], Ints, Ints]:
    """The groups' names, and their right answers and clips, each of shape (groups, classes)."""
    names, group = np.unique(np.asarray(groups), return_inverse=True)
    right, support = np.zeros((2, len(names), truth.max() + 1), np.int64)
    np.add.at(right, (group, truth), truth == predicted)
    np.add.at(support, (group, truth), 1)
    return names.tolist(), right, support


def _resampled(truth: Ints, predicted: Ints, speakers: Sequence[str]) -> tuple[Ints, Ints]:
    """Tallies of many resamples. The draws depend on the speakers alone, so they pair up."""
    if "" in speakers or len(set(speakers)) < 2:
        speakers = [str(at % _MAX_GROUPS) for at in range(len(truth))]
    names, right, support = _tally(truth, predicted, speakers)
    draws = np.random.default_rng(0).multinomial(
        len(names), [1 / len(names)] * len(names), _RESAMPLES
    )
    return draws @ right, draws @ support


def _interval(values: Numbers) -> list[float]:
    return [float(bound) for bound in np.percentile(values, [2.5, 97.5])]


def _by_group(truth: Ints, predicted: Ints, groups: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "clips": int(support.sum()),
            "accuracy": float(_accuracy(right, support)),
            "uar": float(_uar(right, support)),
        }
        for name, right, support in zip(*_tally(truth, predicted, groups), strict=True)
        if name
    ]


def calibration_error(confidence: Floats, right: NDArray[np.bool_]) -> float:
    """The expected gap between stated confidence and accuracy, over ten equal bins."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _coverage(confidence: Floats, right: NDArray[np.bool_]) -> list[dict[str, float]]:
    """Accuracy on the most confident clips, as more and more of them are answered."""
    order = np.argsort(-confidence, kind="stable")
    hits = np.cumsum(right[order])
    counts = np.unique(np.ceil(np.linspace(0.05, 1, 20) * len(order) - 1e-9).astype(int))
    return [
        {
            "coverage": float(count / len(order)),
            "accuracy": float(hits[count - 1] / count),
            "confidence": float(confidence[order[count - 1]]),
        }
        for count in counts
    ]


def unsure_threshold(truth: Ints, probabilities: Floats) -> float:
    """The confidence under which held-out answers were wrong at least half of the time.

    It never marks more than a quarter of them, so that a weak model still says something.
    """
    confidence, right = probabilities.max(1), probabilities.argmax(1) == truth
    levels, level, counts = np.unique(confidence, return_inverse=True, return_counts=True)
    # Answers of equal confidence are marked together or not at all, and the surest never are.
    marked, hits = np.cumsum(counts)[:-1], np.cumsum(np.bincount(level, right))[:-1]
    poor = np.flatnonzero((hits <= marked / 2) & (marked <= len(truth) // 4))
    return float(levels[poor[-1] : poor[-1] + 2].mean(dtype=np.float64)) if len(poor) else 0.0


def score(
    labels: Sequence[str],
    truth: Ints,
    probabilities: Floats,
    *,
    speakers: Sequence[str],
    sexes: Sequence[str],
) -> dict[str, Any]:
    """Every figure of one test, as plain data. `probabilities` has the shape (clips, labels)."""
    predicted, confidence = probabilities.argmax(1), probabilities.max(1)
    confusion = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(confusion, (truth, predicted), 1)
    right, support = confusion.diagonal(), confusion.sum(1)
    recall, precision = _share(right, support), _share(right, confusion.sum(0))
    f1 = _share(2 * right, support + confusion.sum(0))
    resampled = _resampled(truth, predicted, speakers)
    return {
        "clips": len(truth),
        "accuracy": float(_accuracy(right, support)),
        "uar": float(_uar(right, support)),
        "macro_f1": float(f1[support > 0].mean()),
        "accuracy_interval": _interval(_accuracy(*resampled)),
        "uar_interval": _interval(_uar(*resampled)),
        "chance_uar": 1 / int((support > 0).sum()),
        "chance_accuracy": float(support.max() / support.sum()),
        "calibration_error": calibration_error(confidence, predicted == truth),
        "labels": list(labels),
        "confusion": confusion.tolist(),
        "classes": [
            {
                "name": name,
                "clips": int(n),
                "precision": float(p),
                "recall": float(r),
                "f1": float(f),
            }
            for name, n, p, r, f in zip(labels, support, precision, recall, f1, strict=True)
            if n
        ],
        "speakers": _by_group(truth, predicted, speakers),
        "sexes": _by_group(truth, predicted, sexes),
        "coverage": _coverage(confidence, predicted == truth),
    }


def paired_difference(
    truth: Sequence[str], first: Sequence[str], second: Sequence[str], speakers: Sequence[str]
) -> dict[str, Any]:
    """How much higher the second model's UAR is on the same clips, and whether that is clear."""
    _, codes = np.unique([truth, first, second], return_inverse=True)
    actual, *answers = codes.reshape(3, -1)
    whole = [_uar(*_tally(actual, answer, ["all"] * len(actual))[1:])[0] for answer in answers]
    drawn = [_uar(*_resampled(actual, answer, speakers)) for answer in answers]
    low, high = _interval(drawn[1] - drawn[0])
    return {
        "clips": len(actual),
        "difference": float(whole[1] - whole[0]),
        "interval": [low, high],
        "clear": low > 0 or high < 0,
    }
