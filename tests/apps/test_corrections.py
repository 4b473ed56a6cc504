"""A recording's speakers and labels, as users change them in the page and through the API."""

import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import needs
from tests.apps.helpers import at, finish, upload

RTTM = "SPEAKER call 1 0 3.4 <NA> <NA> Ann <NA> <NA>\nSPEAKER call 1 3.4 4 <NA> <NA> Bob <NA> <NA>"


@pytest.fixture
def sound(starter):
    """He is neutral and she is angry, twice over."""
    return needs.data("audio/awkward/quick-turns.flac").read_bytes()


@pytest.fixture
def analysed(owner, team, sound):
    def analyse(name="call.flac", **values):
        owner.post(at(team, "recordings/"), {"upload": upload(owner, {name: sound})} | values)
        finish()
        return team.recording_set.first()

    return analyse


def change(client, recording, number, **values):
    segment = recording.segment_set.all()[number]
    response = client.post(f"{recording.get_absolute_url()}segments/{segment.pk}/", values)
    assert response.status_code == 200


def table(response):
    return list(csv.DictReader(io.StringIO(response.text.removeprefix("\ufeff"))))


def speakers(recording):
    return list(recording.segment_set.values_list("speaker", flat=True))


def test_a_users_label_is_in_every_export_and_share_with_the_models_beside_it(owner, analysed):
    recording = analysed()
    address = recording.get_absolute_url()
    change(owner, recording, 1, emotion="Disgust")
    for row in (
        table(owner.get(f"{address}export.csv"))[1],
        owner.get(f"{address}export.json").json()["segments"][1],
        owner.get(f"/api/recordings/{recording.pk}").json()["segments"][1],
    ):
        assert (row["emotion"], row["model_emotion"]) == ("disgust", "angry")
    for form in ("vtt", "txt", "TextGrid"):
        assert owner.get(f"{address}export.{form}").text.count("disgust (model: angry)") == 1
    recording.refresh_from_db()
    assert 0.15 < dict(recording.shares)["disgust"] < 0.35
    assert owner.get(address).context["summary"].shares == dict(recording.shares)


def test_each_added_clip_keeps_its_speaker_and_outlives_its_label(owner, team, analysed):
    recording = analysed()
    for number, name in ((0, "Carl"), (1, "Ann"), (2, "")):
        change(owner, recording, number, emotion="calm")
        owner.post(f"{recording.get_absolute_url()}to-corpus/", {"corpus": "c", "speaker": name})
        change(owner, recording, 0, emotion="")
    assert sorted(team.corpus_set.get().clip_set.values_list("speaker", flat=True)) == [
        "Ann",
        "Carl",
        f"Speaker 1 of recording {recording.pk}",
    ]


def test_speakers_are_renamed_swapped_and_merged_and_a_segment_is_moved(owner, analysed):
    recording = analysed()

    def rename(names):
        values = {"speaker": list(names), "name": list(names.values())}
        owner.post(f"{recording.get_absolute_url()}speakers/", values)
        return speakers(recording)

    assert rename({"Speaker 1": "Ann", "Speaker 2": "Carl"}) == ["Ann", "Carl"] * 2
    assert rename({"Ann": "Carl", "Carl": "Ann"}) == ["Carl", "Ann"] * 2
    change(owner, recording, 2, speaker="ann ")
    assert speakers(recording) == ["Carl", "Ann", "Ann", "Ann"]
    assert owner.get(f"{recording.get_absolute_url()}export.rttm").text.count(" Ann ") == 3
    assert rename({"Carl": "ANN", "Ann": "Ann"}) == ["Ann"] * 4


def test_turns_from_another_tool_name_the_speakers(analysed):
    recording = analysed(turns=SimpleUploadedFile("turns.rttm", RTTM.encode()))
    assert list(dict.fromkeys(speakers(recording))) == ["Ann", "Bob"]


def test_silent_frames_are_rows_and_their_rule_is_stated(owner, team, starter):
    files = {"a.flac": needs.data("audio/awkward/long-pause.flac").read_bytes()}
    owner.post(at(team, "recordings/"), {"upload": upload(owner, files), "frame_seconds": 1})
    finish()
    address = team.recording_set.get().get_absolute_url()
    rows = table(owner.get(f"{address}export.csv"))
    assert [float(row["start"]) for row in rows] == list(range(len(rows)))
    assert [row["emotion"] for row in rows[3:11]] == ["silent"] * 8
    assert "\N{MINUS SIGN}20 dB" in owner.get(address).text


def test_many_recordings_give_one_table(owner, team, analysed):
    first, _ = analysed(), analysed("other.flac", voice="on")
    address = at(team, "recordings/table.csv")
    rows = table(owner.get(address, {"per": "speaker"}))
    assert [(row["file"], row["model"], bool(row["pitch_hz"])) for row in rows] == [
        *[("call.flac", "starter", False)] * 2,
        *[("other.flac", "starter", True)] * 2,
    ]
    (row,) = table(owner.get(address, {"per": "file", "recording": first.pk}))
    assert (row["speakers"], row["segments"]) == ("2", "4")


def test_the_api_finds_changes_and_deletes_by_a_callers_reference(owner, team, sound):
    def call(method, path, body=None):
        return getattr(owner, method)(f"/api/{path}", body, content_type="application/json")

    for reference in ("order 7", "order 8"):
        body = {"upload": upload(owner, {"a.flac": sound}), "reference": reference, "speakers": 2}
        assert call("post", "recordings", body).status_code == 200
        finish()
    (found,) = owner.get("/api/recordings", {"reference": "order 7"}).json()["items"]
    path = f"recordings/{found['id']}"
    changes = {"name": "Monday", "speakers": {"Speaker 2": "Ann"}}
    assert call("patch", path, changes | {"segments": [{"number": 9}]}).status_code == 400
    assert call("patch", path, changes | {"colour": "red"}).status_code == 422
    assert team.recording_set.get(pk=found["id"]).name == "a.flac"
    changed = call("patch", path, changes).json()
    assert [each["speaker"] for each in changed["speakers"]] == ["Speaker 1", "Ann"]
    assert sum(each["talk_share"] for each in changed["speakers"]) == pytest.approx(1)
    assert (changed["name"], changed["model"]) == ("Monday", "starter")
    assert call("delete", path).status_code == 204
    assert team.recording_set.get().reference == "order 8"
