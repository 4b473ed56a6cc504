"""Grouping vectors of voices by speaker, and finding how many speakers there are."""

import numpy as np

from webser.engine.arrays import Floats, Ints

_APART = 0.15
"""The least squared distance between two speakers' means. One speaker's moods lie closer."""
_CHANCE = 0.25
"""What chance adds to that for each of two lone vectors, and less for larger groups. It is multiplied
by the logarithm of the number of vectors, among which odd ones are easier to find."""
_NOISY_SECONDS = 0.7
"""The length of speech whose vector scatters twice as much as that of long speech."""
_LEAST_SECONDS = 2.5
"""A voice that is heard for less is not taken for a speaker, unless the number was given."""
_LEAST_SHARE = 0.02

_MOST_COMPARED = 1_000
_ROUNDS = 10


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))


def centres(vectors: Floats, weights: Floats, groups: Ints) -> Floats:
    """The mean of each group that has members."""
    members = (groups == np.unique(groups)[:, None]) * weights
    return np.asarray(members @ vectors / members.sum(1, keepdims=True).clip(1e-9))


def _squared_distances(these: Floats, those: Floats) -> Floats:
    lengths = np.square(these).sum(1)[:, None] + np.square(those).sum(1)
    return np.asarray(lengths - 2 * these @ those.T)


def group(vectors: Floats, seconds: Floats, *, least: int, most: int, caution: float = 1) -> Ints:
    """A speaker's number for each `unit` vector. There are fewer than `least` only if the vectors are.

    `caution` scales how far apart two speakers must lie.
    """
    weights = 1 / (1 + _NOISY_SECONDS / seconds.clip(0.1))
    best, misses = np.zeros(len(vectors), int), 0
    compared = np.linspace(0, len(vectors) - 1, min(len(vectors), _MOST_COMPARED)).astype(int)
    sample = vectors[compared], weights[compared]
    for count, start in enumerate(_partitions(*sample, most)[1:], 2):
        groups = _settled(vectors, weights, centres(*sample, start))
        if count <= least or (
            _speak_enough(seconds, groups) and _lie_apart(vectors, weights, groups, caution)
        ):
            best, misses = groups, 0
        elif (misses := misses + 1) == 3:
            break
    return best


def _partitions(vectors: Floats, weights: Floats, most: int) -> list[Ints]:
    """Into 1, 2 and up to `most` groups, by Ward's method with weights."""
    sizes, groups = weights.astype(float), np.arange(len(vectors))
    costs = _squared_distances(vectors, vectors) / (1 / sizes + 1 / sizes[:, None])
    np.fill_diagonal(costs, np.inf)
    found = []
    for count in range(len(vectors), 0, -1):
        if count <= most:
            found.append(groups)
        if count > 1:
            a, b = divmod(int(costs.argmin()), len(costs))
            joined = (sizes[a] + sizes) * costs[a] + (sizes[b] + sizes) * costs[b]
            joined = (joined - sizes * costs[a, b]) / (sizes[a] + sizes[b] + sizes)
            costs[a], costs[:, a], costs[b], costs[:, b] = joined, joined, np.inf, np.inf
            sizes[a] += sizes[b]
            groups = np.where(groups == b, a, groups)
    return found[::-1]


def _settled(vectors: Floats, weights: Floats, voices: Floats) -> Ints:
    """K-means, from these voices."""
    for _ in range(_ROUNDS):
        nearest = _squared_distances(vectors, voices).argmin(1)
        groups: Ints = np.unique(nearest, return_inverse=True)[1]
        voices = centres(vectors, weights, groups)
    return groups


def _speak_enough(seconds: Floats, groups: Ints) -> bool:
    return bool(
        np.bincount(groups, seconds).min()
        >= max(_LEAST_SECONDS, _LEAST_SHARE * float(seconds.sum()))
    )


def _lie_apart(vectors: Floats, weights: Floats, groups: Ints, caution: float) -> bool:
    means, sizes = centres(vectors, weights, groups), np.bincount(groups, weights)
    chance = _CHANCE * np.log(len(vectors))
    needed = caution * (_APART + chance * (1 / sizes + 1 / sizes[:, None]))
    return bool(np.all((_squared_distances(means, means) > needed)[np.triu_indices(len(means), 1)]))
