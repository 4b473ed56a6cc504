"""Checks on a model that came from someone else."""

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from webser.engine.errors import ModelError
from webser.engine.features.rows import Rows
from webser.engine.model.classifier import Classifier

# What the learners' exports consist of. None of these loops, calls out or reads a file, and none
# can make a tensor of any size it likes out of a few bytes of constants.
_OPERATIONS = frozenset(
    "Add ArgMax ArrayFeatureExtractor AveragePool BatchNormalization Cast CDist Concat Conv Div "
    "DynamicQuantizeMatMul Equal Flatten Gather Gelu Gemm Identity LayerNormalization LeakyRelu "
    "MatMul Max MaxPool Mul MultiHeadAttention Neg Pad Reciprocal ReduceMean ReduceSum "
    "ReduceSumSquare Relu Reshape Shape Sigmoid Slice Softmax Sqrt Squeeze Sub TopK Transpose "
    "TreeEnsembleClassifier Unsqueeze".split()
)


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
    if outside or nested or model.functions or graph.sparse_initializer:
        raise ModelError(
            "This model file is refused: its graph refers to data or code outside itself."
        )


def vet_answers(classifier: Classifier) -> None:
    """Refuse a model whose parts do not fit together."""
    rate = classifier.pipeline.rate
    probe = np.sin(np.arange(rate) * 2 * np.pi * 150 / rate).astype(np.float32)
    try:
        answer = classifier.probabilities(Rows.of_clips(classifier.pipeline, [[probe]]))
        sound = answer.shape == (1, len(classifier.labels)) and abs(answer.sum() - 1) < 1e-3
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(
            "This model file is damaged: its head does not fit its front end."
        ) from error
    if not sound:
        raise ModelError("This model file is damaged: it does not give one probability per label.")
