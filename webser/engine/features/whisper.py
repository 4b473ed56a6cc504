"""The first layers of Whisper's encoder, as front ends."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from webser.engine.arrays import Floats
from webser.engine.features.base import GraphFrontEnd
from webser.engine.runtime.gpus import gpu_names
from webser.engine.sound.spectrum import frames, power_spectrum

if TYPE_CHECKING:
    from webser.engine.runtime.downloads import Tensors

Layer = Annotated[int, Field(ge=1, le=32)]

_WORTH_A_GPU = 12
"""Fewer layers than this are done before TensorFlow has loaded."""
N_FFT, HOP = 400, 160
_LONGEST_FRAMES = 1_500


def whisper_spectrum(samples: Floats) -> Floats:
    """The power spectrum that Whisper starts from: shape (frames, 201), at 100 frames a second."""
    return power_spectrum(frames(samples, length=N_FFT, hop=HOP, padding="reflect")[:-1])


def tensor_parts(layers: range) -> list[str]:
    """How the names of some layers' tensors start. Layers count from 0, which needs the input's too."""
    first = ["conv", "embed_positions"] if 0 in layers else []
    return [f"model.encoder.{name}" for name in [*first, *(f"layers.{n}." for n in layers)]]


def _pieces(samples: Floats) -> list[Floats]:
    power = whisper_spectrum(samples)
    # The position table ends at 30 s, and attention's cost grows with the square of the length.
    return np.array_split(power, -(-len(power) // _LONGEST_FRAMES))


class WhisperEncoder(GraphFrontEnd):
    """The mean of each layer from `first` to `last`, counted from 1: shape (layers * width,).

    Whisper pads every input to 30 s and runs all its layers. This runs on the real frames only,
    and stops at `last`, because later layers describe the words rather than how they are said.
    """

    kind: Literal["whisper-means"] = "whisper-means"
    first: Layer
    last: Layer
    halved_after: Layer | None = None
    """The layer after which neighbouring frames are averaged, which halves the remaining work."""
    quantised: bool = True

    @property
    def parts(self) -> list[str]:
        return tensor_parts(range(self.last))

    def build(self, tensors: Tensors) -> bytes:
        # The onnx package is needed to write a graph, but not to run one.
        from webser.engine.features.whisper_graph import means_graph

        kept = range(self.first - 1, self.last)
        return means_graph(tensors, kept, halved_after=self.halved_after, quantised=self.quantised)

    def in_bulk(self) -> Callable[[Floats, int], Floats]:
        on_gpu = _on_gpu(self.path) if self.last >= _WORTH_A_GPU else None
        return partial(self, run=on_gpu)

    def __call__(
        self, samples: Floats, rate: int, run: Callable[[Floats], Floats] | None = None
    ) -> Floats:
        run = run or self.run
        return np.asarray(np.mean([run(piece).ravel() for piece in _pieces(samples)], axis=0))


class WhisperFrames(GraphFrontEnd):
    """The output of the first layers, with neighbouring frames averaged: shape (25 a second, width).

    These layers are not tuned, so their output is the same in every epoch and for every model, and
    is cached. The tuned layers that follow are part of the model's head.
    """

    ragged: ClassVar[bool] = True

    kind: Literal["whisper-frames"] = "whisper-frames"
    layers: Layer

    @property
    def parts(self) -> list[str]:
        return tensor_parts(range(self.layers))

    def build(self, tensors: Tensors) -> bytes:
        from webser.engine.features.whisper_graph import frames_graph

        return frames_graph(tensors, self.layers)

    def __call__(self, samples: Floats, rate: int) -> NDArray[np.float16]:
        return np.concatenate([self.run(piece) for piece in _pieces(samples)], dtype=np.float16)


@cache
def _on_gpu(path: Path) -> Callable[[Floats], Floats] | None:
    if not gpu_names():
        return None
    # TensorFlow takes seconds to load, so only a machine with a GPU pays for it.
    from webser.engine.runtime.on_tensorflow import compile_graph
    from webser.engine.runtime.tensorflow_setup import has_gpu

    return compile_graph(path) if has_gpu() else None
