import io
import socket

import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import needs, sounds
from webser.engine.errors import AudioError
from webser.engine.experiments.evaluation import evaluate
from webser.engine.model.classifier import describe_clip
from webser.engine.recipes import RECIPES
from webser.engine.sound.audio import decode, read_audio
from webser.engine.sound.conditioning import rms, set_level, trim
from webser.engine.sound.pcm import from_pcm16, to_pcm16, to_wav

FORMS = {
    "44.1 kHz": ("a.wav", "pcm_s16le", 44_100, 1, 1),
    "48 kHz stereo": ("a.wav", "pcm_s24le", 48_000, 2, 1),
    "20 dB quieter": ("a.wav", "pcm_s16le", 16_000, 1, 0.1),
    "FLAC": ("a.flac", "flac", 16_000, 1, 1),
    "MP3": ("a.mp3", "libmp3lame", 44_100, 1, 1),
    "M4A": ("a.m4a", "aac", 44_100, 1, 1),
    "WebM": ("a.webm", "libopus", 48_000, 1, 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_file_does_not_change_the_answer(starter, acted, tmp_path, form):
    name, codec, rate, channels, gain = FORMS[form]
    clip = acted("angry")
    plain = starter.predict(clip)
    other = starter.predict_file(
        sounds.encode(tmp_path / name, [clip * np.float32(gain)] * channels, codec, rate)
    )
    assert other.emotion == plain.emotion
    assert other.probabilities == pytest.approx(plain.probabilities, abs=0.05)


def test_a_title_in_a_windows_code_page_does_no_harm():
    wav = to_wav(sounds.hum(), 16_000)
    title = b"LIST\x12\0\0\0INFOINAM\6\0\0\0caf\xe9!\0"
    tagged = decode(io.BytesIO(wav[:36] + title + wav[36:]))
    assert np.array_equal(tagged[0], decode(io.BytesIO(wav))[0])


def test_a_clip_is_judged_alike_alone_and_in_a_batch(starter, tmp_path):
    short, long = sounds.hum(seconds=1), sounds.hum(300, seconds=10)
    for name, samples in {"sad/long": long, "sad/short": short}.items():
        sounds.write(tmp_path / f"corpus/{name}.wav", samples)
    clips = sounds.clips_of(tmp_path / "corpus", tmp_path / "store")
    for clip, row in zip(clips, evaluate(starter, clips).probabilities, strict=True):
        alone = starter.predict(read_audio(clip.path))
        assert list(alone.probabilities.values()) == pytest.approx(row, abs=1e-4)


def test_a_sound_longer_than_whispers_position_table_counts_to_its_end():
    encoder = RECIPES["whisper"].front_end({}).model_copy(update={"first": 1, "last": 1})
    needs.weights(encoder)
    low, high = sounds.hum(seconds=16), sounds.hum(300, seconds=16)
    first, second, whole = (encoder(each, 16_000) for each in (low, high, np.append(low, high)))
    assert np.linalg.norm(whole - (first + second) / 2) < 0.25 * np.linalg.norm(first - second)


def test_the_limit_on_a_clips_length_reaches_predict(starter, monkeypatch):
    monkeypatch.setenv("WEBSER_MAX_CLIP_SECONDS", "2")
    with pytest.raises(AudioError, match="longer than 2 s"):
        starter.predict_file(io.BytesIO(to_wav(sounds.hum(seconds=3), 16_000)))


@pytest.mark.parametrize("milliseconds", [0, 10, 200])
def test_a_very_short_sound_names_the_least_length(starter, milliseconds):
    file = io.BytesIO(to_wav(sounds.hum()[: 16 * milliseconds], 16_000))
    with pytest.raises(AudioError, match=f"Too short: {milliseconds} ms.*At least 400 ms"):
        starter.predict_file(file)


@pytest.mark.parametrize("sound", ["silence", "mains", "city.ogg", "train.ogg"])
def test_noise_gets_no_emotion(starter, tmp_path, sound):
    made = {"silence": sounds.silence(3), "mains": sounds.hum(50, seconds=3)}
    path = (
        sounds.write(tmp_path / "a.wav", made[sound])
        if sound in made
        else needs.data(f"audio/noise/{sound}")
    )
    assert starter.predict_file(path) is None


def test_every_sample_file_is_read_or_gets_its_message(starter):
    answers = {
        path.name: describe_clip(starter, path.name, path)
        for folder in ("formats", "noise", "odd")
        for path in needs.data(f"audio/{folder}").iterdir()
    }
    speech = {
        "p286_011.wav",
        "testing.m4a",
        "OAF_food_fear.wav",
        "YAF_germ_angry.wav",
        "YAF_neat_fear.wav",
    }
    short = {
        name
        for name in answers
        if name.startswith(("pluck", "test-", "fixture-adts", "fixture.webm"))
    }
    assert len(answers) == 27
    # Babble is speech, if nobody's in particular.
    assert {name for name, answer in answers.items() if answer.emotion} - {
        "coffee-shop.ogg"
    } == speech
    assert {name for name, answer in answers.items() if answer.error} == short
    assert all(answers[name].error.startswith("Too short") for name in short)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("aiff-inside.wav", "pcm_s16be", {"container": "aiff"}),
        ("LOUD.WAV", "pcm_s16le", {"container": "wav"}),
        ("film.mp4", "aac", {"video": True}),
        ("browser.webm", "libopus", {"options": {"live": "1"}}),
        ("flac-inside.mp3", "flac", {"container": "flac"}),
    ],
)
def test_files_are_read_by_content(tmp_path, name, codec, options):
    samples = read_audio(
        sounds.encode(tmp_path / name, [sounds.hum(seconds=2)], codec, 48_000, **options)
    )
    assert len(samples) == pytest.approx(32_000, abs=800)
    assert rms(samples) == pytest.approx(rms(sounds.hum()), rel=0.05)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 3\n", "Git LFS"),
        (b"\n<!DOCTYPE html><html><body>Not found</body></html>", "HTML"),
        (b"", "empty"),
        (b"just some words", "not an audio"),
    ],
)
def test_an_impostor_is_named(tmp_path, content, cause):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(AudioError, match=cause):
        decode(tmp_path / "a.wav")


@pytest.mark.parametrize("name", ["list.wav", "list.m3u8", "list.ffconcat"])
def test_a_playlist_opens_no_other_file_or_address(tmp_path, name):
    sounds.write(tmp_path / "private.wav")
    with socket.create_server(("127.0.0.1", 0)) as own_server:
        own_server.setblocking(False)
        address = f"http://127.0.0.1:{own_server.getsockname()[1]}/a.wav"
        hls = (
            "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n"
            f"#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        )
        for text in (hls, "ffconcat version 1.0\nfile private.wav\n"):
            (tmp_path / name).write_text(text)
            with pytest.raises(AudioError, match="playlist"):
                decode(tmp_path / name)
        with pytest.raises(BlockingIOError):
            own_server.accept()


@given(
    st.lists(st.tuples(st.integers(0, 99), st.integers(0, 255)), max_size=6), st.integers(0, 3_000)
)
def test_a_damaged_wav_gives_sound_or_a_message(edits, length):
    data = bytearray(to_wav(sounds.hum(seconds=0.1), 16_000))
    for at, value in edits:
        data[at] = value
    try:
        samples, _ = decode(io.BytesIO(data[:length]))
    except AudioError:
        return
    assert np.isfinite(samples).all()


def test_sixteen_bit_samples_survive_a_round_trip():
    data = np.arange(-32_768, 32_768, dtype="<i2").tobytes()
    assert to_pcm16(from_pcm16(data)) == data
    assert to_pcm16(decode(io.BytesIO(to_wav(from_pcm16(data), 8_000)))[0]) == data


@given(st.integers(0, 5_000), st.integers(0, 5_000), st.sampled_from([20, 28, 36]))
def test_trimming_equals_librosas(before, after, top_db):
    samples = np.pad(sounds.hum(seconds=0.3) * np.hanning(4_800).astype("f"), (before, after))
    expected, _ = librosa.effects.trim(samples, top_db=top_db, frame_length=640, hop_length=160)
    assert np.array_equal(trim(samples, top_db=top_db, hop=160), expected)


def test_steady_noise_around_speech_is_trimmed_but_speech_without_pauses_is_not():
    speech = sounds.hum()
    noise = np.random.default_rng(0).normal(scale=speech.std() / 10, size=32_000 + len(speech))
    noisy = (np.pad(speech, 16_000) + noise).astype(np.float32)
    assert len(trim(noisy, top_db=36, hop=160)) == len(noisy)
    for samples in (noisy, speech):
        kept = trim(samples, top_db=36, hop=160, over_noise=True)
        assert len(kept) == pytest.approx(len(speech), rel=0.15)


def test_sixty_decibels_is_twenty_millipascals():
    assert rms(set_level(sounds.hum(), level_db=60)) == pytest.approx(0.02)
