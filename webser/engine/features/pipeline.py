"""From samples to features: the one path that training and serving both take."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from numpy.typing import NDArray
from pydantic import Field

from webser.engine.arrays import Floats
from webser.engine.features.contours import Contours
from webser.engine.features.images import FrozenBlocks, MelImage
from webser.engine.features.praat import VoiceStatistics
from webser.engine.features.summary import SpectralSummary
from webser.engine.features.whisper import WhisperEncoder, WhisperFrames
from webser.engine.records import Record
from webser.engine.sound.conditioning import Conditioning
from webser.engine.sound.segments import even_segments, speech_segments

AnyFrontEnd = (
    Contours
    | FrozenBlocks
    | MelImage
    | SpectralSummary
    | VoiceStatistics
    | WhisperEncoder
    | WhisperFrames
)


class Pipeline(Record):
    """Equal pipelines give equal features, whichever recipes they come from."""

    rate: Literal[16_000] = 16_000
    by_segment: bool = False
    """Whether a clip is judged by its segments of speech, as its timeline is, rather than whole."""
    conditioning: Conditioning
    front_end: Annotated[AnyFrontEnd, Field(discriminator="kind")]

    def pieces(self, samples: Floats) -> list[Floats]:
        """The stretches of a clip that each get a row of features."""
        if not self.by_segment:
            return [samples]
        return speech_segments(samples) or even_segments(samples)

    def __call__(self, piece: Floats) -> NDArray[Any]:
        return self.front_end(self.conditioning(piece, self.rate), self.rate)

    def in_bulk(self) -> Callable[[Floats], NDArray[Any]]:
        """A function with the same output, for many pieces."""
        front_end = self.front_end.in_bulk()
        return lambda piece: front_end(self.conditioning(piece, self.rate), self.rate)
