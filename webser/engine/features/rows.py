"""The features of some clips, where a clip may have several pieces and so several rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats, Ints
from webser.engine.features.pipeline import Pipeline
from webser.engine.features.scaling import Scaler
from webser.engine.parallel import in_worker_thread, thread_map
from webser.engine.progress import Progress, silent
from webser.engine.runtime.sessions import Network

_BATCH = 64


@dataclass(frozen=True)
class Rows:
    features: NDArray[Any]
    """A row for each piece. From a ragged front end, an array of objects that are arrays."""
    owners: Ints
    """The position of each row's clip."""
    lengths: Ints
    """The samples in each row's piece."""

    @classmethod
    def of_clips(cls, pipeline: Pipeline, clips: Sequence[Sequence[Floats]]) -> Rows:
        """From each clip's pieces."""
        rows = [pipeline(piece) for pieces in clips for piece in pieces]
        return cls(
            np.fromiter(rows, object) if pipeline.front_end.ragged else np.stack(rows),
            np.repeat(np.arange(len(clips)), [len(pieces) for pieces in clips]),
            np.array([len(piece) for pieces in clips for piece in pieces]),
        )

    def by_clip(self, values: Floats) -> Floats:
        """From values of the shape (rows, n) to each clip's mean, in which a piece counts by its length."""
        shares = self.lengths / np.bincount(self.owners, self.lengths)[self.owners]
        means = np.zeros((self.owners[-1] + 1, values.shape[1]), np.float32)
        np.add.at(means, self.owners, values * shares[:, None].astype(np.float32))
        return means


def run_head(
    head: Network, scaler: Scaler, features: NDArray[Any], progress: Progress = silent
) -> list[Floats]:
    """Each of a graph's outputs, for all the rows. Ragged rows go one at a time, on every core."""
    batches = (
        features
        if features.dtype == object
        else np.split(features, range(_BATCH, len(features), _BATCH))
    )
    outputs = []
    for batch in (thread_map if len(batches) > 1 and not in_worker_thread() else map)(
        lambda batch: head(scaler(batch)), batches
    ):
        outputs.append(batch)
        progress("Listening", len(outputs) / len(batches))
    return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]
