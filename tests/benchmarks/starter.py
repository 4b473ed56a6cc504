"""Every figure on the starter's card. It was neither trained nor chosen on any of this sound."""

from pathlib import Path

import numpy as np
from scipy.signal import fftconvolve

from tests import needs, sounds
from tests.benchmarks.common import report
from tests.starter_scores import acted_scores, clip, neutral_shares
from webser.engine.corpora.survey import survey
from webser.engine.data.augmentation import noise_clip
from webser.engine.experiments.evaluation import evaluate, outputs_for
from webser.engine.model import model_file
from webser.engine.sound.audio import read_audio
from webser.engine.timeline.recording import analyze

EMOVO = {
    "neu": "neutral",
    "gio": "happy",
    "tri": "sad",
    "rab": "angry",
    "pau": "fear",
    "dis": "disgust",
    "sor": "surprise",
}
EMOTALE = {"N": "neutral", "H": "happy", "S": "sad", "A": "angry", "B": "boredom"}


def files(folder, pattern):
    return sorted(needs.data(folder).glob(f"**/{pattern}"))


def public(name):
    root = needs.data(f"corpora/{name}")
    return [clip(root / entry.file, entry.emotion) for entry in survey(root).entries]


def acted_corpora():
    return {
        "RAVDESS": public("ravdess"),
        "TESS": public("tess"),
        "EMOVO": [clip(path, EMOVO[path.name[:3]]) for path in files("corpora/emovo", "*.wav")],
        "EmoTale": [
            clip(path, EMOTALE[path.name[7]]) for path in files("corpora/emotale", "*.wav")
        ],
    }


def plain_speech():
    return {
        "LibriSpeech test-clean, every sixth file": files("corpora/librispeech-test", "*.flac")[
            ::6
        ],
        "Common Voice, left-out languages": files("corpora/common-voice-test", "*.mp3"),
    }


def in_a_real_room(clips, scratch):
    response = read_audio(needs.data("audio/noise/rir_clap.wav"))
    for each in clips:
        heard = fftconvolve(read_audio(each.path), response)
        yield clip(
            sounds.write(scratch / f"{each.digest}.wav", 0.5 * heard / np.abs(heard).max()),
            each.emotion,
        )


def affect(model, clips):
    """How arousal and valence correlate with the mean ratings of EmoTale's listeners."""
    rated = {Path(e.file).name: e.ratings for e in survey(needs.data("corpora/emotale")).entries}
    outputs = outputs_for(model, clips)
    for name in ("arousal", "valence"):
        truth = [rated[each.path.name][name] for each in clips]
        r = np.corrcoef(outputs[name].ravel(), truth)[0, 1]
        report(f"EmoTale, {len(clips)} clips: correlation of {name}", f"{r:.3f}")


def show(what, figures):
    report(what, ", ".join(f"{name} {value:.1%}" for name, value in figures.items()))


def run(scratch):
    model, corpora = model_file.load(), acted_corpora()
    scores = []
    for name, clips in corpora.items():
        tested = evaluate(model, clips)
        scores.append(acted_scores(model, tested))
        show(f"{name}, {len(tested.clips)} clips", scores[-1])
    show("Mean of the four", {name: np.mean([each[name] for each in scores]) for name in scores[0]})
    affect(model, corpora["EmoTale"])

    for name, paths in plain_speech().items():
        show(f"{name}, {len(paths)} files: neutral", neutral_shares(model, paths))
    talk = [s for path in files("audio/meetings", "*.flac") for s in analyze(model, path).segments]
    neutral, unsure = np.mean([(s.emotion == "neutral", s.unsure) for s in talk], 0)
    show(f"Meetings, {len(talk)} segments", {"neutral": neutral, "unsure": unsure})

    firsts = [c for c in corpora["RAVDESS"] if c.name[15:17] == "01" and c.emotion in model.labels]
    cafe = [noise_clip(needs.data("audio/noise/coffee-shop.ogg"))]
    conditions = {
        "clean": evaluate(model, firsts),
        "telephone": evaluate(model, firsts, stress="telephone"),
        "simulated room": evaluate(model, firsts, stress="reverberation"),
        "real room": evaluate(model, list(in_a_real_room(firsts, scratch))),
        "café": evaluate(model, firsts, stress="noise", noises=cafe),
    }
    show(
        f"UAR on RAVDESS's {len(firsts)} first takes",
        {name: acted_scores(model, each)["uar"] for name, each in conditions.items()},
    )
