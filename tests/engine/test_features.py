import librosa
import numpy as np
import pytest

from tests import needs, sounds
from tests.engine import plain_librosa
from webser.engine.data import cache
from webser.engine.data.augmentation import Variant, emorec2_variants, noise_clip, stressed
from webser.engine.data.extraction import extract
from webser.engine.features.contours import Contours
from webser.engine.features.images import MelImage
from webser.engine.features.pipeline import Pipeline
from webser.engine.features.praat import VoiceStatistics
from webser.engine.features.scaling import fit_scaler
from webser.engine.features.summary import SpectralSummary
from webser.engine.sound.conditioning import Conditioning, rms
from webser.engine.sound.effects import EFFECTS


def test_the_summary_equals_five_librosa_calls():
    samples = sounds.hum(seconds=2)
    assert SpectralSummary()(samples, 16_000) == pytest.approx(
        plain_librosa.summary(samples), rel=1e-3, abs=1e-3
    )


def test_contours_at_their_own_length_equal_librosas():
    samples = sounds.hum(seconds=1)
    contours = Contours(steps=101)(samples, 16_000)
    mfcc = librosa.feature.mfcc(
        y=samples, sr=16_000, n_mfcc=13, n_mels=40, n_fft=400, hop_length=160
    )
    assert contours[:, :13] == pytest.approx(mfcc.T, abs=1e-2)
    assert contours[:, 13] == pytest.approx(
        librosa.feature.rms(y=samples, frame_length=400, hop_length=160)[0], abs=1e-5
    )
    assert Contours()(samples, 16_000).shape == (256, 15)


def test_a_picture_has_high_frequencies_on_top():
    tone = np.sin(2 * np.pi * 3_500 * np.arange(16_000) / 16_000).astype("f")
    picture = MelImage(size=128, low_hz=50, high_hz=4_000)(tone, 16_000)
    assert picture.shape == (128, 128, 3)
    assert picture.sum((1, 2)).argmax() < 12


def test_praat_finds_the_pitch():
    needs.weights(VoiceStatistics())
    statistics = VoiceStatistics()(sounds.hum(200), 16_000)
    assert statistics.shape == (64,)
    assert statistics[3] == pytest.approx(200, rel=0.05)


@pytest.mark.parametrize("effect", sorted(EFFECTS.keys() - {"trim"}))
def test_every_effect_alters_the_sound_and_keeps_it_sound(effect):
    samples = sounds.hum(seconds=4)
    altered = EFFECTS[effect](samples, 16_000, np.random.default_rng(0), [sounds.hum(333)])
    assert altered.dtype == np.float32
    assert 0.05 < rms(altered) / rms(samples) < 3
    assert len(altered) != len(samples) or rms(altered - samples) > 1e-3


def test_noise_is_added_at_the_stated_ratio():
    samples = sounds.hum()
    noise = EFFECTS["noise"](samples, 16_000, np.random.default_rng(0), [sounds.hum(300)]) - samples
    assert 20 * np.log10(rms(samples) / rms(noise)) == pytest.approx(10, abs=0.1)


def test_a_users_noise_is_mixed_in_with_its_quiet_stretches(toy_clips, tmp_path):
    noise = noise_clip(
        sounds.write(tmp_path / "n.wav", np.append(sounds.hum(900, 0.2), sounds.silence(0.6)))
    )
    samples = sounds.hum()
    added = stressed(toy_clips[:1], "noise", noises=[noise])[0].render(samples, 16_000) - samples
    assert np.mean(added == 0) == pytest.approx(0.75, abs=0.01)


def test_the_cache_is_shared_keyed_by_settings_and_forgets(toy_clips, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBSER_HOME", str(tmp_path))
    calls, summarise = [], SpectralSummary.__call__
    monkeypatch.setattr(
        SpectralSummary, "__call__", lambda *given: calls.append(1) or summarise(*given)
    )
    pipeline, other = (
        Pipeline(conditioning=Conditioning(), front_end=SpectralSummary(hop=hop))
        for hop in (256, 512)
    )
    variants = [Variant(clip) for clip in toy_clips[:4]]

    def computed(pipeline):
        calls.clear()
        extract(pipeline, variants)
        return len(calls)

    assert [
        computed(pipeline),
        computed(pipeline),
        computed(other),
    ] == [4, 0, 4]
    extract(pipeline, emorec2_variants(toy_clips[1:4]))
    cache.forget({toy_clips[0].digest})
    assert len(list(tmp_path.rglob("*.npy"))) == 6
    assert computed(pipeline) == 1
    cache.prune(0)
    assert computed(pipeline) == 4


def test_pruning_keeps_one_of_two_correlated_columns_and_fills_gaps():
    a, b = np.random.default_rng(0).random((2, 200), np.float32)
    features = np.column_stack([a, 5 - 3 * a, b])
    scaler = fit_scaler("min-max, pruned", features)
    assert scaler(features) == pytest.approx(np.column_stack([a, b]), abs=0.02)
    assert scaler(np.full((1, 3), np.nan))[0] == pytest.approx([0.5, 0.5], abs=0.06)
