"""The shipped model, on real speech that it was not trained on.

The floors lie a little under the figures on its card, as these samples are smaller.
"""

import numpy as np
import pytest

from tests import needs, sounds
from tests.starter_scores import acted_scores, clip, neutral_shares
from webser.engine.corpora.survey import survey
from webser.engine.experiments.evaluation import evaluate
from webser.engine.model import model_file
from webser.engine.sound.audio import read_audio
from webser.engine.timeline.recording import analyze


def test_it_may_be_used_commercially_and_credits_its_data():
    manifest = model_file.read(model_file.STARTER).manifest
    assert manifest.labels == ["neutral", "happy", "sad", "angry", "fear", "disgust"]
    assert {source.licence for source in manifest.sources} == {"ODbL 1.0", "CC BY 4.0", "CC0 1.0"}
    assert all(source.credit for source in manifest.sources)
    assert model_file.STARTER.stat().st_size < 50e6


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "floor"), [("librispeech", 0.88), ("common-voice", 0.88)])
def test_plain_speech_is_neutral(starter, folder, floor):
    shares = neutral_shares(starter, sorted(needs.data(f"audio/plain/{folder}").iterdir())[::2])
    assert min(shares["files"], shares["segments"]) >= floor


@pytest.mark.slow
def test_most_of_a_meeting_is_neutral(starter):
    paths = needs.data("audio/meetings").glob("*.flac")
    assert (
        np.mean([s.emotion == "neutral" for path in paths for s in analyze(starter, path).segments])
        >= 0.66
    )


@pytest.mark.slow
def test_acted_emotion_is_found(starter):
    root = needs.data("corpora/ravdess")
    clips = [clip(root / entry.file, entry.emotion) for entry in survey(root).entries[::7]]
    scores = acted_scores(starter, evaluate(starter, clips))
    assert scores["uar"] >= 0.57
    assert scores["sure"] >= 0.5
    assert scores["right when sure"] >= 0.6


def test_a_plain_sentence_is_neutral(starter):
    answer = starter.predict_file(needs.data("audio/formats/p286_011.wav"))
    assert (answer.emotion, answer.unsure) == ("neutral", False)


@pytest.mark.parametrize("speaker", [3, 4])
def test_a_whole_file_agrees_with_its_timeline_whatever_its_pauses(
    starter, acted, tmp_path, speaker
):
    sentences = [
        acted("neutral", speaker, sentence, take) for sentence in (1, 2) for take in (1, 2)
    ]
    path = sounds.write(tmp_path / "a.wav", np.concatenate(sentences))
    whole, segments = starter.predict_file(path), analyze(starter, path).segments
    timeline = np.average(
        [list(s.probabilities.values()) for s in segments], 0, [s.end - s.start for s in segments]
    )
    alone = np.mean([list(starter.predict(each).probabilities.values()) for each in sentences], 0)
    assert len(segments) == 4
    assert list(whole.probabilities.values()) == pytest.approx(timeline, abs=1e-3)
    assert timeline == pytest.approx(alone, abs=0.08)


@pytest.mark.parametrize("emotion", ["neutral", "sad", "angry"])
def test_a_constant_offset_changes_nothing(starter, acted, emotion):
    samples = acted(emotion)
    shifted = starter.predict(samples + np.float32(0.1))
    assert shifted.probabilities == pytest.approx(starter.predict(samples).probabilities, abs=0.02)


@pytest.mark.parametrize("gain", [1, 0.1])
def test_a_scream_gets_a_segment(starter, tmp_path, gain):
    scream = read_audio(needs.data("corpora/ravdess/Actor_06/03-01-06-02-01-02-06.flac"))
    (segment,) = analyze(starter, sounds.write(tmp_path / "a.wav", scream * gain)).segments
    assert segment.end - segment.start > 1.5
    assert segment.emotion != "neutral"
