import io

import numpy as np
import pytest

from apps.analysis.models import VoiceTake
from apps.uploads.models import Upload
from tests import needs, sounds
from tests.apps.helpers import JSON, at, body, finish, upload
from webser.engine.corpora.survey import survey
from webser.engine.sound.audio import read_audio
from webser.engine.sound.pcm import to_pcm16, to_wav


@pytest.fixture
def talk(acted):
    return np.concatenate([acted("angry"), acted("disgust")])


@pytest.fixture
def recording(owner, team, starter, talk):
    owner.post(
        at(team, "recordings/"), {"upload": upload(owner, {"talk.wav": to_wav(talk, 16_000)})}
    )
    finish()
    return team.recording_set.get()


def test_a_recording_gets_a_timeline_a_player_and_exports(owner, recording, talk):
    address = recording.get_absolute_url()
    assert [
        segment["emotion"] for segment in owner.get(f"{address}timeline/").json()["segments"]
    ] == ["angry", "disgust"]
    sound = body(owner.get(f"{address}audio/"))
    assert np.array_equal(read_audio(io.BytesIO(sound)), talk)
    assert body(owner.get(f"{address}audio/", HTTP_RANGE="bytes=20-70000")) == sound[20:70_001]
    assert body(owner.get(f"{address}audio/", HTTP_RANGE="bytes=5000-")) == sound[5_000:]
    assert (
        owner.get(f"{address}export.json").json()["segments"]
        == owner.get(f"/api/recordings/{recording.pk}").json()["segments"]
    )
    assert not Upload.objects.exists()


def test_one_bad_file_does_not_spoil_the_others(owner, team, starter, talk):
    files = {
        "bad.wav": b"<html>",
        "quiet.wav": to_wav(sounds.silence(2), 16_000),
        "talk.wav": to_wav(talk, 16_000),
    }
    owner.post(at(team, "recordings/"), {"upload": upload(owner, files)})
    bad, quiet, good = team.recording_set.order_by("name")
    finish(good.job), finish(quiet.job)
    assert "HTML" in finish(bad.job, "failed").error
    assert "No speech was found" in owner.get(quiet.get_absolute_url()).text
    assert good.segment_set.count() == 2
    owner.post(f"{bad.get_absolute_url()}delete/")
    assert not Upload.objects.exists()


def test_corrected_segments_become_clips_and_can_be_corrected_again(owner, team, recording, talk):
    address, segment = recording.get_absolute_url(), recording.segment_set.last()
    for label in ("Boredom", "calm"):
        owner.post(f"{address}segments/{segment.pk}/", {"emotion": label})
        owner.post(f"{address}to-corpus/", {"corpus": "ours", "speaker": "caller"})
    clip = team.corpus_set.get(name="ours").clip_set.get()
    assert (clip.emotion, clip.speaker) == ("calm", "caller")
    assert np.array_equal(
        read_audio(clip.path), talk[round(segment.start * 16_000) : round(segment.end * 16_000)]
    )
    assert recording.segment_set.last().answer["emotion"] == "disgust"


def test_teaching_a_voice_and_deleting_the_takes(owner, team, starter):
    def say(samples, emotion, sentence):
        query = {"emotion": emotion, "sentence": sentence, "rate": 16_000}
        return owner.post(
            at(team, "voice/takes/"),
            to_pcm16(samples),
            "application/octet-stream",
            query_params=query,
            **JSON,
        )

    assert "No sentence was heard" in say(sounds.silence(2), "sad", 0).json()["detail"]
    assert "both sentences" in owner.post(at(team, "voice/")).text
    root = needs.data("corpora/tess")
    for n, entry in enumerate(
        [
            entry
            for entry in survey(root).entries
            if entry.speaker == "YAF" and entry.emotion in starter.labels
        ][::100]
    ):
        assert say(read_audio(root / entry.file), entry.emotion, n % 2).status_code == 200
    owner.post(at(team, "voice/"))
    assert team.model_set.filter(pk=finish().result["model"]).exists()
    assert "On 12 takes that it was not fitted to" in " ".join(
        owner.get(at(team, "voice/")).text.split()
    )
    owner.post(at(team, "voice/delete/"))
    assert not VoiceTake.objects.exists()
    assert not list(team.folder.rglob("take.wav"))
