"""Progress as a plain callable, so that a notebook, a terminal and a job row can all follow work."""

from collections.abc import Callable, Iterator, Sequence

Progress = Callable[[str, float], None]
"""Takes the stage's name and the fraction done, from 0 to 1. It may raise to stop the work."""


def silent(stage: str, fraction: float) -> None:
    """Report nothing."""


def within(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """Map a step's own 0 to 1 onto its share of the whole."""
    return lambda stage, fraction: progress(prefix + stage, start + (end - start) * fraction)


def steps[Item](progress: Progress, items: Sequence[Item]) -> Iterator[tuple[Item, Progress]]:
    """Each item with an equal share of the whole."""
    for done, item in enumerate(items):
        yield item, within(progress, done / len(items), (done + 1) / len(items))


def rough_duration(seconds: float) -> str:
    """A length of time, with no more precision than an estimate has."""
    if seconds < 60:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5_400 else f"{seconds / 3_600:.1f} h"
