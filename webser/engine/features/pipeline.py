"""From samples to features: the one path that training and serving both take."""

import hashlib
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.features.base import FrontEnd
from webser.engine.sound.conditioning import Conditioning


@dataclass(frozen=True)
class Pipeline:
    rate: int
    conditioning: Conditioning
    front_end: FrontEnd

    def __call__(self, samples: Floats) -> NDArray[Any]:
        return self.front_end(self.conditioning(samples, self.rate), self.rate)

    @property
    def fingerprint(self) -> str:
        """Equal for pipelines that give equal features, whichever recipes they belong to."""
        text = f"{self.rate}/{self.conditioning}/{self.front_end.fingerprint}"
        return hashlib.sha256(text.encode()).hexdigest()[:16]
