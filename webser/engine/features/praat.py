"""EmoRec2's 64 global statistics of the voice, measured by Praat through Parselmouth."""

import importlib.util
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from webser.engine.arrays import Floats
from webser.engine.errors import ModelError
from webser.engine.features.base import FrontEnd
from webser.engine.progress import Progress, silent

_STEP_SECONDS = 0.02
_PITCH_HZ = (75.0, 600.0)
_PERIODS = (0, 0, 0.0001, 0.02, 1.3)
_JITTERS = ("local", "local, absolute", "rap", "ppq5", "ddp")
_SHIMMERS = ("local", "local_dB", "apq3", "apq5", "apq11", "dda")
_UNVOICED_DB = -200


def _statistics(values: NDArray[Any]) -> list[float]:
    """Least, greatest, mean, median, deviation and interquartile range. NaN with no values."""
    values = values[np.isfinite(values)]
    if not len(values):
        return [np.nan] * 6
    least, lower, median, upper, greatest = np.percentile(values, [0, 25, 50, 75, 100])
    return [least, greatest, values.mean(), median, values.std(), upper - lower]


def _slope(values: NDArray[Any]) -> list[float]:
    """The mean change from step to step, with and without its sign."""
    steps = np.diff(values)
    return [steps.mean(), np.abs(steps).mean()] if len(steps) else [np.nan] * 2


class VoiceStatistics(FrontEnd):
    """Shape (64,), with NaN for whatever an unvoiced clip leaves undefined.

    Six statistics each of pitch, intensity, harmonicity and five formants (48), five jitters, six
    shimmers, two slopes each of pitch and intensity, and the voiced share.
    """

    holds_gil: ClassVar[bool] = True

    kind: Literal["voice-statistics"] = "voice-statistics"
    highest_formant_hz: Annotated[float, Field(ge=3_000, le=8_000)] = 5_500

    def ready(self) -> bool:
        return importlib.util.find_spec("parselmouth") is not None

    def prepare(self, progress: Progress = silent) -> None:
        if not self.ready():
            raise ModelError(
                "The Praat recipes need Parselmouth, which is GPL-licensed and so optional. "
                "Start webser with `uv run --extra praat webser`."
            )

    def __call__(self, samples: Floats, rate: int) -> Floats:
        import parselmouth

        call = parselmouth.praat.call
        sound = parselmouth.Sound(samples.astype(np.float64), rate)
        pitch = sound.to_pitch_ac(_STEP_SECONDS / 2, _PITCH_HZ[0], pitch_ceiling=_PITCH_HZ[1])
        hertz = pitch.selected_array["frequency"]
        voiced = hertz[hertz > 0]
        intensity = sound.to_intensity(_PITCH_HZ[0], _STEP_SECONDS).values[0].clip(0)
        harmonicity = sound.to_harmonicity_ac(_STEP_SECONDS, _PITCH_HZ[0]).values[0]
        formants = sound.to_formant_burg(_STEP_SECONDS, 5, self.highest_formant_hz)
        voiced_times = pitch.xs()[hertz > 0][::2]
        pulses = call([sound, pitch], "To PointProcess (cc)")
        contours = [voiced, intensity, harmonicity[harmonicity != _UNVOICED_DB]] + [
            np.array([formants.get_value_at_time(number, time) for time in voiced_times])
            for number in range(1, 6)
        ]
        values = [
            *(value for contour in contours for value in _statistics(contour)),
            *(call(pulses, f"Get jitter ({kind})", *_PERIODS) for kind in _JITTERS),
            *(call([sound, pulses], f"Get shimmer ({kind})", *_PERIODS, 1.6) for kind in _SHIMMERS),
            *_slope(voiced),
            *_slope(intensity),
            len(voiced) / len(hertz),
        ]
        return np.array(values, np.float32)
