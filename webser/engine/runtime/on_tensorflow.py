"""Running one of our encoder graphs with TensorFlow, which is how it reaches a GPU.

ONNX Runtime's own GPU build needs another CUDA than TensorFlow does, and the two overwrite each
other's libraries.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from webser.engine.arrays import Floats
from webser.engine.runtime.tensorflow_setup import tf


def _quantised_product(x: Any, steps: Any, scale: Any, bias: Any) -> Any:
    """The input is rounded to 8 bits as ONNX Runtime does it, so that serving sees the same features."""
    step = (tf.maximum(tf.reduce_max(x), 0) - tf.minimum(tf.reduce_min(x), 0)) / 255
    return tf.round(x / step) @ tf.cast(steps, tf.float32) * (step * scale) + bias


def _slice(x: Any, start: Any, end: Any, _axes: Any = (0,), step: Any = (1,)) -> Any:
    return x[start[0] : end[0] : step[0]]


def _normalise(x: Any, scale: Any, bias: Any = 0) -> Any:
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-5) * scale + bias


def _attend(*projected: Any, num_heads: int) -> Any:
    width = projected[0].shape[-1]
    query, key, value = (tf.reshape(x, [-1, num_heads, width // num_heads]) for x in projected)
    weights = tf.nn.softmax(tf.einsum("qhd,khd->hqk", query, key) / (width / num_heads) ** 0.5)
    return tf.reshape(tf.einsum("hqk,khd->qhd", weights, value), [1, -1, width])


# Each covers only the way in which `whisper_graph` uses that operation.
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "Add": tf.add,
    "Concat": lambda *parts, axis: tf.concat(parts, axis),
    "Div": tf.divide,
    "DynamicQuantizeMatMul": _quantised_product,
    "Gelu": tf.nn.gelu,
    "LayerNormalization": _normalise,
    "Log": tf.math.log,
    "MatMul": tf.matmul,
    "Max": tf.maximum,
    "MultiHeadAttention": _attend,
    "Pad": lambda x, _pads: tf.pad(x, [[1, 1], [0, 0]]),
    "ReduceMax": tf.reduce_max,
    "ReduceMean": lambda x, axes: tf.reduce_mean(x, axes, keepdims=True),
    "Shape": lambda x, end: tf.shape(x, tf.int64)[:end],
    "Slice": _slice,
    "Squeeze": lambda x, _axes: x[0],
    "Sub": tf.subtract,
    "Unsqueeze": lambda x, _axes: x[None],
}


def compile_graph(path: Path) -> Callable[[Floats], Floats]:
    """The graph as a function on TensorFlow's first device."""
    graph = onnx.load(path).graph
    constants = {each.name: tf.constant(numpy_helper.to_array(each)) for each in graph.initializer}
    shape = [size.dim_value or None for size in graph.input[0].type.tensor_type.shape.dim]

    def run(given: Any) -> Any:
        values = constants | {graph.input[0].name: given}
        for node in graph.node:
            options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            inputs = [values[name] for name in node.input if name]
            values[node.output[0]] = _OPERATIONS[node.op_type](*inputs, **options)
        return values[graph.output[0].name]

    traced = tf.function(run, autograph=False).get_concrete_function(tf.TensorSpec(shape))
    return lambda given: np.asarray(traced(tf.constant(given)))
