"""How well raters agree, as Krippendorff's alpha: 1 is always, and 0 is no better than chance.

It needs no rater to have heard every clip. Clips that only one rater heard say nothing about it.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np


def rating_agreement(clips: Iterable[Sequence[float]]) -> float | None:
    """From each clip's values on an interval scale. `None` if they never differ, or are too few."""
    rated = [values for values in clips if len(values) > 1]
    pooled = np.array([value for values in rated for value in values])
    if len(rated) < 2 or not np.ptp(pooled):
        return None
    sizes = np.array([len(values) for values in rated])
    clip = np.repeat(np.arange(len(rated)), sizes)
    squares = np.bincount(clip, (pooled - (np.bincount(clip, pooled) / sizes)[clip]) ** 2)
    within = np.sum(sizes * squares / (sizes - 1)) / len(pooled)
    return float(1 - within / pooled.var(ddof=1))


def vote_agreement(clips: Iterable[Mapping[str, int]]) -> float | None:
    """From each clip's count of votes per class."""
    voted = [votes for votes in clips if sum(votes.values()) > 1]
    pooled: Counter[str] = Counter()
    for votes in voted:
        pooled.update(votes)
    if len(voted) < 2 or len(pooled) < 2:
        return None
    return 1 - sum(map(_disagreement, voted)) / _disagreement(pooled)


def _disagreement(votes: Mapping[str, int]) -> float:
    total = sum(votes.values())
    return (total**2 - sum(count**2 for count in votes.values())) / (total - 1)
