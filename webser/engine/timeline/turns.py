"""Who speaks when, and cutting speech so that no segment runs over a change of speaker."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from webser.engine.arrays import Floats
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.segments import PAUSE, Cutting
from webser.engine.sound.speech import FRAME, SPEECH_ABOVE
from webser.engine.timeline.stream import Utterance

FRAME_SECONDS = FRAME / SPEECH_RATE

_LONGEST_RUN = 30
"""Utterances. It bounds the memory that speech without a pause can take."""


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str


@dataclass(frozen=True)
class Run:
    """Speech between two pauses, before it was cut for length. It is measured in frames of 32 ms."""

    first: int
    channel: int
    frames: Floats
    """In the shape (frames, 512)."""
    probabilities: Floats
    energies: Floats

    @classmethod
    def of(cls, utterances: Sequence[Utterance], probabilities: Sequence[float]) -> Run:
        """From utterances that touch, and the probability of speech in every frame of their lane."""
        first = utterances[0].first // FRAME
        frames = np.concatenate([utterance.samples for utterance in utterances]).reshape(-1, FRAME)
        heard = np.array(probabilities[first : first + len(frames)], np.float32)
        return cls(first, utterances[0].channel, frames, heard, frames.var(1))

    def cut(self, start: int, end: int, speaker: str) -> Iterator[Utterance]:
        """The segments of some of its frames, as if the rest were not there."""
        cutting, part = Cutting(start), slice(start, end)
        heard = zip(self.probabilities[part].tolist(), self.energies[part].tolist(), strict=True)
        samples = self.frames.ravel()
        for first, last in cutting.take(heard) + cutting.finish():
            yield Utterance(self.first * FRAME + first, self.channel, samples[first:last], speaker)


def touching(utterances: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    """One lane's utterances, in the groups that no pause parts."""
    group: list[Utterance] = []
    for utterance in utterances:
        if group and (group[-1].span[1] != utterance.first or len(group) == _LONGEST_RUN):
            yield group
            group = []
        group.append(utterance)
    if group:
        yield group


class GivenTurns:
    """Cuts by turns that a user has brought. Where two overlap, each speaker gets that sound."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        joined: list[Turn] = []
        for turn in sorted(turns, key=lambda turn: (turn.speaker, turn.start)):
            last = joined[-1] if joined else None
            # Some tools give a turn for each word or caption.
            if last and _continues(last, turn):
                joined[-1] = last._replace(end=max(last.end, turn.end))
            else:
                joined.append(turn)
        self._speakers = [turn.speaker for turn in joined]
        self._edges = np.rint(np.array([turn[:2] for turn in joined]) / FRAME_SECONDS).astype(int)
        self._left_out = 0

    def cut(self, run: Run) -> Iterator[Utterance]:
        edges = (self._edges - run.first).clip(0, len(run.frames))
        unclaimed = run.probabilities > SPEECH_ABOVE
        for at in np.flatnonzero(edges[:, 0] < edges[:, 1]):
            start, end = edges[at].tolist()
            unclaimed[max(0, start - PAUSE) : end + PAUSE] = False
            yield from run.cut(start, end, self._speakers[at])
        self._left_out += int(unclaimed.sum())

    def notes(self, seconds: float) -> list[str]:
        """Once a recording of that length has been cut."""
        notes = []
        if (left_out := self._left_out * FRAME_SECONDS) >= 0.5:
            notes.append(f"{left_out:.1f} s of speech lie outside the turns, and were left out.")
        if (last := self._edges.max() * FRAME_SECONDS) > seconds + 1:
            notes.append(
                f"The turns run to {last:.1f} s, but the recording ends at {seconds:.1f} s. "
                "Check that they are this recording's, and in seconds."
            )
        return notes


def _continues(last: Turn, turn: Turn) -> bool:
    return last.speaker == turn.speaker and turn.start - last.end < PAUSE * FRAME_SECONDS
