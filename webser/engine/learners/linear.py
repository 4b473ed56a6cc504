"""Linear discriminant analysis with shrinkage: the head on Whisper's encoder."""

from typing import Any

import numpy as np
import onnx
import scipy.linalg
import scipy.special
from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.data.splits import deal
from webser.engine.learners.base import Examples, FitInput, Fitted
from webser.engine.runtime.graph import Graph

CHUNK_ROWS = 4_096
CALIBRATION_FOLDS = 4
UNCALIBRATED_SCALE = 0.1


def linear_graph(
    weights: NDArray[Any], bias: NDArray[Any], graph: Graph | None = None, features: str = ""
) -> bytes:
    """Softmax of `features @ weights + bias`, alone or at the end of a graph."""
    graph = graph or Graph([None, len(weights)])
    return graph.serialise(
        graph.op("Softmax", graph.op("Gemm", features or graph.input, weights, bias))
    )


def linear_weights(head: bytes) -> Floats:
    """The weights of a head's linear step."""
    graph = onnx.load_model_from_string(head).graph
    name = next(node.input[1] for node in graph.node if node.op_type == "Gemm")
    return onnx.numpy_helper.to_array(next(each for each in graph.initializer if each.name == name))


def discriminant(examples: Examples, rows: NDArray[Any], shrinkage: float) -> tuple[Floats, Floats]:
    """Weights (features, classes) and bias, with every class equally likely beforehand.

    Features are standardised, and their covariance within classes is shrunk towards the identity.
    """
    chunks = np.array_split(rows, -(-len(rows) // CHUNK_ROWS))
    labels = examples.labels
    members = np.eye(labels.max() + 1, dtype=np.float32)
    counts = np.bincount(labels[rows])
    means = np.sum([members[labels[c]].T @ examples[c] for c in chunks], 0) / counts[:, None]
    centre = (counts @ means / len(rows)).astype(np.float32)
    variance = np.sum([np.square(examples[c] - centre).sum(0) for c in chunks], 0) / len(rows)
    spread = np.sqrt(variance + 1e-10, dtype=np.float32)
    means = means.astype(np.float32)
    targets = ((means - centre) / spread).T

    def residuals(chunk: NDArray[Any]) -> Floats:
        scale = np.float32(np.sqrt((1 - shrinkage) / shrinkage / len(rows))) / spread
        return np.asarray((examples[chunk] - means[labels[chunk]]) * scale)

    if len(rows) < len(spread):
        # Woodbury's identity: the system is then as large as the clips are many, not the features.
        z = residuals(rows)
        solved = targets - z.T @ _solve_plus_identity(z @ z.T, z @ targets)
    else:
        scatter = np.zeros((len(spread), len(spread)), np.float32)
        for z in map(residuals, chunks):
            scatter += z.T @ z
        solved = _solve_plus_identity(scatter, targets)
    weights = solved / spread[:, None]
    return weights, -0.5 * (targets * solved).sum(0) - centre @ weights


def _solve_plus_identity(matrix: Floats, right: Floats) -> Floats:
    matrix[np.diag_indices_from(matrix)] += 1
    factor = scipy.linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    return np.asarray(scipy.linalg.cho_solve(factor, right, check_finite=False))


def fit_scale(scores: Floats, labels: NDArray[np.int64]) -> float:
    """The factor on held-out scores whose softmax has the best Brier score.

    By likelihood, a few confident mistakes would make all other answers too timid.
    """
    # Smoothed targets keep the factor finite when every held-out answer is right.
    doubt = 1 / (len(labels) + 2)
    targets = (1 - doubt) * np.eye(scores.shape[1])[labels] + doubt / scores.shape[1]

    def loss(log_scale: float) -> float:
        return float(
            np.square(targets - scipy.special.softmax(scores * np.exp(log_scale), 1)).sum()
        )

    # The loss is flat at both ends, where a search that follows the slope would get lost.
    return float(np.exp(min(np.arange(-12, 4, 0.1), key=loss)))


def _calibration(given: FitInput, unheard: NDArray[np.bool_]) -> float:
    """LDA is far too sure of itself, so its scores are scaled to suit speakers it has not heard."""
    train = given.train
    fold_of = np.array(
        deal(train.groups, [""] * len(train), folds=CALIBRATION_FOLDS, seed=given.seed)
    )
    scores, labels = [], []
    for fold in np.unique(fold_of[unheard]):
        given.progress("Calibrating", (fold - 1) / (CALIBRATION_FOLDS + 1))
        rest, held = (
            np.flatnonzero(fold_of != fold),
            np.flatnonzero(unheard & (fold_of == fold))[:CHUNK_ROWS],
        )
        if len(set(train.labels[rest])) == given.classes:
            weights, bias = discriminant(train, rest, given.settings["shrinkage"])
            scores.append(train[held] @ weights + bias)
            labels.append(train.labels[held])
    return (
        fit_scale(np.concatenate(scores), np.concatenate(labels)) if scores else UNCALIBRATED_SCALE
    )


def lda(given: FitInput, graph: Graph, features: str, unheard: NDArray[np.bool_]) -> Fitted:
    scale = _calibration(given, unheard)
    given.progress("Fitting", CALIBRATION_FOLDS / (CALIBRATION_FOLDS + 1))
    rows = np.arange(len(given.train))
    weights, bias = discriminant(given.train, rows, given.settings["shrinkage"])
    return Fitted(linear_graph(scale * weights, scale * bias, graph, features))
