"""Timelines of whole files, hours long, with a lane for each channel that differs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from webser.engine.arrays import Floats
from webser.engine.errors import AudioError
from webser.engine.model.classifier import Classifier
from webser.engine.parallel import thread_map
from webser.engine.progress import Progress, silent
from webser.engine.sound.audio import (
    SPEECH_RATE,
    AudioStream,
    open_audio,
    require_short_enough,
    to_mono,
)
from webser.engine.sound.conditioning import MIN_SECONDS, require_length
from webser.engine.timeline.stream import Segment, Timeline, Utterance

_SAME_CORRELATION = 0.9
_MAX_LANES = 16


@dataclass(frozen=True)
class Analysis:
    seconds: float
    segments: list[Segment]
    peaks: dict[int, bytes]
    """Each lane's outline, by channel."""


def _channels_differ(path: Path, progress: Progress) -> bool:
    """Whether any channel has sound that the mix does not stand for.

    Every block counts alike, so a quiet caller on one side is not outweighed by a loud one.
    """
    with open_audio(path) as stream:
        if stream.channels == 1:
            return False
        same = different = 0
        for block in stream.blocks:
            progress("Comparing channels", 0)
            products = block.T @ block
            levels = np.sqrt(products.diagonal())
            if levels.max() > 1e-3 * np.sqrt(len(block)):
                alike = (products > _SAME_CORRELATION * np.outer(levels, levels)).all()
                same, different = same + alike, different + (not alike)
        return bool(different > same / 20)


def _choose_lanes(stream: AudioStream, channels: str, differ: bool) -> list[int] | None:
    """The channels that get a lane each, or `None` for one lane of their mix."""
    if channels == "mix" or (channels == "auto" and not differ):
        return None
    if channels in ("auto", "each"):
        lanes = list(range(stream.channels))
    else:
        offered = {str(number): number for number in range(stream.channels)}
        asked = channels.replace(",", " ").split()
        if not asked or not offered.keys() >= set(asked):
            raise AudioError(
                f"“{channels}” is no choice of channels for this file. "
                f"Use auto, mix, each, or some of {', '.join(offered)}."
            )
        lanes = sorted({offered[name] for name in asked})
    if len(lanes) > _MAX_LANES:
        raise AudioError(
            f"This file has {len(lanes)} channels. Choose at most {_MAX_LANES}, or mix them."
        )
    return lanes


def analyze(
    classifier: Classifier,
    path: str | Path,
    *,
    channels: str = "auto",
    frame_seconds: float | None = None,
    keep: Callable[[Floats], object] | None = None,
    progress: Progress = silent,
) -> Analysis:
    """Find and classify the speech in a file.

    `channels` is `auto`, `mix`, `each` or numbers from 0, such as `0,2`. `keep` is handed the
    analysed sound piece by piece, at 16 kHz and in the shape (frames, lanes).
    """
    differ = channels == "auto" and _channels_differ(Path(path), progress)
    with open_audio(path) as stream, threadpool_limits(1, "blas"):
        lanes = _choose_lanes(stream, channels, differ)
        timelines = {
            c: Timeline(stream.rate, channel=c, frame_seconds=frame_seconds) for c in lanes or [0]
        }
        utterances = _utterances(stream, timelines, lanes is None, keep, progress)
        segments = list(thread_map(lambda utterance: utterance.classify(classifier), utterances))
    seconds = max(timeline.seconds for timeline in timelines.values())
    require_length(
        np.empty(round(min(seconds, MIN_SECONDS) * SPEECH_RATE), np.float32), SPEECH_RATE
    )
    segments.sort(key=lambda segment: (segment.start, segment.channel))
    return Analysis(
        seconds, segments, {c: bytes(timeline.peaks) for c, timeline in timelines.items()}
    )


def _utterances(
    stream: AudioStream,
    timelines: dict[int, Timeline],
    mixed: bool,
    keep: Callable[[Floats], object] | None,
    progress: Progress,
) -> Iterator[Utterance]:
    end = np.zeros((0, stream.channels), np.float32)
    for block in chain(stream.blocks, [end]):
        for channel, timeline in timelines.items():
            yield from timeline.feed(
                to_mono(block) if mixed else block[:, channel], last=block is end
            )
        require_short_enough(len(timelines) * max(timeline.seconds, stream.seconds or 0))
        if keep:
            keep(np.column_stack([timeline.latest for timeline in timelines.values()]))
        progress("Listening", min(timeline.seconds / (stream.seconds or np.inf), 1))


def time_shares(segments: Sequence[Segment]) -> dict[str, float]:
    """Each emotion's share of the time spoken, largest first. Doubtful segments are `unsure`."""
    seconds: dict[str, float] = {}
    for segment in segments:
        name = "unsure" if segment.unsure else segment.emotion
        seconds[name] = seconds.get(name, 0) + segment.end - segment.start
    total = sum(seconds.values())
    return {name: part / total for name, part in sorted(seconds.items(), key=lambda item: -item[1])}
