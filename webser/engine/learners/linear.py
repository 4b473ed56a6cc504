"""Linear discriminant analysis with shrinkage: the head on Whisper's encoder."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
import scipy.linalg
import scipy.special
from numpy.typing import NDArray

from webser.engine.arrays import Floats, Ints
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


def _step_tensors(graph: onnx.GraphProto) -> list[onnx.TensorProto]:
    constants = {each.name: each for each in graph.initializer}
    return [constants[name] for name in step_node(graph).input[1:]]


def step_node(graph: onnx.GraphProto) -> onnx.NodeProto:
    """A linear head's own step, whose first input is the embedding."""
    step: onnx.NodeProto = next(node for node in graph.node if node.op_type == "Gemm")
    return step


def linear_step(head: bytes) -> tuple[Floats, Floats]:
    """The weights and the bias of a linear head."""
    weights, bias = _step_tensors(onnx.load_model_from_string(head).graph)
    return onnx.numpy_helper.to_array(weights), onnx.numpy_helper.to_array(bias)


def with_linear_step(head: bytes, weights: NDArray[Any], bias: NDArray[Any]) -> bytes:
    """A linear head whose probabilities are the softmax of another step. Its other outputs stay."""
    model = onnx.load_model_from_string(head)
    graph = model.graph
    for tensor, values in zip(_step_tensors(graph), (weights, bias), strict=True):
        tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float32), tensor.name))
    softmax = next(node for node in graph.node if graph.output[0].name in node.output)
    softmax.input[0] = step_node(graph).output[0]
    changed: bytes = model.SerializeToString()
    return changed


def before_linear_step(head: bytes) -> tuple[Graph, str]:
    """A graph with all that comes before a linear head's own step, and the name of its output."""
    graph = Graph([])
    return graph, graph.op("Identity", graph.take_over(head, before="Gemm"))


def chunked(rows: Ints) -> list[Ints]:
    """Few enough at a time to hold in memory."""
    return np.array_split(rows, -(-len(rows) // CHUNK_ROWS))


def class_means(examples: Examples, rows: Ints, classes: int) -> Floats:
    """Of the shape (classes, features). A class without rows has zeros."""
    members = np.eye(classes, dtype=np.float32)
    sums = np.sum([members[examples.labels[c]].T @ examples[c] for c in chunked(rows)], 0)
    return np.asarray(
        sums / np.bincount(examples.labels[rows], minlength=classes).clip(1)[:, None], np.float32
    )


def solve_shrunk(
    residuals: Iterable[Floats], rows: int, targets: Floats, shrinkage: float
) -> Floats:
    """Divide `targets` (features, n) by a covariance that is shrunk towards the identity.

    `residuals` are chunks of so many `rows` in all, whose products add up to the covariance.
    """
    scaled = (z * np.float32(np.sqrt((1 - shrinkage) / shrinkage)) for z in residuals)
    if rows < len(targets):
        # Woodbury's identity: the system is then as large as the clips are many, not the features.
        z = np.concatenate(list(scaled))
        return np.asarray(targets - z.T @ _solve_plus_identity(z @ z.T, z @ targets))
    scatter = np.zeros((len(targets), len(targets)), np.float32)
    for z in scaled:
        scatter += z.T @ z
    return _solve_plus_identity(scatter, targets)


def discriminant(examples: Examples, rows: Ints, shrinkage: float) -> tuple[Floats, Floats]:
    """Weights (features, classes) and bias, with every class equally likely beforehand.

    Features are standardised, and their covariance within classes is shrunk towards the identity.
    """
    chunks, labels = chunked(rows), examples.labels
    means = class_means(examples, rows, int(labels.max()) + 1)
    centre = (np.bincount(labels[rows]) @ means / len(rows)).astype(np.float32)
    variance = np.sum([np.square(examples[c] - centre).sum(0) for c in chunks], 0) / len(rows)
    spread = np.sqrt(variance + 1e-10, dtype=np.float32)
    targets = ((means - centre) / spread).T
    residuals = ((examples[c] - means[labels[c]]) / (spread * len(rows) ** 0.5) for c in chunks)
    solved = solve_shrunk(residuals, len(rows), targets, shrinkage)
    weights = solved / spread[:, None]
    return weights, -0.5 * (targets * solved).sum(0) - centre @ weights


def _solve_plus_identity(matrix: Floats, right: Floats) -> Floats:
    matrix[np.diag_indices_from(matrix)] += 1
    factor = scipy.linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    return np.asarray(scipy.linalg.cho_solve(factor, right, check_finite=False))


def brier_scores(scores: Floats, labels: Ints) -> Floats:
    """The squared error of each row's softmax.

    Judged by likelihood, a few confident mistakes would make all other answers too timid.
    """
    # Smoothed targets keep the best factor finite when every held-out answer is right.
    doubt = 1 / (len(labels) + 2)
    targets = (1 - doubt) * np.eye(scores.shape[1])[labels] + doubt / scores.shape[1]
    return np.asarray(np.square(targets - scipy.special.softmax(scores, 1)).sum(1))


def fit_scale(scores: Floats, labels: Ints) -> float:
    """The factor on held-out scores that has the best Brier score."""
    # The loss is flat at both ends, where a search that follows the slope would get lost.
    factors = np.exp(np.arange(-12, 4, 0.1))
    return float(min(factors, key=lambda factor: brier_scores(factor * scores, labels).sum()))


def _calibration(given: FitInput) -> float:
    """LDA is far too sure of itself, so its scores are scaled to suit speakers it has not heard."""
    train, unheard = given.train, given.train.unheard
    fold_of = train.folds(CALIBRATION_FOLDS, given.seed)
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


def lda(given: FitInput, graph: Graph, features: str) -> Fitted:
    scale = _calibration(given)
    given.progress("Fitting", CALIBRATION_FOLDS / (CALIBRATION_FOLDS + 1))
    rows = np.arange(len(given.train))
    weights, bias = discriminant(given.train, rows, given.settings["shrinkage"])
    return Fitted(linear_graph(scale * weights, scale * bias, graph, features))
