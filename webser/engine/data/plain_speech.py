"""Plain speech: everyday voices with no acted emotion, from which a model learns what to ignore."""

from collections import Counter
from collections.abc import Hashable, Sequence

from webser.engine.data.clips import Clip
from webser.engine.data.splits import speakers_of
from webser.engine.emotions import NEUTRAL
from webser.engine.errors import ExperimentError

MAX_CLIPS = 4_000


def choose_plain(offered: Sequence[Clip], labelled: Sequence[Clip]) -> list[Clip]:
    """The neutral clips to use, from as many speakers as there are.

    None shares its sound or its speaker with a labelled clip, as that may be tested on.
    """
    if not any(clip.emotion == NEUTRAL for clip in labelled):
        raise ExperimentError(
            "Plain speech shows what neutral may sound like, so the training clips must include "
            "neutral ones. Keep that emotion, or train without plain speech."
        )
    sounds, speakers = {clip.digest for clip in labelled}, speakers_of(labelled)
    turns: Counter[Hashable] = Counter()
    ranked = []
    for clip in sorted(offered, key=lambda clip: clip.digest):
        if clip.emotion == NEUTRAL and clip.digest not in sounds and clip.speaker not in speakers:
            turns[clip.speaker or clip.digest] += 1
            ranked.append((turns[clip.speaker or clip.digest], clip))
    if not ranked:
        raise ExperimentError(
            "The plain speech has no neutral clip by anyone who is not in the training corpora. "
            "Choose a corpus of other people's everyday speech."
        )
    return [clip for _, clip in sorted(ranked, key=lambda pair: pair[0])[:MAX_CLIPS]]
