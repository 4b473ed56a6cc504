"""`python -m tests.silero` writes the shipped speech detector from Silero's own file.

The weights and the answers are the same. ONNX Runtime convolves each 32 ms frame by itself, so
the convolutions become products over all the frames at once, which take less than half as long.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from webser.engine.runtime.graph import Graph
from webser.engine.sound.speech import DETECTOR

ORIGINAL = Path(__file__).parent / "fixtures" / "silero_vad.onnx"
HOP, STRIDES = 128, (1, 2, 2, 1)


def as_product(kernel, steps, stride):
    """A padded convolution of width 3, as a matrix that acts on all the steps side by side."""
    outputs, inputs, _ = kernel.shape
    matrix = np.zeros((steps + 2, inputs, -(-steps // stride), outputs), np.float32)
    for at in range(matrix.shape[2]):
        matrix[at * stride : at * stride + 3, :, at] = kernel.T
    return matrix[1:-1].reshape(steps * inputs, -1)


def before_memory(weights):
    """From windows of 576 samples to what the LSTM takes."""
    graph, steps = Graph([None, 576]), 4
    op, basis = graph.op, weights["stft.forward_basis_buffer"][:, 0].T
    padded = op("Pad", graph.input, np.array([0, 0, 0, 64]), mode="reflect")
    hops = op("Reshape", padded, np.array([-1, steps + 1, HOP]))
    halves = [op("Slice", hops, *np.array([[at], [at + steps], [1]])) for at in (0, 1)]
    frames = op("Concat", *halves, axis=2)
    parts = [op("MatMul", frames, half) for half in np.split(basis, 2, axis=1)]
    x = op("Flatten", op("Sqrt", op("Add", *(op("Mul", part, part) for part in parts))))
    for layer, stride in enumerate(STRIDES):
        matrix = as_product(weights[f"encoder.{layer}.weight"], steps, stride)
        steps = -(-steps // stride)
        x = op("Relu", op("Gemm", x, matrix, np.tile(weights[f"encoder.{layer}.bias"], steps)))
    return onnx.load_model_from_string(graph.serialise(op("Unsqueeze", x, np.array([1])))).graph


def rewritten():
    model = onnx.load(ORIGINAL)
    graph = model.graph
    front = before_memory({t.name: numpy_helper.to_array(t) for t in graph.initializer})
    rest = list(graph.node)[[node.op_type for node in graph.node].index("LSTM") :]
    rest[0].input[0] = front.output[0].name
    used = {name for node in rest for name in node.input}
    constants = [*front.initializer, *(t for t in graph.initializer if t.name in used)]
    joined = helper.make_graph([*front.node, *rest], "silero", graph.input, graph.output, constants)
    return helper.make_model(joined, opset_imports=model.opset_import, ir_version=model.ir_version)


if __name__ == "__main__":
    onnx.save(rewritten(), DETECTOR)
