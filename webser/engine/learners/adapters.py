"""Whisper's encoder layers in Keras, tuned through low-rank adapters (LoRA).

Each weight matrix stays as it is, and two thin matrices learn a change to it. That takes a third less
arithmetic than tuning the matrix itself, and keeps more of what was pretrained.
"""

from typing import Any

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.features.whisper_graph import HEAD_WIDTH
from webser.engine.runtime.downloads import Tensors
from webser.engine.runtime.tensorflow_setup import keras

ops = keras.ops

_RANK = 32
_EPSILON = 1e-5


class _Adapted(keras.layers.Layer):  # type: ignore[misc]
    """Keras's own `enable_lora` adds the change to the matrix first, and so saves no arithmetic."""

    def __init__(self, tensors: Tensors, tensor: str) -> None:
        super().__init__()
        self.tensor, self._matrix = f"{tensor}.weight", tensors(f"{tensor}.weight")
        self._kernel = ops.convert_to_tensor(self._matrix.T)
        self._bias = 0 if tensor.endswith("k_proj") else tensors(f"{tensor}.bias")
        outputs, inputs = self._matrix.shape
        self._down = self.add_weight(shape=(inputs, _RANK), initializer="lecun_uniform")
        self._up = self.add_weight(shape=(_RANK, outputs), initializer="zeros")

    def call(self, x: Any) -> Any:
        return (
            ops.matmul(x, self._kernel)
            + ops.matmul(ops.matmul(x, self._down), self._up)
            + self._bias
        )

    def merged(self, share: float) -> Floats:
        return np.asarray(self._matrix + share * (self._down.numpy() @ self._up.numpy()).T)


class _Normalised(keras.layers.Layer):  # type: ignore[misc]
    def __init__(self, scale: Floats | float = 1, shift: Floats | float = 0) -> None:
        super().__init__()
        self._scale, self._shift = scale, shift

    def call(self, x: Any) -> Any:
        centred = x - ops.mean(x, -1, keepdims=True)
        spread = ops.rsqrt(ops.mean(ops.square(centred), -1, keepdims=True) + _EPSILON)
        return centred * spread * self._scale + self._shift


def _layer(x: Any, tensors: Tensors, name: str) -> Any:
    def normalise(x: Any, part: str) -> Any:
        return _Normalised(tensors(f"{name}.{part}.weight"), tensors(f"{name}.{part}.bias"))(x)

    def dense(x: Any, part: str) -> Any:
        return _Adapted(tensors, f"{name}.{part}")(x)

    _, frames, width = x.shape
    h = normalise(x, "self_attn_layer_norm")
    by_head = (-1, frames, width // HEAD_WIDTH, HEAD_WIDTH)
    h = ops.dot_product_attention(
        *(ops.reshape(dense(h, f"self_attn.{p}_proj"), by_head) for p in "qkv")
    )
    x = x + dense(ops.reshape(h, (-1, frames, width)), "self_attn.out_proj")
    h = dense(normalise(x, "final_layer_norm"), "fc1")
    return x + dense(ops.gelu(h, approximate=False), "fc2")


def adapted_means(x: Any, tensors: Tensors, layers: range, kept: range) -> Any:
    """What `whisper_graph.Encoder.means` computes, for a batch of the shape (rows, frames, width)."""
    means = []
    for layer in layers:
        x = _layer(x, tensors, f"model.encoder.layers.{layer}")
        if layer in kept:
            means.append(ops.mean(_Normalised()(x), 1))
    return ops.concatenate(means, 1)


def tuned_tensors(model: Any, share: float) -> dict[str, Floats]:
    """The matrices of a trained model with a share of their changes added, by their pretrained names."""
    return {each.tensor: each.merged(share) for each in model.layers if isinstance(each, _Adapted)}
