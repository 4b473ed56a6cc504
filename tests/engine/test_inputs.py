"""Every form in which Python hands sound over gives the same samples."""

import io
import os

import numpy as np
import pytest
import soundfile

from tests import sounds
from webser.engine.errors import AudioError
from webser.engine.sound.audio import read_audio, resample
from webser.engine.sound.inputs import as_samples
from webser.engine.sound.pcm import from_alaw, from_mulaw, from_pcm16, to_pcm16, to_wav

SAMPLES = from_pcm16(to_pcm16(sounds.hum()))
WHOLE = np.frombuffer(to_pcm16(SAMPLES), "<i2")
WAV = to_wav(SAMPLES, sounds.RATE)


def already_read(_):
    (file := io.BytesIO(WAV)).read()
    return file


def pipe(_):
    reader, writer = os.pipe()
    os.write(writer, WAV)
    os.close(writer)
    return os.fdopen(reader, "rb")


FORMS = {
    "path": lambda path: path,
    "text": str,
    "bytes": lambda _: WAV,
    "bytearray": lambda _: bytearray(WAV),
    "a file that was read": already_read,
    "pipe": pipe,
    "float32": lambda _: SAMPLES,
    "float64": lambda _: SAMPLES.astype(float),
    "list": lambda _: SAMPLES.tolist(),
    "int16": lambda _: WHOLE,
    "int32": lambda _: WHOLE.astype(np.int32) << 16,
    "list of integers": lambda _: WHOLE.tolist(),
    "one row": lambda _: SAMPLES[None],
    "one column": lambda _: SAMPLES[:, None],
    "stereo in rows": lambda _: np.stack([SAMPLES, SAMPLES]),
    "stereo in columns": lambda _: np.column_stack([WHOLE, WHOLE]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_samples(form, tmp_path):
    sound = FORMS[form](sounds.write(tmp_path / "a.wav", SAMPLES))
    assert np.array_equal(as_samples(sound), SAMPLES)


def test_samples_at_another_rate_are_read_as_their_file_is(tmp_path):
    high = from_pcm16(to_pcm16(resample(SAMPLES, sounds.RATE, 44_100)))
    path = sounds.write(tmp_path / "a.wav", high, 44_100)
    assert np.array_equal(as_samples(high, 44_100), read_audio(path))


@pytest.mark.parametrize(
    ("sound", "rate", "message"),
    [
        (None, 16_000, "Give a path"),
        (np.zeros((2, 2, 8_000)), 16_000, "one or two axes"),
        (np.zeros((128, 300)), 16_000, "not one sound"),
        (np.full(8_000, np.nan, np.float32), 16_000, "NaN"),
        (SAMPLES, 16, "rate must be"),
        (io.StringIO("RIFF"), 16_000, "open as text"),
        (b"", 16_000, "empty"),
    ],
)
def test_what_is_no_sound_is_named(sound, rate, message):
    with pytest.raises(AudioError, match=message):
        as_samples(sound, rate)


@pytest.mark.parametrize(("decode", "subtype"), [(from_mulaw, "ULAW"), (from_alaw, "ALAW")])
def test_every_telephone_code_is_read_as_libsndfile_reads_it(decode, subtype):
    codes, layout = bytes(range(256)), {"samplerate": 8_000, "channels": 1, "format": "RAW"}
    expected, _ = soundfile.read(io.BytesIO(codes), subtype=subtype, **layout)
    assert np.array_equal(decode(codes), expected)
