"""Grouping vectors of voices by speaker, and finding how many speakers there are."""

import numpy as np

from webser.engine.arrays import Floats, Ints

ALIKE_ABOVE = 0.3
"""Two groups whose members are more alike than this, on average, are one speaker."""
NOISY_SECONDS = 0.7
"""The length of speech whose vector is half voice and half chance."""
LEAST_SECONDS = 2.5
"""A voice that is heard for less is not taken for a speaker, unless the number was given."""
LEAST_SHARE = 0.02

_MOST_COMPARED = 1_000
_ROUNDS = 10


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))


def centres(vectors: Floats, seconds: Floats, groups: Ints) -> Floats:
    """The direction of each group that has members."""
    members = groups == np.unique(groups)[:, None]
    return unit((members * seconds) @ unit(vectors))


def group(vectors: Floats, seconds: Floats, *, least: int, most: int) -> Ints:
    """A speaker's number for each vector. There are fewer than `least` only if the vectors are."""
    vectors, seconds = unit(vectors), seconds.clip(0.1)
    best = np.zeros(len(vectors), int)
    compared = np.linspace(0, len(vectors) - 1, min(len(vectors), _MOST_COMPARED)).astype(int)
    partitions = _partitions(vectors[compared], seconds[compared], most)
    misses = 0
    for count, start in enumerate(partitions[1:], 2):
        groups = _settled(vectors, seconds, centres(vectors[compared], seconds[compared], start))
        if count <= least or _are_speakers(vectors, seconds, groups):
            best, misses = groups, 0
        elif (misses := misses + 1) == 3:
            break
    return best


def _partitions(vectors: Floats, seconds: Floats, most: int) -> list[Ints]:
    """Into 1, 2 and up to `most` groups, by Ward's method, in which a vector counts by its length."""
    weights, groups = seconds.astype(float), np.arange(len(vectors))
    means = vectors.astype(float)
    costs = (2 - 2 * means @ means.T) / (1 / weights + 1 / weights[:, None])
    np.fill_diagonal(costs, np.inf)
    found = []
    for count in range(len(vectors), 0, -1):
        if count <= most:
            found.append(groups)
        if count > 1:
            a, b = divmod(int(costs.argmin()), len(costs))
            joined = (weights[a] + weights) * costs[a] + (weights[b] + weights) * costs[b]
            joined = (joined - weights * costs[a, b]) / (weights[a] + weights[b] + weights)
            costs[a], costs[:, a], costs[b], costs[:, b] = joined, joined, np.inf, np.inf
            weights[a] += weights[b]
            groups = np.where(groups == b, a, groups)
    return found[::-1]


def _settled(vectors: Floats, seconds: Floats, voices: Floats) -> Ints:
    """K-means, from these voices."""
    for _ in range(_ROUNDS):
        groups: Ints = (vectors @ voices.T).argmax(1)
        voices = centres(vectors, seconds, groups)
    return groups


def _are_speakers(vectors: Floats, seconds: Floats, groups: Ints) -> bool:
    weights = (groups == np.unique(groups)[:, None]) * seconds
    spoken = weights.sum(1)
    # Short speech is less like any other, whoever spoke it.
    means = (weights @ vectors) / (weights @ np.sqrt(seconds / (seconds + NOISY_SECONDS)))[:, None]
    likeness = np.triu(means @ means.T, 1)
    enough = spoken.min() >= max(LEAST_SECONDS, LEAST_SHARE * spoken.sum())
    return bool(enough and likeness.max() < ALIKE_ABOVE)
