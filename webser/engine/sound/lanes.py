"""Which of a file's channels hold voices of their own, and which only hear the others.

A lane is one source of sound. Several microphones that hear the same voices are one lane, however
they differ in level, delay or polarity. Each side of a call is a lane, even if it leaks into the other.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats
from webser.engine.sound.decoding import even_blocks

_FRAME = 512
"""Samples at 16 kHz per level. It is the speech detector's frame too."""
_BLOCK_FRAMES = 128
_VOICE_BINS = slice(3, 128)
_SILENT_DB = -90
_OVER_NOISE_DB, _LOUD_DB = 10, 20
_ALIKE_SPECTRA, _IN_PHASE = 0.35, 0.9
_OWN_DB, _OWN_FRAMES = 15, 10
_LEAK_DB, _ECHO_DB_PER_FRAME = 10, 2

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Lane:
    channel: int
    """The first of the channels that it stands for."""
    mixed: list[int]
    """The channels of which it is the mean. They are in phase, so nothing cancels."""
    leaks: Flags = field(default_factory=lambda: np.zeros(0, bool))
    """For each 32 ms, whether all that it hears is another lane's sound."""

    def of(self, block: Floats) -> Floats:
        """Its samples in a block of the shape (frames, channels)."""
        if len(self.mixed) == 1:
            return block[:, self.mixed[0]]
        return np.asarray(sum(block[:, channel] for channel in self.mixed) / len(self.mixed))


class _Survey:
    """What one pass over a file tells of its channels. It keeps only their levels."""

    def __init__(self, blocks: Iterator[Floats], channels: int) -> None:
        self._waves = np.zeros((channels, channels))
        self._spectra = np.zeros((channels, channels))
        self._spreads = np.zeros((channels, channels))
        levels = [self._take(block) for block in even_blocks(blocks, _BLOCK_FRAMES * _FRAME)]
        self.levels = np.hstack(levels or [np.full((channels, 1), _SILENT_DB, np.float32)])
        """In dB, in the shape (channels, frames)."""
        noise = np.percentile(self.levels, 5, axis=1, keepdims=True)
        self.audible = self.levels > noise + _OVER_NOISE_DB

    def _take(self, block: Floats) -> Floats:
        waves = np.pad(block.T, ((0, 0), (0, -len(block) % _FRAME)))
        # Differences weigh the high notes, which are the first that a delay cancels.
        slopes = np.diff(waves)
        self._waves += slopes @ slopes.T
        frames = np.ascontiguousarray(waves).reshape(len(waves), -1, _FRAME)
        levels: Floats = 10 * np.log10(frames.var(2) + 10 ** (_SILENT_DB / 10))
        if (waves == waves[0]).all():
            return levels
        # Two channels hear one voice if the same harmonics stand out in both at the same moments.
        windowed = frames * np.hanning(_FRAME).astype(np.float32)
        spectra = np.log(np.abs(np.fft.rfft(windowed)[..., _VOICE_BINS]) + 1e-6)
        detail = spectra[..., 2:] - spectra[..., :-2]
        loud = levels > np.maximum(
            levels.max(1, keepdims=True) - _LOUD_DB, levels.min(1, keepdims=True) + _OVER_NOISE_DB
        )
        detail = (detail - detail.mean(1, keepdims=True)) * loud[..., None]
        self._spectra += np.tensordot(detail, detail, ([1, 2], [1, 2]))
        self._spreads += np.square(detail).sum(2) @ loud.T
        return levels

    def in_phase(self, a: int, b: int) -> bool:
        return bool(self._waves[a, b] >= _IN_PHASE * np.sqrt(self._waves[[a, b], [a, b]].prod()))

    def related(self, a: int, b: int) -> bool:
        """Whether two channels hear the same while both hear something."""
        spread = np.sqrt(self._spreads[a, b] * self._spreads[b, a])
        return bool(self._spectra[a, b] > _ALIKE_SPECTRA * spread) or self.in_phase(a, b)

    def leak_db(self, source: int, other: int, among: Flags) -> float:
        """How much louder `other` usually is than `source`, in the loudest of some frames."""
        levels = self.levels[:, among] if among.any() else self.levels
        loud = levels[source] >= np.percentile(levels[source], 99) - _LOUD_DB
        return float(np.median(levels[other, loud] - levels[source, loud]))

    def exceeds(self, channel: int, source: int, by_db: float) -> Flags:
        """Where a channel is `by_db` louder than `source`, whose echo and delay are allowed for."""
        levels = self.levels[source]
        fading = _ECHO_DB_PER_FRAME * np.arange(len(levels), dtype=float)
        echoed = np.maximum.accumulate(np.maximum(levels, np.roll(levels, -1)) + fading) - fading
        return np.asarray(self.audible[channel] & (self.levels[channel] > echoed + by_db))

    def own(self, channel: int, source: int) -> Flags:
        """Where a channel holds far more than it usually gets from a louder one."""
        usual = self.leak_db(source, channel, self.audible[source])
        return self.exceeds(channel, source, usual + _OWN_DB)

    def repeats(self, channel: int, source: int) -> bool:
        return self.related(channel, source) and int(self.own(channel, source).sum()) < _OWN_FRAMES


def find_lanes(blocks: Iterator[Floats], channels: int) -> list[Lane]:
    """The lanes of sound at 16 kHz, in the order of their channels. A dead channel is in none."""
    survey = _Survey(blocks, channels)
    # Levels are rounded so that, of two much alike, the first leads.
    loudness = np.round(np.percentile(survey.levels, 99.9, axis=1) / 3)
    alive = [c for c in range(channels) if survey.levels[c].max() > _SILENT_DB + _OVER_NOISE_DB]
    groups: dict[int, list[int]] = {}
    for channel in sorted(alive or range(channels), key=lambda channel: -loudness[channel]):
        lead = next((lead for lead in groups if survey.repeats(channel, lead)), channel)
        groups.setdefault(lead, []).append(channel)
    leaks = _leaks(survey, list(groups))
    lanes = [
        Lane(min(group), sorted(c for c in group if survey.in_phase(c, lead)), leaks[lead])
        for lead, group in groups.items()
    ]
    return sorted(lanes, key=lambda lane: lane.channel)


def _leaks(survey: _Survey, leads: list[int]) -> dict[int, Flags]:
    """`leads` run from the loudest to the faintest."""
    leaks = {lead: np.zeros(survey.levels.shape[1], bool) for lead in leads}
    for at, louder in enumerate(leads):
        for fainter in leads[at + 1 :]:
            if not survey.related(louder, fainter):
                continue
            there = survey.leak_db(louder, fainter, survey.audible[louder])
            back = survey.leak_db(fainter, louder, survey.own(fainter, louder))
            margin = min(_LEAK_DB, -(there + back) / 2)
            for lane, source, leak_db in ((fainter, louder, there), (louder, fainter, back)):
                own = survey.exceeds(lane, source, leak_db + margin)
                leaks[lane] |= survey.audible[source] & ~own
    return leaks


def mix(lanes: list[Lane], block: Floats) -> Floats:
    """All the lanes of a block as one."""
    if len(lanes) == 1:
        return lanes[0].of(block)
    return np.asarray(sum(lane.of(block) for lane in lanes) / len(lanes))
