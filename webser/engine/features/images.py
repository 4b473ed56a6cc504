"""Mel spectrograms as colour pictures, for the networks that were made for pictures."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from webser.engine.arrays import Floats
from webser.engine.features.base import FrontEnd, GraphFrontEnd, Hertz, Window
from webser.engine.sound.spectrum import decibels, frames, mel_filters, power_spectrum

if TYPE_CHECKING:
    from webser.engine.runtime.downloads import Tensors

_RANGE_DB = 80
# Black through purple and orange to pale yellow, like the colour map that librosa draws with.
_STOPS = np.array([(0, 0, 4), (81, 18, 124), (183, 55, 121), (252, 137, 97), (252, 253, 191)])
_COLOURS = np.column_stack(
    [np.interp(np.linspace(0, 1, 256), np.linspace(0, 1, len(_STOPS)), c) for c in _STOPS.T]
).astype(np.uint8)


def _stretch(rows: Floats, count: int) -> Floats:
    """Resample to `count` rows, each the mean of the stretch of time that it covers."""
    edges = np.linspace(0, len(rows), count + 1)
    total = np.concatenate([np.zeros((1, rows.shape[1])), rows.cumsum(0, dtype=np.float64)])
    whole = np.minimum(edges.astype(int), len(rows) - 1)
    integral = total[whole] + (edges - whole)[:, None] * rows[whole]
    return np.asarray(np.diff(integral, axis=0) * count / len(rows), np.float32)


class MelImage(FrontEnd):
    """An RGB picture with high frequencies on top: bytes of shape (size, size, 3)."""

    kind: Literal["mel-image"] = "mel-image"
    size: Annotated[int, Field(ge=32, le=512)] = 128
    low_hz: Hertz = 0
    high_hz: Hertz = 8_000
    window: Annotated[int, Field(ge=64, le=1_024)] = 512
    hop: Window = 160

    def __call__(self, samples: Floats, rate: int) -> NDArray[np.uint8]:
        # Zero-padding the window gives even the narrowest mel band a bin of its own.
        n_fft = 2048 if self.size > 128 else 1024
        power = power_spectrum(frames(samples, length=self.window, hop=self.hop), n_fft=n_fft)
        filters = mel_filters(rate, n_fft, self.size, self.low_hz, self.high_hz)
        db = decibels(power @ filters, top_db=_RANGE_DB)
        shade = 255 * (1 + (_stretch(db, self.size) - db.max()) / _RANGE_DB)
        return np.asarray(_COLOURS[np.rint(shade).clip(0, 255).astype(int).T[::-1]])


class FrozenBlocks(GraphFrontEnd):
    """What an ImageNet network's first blocks make of a mel picture.

    Blocks that are not trained give the same output in every epoch, so they belong to the front
    end, where that output is cached.
    """

    kind: Literal["frozen-blocks"] = "frozen-blocks"
    backbone: Literal["vgg16", "resnet18"]
    blocks: Annotated[int, Field(ge=1, le=5)]
    image: MelImage

    def build(self, tensors: Tensors) -> bytes:
        # Only building needs TensorFlow. Serving runs the finished graph.
        from webser.engine.features.imagenet import frozen_graph

        return frozen_graph(self.backbone, tensors, blocks=self.blocks, size=self.image.size)

    def __call__(self, samples: Floats, rate: int) -> NDArray[Any]:
        picture = self.image(samples, rate).astype(np.float32)
        return np.asarray(self.run(picture[None])[0], np.float16)
