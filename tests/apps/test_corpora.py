import shutil

import pytest

from apps.corpora.services import engine_clips, start_import
from apps.uploads.models import Upload
from tests import needs, sounds
from tests.apps.helpers import JSON, answer, at, body, finish, import_files, upload
from webser.engine.sound.pcm import to_wav


def wav(seed):
    return to_wav(sounds.hum(seed=seed), 16_000)


@pytest.mark.parametrize(
    ("name", "clips", "twins"),
    [("ravdess", 1_440, 2), ("emodb", 535, 0), ("tess", 2_800, 0), ("crema-d-sample", 14, 0)],
)
def test_real_corpora_import_from_zips(team, tmp_path, name, clips, twins):
    root = needs.data(f"corpora/{name}")
    finish(
        start_import(
            team, sounds.zipped(tmp_path / "a.zip", root.rglob("*"), root.parent), name=name
        )
    )
    corpus = team.corpus_set.get()
    assert (corpus.summary["clips"], dict(corpus.summary["flags"]).get("twin", 0)) == (clips, twins)
    assert corpus.licence


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.pdf": b"%PDF-1.4"}, "not a zip or tar archive"),
        ({"a/README.txt": b"x", "a/b.png": b"x"}, "No audio was found"),
        ({"sad/a.wav": b""}, "empty"),
        ({"sad/a.wav": b"<html>", "happy/b.wav": b"<html>"}, "HTML"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing(owner, team, files, message):
    job = import_files(owner, files, "failed")
    assert message in job.error
    assert not team.corpus_set.exists()
    assert not job.folder.exists()
    assert not (team.folder / "corpus").exists()


def test_a_taken_name_is_refused_and_the_upload_is_kept(owner, team, corpus):
    made = upload(owner, {"sad/a.wav": wav(1), "happy/b.wav": wav(2)})
    assert (
        "already a corpus"
        in owner.post(at(team, "corpora/new/"), {"upload": made, "name": " toy"}, **JSON).json()[
            "detail"
        ]
    )
    owner.post(at(team, "corpora/new/"), {"upload": made, "name": "other"})
    answer(owner, finish(expect="asking").link)
    finish()
    assert not Upload.objects.exists()


def test_an_unclear_layout_waits_for_the_users_answer(owner, team):
    job = import_files(owner, {"p1_a.wav": wav(1), "p2_b.wav": wav(2)}, "asking")
    assert "part 2: a, b" in owner.get(job.link).text
    owner.post(
        job.link,
        {"emotion": "part 2", "speaker": "part 1", "label": ["a", "b"], "means": ["anger", "b"]},
    )
    finish(job)
    assert list(team.corpus_set.get().clip_set.values_list("emotion", "speaker")) == [
        ("angry", "p1"),
        ("b", "p2"),
    ]


def test_the_health_report(owner, team):
    files = {"sad/same.wav": wav(0), "happy/same.wav": wav(0), "sad/page.wav": b"<html>"}
    import_files(owner, files | {f"sad/{n}.wav": wav(n) for n in range(1, 5)})
    corpus = team.corpus_set.get()
    page = owner.get(corpus.get_absolute_url()).text
    for finding in (
        "same sound under different labels",
        "name no speaker",
        "classes are uneven",
        "were skipped",
    ):
        assert finding in page
    assert (
        owner.get(corpus.get_absolute_url(), {"flag": "conflict"}).context["page"].paginator.count
        == 2
    )
    assert "HTML" in owner.get(at(team, f"corpora/{corpus.pk}/skipped/")).text


def test_one_emotion_per_speaker_is_warned_of(owner, team):
    import_files(
        owner, {f"speaker{n % 2}/{['sad', 'happy'][n % 2]}/{n}.wav": wav(n) for n in range(8)}
    )
    assert "would measure the speaker" in team.corpus_set.get().summary["warnings"][0]


def test_changes_to_a_corpus_leave_past_results_alone(
    owner, team, corpus, train, toy_folder, tmp_path
):
    result = train().result_set.get()
    before = owner.get(at(team, f"results/{result.pk}/predictions.csv")).text
    first, second = corpus.clip_set.all()[:2]
    owner.post(at(team, f"clips/{first.pk}/"), {"emotion": "Anger"})
    owner.post(at(team, f"clips/{second.pk}/"), {"excluded": "yes"})
    more = sounds.write_corpus(
        shutil.copytree(toy_folder, tmp_path / "more"), speakers=1, first_speaker=5
    )
    finish(start_import(team, more, name="toy", add=True))
    corpus.refresh_from_db()
    clips = engine_clips([corpus])
    assert corpus.summary["clips"] == len(clips) == 24 - 1 + 6
    assert dict(corpus.summary["emotions"])["angry"] == 1
    assert all(clip.path.exists() for clip in clips)
    assert owner.get(at(team, f"results/{result.pk}/predictions.csv")).text == before


def test_deleting_a_speaker_removes_their_audio_and_cached_features(
    owner, team, corpus, train, settings
):
    run = train()
    doomed = list(corpus.clip_set.filter(speaker="02"))
    address = at(team, f"corpora/{corpus.pk}/delete/?speaker=02")

    def traces():
        return [path for clip in doomed for path in settings.HOME.rglob(f"{clip.digest}*")]

    assert len(traces()) >= 12
    assert run.get_absolute_url() in owner.get(address).text
    owner.post(address)
    assert traces() == []
    assert corpus.clip_set.count() == 18
    assert run.result_set.get().prediction_set.count() == 18


def test_clips_play_with_ranges(owner, team, corpus):
    clip = corpus.clip_set.first()
    address, whole = at(team, f"clips/{clip.pk}/audio/"), clip.path.read_bytes()
    assert body(owner.get(address)) == whole
    part = owner.get(address, HTTP_RANGE="bytes=40-99")
    assert (part.status_code, part["Content-Range"], body(part)) == (
        206,
        f"bytes 40-99/{len(whole)}",
        whole[40:100],
    )
    assert owner.get(address, HTTP_RANGE="bytes=999999-").status_code == 416
