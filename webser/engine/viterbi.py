"""The best path through a sequence of choices, when changing one's choice has a cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Ints


def best_path(scores: NDArray[Any], costs: NDArray[Any]) -> Ints:
    """A column for each row of `scores`. `costs[row, a, b]` is paid to go on from `a` to `b`."""
    totals = [scores[0]]
    for row, cost in zip(scores[1:], costs, strict=True):
        totals.append(row + (totals[-1][:, None] - cost).max(0))
    path = [totals.pop().argmax()]
    for total, cost in zip(totals[::-1], costs[::-1], strict=True):
        path.append((total - cost[:, path[-1]]).argmax())
    return np.array(path[::-1])
