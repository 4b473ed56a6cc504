"""What the voice projection is fitted to: the encoder's mean frame for excerpts of many voices."""

import csv

import numpy as np
from scipy.stats import zscore

from tests.talks import by_speaker
from webser.engine.parallel import thread_map
from webser.engine.sound import effects
from webser.engine.sound.audio import SPEECH_RATE, read_audio, resample
from webser.engine.timeline.voices import ENCODER, PIPELINE

FRAMES = 32
SEMITONES = (0, -2, 2)
"""A voice that is played slower or faster counts as another speaker's."""
CLIPS = {"crema-d": 48, "emodb": 40, "librispeech": 16, "common-voice": 6}
"""The most that are taken of each speaker, and half as many at each other pitch."""
CONDITIONING = PIPELINE.conditioning


def sounds_in(folder):
    return [path for path in folder.rglob("*") if path.suffix in (".wav", ".flac")]


def read_speakers(crema, emodb, common_voice, *librispeech):
    """Each speaker's files, by corpus and name."""
    owners = {
        sheet.parent / "clips" / row["path"]: row["client_id"]
        for sheet in common_voice.glob("*/validated.tsv")
        for row in csv.DictReader(sheet.open(encoding="utf-8"), delimiter="\t", quoting=3)
    }
    read = [path for folder in librispeech for path in sounds_in(folder)]
    corpora = {
        "crema-d": by_speaker(sounds_in(crema), lambda path: path.name[:4]),
        "emodb": by_speaker(sounds_in(emodb), lambda path: path.name[:2]),
        "librispeech": by_speaker(read, lambda path: path.name.split("-")[0]),
        "common-voice": by_speaker((path for path in owners if path.exists()), owners.get),
    }
    return {(c, name): paths for c, speakers in corpora.items() for name, paths in speakers.items()}


def _jobs(speakers):
    rng = np.random.default_rng(0)
    for (corpus, name), paths in speakers.items():
        if corpus == "common-voice" and len(paths) < 2:
            continue
        for semitones in SEMITONES[: 1 if corpus == "common-voice" else None]:
            count = CLIPS[corpus] // (2 if semitones else 1)
            # A lone long file gives several excerpts.
            chosen = (
                rng.permutation(paths)[:count]
                if len(paths) > 1
                else paths * (2 if semitones else 4)
            )
            for path in chosen:
                yield corpus, name, semitones, path, rng.integers(2**32)


def _mean_frame(job):
    *_, semitones, path, seed = job
    rng = np.random.default_rng(seed)
    samples = CONDITIONING(read_audio(path), SPEECH_RATE)
    length = int(SPEECH_RATE * rng.uniform(1.5, 3.2))
    samples = samples[(first := rng.integers(max(1, len(samples) - length))) : first + length]
    samples = effects.shift_pitch(samples, SPEECH_RATE, semitones=semitones)
    if rng.random() < 0.35:
        noise = rng.normal(size=len(samples)).astype(np.float32)
        samples = effects.mix(samples, SPEECH_RATE, noise, snr_db=rng.uniform(15, 45))
    if rng.random() < 0.1:
        samples = resample(resample(samples, SPEECH_RATE, 8_000), 8_000, SPEECH_RATE)
    # Two voices in one segment are levelled together, so either may be too faint or too loud.
    gain = np.float32(10 ** (rng.uniform(-10, 4) / 20) if rng.random() < 0.4 else 1)
    frames = ENCODER(CONDITIONING(samples, SPEECH_RATE) * gain, SPEECH_RATE)
    frames = frames[np.linspace(0, len(frames) - 1, FRAMES).round().astype(int)]
    return zscore(frames.astype(np.float32), 1).mean(0)


def examples(speakers):
    """The corpus, name and shift of each example, and its mean frame."""
    ENCODER.prepare()
    jobs = list(_jobs(speakers))
    return [job[:3] for job in jobs], np.stack(list(thread_map(_mean_frame, jobs)))
