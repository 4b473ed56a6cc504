"""Timelines of whole files, hours long: who spoke when, and how."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from webser.engine.arrays import Floats
from webser.engine.model.classifier import Classifier
from webser.engine.parallel import spread
from webser.engine.progress import Progress, silent, within
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.conditioning import MIN_SECONDS, require_length
from webser.engine.sound.decoding import open_file
from webser.engine.sound.inputs import Sound, as_source
from webser.engine.sound.voice import measure
from webser.engine.timeline.listening import Keep, Listening
from webser.engine.timeline.options import SpeakerCount, check_options
from webser.engine.timeline.speakers import of_one_speaker_each, with_speakers
from webser.engine.timeline.stream import Segment, Utterance
from webser.engine.timeline.summary import Analysis
from webser.engine.timeline.turns import GivenTurns, Run, Turn, touching
from webser.engine.timeline.voices import ENCODER, Encoded


def analyze(
    classifier: Classifier,
    sound: Sound,
    *,
    rate: int = SPEECH_RATE,
    channels: str = "auto",
    speakers: SpeakerCount = "auto",
    turns: Sequence[Turn] = (),
    frame_seconds: float | None = None,
    voice: bool = False,
    max_seconds: float = np.inf,
    keep: Keep | None = None,
    progress: Progress = silent,
) -> Analysis:
    """Find the speech in a file, or in samples at `rate`, say whose it is, and classify it.

    `channels` is `auto`, `mix`, `each` or numbers from 0, such as `0,2`. `turns` say who speaks, in
    place of `speakers`. `voice` asks for pitch and the like. `keep` is handed the analysed sound
    piece by piece, at 16 kHz and in the shape (frames, lanes).
    """
    check_options(channels=channels, speakers=speakers, turns=turns, frame_seconds=frame_seconds)

    with open_file(as_source(sound, rate)) as file, threadpool_limits(1, "blas"):
        chosen = "mix" if turns and channels == "auto" else channels
        listening = Listening(file, chosen, frame_seconds, max_seconds, progress)
        utterances = listening.utterances(keep)
        if given := GivenTurns(turns) if turns else None:
            utterances = _by_turns(listening, utterances, given)
        if turns or frame_seconds or speakers == 1:
            segments = list(
                spread(lambda u: _measured(u.classify(classifier), u, voice), utterances)
            )
        else:
            ENCODER.prepare(within(progress, 0, 0))
            parts = of_one_speaker_each(listening, utterances, speakers)
            segments = with_speakers(
                list(spread(partial(_heard, classifier, voice), parts)), speakers
            )
    seconds = listening.seconds
    require_length(np.empty(round(min(seconds, MIN_SECONDS) * SPEECH_RATE), "f4"), SPEECH_RATE)
    notes = file.notes + (given.notes(seconds) if given else [])
    segments.sort(key=lambda segment: (segment.start, segment.channel, segment.speaker))
    return Analysis(seconds, classifier.labels, segments, notes, listening.peaks)


def _measured(segment: Segment, utterance: Utterance, voice: bool) -> Segment:
    if not voice or utterance.silent:
        return segment
    return segment.model_copy(update={"voice": measure(utterance.samples)})


def _heard(
    classifier: Classifier, voice: bool, part: Encoded | Utterance
) -> tuple[Segment, Floats]:
    """A segment, and the vector of its voice."""
    encoded = part if isinstance(part, Encoded) else Encoded.of(part)
    return _measured(encoded.classify(classifier), encoded.utterance, voice), encoded.vectors.sum(0)


def _by_turns(
    listening: Listening, utterances: Iterator[Utterance], turns: GivenTurns
) -> Iterator[Utterance]:
    (cutter,) = listening.cutters.values()
    for group in touching(utterances):
        yield from turns.cut(Run.of(group, cutter.probabilities))
