"""Checks on a model that came from someone else."""

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from webser.engine.errors import ModelError
from webser.engine.features.rows import Rows
from webser.engine.model.classifier import Classifier
from webser.engine.model.cost import operations
from webser.engine.runtime.sessions import TRACE_BYTES, trace

# What the learners' exports consist of. None of these loops, calls out or reads a file.
_OPERATIONS = frozenset(
    "Add ArgMax ArrayFeatureExtractor AveragePool BatchNormalization Cast CDist Concat Conv Div "
    "DynamicQuantizeMatMul Equal Flatten Gather Gelu Gemm Identity LayerNormalization LeakyRelu "
    "MatMul Max MaxPool Min Mul MultiHeadAttention Neg Pad Reciprocal ReduceMean ReduceSum "
    "ReduceSumSquare Relu Reshape Shape Sigmoid Slice Softmax Sqrt Squeeze Sub Tanh TopK "
    "Transpose TreeEnsembleClassifier Unsqueeze Where".split()
)
# For one answer. All of VGG-16, on the largest picture, takes 42.
_MAX_GFLOP = 60
_MAX_SECONDS = 120
# The longest segment of a timeline, and a short one.
_PROBE_SECONDS = (4, 1)


def vet_graph(head: bytes) -> None:
    """Refuse a graph that is anything more than arithmetic on its own constants."""
    try:
        model = onnx.load_model_from_string(head)
    except DecodeError as error:
        raise ModelError("This model file is damaged: its head is not an ONNX graph.") from error
    graph = model.graph
    if foreign := sorted({node.op_type for node in graph.node} - _OPERATIONS):
        raise ModelError(
            f"This model file is refused: no recipe uses its “{foreign[0]}” operation."
        )
    outside = any(tensor.data_location or tensor.external_data for tensor in graph.initializer)
    nested = any(a.HasField("t") or a.HasField("g") for node in graph.node for a in node.attribute)
    constants = {tensor.name for tensor in graph.initializer}
    # A size that is computed could be small while it is being checked, and huge afterwards.
    if any(node.op_type == "Pad" and not constants >= set(node.input[1:2]) for node in graph.node):
        raise ModelError("This model file is refused: its graph pads by an amount that can change.")
    if outside or nested or model.functions or graph.sparse_initializer:
        raise ModelError(
            "This model file is refused: its graph refers to data or code outside itself."
        )


def vet_answers(classifier: Classifier) -> None:
    """Refuse a model that would take more than its share of a server, or whose parts do not fit."""
    rate = classifier.pipeline.rate
    try:
        for seconds in _PROBE_SECONDS:
            probe = np.sin(np.arange(seconds * rate) * 2 * np.pi * 150 / rate).astype(np.float32)
            rows = Rows.of_clips(classifier.pipeline, [[probe]])
            _vet_cost(classifier, rows)
        answer = classifier.probabilities(rows)
        sound = answer.shape == (1, len(classifier.labels)) and abs(answer.sum() - 1) < 1e-3
        if sound:
            classifier.answer([probe])  # Its other outputs must fit their names too.
    except ModelError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        if any(sign in str(error) for sign in ("Available memory of", "terminate flag")):
            raise _too_costly() from error
        raise ModelError(
            "This model file is damaged: its head does not fit its front end."
        ) from error
    if not sound:
        raise ModelError("This model file is damaged: it does not give one probability per label.")


def _vet_cost(classifier: Classifier, rows: Rows) -> None:
    features = rows.features[0] if classifier.pipeline.front_end.ragged else rows.features
    profile = trace(classifier.head, classifier.scaler(features), seconds=_MAX_SECONDS)
    if operations(onnx.load_model_from_string(classifier.head).graph, profile) > _MAX_GFLOP * 1e9:
        raise _too_costly()


def _too_costly() -> ModelError:
    return ModelError(
        f"This model file is refused: one answer may take at most {_MAX_GFLOP} GFLOP and "
        f"{TRACE_BYTES // 2**20} MB of working memory."
    )
