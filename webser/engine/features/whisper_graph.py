"""Whisper's encoder as an ONNX graph, written straight from its safetensors file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import safe_open

from webser.engine.arrays import Floats
from webser.engine.runtime.graph import Graph
from webser.engine.sound.spectrum import mel_filters

_RATE, _N_FFT = 16_000, 400
_HEAD_WIDTH = 64
_END = 2**31 - 1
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
        if name.endswith("k_proj"):
            return weight, np.zeros(len(weight), np.float32)
        return weight, self._tensor(f"{name}.bias")

    def _dense(self, x: str, name: str, *, exact: bool = False) -> str:
        weight, bias = self._pair(name)
        weight = weight.reshape(len(weight), -1, order="F")
        if exact or not self._quantised:
            return self.op("Add", self.op("MatMul", x, weight.T), bias)
        scale = np.maximum(np.abs(weight).max(1), 1e-9) / _WEIGHT_STEPS
        steps = np.rint(weight / scale[:, None]).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, steps.T, scale, "", bias)

    def _neighbours(self, x: str, count: int, step: int) -> list[str]:
        """The first, second and later frames of every window of `count` frames."""
        ends = [at + 1 - count or _END for at in range(count)]
        return [
            self.op("Slice", x, *np.array([[at], [end], [0], [step]]))
            for at, end in enumerate(ends)
        ]

    def _convolve(self, x: str, name: str, *, step: int, exact: bool = False) -> str:
        """A convolution as one product, which runs in integers far quicker than `Conv` does."""
        windows = self._neighbours(self.op("Pad", x, np.array([1, 0, 1, 0])), 3, step)
        return self.op("Gelu", self._dense(self.op("Concat", *windows, axis=1), name, exact=exact))

    def log_mel(self) -> str:
        op = self.op
        x = op("MatMul", self.input, mel_filters(_RATE, _N_FFT, self._bands))
        x = op("Div", op("Log", op("Max", x, np.array(1e-10))), np.array(np.log(10)))
        x = op("Max", x, op("Sub", op("ReduceMax", x), np.array(8.0)))
        return op("Div", op("Add", x, np.array(4.0)), np.array(4.0))

    def embed(self, x: str) -> str:
        op = self.op
        x = self._convolve(self._convolve(x, "conv1", step=1, exact=True), "conv2", step=2)
        positions = self._tensor("embed_positions.weight")
        return op("Add", x, op("Slice", positions, np.array([0]), op("Shape", x, end=1)))

    def layer(self, x: str, name: str) -> str:
        op = self.op
        h = op("LayerNormalization", x, *self._pair(f"{name}.self_attn_layer_norm"))
        batch = np.array([0])
        projected = [
            op("Unsqueeze", self._dense(h, f"{name}.self_attn.{part}_proj"), batch)
            for part in "qkv"
        ]
        h = op("MultiHeadAttention", *projected, num_heads=self._width // _HEAD_WIDTH)
        h = op("Squeeze", h, batch)
        x = op("Add", x, self._dense(h, f"{name}.self_attn.out_proj"))
        h = op("LayerNormalization", x, *self._pair(f"{name}.final_layer_norm"))
        return op("Add", x, self._dense(op("Gelu", self._dense(h, f"{name}.fc1")), f"{name}.fc2"))

    def halve(self, x: str) -> str:
        return self.op("Div", self.op("Add", *self._neighbours(x, 2, 2)), np.array(2.0))

    def mean(self, x: str) -> str:
        normalised = self.op("LayerNormalization", x, np.ones(self._width))
        return self.op("ReduceMean", normalised, axes=[0])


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
