"""Made-up sound for tests that need none of the real corpora, and ways of packing any sound."""

import zipfile

import av
import numpy as np

from webser.engine.corpora.ingest import Sound, ingest, stored_path
from webser.engine.corpora.survey import survey
from webser.engine.data.clips import Clip
from webser.engine.data.speakers import Speaker
from webser.engine.sound.audio import resample
from webser.engine.sound.pcm import to_wav

RATE = 16_000
PITCHES = {"neutral": 110, "happy": 220, "sad": 330}
RAVDESS_CODES = {"neutral": "01", "happy": "03", "sad": "04"}


def hum(hertz=150, seconds=0.8, seed=0):
    """A buzz with a little noise. Its pitch stands in for an emotion."""
    rng = np.random.default_rng(seed)
    phase = 2 * np.pi * hertz * rng.uniform(0.95, 1.05) * np.arange(int(seconds * RATE)) / RATE
    wave = sum(np.sin(n * phase) / n for n in range(1, 9))
    return (0.1 * wave + 0.003 * rng.normal(size=len(phase))).astype(np.float32)


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def write(path, samples=None, rate=RATE):
    """A WAV file. By default, its sound is that of no other path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    own = hum(seed=list(str(path.parts[-3:]).encode())) if samples is None else samples
    path.write_bytes(to_wav(own, rate))
    return path


def write_corpus(root, speakers=4, takes=2, first_speaker=1):
    """A learnable corpus in RAVDESS's layout."""
    for speaker in range(first_speaker, first_speaker + speakers):
        for emotion, hertz in PITCHES.items():
            for take in range(1, takes + 1):
                name = f"03-01-{RAVDESS_CODES[emotion]}-01-01-{take:02}-{speaker:02}.wav"
                write(root / f"Actor_{speaker:02}" / name, hum(hertz, seed=[speaker, hertz, take]))
    return root


def zipped(path, files, root):
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(files):
            if file.is_file():
                archive.write(file, file.relative_to(root))
    return path


def ingested(root, store, choices=None):
    """The sounds and the skipped files of a folder."""
    listing = survey(root, choices)
    items = [*listing.skipped, *ingest(root, listing.entries, store)]
    sounds = [item for item in items if isinstance(item, Sound)]
    return sounds, [item for item in items if not isinstance(item, Sound)]


def clips_of(root, store, origin="test"):
    return [
        Clip(
            stored_path(store, s.digest),
            s.digest,
            s.entry.emotion,
            s.name,
            Speaker(origin=origin, name=s.entry.speaker) if s.entry.speaker else None,
            s.entry.sex,
            origin,
        )
        for s in ingested(root, store)[0]
    ]


def encode(path, channels, codec, rate=RATE, *, container=None, video=False, options=None):
    """Write channels of 16 kHz samples with any of FFmpeg's codecs."""
    layout = "stereo" if len(channels) == 2 else "mono"
    planes = np.stack([resample(channel, RATE, rate) for channel in channels])
    with av.open(str(path), "w", container, container_options=options) as file:
        # With its bit reservoir, FFmpeg's MP3 encoder overruns its own buffer at 44.1 kHz.
        own = {"reservoir": "0"} if codec == "libmp3lame" else {}
        sound = file.add_stream(codec, rate, own, layout=layout)
        sound.codec_context.bit_rate = 128_000
        if video:
            picture = file.add_stream("mpeg4", 1, width=64, height=64)
            black = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8), "rgb24")
            file.mux([*picture.encode(black), *picture.encode(None)])
        for at in range(0, planes.shape[1], rate):
            frame = av.AudioFrame.from_ndarray(planes[:, at : at + rate].copy(), "fltp", layout)
            frame.rate, frame.pts = rate, at
            file.mux(sound.encode(frame))
        file.mux(sound.encode(None))
    return path
