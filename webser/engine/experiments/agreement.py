"""How well a model's estimates agree with listeners' ratings."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from webser.engine.arrays import Ints
from webser.engine.experiments.intervals import (
    Numbers,
    Statistic,
    Tally,
    difference,
    interval,
    unit_of,
)


def _tally(rated: ArrayLike, estimated: ArrayLike, groups: Ints) -> Numbers:
    """Each group's count and sums, in the order that `_moments` reads them."""
    x, y = np.array([rated, estimated], np.float64)
    # About the ratings' mean, or a scale far from zero would lose its variance to rounding.
    x, y = x - x.mean(), y - x.mean()
    terms = (np.ones_like(x), x, y, x * x, y * y, x * y, np.abs(x - y))
    return np.stack([np.bincount(groups, term) for term in terms], -1)


def _moments(sums: Numbers) -> tuple[Numbers, Numbers, Numbers, Numbers]:
    """The two variances, the covariance and the gap between the means."""
    _, x, y, xx, yy, xy, _ = np.moveaxis(sums / sums[..., :1], -1, 0)
    return np.maximum(xx - x * x, 0), np.maximum(yy - y * y, 0), xy - x * y, x - y


def _ratio(part: Numbers, whole: Numbers) -> Numbers:
    return np.where(whole > 1e-12, part / np.maximum(whole, 1e-12), 0).clip(-1, 1)


def _concordance(sums: Numbers) -> Numbers:
    """Lin's CCC: a correlation that also falls when the mean or the spread is wrong."""
    rated, estimated, covariance, gap = _moments(sums)
    return _ratio(2 * covariance, rated + estimated + gap**2)


def _correlation(sums: Numbers) -> Numbers:
    rated, estimated, covariance, _ = _moments(sums)
    return _ratio(covariance, np.sqrt(rated * estimated))


def _mean_error(sums: Numbers) -> Numbers:
    return sums[..., -1] / sums[..., 0]


_STATISTICS = {"ccc": _concordance, "correlation": _correlation, "mean_error": _mean_error}


def _fisher_interval(statistic: Statistic, tally: Tally, speakers: Sequence[str]) -> list[float]:
    """Made on Fisher's scale, on which a correlation's errors are about as large on either side."""

    def stretched(sums: Numbers) -> Numbers:
        return np.arctanh(statistic(sums) * (1 - 1e-9))

    return [math.tanh(z) for z in interval(stretched, tally, speakers, (-np.inf, np.inf))]


def _by_group(rated: Numbers, estimated: Numbers, groups: Sequence[Any]) -> list[dict[str, Any]]:
    names, numbers = np.unique(np.asarray(groups), return_inverse=True)
    return [
        {"name": str(name), "clips": int(sums[0])}
        | {key: float(statistic(sums)) for key, statistic in _STATISTICS.items()}
        for name, sums in zip(names, _tally(rated, estimated, numbers), strict=True)
        if name
    ]


def score(
    rated: Numbers,
    estimated: Numbers,
    *,
    speakers: Sequence[str],
    sexes: Sequence[str],
    folds: Sequence[int] = (),
) -> dict[str, Any]:
    """Every figure of one rating's test, as plain data. The mean error is on the rating's own scale."""
    tally = partial(_tally, rated, estimated)
    whole, furthest = tally(np.zeros(len(rated), np.int64))[0], np.abs(rated - estimated).max()
    return {
        "clips": len(rated),
        **{name: float(statistic(whole)) for name, statistic in _STATISTICS.items()},
        "ccc_interval": _fisher_interval(_concordance, tally, speakers),
        "correlation_interval": _fisher_interval(_correlation, tally, speakers),
        "mean_error_interval": interval(_mean_error, tally, speakers, (0, float(furthest))),
        "interval_by": unit_of(speakers),
        "chance_error": float(np.abs(rated - rated.mean()).mean()),
        "range": [float(rated.min()), float(rated.max())],
        "speakers": _by_group(rated, estimated, speakers),
        "sexes": _by_group(rated, estimated, sexes),
        "folds": _by_group(rated, estimated, folds) if folds else [],
    }


def paired_difference(
    rated: Sequence[float], first: Sequence[float], second: Sequence[float], speakers: Sequence[str]
) -> dict[str, Any]:
    """How much higher the second model's CCC is on the same clips, and whether that is clear."""
    tallies = partial(_tally, rated, first), partial(_tally, rated, second)
    return difference(_concordance, tallies, speakers, most=2)
