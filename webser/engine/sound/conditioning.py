"""What happens to a clip before its features are taken: trimming and levelling."""

from typing import Annotated

import numpy as np
from pydantic import Field

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.records import Record

MIN_SECONDS = 0.4
_REFERENCE_PASCALS = 2e-5
# The quietest fifth of a clip is taken for its background. In a clip without pauses that is
# speech, so the threshold never comes closer to the loudest frame than the last figure.
BACKGROUND_PERCENTILE, OVER_BACKGROUND_DB, LEAST_TOP_DB = 20, 4, 15


def require_length(samples: Floats, rate: int) -> None:
    """Refuse a sound that is too short to carry an emotion."""
    if len(samples) < MIN_SECONDS * rate:
        raise AudioError(
            f"Too short: {len(samples) / rate * 1000:.0f} ms of sound. "
            f"At least {MIN_SECONDS * 1000:.0f} ms are needed."
        )


def rms(samples: Floats) -> float:
    """The root mean square of the samples."""
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))


def trim(samples: Floats, *, top_db: float, hop: int, over_noise: bool = False) -> Floats:
    """Drop what lies `top_db` under the loudest frame at both ends, and if asked, steady noise too.

    Without `over_noise` it equals `librosa.effects.trim` with frames of four hops. It is written out
    because importing librosa would cost the default model more than a second at every start.
    """
    return samples[loud_part(samples, top_db=top_db, hop=hop, over_noise=over_noise)]


def loud_part(samples: Floats, *, top_db: float, hop: int, over_noise: bool = False) -> slice:
    """What `trim` keeps."""
    hops = 1 + len(samples) // hop
    padded = np.zeros((hops + 3) * hop)
    padded[2 * hop : 2 * hop + len(samples)] = samples
    energy = np.convolve(np.square(padded).reshape(-1, hop).sum(axis=1), np.ones(4), "valid")
    threshold = energy.max() * 10 ** (-top_db / 10)
    if over_noise:
        noise = np.percentile(energy, BACKGROUND_PERCENTILE) * 10 ** (OVER_BACKGROUND_DB / 10)
        threshold = np.clip(noise, threshold, energy.max() * 10 ** (-LEAST_TOP_DB / 10))
    loud = np.flatnonzero(energy >= threshold)
    return slice(loud[0] * hop, (loud[-1] + 1) * hop)


def pascals(level_db: float) -> float:
    """From dB re 20 µPa."""
    return _REFERENCE_PASCALS * 10 ** (level_db / 20)


def set_level(samples: Floats, *, level_db: float) -> Floats:
    """Scale to a mean intensity in dB re 20 µPa, taking one unit as one pascal, as Praat does."""
    gain = pascals(level_db) / max(rms(samples), 1e-9)
    return samples * np.float32(gain)


class Conditioning(Record):
    """How a clip is prepared. `None` and `False` leave a step out."""

    top_db: Annotated[float, Field(ge=1, le=200)] | None = None
    level_db: Annotated[float, Field(ge=0, le=120)] | None = None
    over_noise: bool = False
    remove_offset: bool = False
    """Whether to take away the constant (DC) offset that some sound cards add."""

    def __call__(self, samples: Floats, rate: int) -> Floats:
        if self.remove_offset:
            samples = samples - samples.mean()
        if self.top_db is not None:
            samples = trim(samples, top_db=self.top_db, hop=rate // 100, over_noise=self.over_noise)
        # A click can trim down to a few milliseconds, which no front end can frame.
        samples = np.pad(samples, (0, max(0, round(MIN_SECONDS * rate) - len(samples))))
        if self.level_db is not None:
            samples = set_level(samples, level_db=self.level_db)
        return samples
