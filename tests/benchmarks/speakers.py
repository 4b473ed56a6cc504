"""Who speaks when. Nothing was fitted to these voices."""

from collections import defaultdict
from functools import partial

import numpy as np

from tests import needs, sounds, talks
from tests.benchmarks.common import report, seconds
from tests.benchmarks.starter import files
from webser.engine.corpora.survey import survey
from webser.engine.model import model_file
from webser.engine.timeline.recording import analyze
from webser.engine.timeline.turn_files import read_turns

TALKS = 10


def speakers(model, name, voices, turns_each):
    rng, counted, times = np.random.default_rng(0), defaultdict(list), defaultdict(list)
    for count in (1, 2, 3, 4) * TALKS:
        samples, truth, _ = talks.talk(voices, rng, speakers=count, turns=turns_each * count)
        analysis = analyze(model, samples)
        counted[count].append(len(analysis.speakers) == count)
        if count == 2:
            times["found"].append(talks.errors(truth, analysis))
            times["given"].append(talks.errors(truth, analyze(model, samples, speakers=2)))
    name = f"{name}, {turns_each} turns each"
    for how, each in times.items():
        spoken, missed, _, confused = np.sum(each, 0)
        report(
            f"{name}: two speakers, their number {how}",
            f"{1 - confused / (spoken - missed):.1%} of the speech found is the right speaker's, "
            f"and {missed / spoken:.1%} of the turns' time is in no segment",
        )
    shares = ", ".join(f"{count}: {np.mean(found):.0%}" for count, found in counted.items())
    report(f"{name}: the right number", f"{np.mean([*counted.values()]):.0%} ({shares})")


def emotions_at_quick_turns(model):
    root = needs.data("corpora/ravdess")
    truths = {root / e.file: e.emotion for e in survey(root).entries if e.emotion in model.labels}
    voices = talks.by_speaker(truths, lambda path: path.parent.name)
    rng, right = np.random.default_rng(0), []
    for _ in range(3 * TALKS):
        samples, turns, paths = talks.talk(voices, rng, speakers=2, turns=12, gaps=(0.3, 0.3))
        segments = analyze(model, samples).segments
        for turn, path in zip(turns, paths, strict=True):
            shared = [max(0, min(s.end, turn.end) - max(s.start, turn.start)) for s in segments]
            sums = np.dot(shared, [list(s.probabilities.values()) for s in segments])
            said = (model.labels[sums.argmax()], model.predict(path).emotion)
            right.append([emotion == truths[path] for emotion in said])
    talk, alone = np.mean(right, 0)
    report(
        f"Accuracy on {len(right)} turns, 0.3 s apart", f"{talk:.1%}, and {alone:.1%} one by one"
    )


def meetings(model):
    rttm = needs.data("audio/meetings/turns.rttm")
    turns, times = read_turns(rttm.name, rttm.read_bytes()), []
    for path in files("audio/meetings", "*.flac"):
        times.append(talks.errors(turns.of(path.name, alone=False), analyze(model, path)))
    spoken, *errors = np.sum(times, 0)
    report(
        "Meetings: diarisation error",
        "{:.1%} (missed {:.1%}, false {:.1%}, confused {:.1%})".format(
            sum(errors) / spoken, *np.divide(errors, spoken)
        ),
    )


def an_hour(model, scratch):
    samples = talks.talk(talks.actors(), np.random.default_rng(0), speakers=4, turns=240)[0]
    path = sounds.write(scratch / "hour.wav", np.resize(samples, 3_600 * 16_000))
    with_, without = (seconds(partial(analyze, model, path, speakers=n)) for n in ("auto", 1))
    report("An hour of four speakers", f"{with_:.1f} s, and {without:.1f} s as one speaker")


def run(scratch):
    model = model_file.load()
    read = files("corpora/librispeech-test", "*.flac")
    readers = talks.by_speaker(read, lambda path: path.name.split("-")[0])
    speakers(model, "RAVDESS", talks.actors(), 6)
    speakers(model, "RAVDESS", talks.actors(), 20)
    speakers(model, "LibriSpeech", readers, 6)
    emotions_at_quick_turns(model)
    meetings(model)
    an_hour(model, scratch)
