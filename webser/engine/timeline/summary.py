"""A finished timeline, and what it comes to for each speaker and as a whole."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from webser.engine.records import Record
from webser.engine.sound.voice import LEAST_PAUSE_SECONDS, Voice, pooled
from webser.engine.timeline.stream import Segment

UNSURE = "unsure"

_LONGEST_PAUSE_SECONDS = 3
"""After a longer silence, a speaker has stopped and begun again."""


class Summary(Record):
    """Of some speech. In each mean, a segment counts by its length."""

    segments: int
    talk_seconds: float
    emotion: str | None
    """The label that has the most time, however unsure the model was."""
    shares: dict[str, float]
    """Each label's share of the time, largest first. Doubtful segments are `unsure`."""
    probabilities: dict[str, float]
    arousal: float | None
    valence: float | None
    ratings: dict[str, float] | None
    voice: Voice | None


class Speaker(Summary):
    speaker: str
    talk_share: float
    """Of all the speakers' time."""


@dataclass(frozen=True)
class Analysis:
    seconds: float
    labels: list[str]
    segments: list[Segment]
    """In the order of their starts."""
    notes: list[str] = field(default_factory=list)
    """What was lost or left out, in sentences."""
    peaks: dict[int, bytes] = field(default_factory=dict, repr=False)
    """Each lane's outline, by channel."""

    @property
    def speakers(self) -> list[Speaker]:
        """By their channels, and then in the order in which they first speak."""
        spoken, total = _spoken(self.segments), sum(s.seconds for s in _spoken(self.segments))
        pauses, speakers = _pauses_between(spoken), []
        for name, own in by_speaker(spoken).items():
            summary = _summarise(own, pauses[name])
            share = summary.talk_seconds / total
            speakers.append(Speaker(speaker=name, talk_share=share, **dict(summary)))
        return speakers

    @property
    def ratings(self) -> list[str]:
        """The names of the ratings that its model gives."""
        return next((list(s.ratings) for s in self.segments if s.ratings), [])

    @property
    def summary(self) -> Summary:
        spoken = _spoken(self.segments)
        return _summarise(spoken, [p for own in _pauses_between(spoken).values() for p in own])


def by_speaker(segments: Sequence[Segment]) -> dict[str, list[Segment]]:
    groups: dict[str, list[Segment]] = {}
    for segment in segments:
        groups.setdefault(segment.speaker, []).append(segment)
    return dict(sorted(groups.items(), key=lambda item: item[1][0].channel))


def time_shares(segments: Sequence[Segment]) -> dict[str, float]:
    """Each emotion's share of the time spoken, largest first. Doubtful segments are `unsure`."""
    return shares_of(emotion_times(segments))


def emotion_times(segments: Sequence[Segment]) -> list[tuple[str, float]]:
    return [(UNSURE if s.unsure else s.emotion, s.seconds) for s in _spoken(segments)]


def _spoken(segments: Sequence[Segment]) -> list[Segment]:
    """A silent frame counts only if a user has labelled it."""
    return [s for s in segments if s.model_emotion or not s.is_silent]


def shares_of(times: Iterable[tuple[str, float]]) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for name, part in times:
        seconds[name] += part
    total = sum(seconds.values())
    return {name: part / total for name, part in sorted(seconds.items(), key=lambda item: -item[1])}


def _means(rows: Iterable[tuple[Mapping[str, float | None], float]]) -> dict[str, float]:
    """Each name's mean over the rows that have it. A row comes with its weight."""
    sums: dict[str, float] = defaultdict(float)
    weights: dict[str, float] = defaultdict(float)
    for values, weight in rows:
        for name, value in values.items():
            if value is not None:
                sums[name] += weight * value
                weights[name] += weight
    return {name: total / weights[name] for name, total in sums.items()}


def _summarise(segments: Sequence[Segment], pauses: Sequence[float]) -> Summary:
    affect = _means(({"arousal": s.arousal, "valence": s.valence}, s.seconds) for s in segments)
    voices = [segment.voice for segment in segments if segment.voice]
    return Summary(
        segments=len(segments),
        talk_seconds=sum(segment.seconds for segment in segments),
        emotion=next(iter(shares_of((s.emotion, s.seconds) for s in segments)), None),
        shares=time_shares(segments),
        probabilities=_means((s.probabilities, s.seconds) for s in segments),
        arousal=affect.get("arousal"),
        valence=affect.get("valence"),
        ratings=_means((s.ratings or {}, s.seconds) for s in segments) or None,
        voice=pooled(voices, pauses) if voices else None,
    )


def _pauses_between(segments: Sequence[Segment]) -> dict[str, list[float]]:
    """By speaker, the seconds of each pause between segments, in which nobody else began."""
    pauses: dict[str, list[float]] = defaultdict(list)
    for before, after in pairwise(segments):
        if before.speaker == after.speaker and before.voice and after.voice:
            # A segment has some quiet at both ends, which belongs to the pauses around it.
            heard = sum(v.speech_seconds + v.pause_seconds for v in (before.voice, after.voice))
            seconds = after.start - before.end + (before.seconds + after.seconds - heard) / 2
            if LEAST_PAUSE_SECONDS <= seconds <= _LONGEST_PAUSE_SECONDS:
                pauses[before.speaker].append(seconds)
    return pauses
