"""Whisper's encoder as an ONNX graph, written straight from its safetensors file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import safe_open

from webser.engine.audio import Floats
from webser.engine.features.spectrum import mel_filters
from webser.engine.graph import Graph

_RATE, _N_FFT = 16_000, 400
_HEAD_WIDTH = 64
# Seven bits, not eight: without VNNI, x86 sums pairs of byte products in 16 bits and would
# saturate, so the same model would give other answers on other processors.
_WEIGHT_STEPS = 63


class _Encoder(Graph):
    def __init__(self, tensor: Callable[[str], Floats], *, quantised: bool) -> None:
        super().__init__([None, _N_FFT // 2 + 1])
        self._tensor, self._quantised = tensor, quantised
        self._width, self._bands, _ = tensor("conv1.weight").shape

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        weight = self._tensor(f"{name}.weight")
        has_bias = not name.endswith("k_proj")
        return weight, self._tensor(f"{name}.bias") if has_bias else np.zeros(
            len(weight), np.float32
        )

    def _dense(self, x: str, name: str) -> str:
        weight, bias = self._pair(name)
        if not self._quantised:
            return self.op("Add", self.op("MatMul", x, weight.T), bias)
        scale = np.maximum(np.abs(weight).max(1), 1e-9) / _WEIGHT_STEPS
        steps = np.rint(weight / scale[:, None]).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, steps.T, scale, "", bias)

    def log_mel(self) -> str:
        op = self.op
        x = op("MatMul", self.input, mel_filters(_RATE, _N_FFT, self._bands))
        x = op("Div", op("Log", op("Max", x, np.array(1e-10))), np.array(np.log(10)))
        x = op("Max", x, op("Sub", op("ReduceMax", x), np.array(8.0)))
        return op("Div", op("Add", x, np.array(4.0)), np.array(4.0))

    def embed(self, x: str) -> str:
        op = self.op
        x = op("Unsqueeze", op("Transpose", x), np.array([0]))
        x = op("Gelu", op("Conv", x, *self._pair("conv1"), pads=[1, 1]))
        x = op("Gelu", op("Conv", x, *self._pair("conv2"), pads=[1, 1], strides=[2]))
        positions = self._tensor("embed_positions.weight")
        used = op("Slice", positions, np.array([0]), op("Shape", x, start=2))
        return op("Add", op("Transpose", x, perm=[0, 2, 1]), used)

    def layer(self, x: str, name: str) -> str:
        op = self.op
        h = op("LayerNormalization", x, *self._pair(f"{name}.self_attn_layer_norm"))
        projected = [self._dense(h, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        h = op("MultiHeadAttention", *projected, num_heads=self._width // _HEAD_WIDTH)
        x = op("Add", x, self._dense(h, f"{name}.self_attn.out_proj"))
        h = op("LayerNormalization", x, *self._pair(f"{name}.final_layer_norm"))
        return op("Add", x, self._dense(op("Gelu", self._dense(h, f"{name}.fc1")), f"{name}.fc2"))

    def halve(self, x: str) -> str:
        op = self.op
        x = op("AveragePool", op("Transpose", x, perm=[0, 2, 1]), kernel_shape=[2], strides=[2])
        return op("Transpose", x, perm=[0, 2, 1])

    def mean(self, x: str) -> str:
        return self.op(
            "ReduceMean", self.op("LayerNormalization", x, np.ones(self._width)), axes=[1]
        )


def encoder_graph(
    weights: Path, kept: range, *, halved_after: int | None, quantised: bool
) -> bytes:
    """From a power spectrum (frames, 201) to the mean of each kept layer."""
    with safe_open(weights, "np") as file:
        encoder = _Encoder(
            lambda name: file.get_tensor(f"model.encoder.{name}").astype(np.float32),
            quantised=quantised,
        )
        x = encoder.embed(encoder.log_mel())
        means = []
        for layer in range(kept.stop):
            if layer == halved_after:
                x = encoder.halve(x)
            x = encoder.layer(x, f"layers.{layer}")
            if layer in kept:
                means.append(encoder.mean(x))
    return encoder.serialise(encoder.op("Concat", *means, axis=1))
