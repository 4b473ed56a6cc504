"""Which linear head goes on Whisper's encoder."""

import numpy as np

from webser.engine.learners.base import FitInput, Fitted
from webser.engine.learners.linear import lda, linear_graph
from webser.engine.learners.offsets import offsets
from webser.engine.learners.ratings import with_ratings
from webser.engine.runtime.graph import Graph


def fit_head(given: FitInput, graph: Graph, features: str) -> Fitted:
    """End a graph with a head on its `features`, which `given` holds for the training rows."""
    if not given.emotions:
        width = given.train[:1].shape[1]
        head = Fitted(linear_graph(np.zeros((width, 1)), np.zeros(1), graph, features))
    elif given.plain:
        head = offsets(given, given.plain, graph, features)
    else:
        head = lda(given, graph, features)
    ratings = given.train.ratings
    return head if ratings is None else with_ratings(given, ratings, graph, features, head)


def frozen(given: FitInput) -> Fitted:
    graph = Graph([None, given.train.features.shape[1]])
    return fit_head(given, graph, graph.input)
