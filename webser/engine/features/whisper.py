"""The mean over time of the middle layers of Whisper's encoder."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.features.base import GraphFrontEnd
from webser.engine.runtime.gpus import gpu_names
from webser.engine.runtime.pretrained import Weights
from webser.engine.sound.spectrum import frames, power_spectrum

_N_FFT, _HOP = 400, 160
_LONGEST_FRAMES = 1_500


def whisper_spectrum(samples: Floats) -> Floats:
    """The power spectrum that Whisper starts from: shape (frames, 201), at 100 frames a second."""
    return power_spectrum(frames(samples, length=_N_FFT, hop=_HOP, padding="reflect")[:-1])


@dataclass(frozen=True)
class WhisperEncoder(GraphFrontEnd):
    """The mean of each layer from `first` to `last`, counted from 1: shape (layers * width,).

    Whisper pads every input to 30 s and runs all its layers. This runs on the real frames only,
    and stops at `last`, because later layers describe the words rather than how they are said.
    """

    weights: Weights
    first: int
    last: int
    halved_after: int | None = None
    """The layer after which neighbouring frames are averaged, which halves the remaining work."""
    quantised: bool = True
    worth_a_gpu: bool = field(default=False, repr=False)
    runner: Callable[[Floats], Floats] | None = field(default=None, repr=False)
    """What runs the graph in place of ONNX Runtime."""

    @property
    def pretrained(self) -> Weights:
        return self.weights

    def build(self, weights: Path) -> bytes:
        # The onnx package is needed to write a graph, but not to run one.
        from webser.engine.features.whisper_graph import encoder_graph

        kept = range(self.first - 1, self.last)
        return encoder_graph(
            weights, kept, halved_after=self.halved_after, quantised=self.quantised
        )

    def in_bulk(self) -> "WhisperEncoder":
        return replace(self, runner=_on_gpu(self.path)) if self.worth_a_gpu else self

    def __call__(self, samples: Floats, rate: int) -> Floats:
        power = whisper_spectrum(samples)
        # The position table ends at 30 s, and attention's cost grows with the square of the length.
        pieces = np.array_split(power, -(-len(power) // _LONGEST_FRAMES))
        run = self.runner or self.run
        return np.asarray(np.mean([run(piece).ravel() for piece in pieces], axis=0))


@cache
def _on_gpu(path: Path) -> Callable[[Floats], Floats] | None:
    if not gpu_names():
        return None
    # TensorFlow takes seconds to load, so only a machine with a GPU pays for it.
    from webser.engine.runtime.on_tensorflow import compile_graph
    from webser.engine.runtime.tensorflow_setup import has_gpu

    return compile_graph(path) if has_gpu() else None
