"""Telling a recording's speakers apart, in flat memory.

Changes of speaker are sought a few minutes at a time. Each segment is then classified by itself, and
leaves one vector. At the end, those are grouped over the whole recording, and forgotten.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.parallel import spread
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.timeline.changes import Stretch, cut_at_changes
from webser.engine.timeline.grouping import group, unit
from webser.engine.timeline.listening import Listening
from webser.engine.timeline.options import MAX_SPEAKERS, SpeakerCount
from webser.engine.timeline.stream import FIRST_SPEAKER, Segment, Utterance
from webser.engine.timeline.turns import touching
from webser.engine.timeline.voices import Encoded

_BLOCK_SECONDS = 120


def _bounds(count: SpeakerCount) -> tuple[int, int]:
    return (1, MAX_SPEAKERS) if count == "auto" else (count, count)


def of_one_speaker_each(
    listening: Listening, utterances: Iterator[Utterance], count: SpeakerCount
) -> Iterator[Encoded | Utterance]:
    """The same speech, cut again wherever the speaker changes."""
    least, most = _bounds(count)
    block: list[Encoded] = []
    # A part of a recording need not hold all its speakers.
    is_whole = len(listening.cutters) == 1
    for encoded in spread(Encoded.of, utterances):
        first = encoded.utterance.first
        seconds = (first - block[0].utterance.first) / SPEECH_RATE if block else 0
        is_after_pause = bool(block) and block[-1].utterance.span[1] != first
        if seconds > _BLOCK_SECONDS * (1 if is_after_pause else 1.25):
            yield from _cut(listening, block, 1, most)
            block, is_whole = [], False
        block.append(encoded)
    yield from _cut(listening, block, least if is_whole else 1, most)


def _cut(
    listening: Listening, block: list[Encoded], least: int, most: int
) -> Iterator[Encoded | Utterance]:
    for channel, cutter in listening.cutters.items():
        own = {e.utterance.first: e for e in block if e.utterance.channel == channel}
        stretches = [
            Stretch([own[utterance.first] for utterance in run], cutter.probabilities)
            for run in touching(each.utterance for each in own.values())
        ]
        if stretches:
            yield from cut_at_changes(stretches, least=least, most=most)


def with_speakers(heard: Sequence[tuple[Segment, Floats]], count: SpeakerCount) -> list[Segment]:
    """From segments with their vectors. Speakers are numbered as they come in."""
    if not heard:
        return []
    heard = sorted(heard, key=lambda pair: pair[0].start)
    segments, vectors = [segment for segment, _ in heard], np.array([vector for _, vector in heard])
    lanes = np.unique([segment.channel for segment in segments], return_inverse=True)[1]
    least, most = _bounds(count)
    seconds = np.linalg.norm(vectors, axis=1)
    # No voice is like one on another lane.
    vectors = np.hstack([unit(vectors), 2 * np.eye(lanes.max() + 1, dtype=np.float32)[lanes]])
    voices = group(vectors, seconds, least=least, most=most).tolist()
    names: dict[tuple[int, int], str] = {}
    met: Counter[int] = Counter()
    for segment, voice in zip(segments, voices, strict=True):
        if (segment.channel, voice) not in names:
            met[segment.channel] += 1
            names[segment.channel, voice] = _numbered(segment.speaker, met[segment.channel])
    return [
        segment.model_copy(update={"speaker": names[segment.channel, voice]})
        for segment, voice in zip(segments, voices, strict=True)
    ]


def _numbered(lane: str, number: int) -> str:
    if lane == FIRST_SPEAKER:
        return f"Speaker {number}"
    return lane if number == 1 else f"{lane}, speaker {number}"
