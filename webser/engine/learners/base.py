"""What a learner is given, and what it gives back."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats, Ints
from webser.engine.data.splits import deal
from webser.engine.features.base import FrontEnd
from webser.engine.features.scaling import Scaler
from webser.engine.progress import Progress

Settings = Mapping[str, Any]
EpochReport = Callable[[dict[str, float]], None]


@dataclass(frozen=True)
class Examples:
    features: NDArray[Any]
    labels: NDArray[np.int64]
    groups: Sequence[Hashable]
    """What must stay together in any inner split: the speaker or, failing that, the clip."""
    corpora: NDArray[np.str_]
    clips: Ints
    """Equal for the rows that come from one clip."""
    scaler: Scaler
    ratings: Floats | None = field(default=None, kw_only=True)
    """In the shape (rows, ratings), with NaN for what is not rated."""
    altered: NDArray[np.bool_] | None = field(default=None, kw_only=True)
    """The rows that come from an altered copy of their clip, if any do."""
    heard: NDArray[np.bool_] | None = field(default=None, kw_only=True)
    """The rows that the layers which made the features were tuned on, if they were."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Floats:
        """Scaled features. Only these rows are brought into memory."""
        return self.scaler(self.features[rows])

    @property
    def unaltered(self) -> NDArray[np.bool_]:
        return np.ones(len(self), bool) if self.altered is None else ~self.altered

    @property
    def unheard(self) -> NDArray[np.bool_]:
        """The rows by which confidence can be judged."""
        return np.ones(len(self), bool) if self.heard is None else ~self.heard

    def folds(self, count: int, seed: int, rows: Ints | None = None) -> Ints:
        """The fold, from 1, of each row or of each of some, with a group in only one."""
        groups = self.groups if rows is None else [self.groups[row] for row in rows]
        return np.array(deal(groups, [""] * len(groups), folds=count, seed=seed))

    def only(self, rows: Ints) -> Examples:
        return replace(
            self,
            features=self.features[rows],
            labels=self.labels[rows],
            groups=[self.groups[row] for row in rows],
            corpora=self.corpora[rows],
            clips=self.clips[rows],
            ratings=None if self.ratings is None else self.ratings[rows],
            altered=~self.unaltered[rows],
            heard=~self.unheard[rows],
        )

    def in_epoch(self, epoch: int) -> Examples:
        """What a network is shown in one epoch."""
        return self


@dataclass(frozen=True)
class FitInput:
    train: Examples
    validation: Examples | None
    plain: Examples | None
    """Plain speech, all labelled neutral."""
    classes: int
    front_end: FrontEnd
    settings: Settings
    seed: int
    progress: Progress
    on_epoch: EpochReport
    checkpoint: Path | None
    """A folder from which an interrupted fit carries on."""
    emotions: Sequence[str]
    """The classes' names. Empty where ratings alone are learnt: the labels then say which are high."""


@dataclass(frozen=True)
class Fitted:
    graph: bytes
    outputs: tuple[Any, ...] = ("probabilities",)
    """The names of the graph's outputs, in order, from `model.answer.Output`."""
    epochs: int = 0
    """The epoch whose weights were kept, for learners that have epochs."""
    device: str = "CPU"
    unsure_below: float = 0
    """From a learner that knows better than the run's folds how far to trust its answers."""
