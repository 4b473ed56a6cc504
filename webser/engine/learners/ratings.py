"""Ridge regression on listeners' ratings, from the features that the linear head takes.

A rating is estimated in two ways: directly, and as the usual rating of the class that the sound is
like. The second bends where a line cannot: lively speech is very pleasant or very unpleasant.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import onnx
from scipy.special import softmax

from webser.engine.arrays import Floats, Ints
from webser.engine.learners.base import Examples, FitInput, Fitted
from webser.engine.learners.linear import CALIBRATION_FOLDS, CHUNK_ROWS, chunked, solve_shrunk
from webser.engine.runtime.graph import Graph

_SHRINKAGES = (0.15, 0.4, 0.7, 0.9)
_CLASS_SHARES = (0, 0.25, 0.5)
"""How much of an estimate may come by way of the classes."""
_SHARPNESS = 6
"""From a regression on each class's membership to scores for a softmax."""


@dataclass(frozen=True)
class _Ridges:
    """One fit for each shrinkage. Estimates are measured from the `mean` rating."""

    centre: Floats
    mean: Floats
    direct: Floats
    """In the shape (shrinkages, features, ratings)."""
    to_classes: Floats
    """In the shape (shrinkages, features, classes)."""
    of_classes: Floats
    """In the shape (classes, ratings)."""

    @classmethod
    def fit(cls, train: Examples, rows: Ints, ratings: Floats) -> _Ridges:
        chunks, count = chunked(rows), ratings.shape[1]
        centre = np.sum([train[c].sum(0) for c in chunks], 0) / np.float32(len(rows))
        variance = np.sum([np.square(train[c] - centre).sum(0) for c in chunks], 0)
        spread = np.sqrt(variance + 1e-10, dtype=np.float32)
        members = train.labels[:, None] == np.unique(train.labels[rows])
        targets: Floats = np.hstack([ratings, members], dtype=np.float32)
        means = targets[rows].mean(0)
        targets -= means

        def standard(chunk: Ints) -> Floats:
            return np.asarray((train[chunk] - centre) / spread, np.float32)

        covariance = np.sum([standard(c).T @ targets[c] for c in chunks], 0)
        weights = np.stack(
            [
                solve_shrunk(map(standard, chunks), len(rows), covariance, s) * (1 - s) / s
                for s in _SHRINKAGES
            ]
        )
        direct, to_classes = np.split(weights / spread[:, None], [count], 2)
        usual = np.stack([targets[rows[own], :count].mean(0) for own in members[rows].T])
        return cls(centre, means[:count], direct, _SHARPNESS * to_classes, usual)

    def __call__(self, features: Floats) -> Floats:
        """In the shape (class shares, shrinkages, rows, ratings)."""
        direct = (features - self.centre) @ self.direct
        by_class = softmax((features - self.centre) @ self.to_classes, 2) @ self.of_classes
        return np.stack([(1 - share) * direct + share * by_class for share in _CLASS_SHARES])

    def write(
        self, graph: Graph, features: str, rating: int, choice: tuple[int, int], stretch: float
    ) -> str:
        """Add one of those estimates to a graph, by the positions of its share and its shrinkage."""
        share, at = _CLASS_SHARES[choice[0]], choice[1]
        direct = self.direct[at][:, [rating]] * (1 - share) * stretch
        line = graph.op("Gemm", features, direct, self.mean[rating] - self.centre @ direct)
        scores = graph.op("Gemm", features, self.to_classes[at], -self.centre @ self.to_classes[at])
        usual = self.of_classes[:, [rating]] * share * stretch
        return graph.op("Add", line, graph.op("MatMul", graph.op("Softmax", scores), usual))


def _held_out(given: FitInput, sources: list[Ints], ratings: Floats) -> tuple[Floats, Floats]:
    """What fits to each source's rows give the first source's other speakers, and their ratings."""
    train, fold_of = given.train, np.zeros(len(given.train), int)
    fold_of[sources[-1]] = train.folds(CALIBRATION_FOLDS, given.seed, sources[-1])
    estimates, truths = [], []
    for fold in np.unique(fold_of[sources[0]]):
        given.progress("Fitting the ratings", 1)
        held = sources[0][fold_of[sources[0]] == fold][:CHUNK_ROWS]
        rests = [rows[fold_of[rows] != fold] for rows in sources] if fold_of.max() > 1 else sources
        fits = [_Ridges.fit(train, rest, ratings) for rest in rests]
        estimates.append(np.stack([fit(train[held]) for fit in fits]))
        truths.append(ratings[held] - fits[0].mean)
    return np.concatenate(estimates, -2), np.concatenate(truths)


def _estimates(
    given: FitInput, rows: Ints, ratings: Floats, graph: Graph, features: str
) -> Iterator[str]:
    """Add to a graph each of some ratings that all these rows have."""
    # Listeners never heard the altered copies, which may no longer deserve their clip's rating.
    as_rated = rows[given.train.unaltered[rows]]
    sources = [as_rated, rows] if len(as_rated) < len(rows) else [rows]
    estimates, truths = _held_out(given, sources, ratings)
    # Ridge draws its estimates towards the mean. Concordance is highest at the ratings' own spread.
    stretches = truths.std(0) / (estimates.std(-2) + 1e-9)
    errors = np.square(estimates * stretches[..., None, :] - truths).mean(-2)
    fits = [_Ridges.fit(given.train, source, ratings) for source in sources]
    for rating in range(ratings.shape[1]):
        source, share, at = map(
            int, np.unravel_index(errors[..., rating].argmin(), errors.shape[:3])
        )
        stretch = stretches[source, share, at, rating]
        yield fits[source].write(graph, features, rating, (share, at), stretch)


def with_ratings(
    given: FitInput, ratings: Floats, graph: Graph, features: str, head: Fitted
) -> Fitted:
    """Add the output `ratings` to a head that was made from `graph`. NaN marks what is not rated."""
    rated, alike = ~np.isnan(ratings), defaultdict(list)
    for column in range(ratings.shape[1]):
        alike[rated[:, column].tobytes()].append(column)
    estimates: dict[int, str] = {}
    for columns in alike.values():
        rows = np.flatnonzero(rated[:, columns[0]])
        made = _estimates(given, rows, ratings[:, columns], graph, features)
        estimates.update(zip(columns, made, strict=True))
    joined = graph.op("Concat", *(estimates[column] for column in sorted(estimates)), axis=1)
    raised = graph.op("Max", joined, np.nanmin(ratings, 0))
    earlier = [output.name for output in onnx.load_model_from_string(head.graph).graph.output]
    return Fitted(
        graph.serialise(*earlier, graph.op("Min", raised, np.nanmax(ratings, 0))),
        (*head.outputs, "ratings"),
        unsure_below=head.unsure_below,
    )
