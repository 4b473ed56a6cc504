"""How well a model tells emotions apart, and how far its confidence can be trusted."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats, Ints
from webser.engine.experiments.intervals import Numbers, difference, interval, unit_of, widened

_CALIBRATION_BINS = 10


def _share(part: NDArray[Any], whole: NDArray[Any]) -> Numbers:
    share: Numbers = part / np.maximum(whole, 1)
    return share


def _accuracy(sums: NDArray[Any]) -> Numbers:
    return _share(sums[..., 0, :].sum(-1), sums[..., 1, :].sum(-1))


def _uar(sums: NDArray[Any]) -> Numbers:
    """Mean recall over the classes that have any clips."""
    right, support = sums[..., 0, :], sums[..., 1, :]
    return _share(_share(right, support).sum(-1), (support > 0).sum(-1))


def _tally(truth: Ints, predicted: Ints, groups: Ints) -> Ints:
    """Right answers and clips, in the shape (groups, 2, classes)."""
    shape = (groups.max() + 1, truth.max() + 1)
    cells = groups * shape[1] + truth
    counts = [
        np.bincount(each, minlength=np.prod(shape)) for each in (cells[truth == predicted], cells)
    ]
    return np.stack([count.reshape(shape) for count in counts], 1)


def _by_group(truth: Ints, predicted: Ints, groups: Sequence[Any]) -> list[dict[str, Any]]:
    names, numbers = np.unique(np.asarray(groups), return_inverse=True)
    return [
        {
            "name": str(name),
            "clips": int(sums[1].sum()),
            "accuracy": float(_accuracy(sums)),
            "uar": float(_uar(sums)),
        }
        for name, sums in zip(names, _tally(truth, predicted, numbers), strict=True)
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
    folds: Sequence[int] = (),
) -> dict[str, Any]:
    """Every figure of one test, as plain data. `probabilities` has the shape (clips, labels)."""
    predicted, confidence = probabilities.argmax(1), probabilities.max(1)
    confusion = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(confusion, (truth, predicted), 1)
    right, support = confusion.diagonal(), confusion.sum(1)
    recall, precision = _share(right, support), _share(right, confusion.sum(0))
    f1 = _share(2 * right, support + confusion.sum(0))
    sums, tally = np.stack([right, support]), partial(_tally, truth, predicted)
    accuracy, uar, sizes = float(_accuracy(sums)), float(_uar(sums)), support[support > 0]
    return {
        "clips": len(truth),
        "accuracy": accuracy,
        "uar": uar,
        "macro_f1": float(f1[support > 0].mean()),
        "accuracy_interval": widened(
            interval(_accuracy, tally, speakers, (0, 1)), accuracy, len(truth)
        ),
        "uar_interval": widened(
            interval(_uar, tally, speakers, (0, 1)), uar, float(len(sizes) ** 2 / (1 / sizes).sum())
        ),
        "interval_by": unit_of(speakers),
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
        "folds": _by_group(truth, predicted, folds) if folds else [],
        "coverage": _coverage(confidence, predicted == truth),
    }


def paired_difference(
    truth: Sequence[str], first: Sequence[str], second: Sequence[str], speakers: Sequence[str]
) -> dict[str, Any]:
    """How much higher the second model's UAR is on the same clips, and whether that is clear."""
    _, codes = np.unique([truth, first, second], return_inverse=True)
    actual, one, other = codes.reshape(3, -1)
    tallies = partial(_tally, actual, one), partial(_tally, actual, other)
    return difference(_uar, tallies, speakers, most=1)
