"""Which linear head goes on Whisper's encoder."""

import numpy as np
from numpy.typing import NDArray

from webser.engine.learners.base import FitInput, Fitted
from webser.engine.learners.linear import lda
from webser.engine.learners.offsets import offsets
from webser.engine.runtime.graph import Graph


def fit_head(given: FitInput, graph: Graph, features: str, unheard: NDArray[np.bool_]) -> Fitted:
    """End a graph with a head on its `features`, which `given` holds for the training rows.

    `unheard` marks the rows that the graph was not tuned on, by which confidence can be judged.
    """
    if given.plain:
        return offsets(given, given.plain, graph, features, unheard)
    return lda(given, graph, features, unheard)


def frozen(given: FitInput) -> Fitted:
    graph = Graph([None, given.train.features.shape[1]])
    return fit_head(given, graph, graph.input, np.ones(len(given.train), bool))
