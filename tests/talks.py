"""Made-up talks in which real voices take turns, and scoring who was said to speak when."""

from collections import defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment

from tests import needs
from webser.engine.sound.audio import SPEECH_RATE, read_audio
from webser.engine.sound.effects import speech_part
from webser.engine.timeline.turns import Turn

STEP_SECONDS = 0.01
LONGEST_TURN_SECONDS = 8


def talk(voices, rng, *, speakers, turns, gaps=(0.15, 1)):
    """Samples, their turns, and each turn's file, from each speaker's files. Levels are as recorded."""
    names = rng.choice(sorted(voices), speakers, replace=False).tolist()
    unused = {name: list(rng.permutation(voices[name])) for name in names}
    parts, truth, paths, name = [], [], [], None
    for number in range(turns):
        others = [other for other in names if other != name] or names
        name = names[number % speakers] if number < 2 * speakers else str(rng.choice(others))
        paths.append(unused[name][number % len(unused[name])])
        clip = speech_part(read_audio(paths[-1]), SPEECH_RATE)[: LONGEST_TURN_SECONDS * SPEECH_RATE]
        parts.append(rng.normal(scale=1e-4, size=int(SPEECH_RATE * rng.uniform(*gaps))))
        start = sum(map(len, parts)) / SPEECH_RATE
        truth.append(Turn(start, start + len(clip) / SPEECH_RATE, name))
        parts.append(clip)
    return np.concatenate([*parts, np.zeros(SPEECH_RATE // 2)], dtype=np.float32), truth, paths


def activity(turns, seconds):
    """Whether each speaker is speaking, in the shape (speakers, steps)."""
    names = sorted({turn.speaker for turn in turns})
    active = np.zeros((len(names), round(seconds / STEP_SECONDS)), bool)
    for turn in turns:
        first, last = round(turn.start / STEP_SECONDS), round(turn.end / STEP_SECONDS)
        active[names.index(turn.speaker), first:last] = True
    return active


def errors(truth, analysis):
    """Seconds that were spoken, missed, wrongly taken for speech, and given to the wrong speaker.

    Overlap counts once for each speaker, and no time around a change is forgiven.
    """
    true, found = (activity(turns, analysis.seconds) for turns in (truth, analysis.segments))
    shared = true.astype(float) @ found.T
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    spoken, said = true.sum(0), found.sum(0)
    both = np.minimum(spoken, said).sum()
    return STEP_SECONDS * np.array(
        [spoken.sum(), spoken.sum() - both, said.sum() - both, both - right]
    )


def by_speaker(paths, speaker_of):
    speakers = defaultdict(list)
    for path in sorted(paths):
        speakers[speaker_of(path)].append(path)
    return speakers


def actors():
    """RAVDESS's files by speaker, in all of its emotions."""
    return by_speaker(needs.data("corpora/ravdess").glob("*/*.flac"), lambda p: p.parent.name)
