"""Finding where the speaker changes within speech that no long pause parts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from webser.engine.arrays import Floats, Ints
from webser.engine.sound.segments import QUIET_BELOW
from webser.engine.sound.speech import FRAME, SPEECH_ABOVE
from webser.engine.timeline.grouping import centres, group, unit
from webser.engine.timeline.stream import Utterance
from webser.engine.timeline.turns import FRAME_SECONDS, Run
from webser.engine.timeline.voices import Encoded
from webser.engine.viterbi import best_path

# In frames of 32 ms.
_DIP, _APART, _AROUND = 4, 5, 20
_LEAST_TURN = 15
_PAUSE_DB = 22
# What a change must gain, in seconds of speech times their greater likeness to the other voice.
_COST_AT_PAUSE, _COST_ELSEWHERE = 0.06, 0.25
_CAUTION = 0.6
"""A needless cut only parts one speaker's sentences, while a missed one blends two people."""


class Stretch:
    """A run of speech, parted at every dip in its level. The speaker can change only at those."""

    def __init__(self, encoded: Sequence[Encoded], probabilities: Sequence[float]) -> None:
        self._encoded = encoded
        self._run = run = Run.of([each.utterance for each in encoded], probabilities)
        dips, self._is_pause = _dips(run)
        self._edges = np.concatenate([[0], dips, [len(run.frames)]])
        # Each part's sum, in which a second of speech has a length of about 1.
        vectors = np.concatenate([each.vectors for each in encoded])
        frames = np.concatenate([each.positions for each in encoded]) / FRAME - run.first
        totals = np.vstack([np.zeros_like(vectors[:1]), vectors.cumsum(0)])
        self._parts: Floats = np.diff(totals[np.searchsorted(frames, self._edges)], axis=0)
        self._spoken = np.append(0, np.cumsum(run.probabilities > SPEECH_ABOVE))[self._edges]

    def phrases(self) -> tuple[Floats, Floats]:
        """The vector and the seconds of what lies between its pauses, and within one utterance."""
        cuts = [each.utterance.first // FRAME - self._run.first for each in self._encoded]
        nearest = np.abs(self._edges[:-1, None] - cuts).argmin(0)
        starts = np.union1d(nearest, 1 + np.flatnonzero(self._is_pause))
        seconds = np.add.reduceat(np.diff(self._spoken), starts) * FRAME_SECONDS
        return np.add.reduceat(self._parts, starts), seconds.astype(np.float32)

    def cut(self, voices: Floats) -> Iterator[Encoded | Utterance]:
        """Its segments, each of one of these voices. Those that are new have yet to be encoded."""
        costs = np.where(self._is_pause, _COST_AT_PAUSE, _COST_ELSEWHERE)
        path = best_path(self._parts @ voices.T, costs[:, None, None] * (1 - np.eye(len(voices))))
        changes = [0]
        for at in 1 + np.flatnonzero(np.diff(path)):
            before, after = np.diff(self._spoken[[changes[-1], at, -1]])
            # Less than this would give no segment, and so be lost.
            if min(before, after) >= _LEAST_TURN:
                changes.append(int(at))
        if len(changes) == 1:
            yield from self._encoded
            return
        known = {each.utterance.span: each for each in self._encoded}
        for start, end in pairwise(self._edges[[*changes, -1]].tolist()):
            for utterance in self._run.cut(start, end, self._encoded[0].utterance.speaker):
                yield known.get(utterance.span, utterance)


def _dips(run: Run) -> tuple[Ints, Ints]:
    """The frames at which the level is lowest, and whether each is a pause."""
    levels = 10 * np.log10(np.convolve(run.energies, np.ones(_DIP), "same") + 1e-12)
    around = sliding_window_view(np.pad(levels, _AROUND, "edge"), 2 * _AROUND + 1)
    near = around[:, _AROUND - _APART : _AROUND + _APART + 1]
    dips = np.flatnonzero(near.argmin(1) == _APART)
    peaks = np.minimum(around[dips, :_AROUND].max(1), around[dips, _AROUND:].max(1))
    # The detector is slow to let go of speech.
    after = sliding_window_view(np.pad(run.probabilities, (0, _DIP - 1), "edge"), _DIP)
    return dips, (peaks - levels[dips] > _PAUSE_DB) | (after[dips].min(1) < QUIET_BELOW)


def cut_at_changes(
    stretches: Sequence[Stretch], *, least: int, most: int
) -> Iterator[Encoded | Utterance]:
    """The segments of one lane's stretches, among which there are `least` to `most` voices."""
    vectors, seconds = map(np.concatenate, zip(*(s.phrases() for s in stretches), strict=True))
    groups = group(unit(vectors), seconds, least=least, most=most, caution=_CAUTION)
    voices = unit(centres(unit(vectors), seconds, groups))
    for stretch in stretches:
        yield from stretch.cut(voices)
