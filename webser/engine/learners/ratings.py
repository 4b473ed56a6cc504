"""Ridge regression on listeners' ratings, from the features that the linear head takes."""

from collections import defaultdict

import numpy as np
import onnx
from numpy.typing import NDArray

from webser.engine.arrays import Floats, Ints
from webser.engine.data.splits import deal
from webser.engine.learners.base import Examples, FitInput, Fitted
from webser.engine.learners.linear import CALIBRATION_FOLDS, CHUNK_ROWS, chunked, solve_shrunk
from webser.engine.runtime.graph import Graph

_SHRINKAGES = (0.15, 0.4, 0.7, 0.9)


def _ridges(
    examples: Examples, rows: Ints, ratings: Floats, shrinkages: tuple[float, ...]
) -> tuple[Floats, Floats]:
    """Weights of the shape (shrinkages, features, ratings), and the features' mean."""
    chunks = chunked(rows)
    centre = np.sum([examples[c].sum(0) for c in chunks], 0) / np.float32(len(rows))
    variance = np.sum([np.square(examples[c] - centre).sum(0) for c in chunks], 0) / len(rows)
    spread, mean = np.sqrt(variance + 1e-10, dtype=np.float32), ratings[rows].mean(0)

    def standard(chunk: Ints) -> Floats:
        return np.asarray((examples[chunk] - centre) / (spread * len(rows) ** 0.5), np.float32)

    covariance = np.sum([standard(c).T @ (ratings[c] - mean) for c in chunks], 0) / len(rows) ** 0.5
    weights = [
        solve_shrunk(map(standard, chunks), len(rows), covariance, s) * (1 - s) / s
        for s in shrinkages
    ]
    return np.stack(weights) / spread[:, None], centre


def _held_out(given: FitInput, rows: Ints, ratings: Floats) -> tuple[Floats, Floats]:
    """Each shrinkage's estimates for speakers whom it was not fitted to, and their ratings."""
    train, groups = given.train, [given.train.groups[row] for row in rows]
    fold_of = np.array(deal(groups, [""] * len(rows), folds=CALIBRATION_FOLDS, seed=given.seed))
    estimates, truths = [], []
    for fold in np.unique(fold_of):
        given.progress("Fitting the ratings", 1)
        held = rows[fold_of == fold][:CHUNK_ROWS]
        rest = rows[fold_of != fold] if fold_of.max() > 1 else rows
        weights, centre = _ridges(train, rest, ratings, _SHRINKAGES)
        estimates.append((train[held] - centre) @ weights)
        truths.append(ratings[held] - ratings[rest].mean(0))
    return np.concatenate(estimates, 1), np.concatenate(truths)


def _regression(given: FitInput, rows: Ints, ratings: Floats) -> tuple[Floats, Floats]:
    """Weights (features, ratings) and bias, for ratings that all these rows have."""
    estimates, truths = _held_out(given, rows, ratings)
    best = np.square(estimates - truths).mean(1).argmin(0)
    columns = np.arange(ratings.shape[1])
    # Ridge draws its estimates towards the mean. Concordance is highest at the ratings' own spread.
    stretch = truths.std(0) / (estimates.std(1)[best, columns] + 1e-9)
    tried, centre = _ridges(given.train, rows, ratings, _SHRINKAGES)
    weights = tried[best, :, columns].T * stretch
    return weights, ratings[rows].mean(0) - centre @ weights


def with_ratings(
    given: FitInput, ratings: NDArray[np.float32], graph: Graph, features: str, head: Fitted
) -> Fitted:
    """Add the output `ratings` to a head that was made from `graph`. NaN marks what is not rated."""
    weights = np.zeros((given.train[:1].shape[1], ratings.shape[1]), np.float32)
    bias = np.zeros(ratings.shape[1], np.float32)
    rated, alike = ~np.isnan(ratings), defaultdict(list)
    for column in range(ratings.shape[1]):
        alike[rated[:, column].tobytes()].append(column)
    for columns in alike.values():
        rows = np.flatnonzero(rated[:, columns[0]])
        weights[:, columns], bias[columns] = _regression(given, rows, ratings[:, columns])
    raised = graph.op("Max", graph.op("Gemm", features, weights, bias), np.nanmin(ratings, 0))
    earlier = [output.name for output in onnx.load_model_from_string(head.graph).graph.output]
    return Fitted(
        graph.serialise(*earlier, graph.op("Min", raised, np.nanmax(ratings, 0))),
        (*head.outputs, "ratings"),
        unsure_below=head.unsure_below,
    )
