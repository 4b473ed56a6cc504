"""`sound/speech.py` and `sound/segments.py` as a graph. A span is a row of a start and an end."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import onnx

from webser.engine.export.program import Value
from webser.engine.sound import segments, speech
from webser.engine.sound.audio import SPEECH_RATE
from webser.engine.sound.conditioning import MIN_SECONDS
from webser.engine.sound.speech import FRAME, SPEECH_ABOVE


def _hear(windows: Value) -> Value:
    blank = np.zeros((1, 1, 128))
    return windows.program.include(onnx.load(speech.DETECTOR).graph, windows, blank, blank)(
        "speech_probs"
    )


def speech_probabilities(samples: Value) -> Value:
    length = speech.CONTEXT + FRAME
    windows = samples.pad(speech.CONTEXT, 0).windows(samples.size / FRAME, length=length, hop=FRAME)
    windows = windows - windows.mean()
    found = _hear(windows)
    hints = (found > speech.HINT_ABOVE).astype(np.float32).pad(speech.HINT_FRAMES - 1, 0)
    hinted = hints.windows(found.size, length=speech.HINT_FRAMES, hop=1).sum(1) > 0.0
    doubted = (found <= SPEECH_ABOVE) & hinted & (windows.variance() > speech.AUDIBLE_RMS**2)
    # The network cannot hear no frames, so one more follows the doubted ones.
    heard = windows.only(doubted).append(np.zeros((1, length)))
    again = _hear(heard @ speech.lowered(np.eye(length, dtype=np.float32)))
    again = again[doubted.astype(np.int64).op("CumSum", 0, exclusive=1)]
    return (doubted & (again > speech.LOWERED_ABOVE)).where(again, found)


def _span(start: Value, end: Value) -> Value:
    return start.reshape(-1, 1).op("Concat", end.reshape(-1, 1), axis=1)


def _step(
    found: Value, loudness: Value, frame: Value, first: Value, is_open: Value, quiet: Value
) -> Sequence[Value]:
    """The new state, and the frames of the segment that closes here, which are mostly none."""
    end, probability = frame + 1, found[frame]
    voiced = probability > SPEECH_ABOVE
    first = (voiced | is_open).where(first, first.op("Max", end - segments.MARGIN))
    pausing = is_open & ((quiet > 0) | (probability < segments.QUIET_BELOW))
    quiet = voiced.where(0, quiet + pausing.astype(np.int64))
    paused, too_long = quiet >= segments.PAUSE, (end - first >= segments.LONGEST) & (quiet < 1)
    low, high = (first + offset for offset in segments.CUT_BETWEEN)
    quietest = low + loudness[low:high].op("ArgMin", keepdims=0)
    cut = paused.where(end - segments.PAUSE + segments.MARGIN, too_long.where(quietest, first))
    return cut, (is_open | voiced) & ~paused, paused.where(0, quiet), first, cut


def _has_word(found: Value) -> Value:
    length = speech.WORD_WITHIN_FRAMES
    voiced = (found > SPEECH_ABOVE).astype(np.float32).pad(length - 1, 0)
    most = voiced.windows(found.size, length=length, hop=1).sum(1).op("ReduceMax", keepdims=0)
    return most >= float(speech.LEAST_SPEECH_FRAMES)


def holds_speech(samples: Value, found: Value) -> Value:
    heard = _has_word(found)
    faint = samples.op("Abs").op("ReduceMax", keepdims=0) < 1 / speech.FAINT_GAIN
    # One frame is too little for a word, and spares most clips the second hearing.
    again = samples[: (faint & ~heard).where(samples.size, FRAME)] * float(speech.FAINT_GAIN)
    return heard | _has_word(speech_probabilities(again))


def speech_spans(samples: Value, found: Value) -> Value:
    frames = found.size
    energy = samples[: frames * FRAME].reshape(-1, FRAME).variance().pad(1, segments.LONGEST + 1)
    loudness = energy[:-2] + energy[1:-1] + energy[2:]
    step = partial(_step, found, loudness)
    first, is_open, quiet, starts, ends = samples.program.loop(frames, step, 0, False, 0)
    last = is_open.where(frames - (quiet - segments.MARGIN).op("Max", 0), first)
    starts, ends = starts.append(first.reshape(1)), ends.append(last.reshape(1))
    voiced = (found > SPEECH_ABOVE).astype(np.int64).op("CumSum", 0).pad(1, 0)
    long_enough = (ends - starts) * FRAME >= round(MIN_SECONDS * SPEECH_RATE)
    enough = long_enough & (voiced[ends] - voiced[starts] >= speech.LEAST_SPEECH_FRAMES)
    return (_span(starts, ends) * FRAME).only(enough)


def even_spans(size: Value, longest: int) -> Value:
    """The fewest parts of at most that length, as `numpy.array_split` cuts them."""
    parts = (size + (longest - 1)) / longest
    numbers = (parts + 1).range()
    edges = numbers * (size / parts) + numbers.op("Min", size % parts)
    return _span(edges[:-1], edges[1:])
