"""Statistics over time of the middle layers of Whisper's encoder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from webser.engine.audio import Floats
from webser.engine.features.base import GraphFrontEnd
from webser.engine.features.spectrum import frames, power_spectrum
from webser.engine.pretrained import Weights

_N_FFT, _HOP = 400, 160
_LONGEST_FRAMES = 1_500


def whisper_spectrum(samples: Floats) -> Floats:
    """The power spectrum that Whisper starts from: shape (frames, 201), at 100 frames a second."""
    return power_spectrum(frames(samples, length=_N_FFT, hop=_HOP, padding="reflect")[:-1])


@dataclass(frozen=True)
class WhisperEncoder(GraphFrontEnd):
    """The mean and deviation of layers `first` to `last`, counted from 1: shape (layers * 2 * width,).

    Whisper pads every input to 30 s and runs all its layers. This runs on the real frames only,
    and stops at `last`, because later layers describe the words rather than how they are said.
    """

    weights: Weights
    first: int
    last: int
    halved: bool = True
    """Whether neighbouring frames are averaged before the first layer, which halves the work."""
    quantised: bool = True

    @property
    def pretrained(self) -> Weights:
        return self.weights

    def build(self, weights: Path) -> bytes:
        # The onnx package is needed to write a graph, but not to run one.
        from webser.engine.features.whisper_graph import encoder_graph

        return encoder_graph(
            weights, range(self.first - 1, self.last), halved=self.halved, quantised=self.quantised
        )

    def __call__(self, samples: Floats, rate: int) -> Floats:
        power = whisper_spectrum(samples)
        # The position table ends at 30 s, and attention's cost grows with the square of the length.
        pieces = np.array_split(power, -(-len(power) // _LONGEST_FRAMES))
        return np.asarray(np.mean([self.run(piece).ravel() for piece in pieces], axis=0))
