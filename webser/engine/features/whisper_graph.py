"""Whisper's encoder as an ONNX graph, written straight from its pretrained tensors."""

from functools import reduce

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.runtime.downloads import Tensors
from webser.engine.runtime.graph import Graph
from webser.engine.sound.spectrum import mel_filters

_RATE, _N_FFT = 16_000, 400
_BINS = _N_FFT // 2 + 1
HEAD_WIDTH = 64
_END = 2**31 - 1
# Seven bits, not eight: without VNNI, x86 sums pairs of byte products in 16 bits and would
# saturate, so the same model would give other answers on other processors.
_WEIGHT_STEPS = 63


class Encoder(Graph):
    """Writes the encoder's steps, each from the name of its input to the name of its output."""

    def __init__(self, tensors: Tensors, input_width: int, *, quantised: bool = True) -> None:
        super().__init__([None, input_width])
        self._tensors, self._quantised = tensors, quantised

    def _tensor(self, name: str) -> Floats:
        return self._tensors(f"model.encoder.{name}")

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

    def _log_mel(self) -> str:
        op, bands = self.op, self._tensor("conv1.weight").shape[1]
        x = op("MatMul", self.input, mel_filters(_RATE, _N_FFT, bands))
        x = op("Div", op("Log", op("Max", x, np.array(1e-10))), np.array(np.log(10)))
        x = op("Max", x, op("Sub", op("ReduceMax", x), np.array(8.0)))
        return op("Div", op("Add", x, np.array(4.0)), np.array(4.0))

    def embed(self) -> str:
        """From a power spectrum to what the first layer takes."""
        op, x = self.op, self._log_mel()
        x = self._convolve(self._convolve(x, "conv1", step=1, exact=True), "conv2", step=2)
        positions = self._tensor("embed_positions.weight")
        return op("Add", x, op("Slice", positions, np.array([0]), op("Shape", x, end=1)))

    def _width(self, layer: int) -> int:
        return len(self._tensor(f"layers.{layer}.final_layer_norm.bias"))

    def layer(self, x: str, layer: int) -> str:
        op, name = self.op, f"layers.{layer}"
        h = op("LayerNormalization", x, *self._pair(f"{name}.self_attn_layer_norm"))
        batch = np.array([0])
        projected = [
            op("Unsqueeze", self._dense(h, f"{name}.self_attn.{part}_proj"), batch)
            for part in "qkv"
        ]
        h = op("MultiHeadAttention", *projected, num_heads=self._width(layer) // HEAD_WIDTH)
        h = op("Squeeze", h, batch)
        x = op("Add", x, self._dense(h, f"{name}.self_attn.out_proj"))
        h = op("LayerNormalization", x, *self._pair(f"{name}.final_layer_norm"))
        return op("Add", x, self._dense(op("Gelu", self._dense(h, f"{name}.fc1")), f"{name}.fc2"))

    def halve(self, x: str) -> str:
        return self.op("Div", self.op("Add", *self._neighbours(x, 2, 2)), np.array(2.0))

    def means(self, x: str, layers: range, kept: range, halved_after: int | None = None) -> str:
        """Through some layers, to the joined means over time of the kept ones: shape (1, kept * width)."""
        means = []
        for layer in layers:
            if layer == halved_after:
                x = self.halve(x)
            x = self.layer(x, layer)
            if layer in kept:
                normalised = self.op("LayerNormalization", x, np.ones(self._width(layer)))
                means.append(self.op("ReduceMean", normalised, axes=[0]))
        return self.op("Concat", *means, axis=1)


def means_graph(
    tensors: Tensors, kept: range, *, halved_after: int | None, quantised: bool
) -> bytes:
    """From a power spectrum (frames, 201) to the mean of each kept layer."""
    encoder = Encoder(tensors, _BINS, quantised=quantised)
    return encoder.serialise(encoder.means(encoder.embed(), range(kept.stop), kept, halved_after))


def frames_graph(tensors: Tensors, layers: int) -> bytes:
    """From a power spectrum to the halved frames of the last of the first layers."""
    encoder = Encoder(tensors, _BINS)
    return encoder.serialise(encoder.halve(reduce(encoder.layer, range(layers), encoder.embed())))
