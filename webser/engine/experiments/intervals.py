"""95% intervals that hold with as few as two speakers.

Each speaker is left out in turn (a jackknife), and the spread of what remains is widened by Student's
t. A bootstrap of so few speakers would give intervals that are far too narrow.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Ints

Numbers = NDArray[np.float64]
Tally = Callable[[Ints], NDArray[Any]]
"""From each clip's group, numbered from 0, to sums with a first axis of groups."""
Statistic = Callable[[NDArray[Any]], Numbers]
"""From sums, with any leading axes, to a score."""

_MAX_GROUPS = 500
_Z = 1.96


def unit_of(speakers: Sequence[str]) -> str:
    """What an interval leaves out in turn: `speakers`, or `clips` if fewer than two are named."""
    return "speakers" if len(set(speakers) - {""}) > 1 else "clips"


def _margin(statistic: Statistic, tally: Tally, groups: Ints) -> float:
    # Every command imports this module, and few need SciPy.
    from scipy.special import stdtrit

    sums, shares = tally(groups), np.bincount(groups) / len(groups)
    if len(sums) < 2:
        return np.inf
    total = sums.sum(0)
    changes = statistic(total - sums) - statistic(total)
    # Groups of unequal size tell less than so many equal ones would.
    freedom = max(1, 1 / np.square(shares).sum() - 1)
    return float(stdtrit(freedom, 0.975) * np.sqrt((1 - shares) @ np.square(changes)))


def interval(
    statistic: Statistic, tally: Tally, speakers: Sequence[str], bounds: tuple[float, float]
) -> list[float]:
    """Clips that name no speaker count as one more speaker.

    It is never narrower than by clips, since a few speakers may score alike by chance.
    """
    groupings = [np.arange(len(speakers)) % _MAX_GROUPS]
    if unit_of(speakers) == "speakers":
        groupings.append(np.unique(np.asarray(speakers), return_inverse=True)[1])
    margin = max(_margin(statistic, tally, groups) for groups in groupings)
    value = float(statistic(tally(np.zeros(len(speakers), np.int64))[0]))
    return [max(bounds[0], value - margin), min(bounds[1], value + margin)]


def widened(bounds: Sequence[float], share: float, clips: float) -> list[float]:
    """Take in Wilson's interval too, which has a width even where every answer is right."""
    pull = _Z**2 / clips
    centre = (share + pull / 2) / (1 + pull)
    margin = _Z * (share * (1 - share) / clips + pull / (4 * clips)) ** 0.5 / (1 + pull)
    return [max(0, min(bounds[0], centre - margin)), min(1, max(bounds[1], centre + margin))]


def difference(
    statistic: Statistic, tallies: tuple[Tally, Tally], speakers: Sequence[str], most: float
) -> dict[str, Any]:
    """How much higher the second of two models scores on the same clips, and whether that is clear."""

    def both(groups: Ints) -> NDArray[Any]:
        return np.stack([tally(groups) for tally in tallies], -1)

    def gap(sums: NDArray[Any]) -> Numbers:
        return statistic(sums[..., 1]) - statistic(sums[..., 0])

    low, high = interval(gap, both, speakers, (-most, most))
    return {
        "clips": len(speakers),
        "difference": float(gap(both(np.zeros(len(speakers), np.int64))[0])),
        "interval": [low, high],
        "interval_by": unit_of(speakers),
        "clear": low > 0 or high < 0,
    }
