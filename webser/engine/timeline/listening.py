"""One pass through a file: choosing its lanes, and cutting each into utterances."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.progress import Progress
from webser.engine.sound.audio import SPEECH_RATE, blocks_within, lanes_of
from webser.engine.sound.decoding import AudioFile, require_short_enough
from webser.engine.sound.lanes import Lane, mix
from webser.engine.timeline.cutters import LaneCutter
from webser.engine.timeline.stream import Timeline, Utterance, lane_names

Keep = Callable[[Floats], object]

_MAX_LANES = 16


class Listening:
    def __init__(
        self,
        file: AudioFile,
        channels: str,
        frame_seconds: float | None,
        max_seconds: float,
        progress: Progress,
    ) -> None:
        self._file, self._max_seconds, self._progress = file, max_seconds, progress
        self._sources = self._choose(channels)
        if len(self._sources) > _MAX_LANES:
            raise AudioError(
                f"This file has {len(self._sources)} channels. "
                f"Choose at most {_MAX_LANES}, or mix them."
            )
        several = len(self._sources) > 1
        self.names = lane_names(self._sources, file.tracks)
        """Each lane's, by its channel."""
        self.cutters = {
            channel: LaneCutter(lanes[0].leaks if several else np.zeros(0, bool))
            for channel, lanes in self._sources.items()
        }
        self._timelines = {
            channel: Timeline(
                SPEECH_RATE,
                channel=channel,
                speaker=self.names[channel],
                frame_seconds=frame_seconds,
                cutter=self.cutters[channel],
            )
            for channel in self._sources
        }

    def _choose(self, channels: str) -> dict[int, list[Lane]]:
        """What each lane of the timeline is the mix of."""
        if channels in ("auto", "mix"):
            lanes = lanes_of(self._file, self._blocks("Comparing channels"))
            if channels == "mix" or len(lanes) == 1:
                return {0: lanes}
            return {lane.channel: [lane] for lane in lanes}
        offered = {str(number): number for number in range(self._file.channels)}
        asked = list(offered) if channels == "each" else channels.replace(",", " ").split()
        if not asked or not offered.keys() >= set(asked):
            raise AudioError(
                f"“{channels}” is no choice of channels for this file. "
                f"Use auto, mix, each, or some of {', '.join(offered)}."
            )
        return {
            number: [Lane(number, [number])] for number in sorted(map(offered.__getitem__, asked))
        }

    def _blocks(self, stage: str) -> Iterator[Floats]:
        for block in blocks_within(self._file, SPEECH_RATE, self._max_seconds):
            self._progress(stage, 0)
            yield block

    @property
    def seconds(self) -> float:
        return max(timeline.seconds for timeline in self._timelines.values())

    @property
    def peaks(self) -> dict[int, bytes]:
        return {channel: bytes(timeline.peaks) for channel, timeline in self._timelines.items()}

    def utterances(self, keep: Keep | None) -> Iterator[Utterance]:
        claimed = self._file.seconds
        end = np.zeros((0, self._file.channels), np.float32)
        for block in chain(blocks_within(self._file, SPEECH_RATE, self._max_seconds), [end]):
            for channel, timeline in self._timelines.items():
                yield from timeline.feed(mix(self._sources[channel], block), last=block is end)
            require_short_enough(len(self._timelines) * max(self.seconds, claimed or 0))
            if keep:
                keep(np.column_stack([timeline.latest for timeline in self._timelines.values()]))
            self._progress("Listening", min(self.seconds / (claimed or np.inf), 1))
